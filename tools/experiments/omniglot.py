"""An alphabet taught from ink, with one or five examples a symbol, reads other writers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from penstream.daemon.alphabets.store import METHODS
from penstream.tools.experiments import Result
from penstream.tools.experiments._alphabets import (
    Sample,
    by_writers,
    omniglot,
    reported_writers,
    results,
    trials,
)

Split = tuple[list[Sample], list[Sample]]


def run(data: Path) -> Iterator[Result]:
    alphabets = {name: omniglot(data, name) for name in ("Sanskrit", "Greek")}
    for examples, target in ((5, 0.95), (1, None)):
        tried = {
            name: [trial for split in _splits(samples, examples) for trial in trials(*split)]
            for name, samples in alphabets.items()
        }
        yield from results(f"{examples} a symbol", tried["Sanskrit"] + tried["Greek"], target=target)
        yield from (next(results(f"{examples} a symbol, {name}", each)) for name, each in tried.items())
    for method in ("chaincode", "lbg"):
        right = [
            each for samples in alphabets.values() for each in _right(method, *next(_splits(samples, 5)))
        ]
        yield Result(f"5 a symbol, --method {method}, first turn", float(np.mean(right)), len(right))


def _splits(samples: list[Sample], examples: int) -> Iterator[Split]:
    """Each run of so many reported writers teaches in turn, and the other reported writers are read."""
    writers = reported_writers(samples)
    reported, _ = by_writers(samples, writers)
    return (by_writers(reported, (2 * writers)[first : first + examples]) for first in range(len(writers)))


def _right(name: str, taught: list[Sample], tested: list[Sample]) -> list[bool]:
    symbols, labels = np.unique([each.text for each in taught], return_inverse=True)
    method = METHODS[name]()
    match = method.matcher(method.learn([each.drawing for each in taught], labels))
    return [symbols[match(each.drawing).shares.argmax()] == each.text for each in tested]
