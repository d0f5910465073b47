"""The ink that is timed: drawn words, unless the user brings real ones."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from penstream.daemon.recognition.spelling import ARABIC_LETTERS
from penstream.daemon.recognition.wordlist import frequencies
from penstream.protocols.ink import NOMINAL_LIFT_MS, T_MS, XY, Y_MM, Ink, Stroke
from penstream.tools.drawing import draw_text

PERIOD_MS = 10
DRAWN_LINES, WORDS_A_LINE = 300, 3


def drawn_lines() -> list[Ink]:
    words = np.random.default_rng(0).choice(
        list(frequencies("ar", ARABIC_LETTERS))[:5000], (DRAWN_LINES, WORDS_A_LINE)
    )
    return [Ink(str(i), draw_text(" ".join(line)), " ".join(line)) for i, line in enumerate(words)]


def page(inks: Sequence[Ink], first: int = 0) -> Iterator[Stroke]:
    """The samples one under another without end, at 100 Hz and with no pause."""
    t_ms = top_mm = 0.0
    for ink in cycle([*inks[first % len(inks) :], *inks[: first % len(inks)]]):
        points = np.concatenate(ink.strokes)
        for stroke in ink.strokes:
            placed = stroke.copy()
            placed[:, XY] += [10, top_mm + 10] - points[:, XY].min(0)
            placed[:, T_MS] = t_ms + PERIOD_MS * np.arange(len(stroke))
            t_ms = placed[-1, T_MS] + NOMINAL_LIFT_MS
            yield placed
        top_mm += 2 * np.ptp(points[:, Y_MM])
