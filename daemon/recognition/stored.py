"""Reading stored ink: a word, a line or a page, as a whole."""

import math
from collections.abc import Sequence

import numpy as np

from penstream.daemon.recognition.answer import ALTERNATIVES, between
from penstream.daemon.recognition.frames import MAX_STROKES, in_air
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.segmenter import Outcome, Segmenter
from penstream.daemon.recognition.strokes import PenStroke
from penstream.protocols.ink import XY, Stroke, Trace, to_strokes
from penstream.protocols.reading import Alternative, Grapheme, Reading


def recognize(strokes: Sequence[Stroke], language: Language, reader: Reader | None = None) -> Reading:
    """It goes the way that live ink does, but its pauses end nothing. Strokes are numbered from 0.

    Lending it the same `reader` for many samples saves setting one up for each.
    """
    if language.symbols:
        return language.symbols.read_stored(strokes)
    segmenter = Segmenter(language, pause_ms=math.inf, reader=reader)
    outcomes = [
        outcome for number, stroke in enumerate(strokes) for outcome in segmenter.draw(number, stroke)
    ]
    latest = {outcome.segment: outcome for outcome in outcomes + segmenter.flush()}
    parts = [
        (outcome, outcome.reading) for outcome in latest.values() if outcome.reading and outcome.reading.text
    ]
    return _joined(parts) if language.in_words or len(parts) == 1 else _as_one(strokes, language)


def _as_one(strokes: Sequence[Stroke], language: Language) -> Reading:
    """A sample is one entry or one character, however its ink lies. What no segment can hold is no match."""
    if not strokes:
        return Reading("", 0.0, (), (), None if language.lexicon is None else False)
    reader = Reader(language)
    held = enumerate(strokes[:MAX_STROKES])
    reader.update([PenStroke(n, 0, each[:, XY].copy(), 0, 0, language, None) for n, each in held], language)
    reading = reader.reading()
    return reading._replace(matched=False) if reading.matched and len(strokes) > MAX_STROKES else reading


def _joined(parts: list[tuple[Outcome, Reading]]) -> Reading:
    if len(parts) == 1:
        return parts[0][1]
    separators = ["", *(outcome.separator for outcome, _ in parts[1:])][: len(parts)]
    texts = [separator + reading.text for separator, (_, reading) in zip(separators, parts, strict=True)]
    confidence = math.prod(reading.confidence for _, reading in parts) if parts else 0.0
    swaps = sorted(
        (
            (other.confidence / max(reading.confidence, 1e-9), i, other.text)
            for i, (_, reading) in enumerate(parts)
            for other in reading.alternatives[1:]
        ),
        reverse=True,
    )
    alternatives = [Alternative("".join(texts), confidence)] + [
        Alternative("".join([*texts[:i], separators[i], text, *texts[i + 1 :]]), confidence * ratio)
        for ratio, i, text in swaps[: ALTERNATIVES - 1]
    ]
    graphemes: list[Grapheme] = []
    for separator, (_, reading) in zip(separators, parts, strict=True):
        if separator:
            graphemes.append(
                Grapheme(separator, 1.0, between(graphemes[-1].box, reading.graphemes[0].box), ())
            )
        graphemes += reading.graphemes
    return Reading(*alternatives[0], tuple(alternatives), tuple(graphemes))


def warm_up(language: Language) -> None:
    """Compile, or load from the cache, all that ink can call for."""
    along = np.linspace(0, 1, 64)
    waves = [Trace(-40 * (word + 0.8 * along), 4 * np.sin(25 * along)) for word in range(3)]
    zigzag = Trace(-20 + 20 * np.sin(25 * along), 4 * along - 2)
    segmenter = Segmenter(language, reader=(reader := Reader(language)))
    for number, stroke in enumerate(to_strokes([*waves, zigzag], per_mm=1)):
        segmenter.draw(number, stroke)
        segmenter.partial()
    segmenter.flush()
    if not language.symbols:
        reader.reading(in_doubt=True)
        in_air(reader.features.frames, 0)  # for a space, which this ink may not be read to have
