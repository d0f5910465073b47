"""Live ink is divided into symbols: each must end as one segment that holds exactly its strokes."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from penstream.daemon.alphabets.drawings import Example, drawing_of
from penstream.daemon.alphabets.reader import taught_language
from penstream.daemon.alphabets.store import Alphabet, Learnt
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.protocols.ink import T_MS, X_MM, XY, Ink, Stroke
from penstream.protocols.reading import Hints
from penstream.tools.experiments import Result
from penstream.tools.experiments._alphabets import reported_writers
from penstream.tools.experiments._data import read_ink_set

# The longest lift within a symbol, the lift between two, and the room between them, in sizes of a symbol.
WAYS = {
    "on one spot, pausing only between symbols": (300, 2000, None),
    "on one spot, with the writers' own pauses too": (np.inf, 2000, None),
    "in a row, half a symbol apart, pausing between symbols": (300, 2000, 0.5),
    "in a row, half a symbol apart, with no pause": (300, 300, 0.5),
}
SIZE_MM = 10.0
READ_MS = 20.0  # between two reads of a pen


def run(data: Path) -> Iterator[Result]:
    inks = read_ink_set(data, "omniglot.test")
    whole: dict[str, list[bool]] = {way: [] for way in WAYS}
    for name in ("Sanskrit", "Greek"):
        own = [ink for ink in inks if str(ink.text).startswith(name)]
        writers = reported_writers(own)
        language = _taught([ink for ink in own if ink.writer in writers[:5]])
        for writer in writers[5:]:
            for way, spacing in WAYS.items():
                written = _laid_out([ink for ink in own if ink.writer == writer], *spacing)
                whole[way] += _come_out_whole(written, language)
    yield from (Result(way, float(np.mean(each)), len(each)) for way, each in whole.items())
    yield Result("a pen's share of one core, while it moves", _share_of_core(written, language), len(written))


def _taught(inks: Sequence[Ink]) -> Language:
    alphabet = Alphabet(examples=[Example(str(ink.text), drawing_of(ink.strokes)) for ink in inks])
    match = alphabet.chosen().matcher(alphabet.learn())
    return taught_language(Hints("taught"), Learnt("", alphabet.symbols, match))


def _laid_out(
    inks: Sequence[Ink], within_ms: float, between_ms: float, room: float | None
) -> list[list[Stroke]]:
    symbols, now_ms, left_mm = [], 0.0, 0.0
    for ink in inks:
        points, strokes = np.concatenate(ink.strokes)[:, XY], [each.copy() for each in ink.strokes]
        for number, stroke in enumerate(strokes):
            lift_ms = stroke[0, T_MS] - ink.strokes[number - 1][-1, T_MS]
            stroke[:, T_MS] += now_ms + (min(lift_ms, within_ms) if number else between_ms) - stroke[0, T_MS]
            stroke[:, XY] = (stroke[:, XY] - points.min(axis=0)) * SIZE_MM / np.ptp(points, axis=0).max()
            stroke[:, X_MM] += left_mm
            now_ms = stroke[-1, T_MS]
        if room is not None:
            left_mm = max(each[:, X_MM].max() for each in strokes) + room * SIZE_MM
        symbols.append(strokes)
    return symbols


def _come_out_whole(symbols: list[list[Stroke]], language: Language) -> list[bool]:
    segmenter, outcomes, expected, number = Segmenter(language), [], [], 0
    for strokes in symbols:
        expected.append(list(range(number, number + len(strokes))))
        for stroke in strokes:
            outcomes += segmenter.draw(number, stroke)
            number += 1
    latest = {each.segment: each.reading for each in outcomes + segmenter.flush()}
    found = [[stroke for stroke, *_ in each.graphemes[0].ranges] for each in latest.values() if each]
    return [each in found for each in expected]


def _share_of_core(symbols: list[list[Stroke]], language: Language) -> float:
    """With a partial asked for after each read, as in the daemon."""
    segmenter, strokes = Segmenter(language), [each for symbol in symbols for each in symbol]
    reads = [np.split(each, np.flatnonzero(np.diff(each[:, T_MS] // READ_MS)) + 1) for each in strokes]
    start_s = time.process_time()
    for number, parts in enumerate(reads):
        for part in parts:
            segmenter.draw(number, part)
            segmenter.partial()
        segmenter.lift()
        segmenter.partial()
    return float(1000 * (time.process_time() - start_s) / sum(np.ptp(each[:, T_MS]) for each in strokes))
