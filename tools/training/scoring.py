"""How far readings are from their labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from penstream.daemon.recognition.spelling import ZWNJ, plain

CALIBRATION_BINS = 10


def fold(text: str) -> str:
    """What counts in a score: not harakat, tatweel, U+200C, case or the kind of white space."""
    return plain(text.replace(ZWNJ, "")).casefold()


class Trial(NamedTuple):
    """A label and its reading, both folded."""

    label: str
    text: str
    writer: str | None = None
    confidence: float = 1.0
    matched: bool | None = None

    @property
    def edits(self) -> int:
        return Levenshtein.distance(self.label, self.text)


def character_error(labels: Sequence[str], texts: Sequence[str]) -> float:
    """All edits over all label characters."""
    return error_of([Trial(fold(label), fold(text)) for label, text in zip(labels, texts, strict=True)])


def error_of(trials: Sequence[Trial]) -> float:
    return sum(trial.edits for trial in trials) / max(sum(len(trial.label) for trial in trials), 1)


def share_right(trials: Sequence[Trial]) -> float:
    return sum(trial.label == trial.text for trial in trials) / len(trials)


def calibration_error(trials: Sequence[Trial]) -> float:
    """The mean gap between confidence and being right, over ten bins of confidence."""
    confidence = np.array([trial.confidence for trial in trials])
    gaps = confidence - [trial.label == trial.text for trial in trials]
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(trials))


def by_writer(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.writer or "unknown"].append(trial)
    return groups


def confusions(trials: Sequence[Trial]) -> Counter[tuple[str, str]]:
    """How often each character was read as another. "" stands for none, on either side."""
    return Counter(
        (
            trial.label[edit.src_pos] if edit.tag != "insert" else "",
            trial.text[edit.dest_pos] if edit.tag != "delete" else "",
        )
        for trial in trials
        for edit in Levenshtein.editops(trial.label, trial.text)
    )
