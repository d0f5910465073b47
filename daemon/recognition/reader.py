"""Reads one segment: features, network, search.

The result depends only on the strokes given. What the reader keeps from the last call only saves work.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from penstream.daemon.recognition import confidence
from penstream.daemon.recognition.decoder import Decoder, Hypothesis
from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.frames import in_air
from penstream.daemon.recognition.graphemes import share_out
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.lexicon import Lexicon
from penstream.daemon.recognition.spelling import ZWNJ
from penstream.daemon.recognition.strokes import PenStroke
from penstream.daemon.recognition.tdnn import Tdnn
from penstream.protocols.reading import Alternative, Grapheme, Reading

ALTERNATIVES = 5
_NUMBER = re.compile(r"\d+(?:[.,٫/:]\d+)*")
_GAPS = " " + ZWNJ


class Reader:
    def __init__(self, language: Language) -> None:
        self.features = Features()
        self._tdnn = Tdnn(language.weights)
        self._strokes: Sequence[PenStroke] = ()
        self._settled = 0
        self._use(language)

    def _use(self, language: Language) -> None:
        if language.weights is not self._tdnn.weights:
            self._tdnn = Tdnn(language.weights)
        self._language = language
        self._free = Decoder(language.search)
        self._closed = Decoder(language.lexicon.search) if language.lexicon else None
        self._searched = -1
        self._best = (0, 0)

    def update(
        self, strokes: Sequence[PenStroke], language: Language, lifted: bool = True
    ) -> tuple[int, int]:
        """Read the strokes, of which the last may be in progress. Returns a hash of the best text."""
        if language is not self._language:
            self._use(language)
        settled, limit = 0, min(self._settled, len(strokes))
        while settled < limit and strokes[settled] is self._strokes[settled]:
            settled += 1
        self._strokes, self._settled = tuple(strokes), len(strokes) - (not lifted)
        self._samples = np.concatenate([stroke.points for stroke in strokes])
        self._bounds = np.array([0] + [len(stroke.points) for stroke in strokes]).cumsum()

        features = self.features
        if (
            not features.update(self._samples, self._bounds, settled, lifted)
            and self._searched == features.count
        ):
            return self._best
        first = min(
            self._tdnn.update(features.rows, features.changed, features.count), max(self._searched, 0)
        )
        self._searched = features.count
        free = self._free.update(self._tdnn.logits, first, features.count)
        self._best = (
            free,
            self._closed.update(self._tdnn.logits, first, features.count) if self._closed else 0,
        )
        return self._best

    def score(self) -> float:
        """How well the best text explains the ink, as a log probability."""
        return max((each.score for each in self._free.best(1, self.features.count)), default=-math.inf)

    def word_break(self, frames_after: int) -> tuple[int, int] | None:
        """The frame and the stroke at the last clear space that has this much ink after it."""
        count, space = self.features.count, self._language.search.letters.find(" ") + 1
        for best in self._free.best(1, count):
            for letter, frame in zip(best.text[::-1], best.frames[::-1].tolist(), strict=True):
                clear = letter == " " and self._free.lattice[frame, space] > math.log(0.5)
                if clear and count - frame > frames_after and in_air(self.features.frames, frame):
                    return frame, int(self.features.frames.stroke[frame])
        return None

    def has_space_before(self, stroke: int) -> bool:
        strokes = self.features.frames.stroke
        return any(
            letter == " " and strokes[frame] == stroke
            for best in self._free.best(1, self.features.count)
            for letter, frame in zip(best.text, best.frames, strict=True)
        )

    def reading(self, frames: int | None = None) -> Reading:
        """The reading of all that was last given to `update`, or of its first frames."""
        count = self.features.count if frames is None else frames
        hypotheses = [self._tidy(each) for each in self._free.best(self._language.search.width, count)]
        ranked = confidence.rank(hypotheses)
        if not ranked:
            return Reading("", 0.0, (), (), None if self._closed is None else False)
        best, best_confidence = ranked[0]
        free = Reading(
            best.text,
            best_confidence,
            tuple(
                Alternative(each.text, share)
                for each, share in ranked[:ALTERNATIVES]
                if each.text or each is best
            ),
            self._graphemes(best, self._free, count),
        )
        lexicon = self._language.lexicon
        return free if lexicon is None else self._match(lexicon, free, hypotheses, count)

    def _match(self, lexicon: Lexicon, free: Reading, rivals: list[Hypothesis], count: int) -> Reading:
        assert self._closed is not None
        found = self._closed.best(2 * ALTERNATIVES, count)
        entries = [each._replace(text=lexicon.entry(each.text, each.node, free.text)) for each in found]
        unlisted = (each.score for each in rivals if lexicon.key_of(each.text) not in lexicon.entries)
        unlisted_score = next(unlisted, rivals[0].score - self._language.search.margin)
        ranked, matched = confidence.rank_entries(entries, rivals[0], unlisted_score, len(lexicon.entries))
        alternatives = tuple(Alternative(each.text, share) for each, share in ranked[:ALTERNATIVES])
        if not matched:
            return free._replace(alternatives=alternatives, matched=False)
        graphemes = self._graphemes(found[0], self._closed, count)
        return Reading(
            *alternatives[0], alternatives, _as_listed(graphemes, alternatives[0].text, lexicon), True
        )

    def _tidy(self, hypothesis: Hypothesis) -> Hypothesis:
        """Drop gaps at the ends, and turn round a number whose digits were written from right to left."""
        text = hypothesis.text.rstrip(_GAPS)
        start = len(text) - len(text.lstrip(_GAPS))
        text, frames = text[start:], hypothesis.frames[start : len(text)]
        for number in _NUMBER.finditer(text):
            span = slice(*number.span())
            x = self.features.frames.points[frames[span], 1, 0]
            if len(x) > 1 and (x[1:] < x[:-1]).all():
                text = text[: span.start] + number[0][::-1] + text[span.stop :]
                frames[span] = frames[span][::-1].copy()
        return Hypothesis(text, frames, *hypothesis[2:])

    def _graphemes(self, hypothesis: Hypothesis, decoder: Decoder, count: int) -> tuple[Grapheme, ...]:
        frames = hypothesis.frames.tolist()
        inked = sorted((frame, i) for i, frame in enumerate(frames) if hypothesis.text[i] not in _GAPS)
        if not inked:
            return ()
        strokes = int(self.features.frames.stroke[count - 1]) + 1
        seen_at = np.array([frame for frame, _ in inked])
        rows, boxes = share_out(self.features.frames, self._samples, self._bounds[: strokes + 1], seen_at)
        ranges: list[list[tuple[int, int, int]]] = [[] for _ in frames]
        for letter, index, first, last in rows.tolist():
            stroke = self._strokes[index]
            ranges[inked[letter][1]].append(
                (stroke.number, stroke.first_point + first, stroke.first_point + last)
            )
        box_of = {i: tuple(box) for (_, i), box in zip(inked, boxes.tolist(), strict=True)}
        graphemes = []
        for i, (letter, frame) in enumerate(zip(hypothesis.text, frames, strict=True)):
            share = math.exp(decoder.lattice[frame, decoder.search.letters.index(letter) + 1])
            box = box_of.get(i) or between(box_of.get(i - 1), box_of.get(i + 1))
            graphemes.append(Grapheme(letter, min(share, 1.0), box, tuple(ranges[i])))
        return tuple(graphemes)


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
