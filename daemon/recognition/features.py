"""What the network is told of each frame, as 7-bit integers. Training sees these same integers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled, uncounted
from penstream.daemon.recognition.context_map import CELLS, UNIT, paint
from penstream.daemon.recognition.frames import (
    BODY_SIZE,
    MAX_FRAMES,
    MAX_STROKES,
    POINTS,
    Frames,
    append_stroke,
    copy_frames,
    first_difference,
    in_air,
    new_frames,
)
from penstream.daemon.recognition.preprocess import MOMENTS, Points, drop_spikes, measure, scale_of

VERSION = 1  # a model names the version of the features that it was trained on

# A row: the paper's seven features for each point, then facts about the stroke, then the context map.
PAPER = 7 * POINTS
PEN_DOWN = 6
WIDTH, HEIGHT, FROM_LEFT, FROM_RIGHT, STROKE_END, MAP = range(PAPER + POINTS, PAPER + POINTS + 6)
FEATURES = MAP + CELLS
ZERO = 64  # the integer for a signed feature of 0

REFERENCE_FRAMES = 16  # the reference line is the running mean of y over about this much ink


class _State(NamedTuple):
    frames: Frames
    draft: Frames  # the frames of the strokes that changed, until they are compared with the old ones
    moments: NDArray[np.float64]
    ends: NDArray[np.int64]  # the number of frames up to each stroke's end
    trail: NDArray[np.float64]  # after each frame: the reference line, the leftmost x, the rightmost x
    cells: NDArray[np.int32]
    rows: NDArray[np.uint8]
    changed: NDArray[np.bool_]


class Features:
    """The features of one segment, kept up to date as its ink grows.

    `changed` marks the rows that differ from before; whoever reads them clears the marks.
    """

    def __init__(self, room: int = MAX_FRAMES) -> None:
        self.frames = new_frames(room)
        self.rows = np.empty((room, FEATURES), np.uint8)
        self.changed = np.zeros(room, np.bool_)
        self.count = 0
        self.scale = 0.0
        self._state = _State(
            self.frames,
            new_frames(room),
            np.zeros((MAX_STROKES, MOMENTS)),
            np.zeros(MAX_STROKES, np.int64),
            np.empty((room, 3)),
            np.empty((room, CELLS), np.int32),
            self.rows,
            self.changed,
        )

    def update(
        self, samples: Points, bounds: NDArray[np.int64], settled: int = 0, lifted: bool = True
    ) -> bool:
        """Stroke i is `samples[bounds[i]:bounds[i + 1]]`. The first `settled` are as at the last call.

        Returns whether any frame came, went or changed.
        """
        assert 1 < len(bounds) <= MAX_STROKES + 1
        self.count, self.scale, news = _update(
            self._state, self.count, self.scale, samples, bounds, settled, lifted
        )
        return news


@compiled
def _update(
    state: _State,
    old_count: int,
    old_scale: float,
    samples: Points,
    bounds: NDArray[np.int64],
    settled: int,
    lifted: bool,
) -> tuple[int, float, bool]:
    strokes = len(bounds) - 1
    clean = np.empty_like(samples)
    for stroke in range(settled, strokes):
        span = slice(bounds[stroke], bounds[stroke + 1])
        drop_spikes(samples[span], clean[span])
        measure(clean[span], samples[0], state.moments[stroke])
    scale = scale_of(state.moments[:strokes])
    if scale != old_scale:
        for stroke in range(settled):
            span = slice(bounds[stroke], bounds[stroke + 1])
            drop_spikes(samples[span], clean[span])
        settled = 0

    start = count = state.ends[settled - 1] if settled else 0
    copy_frames(state.frames, state.draft, max(start - 1, 0), start)
    for stroke in range(settled, strokes):
        ink = clean[bounds[stroke] : bounds[stroke + 1]]
        count = append_stroke(
            state.draft, count, stroke, ink, samples[0], scale, lifted or stroke < strokes - 1
        )
        state.ends[stroke] = count
    kept = first_difference(state.frames, state.draft, start, min(count, old_count))
    if kept == old_count == count:
        return count, scale, False
    _replace_frames(state, kept, old_count, count)
    return count, scale, True


@compiled
def _replace_frames(state: _State, kept: int, old_count: int, count: int) -> None:
    """Put the draft's frames in the place of those from `kept` on, and rewrite each row that they reach."""
    touched = np.zeros(count, np.bool_)
    paint(state.frames, (kept, old_count), (0, kept), -1, state.cells, touched)
    copy_frames(state.draft, state.frames, kept, count)
    state.cells[kept:count] = 0
    paint(state.frames, (kept, count), (0, kept), 1, state.cells, touched)
    paint(state.frames, (0, count), (kept, count), 1, state.cells, touched)
    row = np.empty(FEATURES, np.uint8)
    for frame in range(count):
        if frame >= kept - 1 or touched[frame]:
            _follow_trail(state, frame)
            _describe(state, frame, count, row)
            differs = frame >= old_count
            for i in range(FEATURES):
                differs |= row[i] != state.rows[frame, i]
                state.rows[frame, i] = row[i]
            state.changed[frame] |= differs


