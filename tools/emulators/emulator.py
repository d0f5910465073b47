"""What the emulators share, and the pacing of their ink."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar, Self

import numpy as np

from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import NOMINAL_LIFT_MS, T_MS, XY, Stroke
from penstream.protocols.pens.traffic import MAIN
from penstream.tools.emulators.faults import DISCONNECT, Faults, Report

MARGIN_MM = 5.0
MAX_STEP_MS = 250.0
PATIENCE_S = 60.0

Timed = Iterator[Report]


@dataclass
class Emulator:
    """The pen's side of a protocol, without I/O. It sends one report for each sample of the ink."""

    codec: ClassVar[str]
    size_mm = (1000.0, 1000.0)
    is_streaming = True
    ink_channel = MAIN
    # The rate at which the host has set the port, for a device that cares.
    host_baud = 0

    def __post_init__(self) -> None:
        self.heard = bytearray()
        self._clock_ms = time.time() * 1000

    def connect(self) -> list[bytes]:
        """A new link has come up. Returns what the pen says unasked."""
        return []

    def hear(self, data: bytes) -> list[bytes]:
        """The pen's replies to some bytes from the host."""
        self.heard += data
        return list(self._answer(data))

    def write(self, strokes: Sequence[Stroke], pause_ms: float = NOMINAL_LIFT_MS) -> Timed:
        """The ink's reports, each with its time by the pen's clock. They begin `pause_ms` after the last."""
        placed = _place(strokes, self.size_mm, self._clock_ms + max(pause_ms, NOMINAL_LIFT_MS))
        for stroke in placed:
            self._clock_ms = stroke[-1, T_MS]
            yield from self._stroke(stroke.tolist())

    def _answer(self, data: bytes) -> Iterator[bytes]:
        yield from ()

    def _stroke(self, rows: list[list[float]]) -> Timed:
        raise NotImplementedError


def _place(strokes: Sequence[Stroke], size_mm: tuple[float, float], start_ms: float) -> list[Stroke]:
    """Move ink that is off the sensor onto it, and shrink what is too large."""
    if not strokes:
        return []
    rows = np.concatenate(strokes)
    starts = np.cumsum([len(stroke) for stroke in strokes])[:-1]
    low, high, size = rows[:, XY].min(0), rows[:, XY].max(0), np.array(size_mm)
    if (low < 0).any() or (high > size).any():
        overhang = max(1.0, *((high - low) / (size - 2 * MARGIN_MM)))
        rows[:, XY] = (rows[:, XY] - low) / overhang + MARGIN_MM
    # A pen on the paper keeps reporting, so no step within a stroke is long.
    steps_ms = np.diff(rows[:, T_MS], prepend=rows[0, T_MS])
    lifts_ms = steps_ms[starts]
    steps_ms = np.minimum(steps_ms, MAX_STEP_MS)
    steps_ms[starts] = lifts_ms
    rows[:, T_MS] = round(start_ms) + np.cumsum(steps_ms)
    return np.split(rows, starts)


class Player:
    """An emulator on a transport, plugged in from the start of a `with` block to its end.

    It answers the host from another thread. Its methods block.
    """

    url: str

    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self._changed = threading.Condition()
        self._is_linked = False
        self._rested_s = time.monotonic()

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()

    def plug(self) -> None:
        raise NotImplementedError

    def unplug(self) -> None:
        raise NotImplementedError

    def wait_for_host(self, timeout_s: float = PATIENCE_S) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._is_linked and self.emulator.is_streaming, timeout_s):
                raise PenstreamError(f"nothing has asked {self.url} for ink within {timeout_s:.0f} s")

    def play(self, strokes: Sequence[Stroke], speed: float = 1.0, faults: Faults | None = None) -> None:
        """Wait for the host, then write the ink. A `speed` of `math.inf` never pauses."""
        self.wait_for_host()
        self.perform(
            list(self.emulator.write(strokes, (time.monotonic() - self._rested_s) * 1000)), speed, faults
        )

    def perform(self, reports: Iterable[Report], speed: float = 1.0, faults: Faults | None = None) -> None:
        """Send each report at its time."""
        start_s, first_ms = time.monotonic(), None
        timed = faults.spoil(reports) if faults else reports
        for due_ms, together in groupby(timed, lambda report: report[0]):
            first_ms = due_ms if first_ms is None else first_ms
            time.sleep(max(start_s + (due_ms - first_ms) / 1000 / speed - time.monotonic(), 0))
            sent = [data for _, data in together]
            self.send(*filter(None, sent))
            if DISCONNECT in sent:
                self.reconnect()
                start_s, first_ms = time.monotonic(), due_ms
        self._rested_s = time.monotonic()

    def reconnect(self) -> None:
        self.unplug()
        self.plug()
        self.wait_for_host()

    def send(self, *reports: bytes) -> None:
        """Put bytes where the pen puts its ink. Without a link they are lost."""
        raise NotImplementedError

    def _link(self, is_up: bool) -> list[bytes]:
        with self._changed:
            self._is_linked = is_up
            self._changed.notify_all()
            return self.emulator.connect() if is_up else []

    def _hear(self, data: bytes) -> list[bytes]:
        with self._changed:
            self._changed.notify_all()
            return self.emulator.hear(data)
