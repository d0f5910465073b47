"""Recognition of live ink, a sample at a time, with a partial asked for after each."""

import statistics
import time
from collections.abc import Iterator

from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.recognition.stored import warm_up
from penstream.protocols.ink import T_MS, XY
from penstream.tools.bench import Comparison
from penstream.tools.drawing import draw_text

LINE = "كتب الطالب درسه في المدرسة"
LINES, COMPARED_LINES = 210, 10
LINE_PITCH_MM = 24.0


def compare(language: Language) -> Iterator[Comparison]:
    """Over a thousand words without a pause. The cost of a sample must not grow."""
    warm_up(language)
    segmenter, strokes, costs_us = Segmenter(language), draw_text(LINE), []
    line_ms = strokes[-1][-1, T_MS] + 150
    for line in range(LINES):
        start = time.perf_counter()
        for number, stroke in enumerate(strokes, line * len(strokes)):
            for i in range(len(stroke)):
                segmenter.draw(number, stroke[i : i + 1])
                segmenter.partial()
            segmenter.lift()
            segmenter.partial()
        costs_us.append((time.perf_counter() - start) * 1e6 / sum(map(len, strokes)))
        for stroke in strokes:
            stroke[:, T_MS] += line_ms
            stroke[:, XY] += 0, LINE_PITCH_MM
    late, early = (
        statistics.median(each) for each in (costs_us[-COMPARED_LINES:], costs_us[:COMPARED_LINES])
    )
    yield Comparison("Live sample, after 1,000 words", late, "in the first 50 words", early)
