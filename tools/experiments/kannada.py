"""An alphabet taught from images of the Kannada grid of consonants and vowel signs reads other writers."""

from collections.abc import Iterator
from pathlib import Path

from penstream.tools.experiments import Result
from penstream.tools.experiments._alphabets import (
    by_writers,
    images,
    other_writers,
    reported_writers,
    results,
    trials,
)

FOLDS = 3


def run(data: Path) -> Iterator[Result]:
    grid = images(data, "chars74k_kannada", lambda row: bool(row["consonant"]))
    name, writers = f"{len({each.text for each in grid})} syllables", reported_writers(grid)
    yield from results(name, other_writers(grid, writers, FOLDS))
    few = by_writers(by_writers(grid, writers)[0], writers[:5])
    yield from results(f"{name}, 5 examples of each", trials(*few))
