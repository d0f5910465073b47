"""Which ink made which character."""

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.frames import Frames, in_air
from penstream.daemon.recognition.preprocess import Points

HANDOVER = 0.5  # how far from one letter's frame towards the next letter's the ink changes hands


@compiled
def share_out(
    frames: Frames, samples: Points, bounds: NDArray[np.int64], seen_at: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Give every sample to one of the letters seen at those frames.

    A stroke on which letters were seen is divided among them. Any other, such as a dot, goes whole to
    the nearest letter. Returns rows of letter, stroke, first point and last point, and each letter's box.
    """
    letters, strokes = len(seen_at), len(bounds) - 1
    ranges = np.empty((letters + strokes, 4), np.int64)
    boxes = np.empty((letters, 4))
    boxes[:, :2], boxes[:, 2:] = np.inf, -np.inf
    claimed = np.zeros(strokes, np.bool_)
    first = 0
    for letter in range(letters):
        stroke = frames.stroke[seen_at[letter]]
        last = bounds[stroke + 1] - bounds[stroke] - 1
        shared = letter + 1 < letters and frames.stroke[seen_at[letter + 1]] == stroke
        if shared:
            handover = seen_at[letter] + int(HANDOVER * (seen_at[letter + 1] - seen_at[letter] - 1))
            last = min(frames.last_sample[handover + in_air(frames, handover)], last)
        _give(ranges[letter], boxes, letter, stroke, min(first, last), last, samples[bounds[stroke] :])
        first, claimed[stroke] = last + 1 if shared else 0, True

    count, bodies = letters, boxes.copy()
    for stroke in range(strokes if letters else 0):
        if not claimed[stroke]:
            points = samples[bounds[stroke] : bounds[stroke + 1]]
            x = points[:, 0].mean()
            outside = np.maximum(np.maximum(bodies[:, 0] - x, x - bodies[:, 2]), 0)
            nearest = (outside + 0.2 * np.abs((bodies[:, 0] + bodies[:, 2]) / 2 - x)).argmin()
            _give(ranges[count], boxes, nearest, stroke, 0, len(points) - 1, points)
            count += 1
    return ranges[:count], boxes


@compiled
def _give(
    row: NDArray[np.int64],
    boxes: NDArray[np.float64],
    letter: int,
    stroke: int,
    first: int,
    last: int,
    points: Points,
) -> None:
    row[0], row[1], row[2], row[3] = letter, stroke, first, last
    for i in range(first, last + 1):
        for axis in range(2):
            boxes[letter, axis] = min(boxes[letter, axis], points[i, axis])
            boxes[letter, axis + 2] = max(boxes[letter, axis + 2], points[i, axis])
