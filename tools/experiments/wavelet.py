"""The wavelet paper's experiment: 14 writers of Kannada, in blocks of 512 pixels that do not overlap."""

from collections.abc import Iterator
from pathlib import Path

from penstream.daemon.writers.methods import FOR_IMAGES
from penstream.tools.experiments import Result
from penstream.tools.experiments._writers import kannada_halves, ranked_first


def run(data: Path) -> Iterator[Result]:
    method = FOR_IMAGES["wavelet"]
    yield ranked_first("kannada, 14 writers: ranked first", method, kannada_halves(data, method), 0.8723)
