"""What every method makes of writing, and what it concludes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


PIECE_LETTERS = 12  # the default methods describe writing in pieces of about so many


class Evidence(NamedTuple):
    """A method's features, a row for each piece of the writing."""

    rows: Floats
    letters: Floats  # roughly how much writing each row stands for

    @classmethod
    def spread(cls, rows: NDArray[np.floating], letters: float) -> "Evidence":
        return cls(rows.astype(np.float32), np.full(len(rows), letters / max(len(rows), 1), np.float32))

    @classmethod
    def joined(cls, parts: Iterable["Evidence"]) -> "Evidence":
        held = [part for part in parts if len(part.rows)]
        return cls(*map(np.concatenate, zip(*held, strict=True))) if held else NOTHING

    @property
    def total(self) -> float:
        return float(self.letters.sum())

    @property
    def mean(self) -> Floats:
        mean: Floats = np.einsum("i,ij", self.letters, self.rows) / self.letters.sum()
        return mean

    def since(self, row: int) -> "Evidence":
        return Evidence(self.rows[row:], self.letters[row:])


NOTHING = Evidence(np.zeros((0, 0), np.float32), np.zeros(0, np.float32))


class Candidate(NamedTuple):
    writer: str
    score: float


class Verdict(NamedTuple):
    writer: str | None  # None for a stranger
    candidates: list[Candidate]  # best first

    @classmethod
    def of(cls, writers: Sequence[str], scores: Floats, threshold: float) -> "Verdict":
        ranked = [Candidate(writers[i], float(scores[i])) for i in np.argsort(-scores, kind="stable")]
        return cls(ranked[0].writer if ranked[0].score >= threshold else None, ranked)


class Gallery(Protocol):
    """The enrolled writers, as one method sees them."""

    def identify(self, probes: Sequence[Evidence]) -> list[Verdict]: ...


def pieces_in(letters: float) -> int:
    return max(round(letters / PIECE_LETTERS), 1)
