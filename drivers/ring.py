"""The buffer between a pen and its recognition."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from penstream.protocols.ink import Stroke
from penstream.protocols.pens.events import Lift, Sample


class Ring:
    """Samples in a preallocated array, and the marks between them. Putting never waits.

    A sample that finds no room is dropped and counted, and its stroke ends there. A mark is never dropped.
    """

    def __init__(self, capacity: int = 8192) -> None:
        self.dropped = 0
        self._rows = np.empty((capacity, 4))
        self._marks: deque[tuple[int, object]] = deque()
        self._written = 0
        self._read = 0
        self.is_down = False
        self.news_mm = 0.0  # how far the pen has moved since the last `take`; infinite if a mark waits
        self._place = 0.0, 0.0

    def __len__(self) -> int:
        return self._written - self._read + len(self._marks)

    @property
    def room(self) -> int:
        return max(len(self._rows) - len(self), 0)

    def put(self, sample: Sample) -> None:
        if len(self) >= len(self._rows):
            self.dropped += 1
            self.lift()
            return
        self._rows[self._written % len(self._rows)] = sample
        self._written += 1
        place = sample.x_mm, sample.y_mm
        self.news_mm += math.dist(place, self._place)
        self.is_down, self._place = True, place

    def lift(self) -> None:
        """Mark a `Lift`, if a stroke is open."""
        if self.is_down:
            self.is_down = False
            self.mark(Lift())

    def mark(self, mark: object) -> None:
        """Put anything but an array in line, after the samples so far."""
        self._marks.append((self._written, mark))
        self.news_mm = math.inf

    def wipe(self) -> None:
        """Zero the rows that have been taken, so that their ink leaves memory."""
        self._place = 0.0, 0.0
        self._rows[np.arange(self._written, self._read + len(self._rows)) % len(self._rows)] = 0

    def take(self, limit: int) -> Iterator[Stroke | object]:
        """Up to `limit` samples and marks, oldest first. Samples come in runs, as arrays of their own."""
        self.news_mm = 0.0
        while limit > 0 and len(self):
            end = self._marks[0][0] if self._marks else self._written
            start = self._read % len(self._rows)
            run = self._rows[start : start + min(end - self._read, limit)].copy()
            self._read += len(run)
            limit -= len(run) or 1
            yield run if len(run) else self._marks.popleft()[1]
        if not len(self):  # a pen that is kept up with then touches one page of memory
            self._read = self._written = 0
