"""The network's time steps: four points of one stroke, or the jump through the air between two."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled, uncounted
from penstream.daemon.recognition.preprocess import Points, resample

POINTS = 4  # a frame covers one scale of ink
MAX_STROKES = 96
MAX_FRAMES = 768  # holds MAX_LENGTH of ink in MAX_STROKES strokes

MARK_SIZE, BODY_SIZE = 1.5, 3.5  # in scales: below the first surely a dot or an accent, above the second not


class Frames(NamedTuple):
    """A row a frame. Positions are in scales, from the segment's first sample."""

    points: NDArray[np.float64]
    stroke: NDArray[np.int32]  # a jump belongs to the stroke that it leads to
    last_sample: NDArray[np.int32]  # within the stroke; -1 for a jump
    size: NDArray[np.float64]  # the stroke's width and height, up to BODY_SIZE


def new_frames(room: int) -> Frames:
    return Frames(
        np.empty((room, POINTS, 2)), np.zeros(room, np.int32), np.zeros(room, np.int32), np.empty((room, 2))
    )


@uncounted
def in_air(frames: Frames, frame: int) -> bool:
    return bool(frames.last_sample[frame] < 0)


@uncounted
def smallness(frames: Frames, frame: int) -> float:
    """1 for a mark, 0 for the body of a word, and between them where the size leaves it open."""
    size = max(frames.size[frame, 0], frames.size[frame, 1])
    return float(min((BODY_SIZE - size) / (BODY_SIZE - MARK_SIZE), 1.0))


@compiled
def append_stroke(
    frames: Frames, count: int, number: int, stroke: Points, origin: Points, scale: float, lifted: bool
) -> int:
    """Add a stroke's frames after the first `count`, and return the new count.

    A stroke in progress gives only its whole frames, so that most samples change nothing.
    """
    first = count + (count > 0)
    if first >= len(frames.stroke):
        return count
    points = frames.points[first:].reshape(-1, 2)
    sources = np.empty(len(points), np.int32)
    made = resample(stroke, scale / POINTS, points, sources)
    length = (made + POINTS - 1) // POINTS if lifted else (made - 2) // POINTS
    if length == 0:
        return count
    for i in range(made, length * POINTS):
        points[i, 0], points[i, 1], sources[i] = points[made - 1, 0], points[made - 1, 1], sources[made - 1]
    points = points[: length * POINTS]
    for axis in range(2):
        for i in range(len(points)):
            points[i, axis] = (points[i, axis] - origin[axis]) / scale
        frames.size[count : first + length, axis] = min(np.ptp(points[:, axis]), BODY_SIZE)
        if count:
            start = frames.points[count - 1, -1, axis]
            for i in range(POINTS):
                frames.points[count, i, axis] = start + (points[0, axis] - start) * (i + 1) / POINTS
    frames.stroke[count : first + length] = number
    frames.last_sample[count] = -1
    for frame in range(length):
        frames.last_sample[first + frame] = sources[frame * POINTS + POINTS - 1]
    return first + length


@uncounted
def first_difference(old: Frames, new: Frames, start: int, stop: int) -> int:
    for frame in range(start, stop):
        if old.stroke[frame] != new.stroke[frame] or old.last_sample[frame] != new.last_sample[frame]:
            return frame
        for axis in range(2):
            if old.size[frame, axis] != new.size[frame, axis]:
                return frame
            for i in range(POINTS):
                if old.points[frame, i, axis] != new.points[frame, i, axis]:
                    return frame
    return stop


@uncounted
def copy_frames(source: Frames, target: Frames, start: int, stop: int) -> None:
    for frame in range(start, stop):
        target.stroke[frame], target.last_sample[frame] = source.stroke[frame], source.last_sample[frame]
        for axis in range(2):
            target.size[frame, axis] = source.size[frame, axis]
            for i in range(POINTS):
                target.points[frame, i, axis] = source.points[frame, i, axis]
