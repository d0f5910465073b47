"""The HMM paper's table: 100 writers, enrolled from one to six lines each."""

from collections.abc import Iterator
from pathlib import Path

from penstream.daemon.writers.methods import FOR_IMAGES
from penstream.tools.experiments import Result
from penstream.tools.experiments._writers import Writer, csafe_lines, ranked_first

PAPER = (0.1025, 0.1911, 0.3275, 0.4729, 0.5736, 0.9285)


def run(data: Path) -> Iterator[Result]:
    method = FOR_IMAGES["hmm"]
    described = {name: list(map(method.describe, lines)) for name, lines in csafe_lines(data)[0].items()}
    for count, paper in enumerate(PAPER, 1):
        writers = {name: Writer.of(each[:count], each[len(PAPER) :]) for name, each in described.items()}
        yield ranked_first(f"csafe, enrolled from {count} of 9 lines: ranked first", method, writers, paper)
