"""From what the searches found to a reading: its text, alternatives and graphemes."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition import confidence
from penstream.daemon.recognition.decoder import Decoder, Hypothesis
from penstream.daemon.recognition.frames import Frames
from penstream.daemon.recognition.graphemes import share_out
from penstream.daemon.recognition.lexicon import Lexicon
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.spelling import ZWNJ
from penstream.daemon.recognition.strokes import PenStroke
from penstream.protocols.reading import Alternative, Grapheme, Reading

ALTERNATIVES = 5
_NUMBER = re.compile(r"\d(?:[.,٫/:]?\d)+")
_GAPS = " " + ZWNJ


class Seen(NamedTuple):
    """The ink that was searched. Stroke i is `samples[bounds[i]:bounds[i + 1]]`."""

    strokes: Sequence[PenStroke]
    samples: Points
    bounds: NDArray[np.int64]
    frames: Frames


class Found(NamedTuple):
    hypotheses: list[Hypothesis]  # best first
    decoder: Decoder


def free_reading(seen: Seen, free: Found) -> Reading:
    tidied = [_tidy(each, seen.frames) for each in free.hypotheses]
    ranked = confidence.rank(tidied, free.decoder.search.temperature)
    if not ranked:
        return Reading("", 0.0, (), ())
    best = ranked[0][0]
    alternatives = tuple(
        Alternative(each.text, share) for each, share in ranked[:ALTERNATIVES] if each.text or each is best
    )
    return Reading(
        best.text, confidence.in_any_case(ranked), alternatives, _graphemes(seen, best, free.decoder)
    )


def listed_reading(seen: Seen, free: Found, closed: Found, lexicon: Lexicon) -> Reading:
    """The best entry if it is a match, and otherwise the free reading."""
    reading, rivals = free_reading(seen, free), free.hypotheses
    if not rivals:
        return reading._replace(matched=False)
    entries = [
        each._replace(text=lexicon.entry(each.text, each.node, reading.text)) for each in closed.hypotheses
    ]
    unlisted = (each.score for each in rivals if lexicon.key_of(each.text) not in lexicon.entries)
    search = free.decoder.search
    unlisted_score = next(unlisted, rivals[0].score - search.margin)
    ranked, matched = confidence.rank_entries(
        entries, rivals[0], unlisted_score, len(lexicon.entries), search.temperature
    )
    alternatives = tuple(Alternative(each.text, share) for each, share in ranked[:ALTERNATIVES])
    if not matched:
        return reading._replace(alternatives=alternatives, matched=False)
    graphemes = _graphemes(seen, closed.hypotheses[0], closed.decoder)
    return Reading(*alternatives[0], alternatives, _as_listed(graphemes, alternatives[0].text, lexicon), True)


def _tidy(hypothesis: Hypothesis, frames: Frames) -> Hypothesis:
    """Drop gaps at the ends, and turn round a number whose digits were written from right to left."""
    text = hypothesis.text.strip(_GAPS)
    if text == hypothesis.text and not _NUMBER.search(text):
        return hypothesis
    start = hypothesis.text.index(text)
    seen_at = hypothesis.frames[start : start + len(text)].copy()
    for number in _NUMBER.finditer(text):
        span = slice(*number.span())
        x = frames.points[seen_at[span], 1, 0]
        if (x[1:] < x[:-1]).all():
            text = text[: span.start] + number[0][::-1] + text[span.stop :]
            seen_at[span] = seen_at[span][::-1].copy()
    return hypothesis._replace(text=text, frames=seen_at)


def _graphemes(seen: Seen, hypothesis: Hypothesis, decoder: Decoder) -> tuple[Grapheme, ...]:
    text, frames = hypothesis.text, hypothesis.frames.tolist()
    inked = sorted([i for i, letter in enumerate(text) if letter not in _GAPS], key=frames.__getitem__)
    if not inked:
        return ()
    rows, boxes = share_out(seen.frames, seen.samples, seen.bounds, hypothesis.frames[inked])
    ranges: list[list[tuple[int, int, int]]] = [[] for _ in text]
    for place, index, first, last in rows.tolist():
        stroke = seen.strokes[index]
        ranges[inked[place]].append((stroke.number, stroke.first_point + first, stroke.first_point + last))
    box_of: dict[int, Box] = dict(zip(inked, map(tuple, boxes.tolist()), strict=True))
    lattice, letters = decoder.lattice, decoder.search.letters
    return tuple(
        Grapheme(
            letter,
            min(math.exp(lattice.item(frames[i], letters.index(letter) + 1)), 1.0),
            box_of.get(i) or between(box_of.get(i - 1), box_of.get(i + 1)),
            tuple(ranges[i]),
        )
        for i, letter in enumerate(text)
    )


Box = tuple[float, float, float, float]


def between(one: Box | None, other: Box | None) -> Box:
    """A gap's box: between its neighbours, and as high as both."""
    boxes = [box for box in (one, other) if box] or [(0.0, 0.0, 0.0, 0.0)]
    edges = sorted([min(box[2] for box in boxes), max(box[0] for box in boxes)])
    return edges[0], min(box[1] for box in boxes), edges[1], max(box[3] for box in boxes)


def _as_listed(graphemes: tuple[Grapheme, ...], entry: str, lexicon: Lexicon) -> tuple[Grapheme, ...]:
    """The entry's own characters in the place of their keys. Those that no ink stands for get none."""
    listed: list[Grapheme] = []
    used = 0
    for character in entry:
        keys = len(lexicon.key_of(character))
        if keys and used < len(graphemes):
            listed.append(graphemes[used]._replace(text=character))
        else:
            before, after = (graphemes[i].box if 0 <= i < len(graphemes) else None for i in (used - 1, used))
            listed.append(Grapheme(character, 1.0, between(before, after), ()))
        used += keys
    return tuple(listed)
