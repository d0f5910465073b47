"""Mends what sensors get wrong: wild points, false or missing lifts, clocks that run backwards."""

import math

from penstream.protocols.ink import NOMINAL_LIFT_MS
from penstream.protocols.pens.events import InkEvent, Lift, Sample

SPIKE_MM = 15.0
SPIKE_RATIO = 4.0
REJOIN_MS = 30.0
REJOIN_MM = 0.3
GAP_MS = 300.0
GAP_MM = 5.0


class StrokeMender:
    """Gives whole strokes, each ended by one `Lift`, in time that never runs backwards.

    Only a stroke's first sample, a sample far from the last and a doubtful lift wait for what comes next.
    """

    def __init__(self, silence_ms: float) -> None:
        self.deadline_ms = math.inf
        self._silence_ms = silence_ms
        self._shift_ms = 0.0
        self._latest_ms = -math.inf
        self._arrival_ms = -math.inf
        self._last: Sample | None = None
        self._step_mm = 0.0
        self._held: list[Sample] = []
        self._is_lifting = False

    def push(self, event: InkEvent, now_ms: float) -> list[InkEvent]:
        if isinstance(event, Sample):
            return self._draw(self._in_order(event, now_ms), now_ms)
        if not isinstance(event, Lift):
            return [*self.lift(), event]
        if event.doubtful and (self._last or self._held):
            self._is_lifting, self.deadline_ms = True, now_ms + REJOIN_MS
            return []
        return self.lift()

    def lift(self) -> list[InkEvent]:
        """End the stroke, if one is open. Call it also once `deadline_ms` has passed."""
        # What is held after the stroke's beginning is a leap that nothing bore out.
        ending: list[InkEvent] = [Lift()] if self._last else [*self._held, Lift()] if self._held else []
        self._last, self._held, self._step_mm = None, [], 0.0
        self._is_lifting, self.deadline_ms = False, math.inf
        return ending

    def _in_order(self, sample: Sample, now_ms: float) -> Sample:
        if sample.t_ms + self._shift_ms < self._latest_ms:
            is_drawing = self._last or self._held
            pause_ms = max(now_ms - self._arrival_ms, 0.0 if is_drawing else NOMINAL_LIFT_MS)
            self._shift_ms = self._latest_ms + pause_ms - sample.t_ms
        self._latest_ms, self._arrival_ms = max(self._latest_ms, sample.t_ms + self._shift_ms), now_ms
        return sample._replace(t_ms=self._latest_ms) if self._shift_ms else sample

    def _draw(self, sample: Sample, now_ms: float) -> list[InkEvent]:
        before = self._held[-1] if self._held else self._last
        events = self.lift() if before and self._is_parted(before, sample) else []
        self._is_lifting, self.deadline_ms = False, now_ms + self._silence_ms
        for settled in self._settle(sample):
            self._step_mm = _apart_mm(self._last, settled) if self._last else 0.0
            self._last = settled
            events.append(settled)
        return events

    def _is_parted(self, before: Sample, sample: Sample) -> bool:
        pause_ms = sample.t_ms - before.t_ms
        if self._is_lifting:
            return pause_ms > 3 * REJOIN_MS or _apart_mm(before, sample) > REJOIN_MM + 1.5 * self._step_mm
        return pause_ms > GAP_MS and _apart_mm(before, sample) > GAP_MM

    def _settle(self, sample: Sample) -> list[Sample]:
        """The samples that are now known not to be lone spikes."""
        last, held, self._held = self._last, self._held, []
        if last and held:
            is_spike = _is_leap(_apart_mm(held[0], sample), _apart_mm(last, sample))
            return [sample] if is_spike else [*held, sample]
        if len(held) == 2:
            first, second = held
            if _is_leap(_apart_mm(first, second), _apart_mm(second, sample)):
                return [second, sample]
            is_spike = _is_leap(_apart_mm(first, second), _apart_mm(first, sample))
            return [first, sample] if is_spike else [*held, sample]
        before = held[0] if held else last
        if before and not _is_leap(_apart_mm(before, sample), self._step_mm):
            return [*held, sample]
        self._held = [*held, sample]
        return []


def _apart_mm(a: Sample, b: Sample) -> float:
    return math.hypot(a.x_mm - b.x_mm, a.y_mm - b.y_mm)


def _is_leap(step_mm: float, usual_mm: float) -> bool:
    return step_mm > SPIKE_MM and step_mm > SPIKE_RATIO * usual_mm
