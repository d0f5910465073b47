"""Reads one segment: features, network, search. A draft is quick; a reading searches wider and looks twice.

The result depends only on the strokes given. What the reader keeps from the last call only saves work.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from penstream.daemon.recognition.answer import Found, Seen, free_reading, listed_reading
from penstream.daemon.recognition.decoder import Decoder, Search
from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.frames import in_air
from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.second_look import is_in_doubt, other_views, rescored
from penstream.daemon.recognition.strokes import PenStroke
from penstream.daemon.recognition.tdnn import Tdnn
from penstream.protocols.reading import Reading

CANDIDATES = 16
# A space this likely ends a word once so many frames follow it. An Arabic letter takes about six.
SPACE_BEHIND = ((0.95, 24), (0.5, 64))
DRAFT_WIDTH_SHARE, DRAFT_MARGIN_SHARE = 1 / 6, 0.6


def _for_drafts(search: Search) -> Search:
    return search._replace(
        width=round(search.width * DRAFT_WIDTH_SHARE), margin=search.margin * DRAFT_MARGIN_SHARE
    )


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
        self._searches = [language.search] + ([language.lexicon.search] if language.lexicon else [])
        self._drafts = [Decoder(_for_drafts(search)) for search in self._searches]
        self._free = self._drafts[0]
        self._searched = -1
        self._best: object = None

    @property
    def stride_mm(self) -> float:
        """About how far the pen must move for the draft to change."""
        return self.features.scale

    def update(self, strokes: Sequence[PenStroke], language: Language, lifted: bool = True) -> object:
        """Take in the strokes, of which the last may be in progress. The result changes with the draft."""
        if language is not self._language:
            self._use(language)
        settled, limit = 0, min(self._settled, len(strokes))
        while settled < limit and strokes[settled] is self._strokes[settled]:
            settled += 1
        self._strokes, self._settled = tuple(strokes), len(strokes) - (not lifted)
        points = [stroke.points for stroke in strokes]
        self._samples, self._bounds = np.concatenate(points), np.array([0, *accumulate(map(len, points))])

        features = self.features
        if features.update(self._samples, self._bounds, settled, lifted) or self._searched != features.count:
            changed = self._tdnn.update(features.rows, features.changed, features.count)
            first, self._searched = min(changed, max(self._searched, 0)), features.count
            self._best = [each.update(self._tdnn.logits, first, features.count) for each in self._drafts]
        return self._best

    def score(self) -> float:
        """How well the best text explains the ink, as a log probability."""
        return max((each.score for each in self._free.best(1, self.features.count)), default=-math.inf)

    def word_break(self) -> tuple[int, int] | None:
        """The frame and the stroke at the last space that the writer has surely left behind."""
        count, space = self.features.count, self._language.search.letters.find(" ") + 1
        for best in self._free.best(1, count):
            for letter, frame in zip(best.text[::-1], best.frames[::-1].tolist(), strict=True):
                if letter != " " or not in_air(self.features.frames, frame):
                    continue
                share = math.exp(self._free.lattice[frame, space])
                if any(share > least and count - frame > after for least, after in SPACE_BEHIND):
                    return frame, int(self.features.frames.stroke[frame])
        return None

    def has_space_before(self, stroke: int) -> bool:
        strokes = self.features.frames.stroke
        return any(
            letter == " " and strokes[frame] == stroke
            for best in self._free.best(1, self.features.count)
            for letter, frame in zip(best.text, best.frames, strict=True)
        )

    def draft(self) -> Reading:
        count = self.features.count
        return self._answer([Found(each.best(CANDIDATES, count), each) for each in self._drafts], count)

    def reading(self, frames: int | None = None, in_doubt: bool = False) -> Reading:
        """Of all that was last given to `update`, or of its first frames."""
        count = self.features.count if frames is None else frames
        found = [self._search_widely(search, count) for search in self._searches]
        if in_doubt or is_in_doubt(found, self._language.lexicon):
            strokes = self._strokes_in(count)
            views = list(
                other_views(self._samples, self._bounds, self._language.weights, self._searched, strokes)
            )
            found = [rescored(each, views) for each in found]
        return self._answer(found, count)

    def _search_widely(self, search: Search, count: int) -> Found:
        decoder = Decoder(search, count)
        decoder.update(self._tdnn.logits, 0, count)
        return Found(decoder.best(CANDIDATES, count), decoder)

    def _strokes_in(self, frames: int) -> int:
        return int(self.features.frames.stroke[frames - 1]) + 1

    def _answer(self, found: list[Found], count: int) -> Reading:
        bounds, lexicon = self._bounds[: self._strokes_in(count) + 1], self._language.lexicon
        seen = Seen(self._strokes, self._samples, bounds, self.features.frames)
        return listed_reading(seen, found[0], found[1], lexicon) if lexicon else free_reading(seen, found[0])
