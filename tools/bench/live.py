"""Recognition of live ink without a pause. The cost of a sample must not grow."""

import time
from collections.abc import Iterator
from itertools import islice

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.recognition.stored import warm_up
from penstream.protocols.reading import Hints
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.ink import page

SAMPLES_A_PAGE = 20


def compare(setup: Setup) -> Iterator[Comparison]:
    """The same page over and over, with a partial asked for after each sample."""
    warm_up(language := prepare(Hints()))
    inks, pages = setup.inks[:SAMPLES_A_PAGE], 2 if setup.quick else 30
    segmenter, strokes, costs_us = Segmenter(language), enumerate(page(inks)), []
    for _ in range(pages):
        this_page = list(islice(strokes, sum(len(ink.strokes) for ink in inks)))
        start = time.perf_counter()
        for number, stroke in this_page:
            for i in range(len(stroke)):
                segmenter.draw(number, stroke[i : i + 1])
                segmenter.partial()
            segmenter.lift()
            segmenter.partial()
        costs_us.append((time.perf_counter() - start) * 1e6 / sum(len(stroke) for _, stroke in this_page))
    yield Comparison(f"Live sample, on page {pages}", costs_us[-1], "on the first", costs_us[0])
