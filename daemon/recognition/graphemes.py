"""Which ink made which character."""

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.frames import POINTS, Frames
from penstream.daemon.recognition.preprocess import Points

NEARNESS, LOWNESS = 0.05, 0.3


@compiled
def _join(frames: Frames, seen: int, next_seen: int) -> int:
    """The sample at which one letter gives way to the next on the same stroke.

    The network sees a letter early in it, so this is a low, level stretch shortly before the next is seen.
    """
    path = frames.points.reshape(-1, 2)
    first, last = seen * POINTS + 1, next_seen * POINTS + 1
    onward = 1.0 if frames.points[next_seen, -1, 0] > frames.points[seen, 0, 0] else -1.0
    best, best_score = last, -np.inf
    for i in range(first, last + 1):
        level = onward * (path[i + 1, 0] - path[i - 1, 0]) * POINTS / 2
        score = level + LOWNESS * path[i, 1] - NEARNESS * (last - i)
        if score > best_score:
            best, best_score = i, score
    frame, point = divmod(best, POINTS)
    before = max(frames.last_sample[frame - 1], 0) if frame else 0
    return int(before + (frames.last_sample[frame] - before) * (point + 1) / POINTS)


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
            last = min(_join(frames, seen_at[letter], seen_at[letter + 1]), last)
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
