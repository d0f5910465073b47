"""One pen's writer over time: evidence builds up, and begins afresh when the pen changes hands."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penstream.daemon.writers import ink
from penstream.daemon.writers.evidence import NOTHING, Evidence, Verdict
from penstream.daemon.writers.styles import Styles
from penstream.protocols.ink import T_MS, Stroke

STEP_LETTERS, PAUSED_STEP_LETTERS = 8, 4  # between two looks at the evidence
MIN_LETTERS = 15  # for a verdict
MAX_ROWS = 24
MAX_WAITING_STROKES = 100  # dots amount to no letters
FORGET_MS = 60_000  # whoever picks up a pen that has lain so long may be anyone
CHANGE_COST = 5.0  # by how much, in score times letters, a new hand must fit the latest writing better


class Finding(NamedTuple):
    verdict: Verdict
    letters: float
    changed: bool  # the writer is not that of the finding before
    last_ms: float


class Tracker:
    def __init__(self) -> None:
        self._waiting: list[Stroke] = []
        self._evidence = NOTHING
        self._last: Finding | None = None
        self._last_ms = -np.inf

    def add(self, strokes: Sequence[Stroke], styles: Styles | None, paused: bool = False) -> Finding | None:
        """None while there is nothing new to say."""
        for stroke in strokes:
            if stroke[0, T_MS] - self._last_ms > FORGET_MS:
                self._waiting, self._evidence = [], NOTHING
            self._waiting.append(stroke)
            self._last_ms = float(stroke[-1, T_MS])
        del self._waiting[:-MAX_WAITING_STROKES]
        if styles is None:
            self._waiting, self._evidence = [], NOTHING
            return self._find(Verdict(None, [])) if self._last and self._last.verdict.candidates else None
        if not self._waiting:
            return None
        frames = ink.frames(self._waiting)
        if len(frames) < ink.LETTER_FRAMES * (PAUSED_STEP_LETTERS if paused else STEP_LETTERS):
            return None
        self._waiting = []
        evidence = Evidence.joined([self._evidence, ink.embed(frames)]).since(-MAX_ROWS)
        self._evidence = evidence.since(_last_change(evidence, styles))
        return (
            self._find(styles.identify([self._evidence])[0]) if self._evidence.total >= MIN_LETTERS else None
        )

    def _find(self, verdict: Verdict) -> Finding:
        changed = self._last is not None and verdict.writer != self._last.verdict.writer
        self._last = Finding(verdict, self._evidence.total, changed, self._last_ms)
        return self._last


def _last_change(evidence: Evidence, styles: Styles) -> int:
    """The row from which a second hand best explains the writing, or 0 if one hand does."""
    cosines, expected = styles.compare(evidence)
    leads = cosines / expected - styles.threshold
    # A stranger leads by nothing.
    so_far = np.cumsum(evidence.letters[:, None] * leads, axis=0)
    two_hands = so_far.max(1, initial=0) + (so_far[-1] - so_far).max(1, initial=0)
    best = int(two_hands.argmax())
    return best + 1 if two_hands[best] > two_hands[-1] + CHANGE_COST else 0