@uncounted
def _follow_trail(state: _State, frame: int) -> None:
    """Only earlier ink counts, so a frame's reference line never moves once it is written."""
    points = state.frames.points[frame]
    reference, left, right = state.trail[max(frame - 1, 0)]
    if frame == 0:
        reference, left, right = points[1, 1], points[0, 0], points[0, 0]
    if not in_air(state.frames, frame):
        reference += (points[1, 1] - reference) / min(frame + 1, REFERENCE_FRAMES)
        for x in points[:, 0]:
            left, right = min(left, x), max(right, x)
    state.trail[frame, 0], state.trail[frame, 1], state.trail[frame, 2] = reference, left, right


@uncounted
def _signed(value: float) -> int:
    return int(ZERO + 0.5 + 63 * value)


@uncounted
def _squashed(value: float, middle: float) -> int:
    return _signed(value / (abs(value) + middle))


@uncounted
def _direction(path: Points, start: int, stop: int) -> tuple[float, float]:
    start, stop = max(start, 0), min(stop, len(path) - 1)
    dx, dy = path[stop, 0] - path[start, 0], path[stop, 1] - path[start, 1]
    length = math.sqrt(dx * dx + dy * dy) + 0.02  # a dot's tremor has no direction
    return dx / length, dy / length


@uncounted
def _describe(state: _State, frame: int, count: int, row: NDArray[np.uint8]) -> None:
    frames = state.frames
    air = in_air(frames, frame)
    ends = frame == count - 1 or in_air(frames, frame + 1)
    # Directions on the paper never look into a jump.
    first = frame if frame == 0 or in_air(frames, frame - 1) else frame - 1
    path = frames.points[first : frame + (1 if ends or air else 2)].reshape(-1, 2)
    for point in range(POINTS):
        i = (frame - first) * POINTS + point
        cos, sin = _direction(path, i - 1, i + 1)
        in_x, in_y = _direction(path, i - 2, i)
        out_x, out_y = _direction(path, i, i + 2)
        at = 7 * point
        row[at] = _squashed(path[i, 0] - path[max(i - 1, 0), 0], 0.4)
        row[at + 1] = _squashed(path[i, 1] - state.trail[frame, 0], 2.5)
        row[at + 2], row[at + 3] = _signed(cos), _signed(sin)
        row[at + 4], row[at + 5] = _signed(in_x * out_x + in_y * out_y), _signed(in_x * out_y - in_y * out_x)
        row[at + PEN_DOWN] = _signed(-1.0 if air else 1.0)
        row[PAPER + point] = _squashed(path[i, 1] - path[max(i - 1, 0), 1], 0.4)
    x = frames.points[frame, -1, 0]
    row[WIDTH] = _signed(2 * frames.size[frame, 0] / BODY_SIZE - 1)
    row[HEIGHT] = _signed(2 * frames.size[frame, 1] / BODY_SIZE - 1)
    row[FROM_LEFT] = _squashed(x - state.trail[max(frame - 1, 0), 1], 2.0)
    row[FROM_RIGHT] = _squashed(x - state.trail[max(frame - 1, 0), 2], 2.0)
    row[STROKE_END] = _signed(1.0 if ends else 0.0)
    cells, levels = state.cells[frame], row[MAP:]
    for cell in range(np.uint64(CELLS)):
        levels[cell] = np.int32(min(np.sqrt(np.float32(cells[cell])) * (80 / math.sqrt(UNIT)), 127.0))
