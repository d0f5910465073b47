"""How often real writing is taken for a scribble, and deletes ink."""

import math
from collections.abc import Iterator
from pathlib import Path

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.recognition.strokes import PenStroke
from penstream.protocols.formats import read_ink
from penstream.protocols.reading import Hints
from penstream.tools.experiments import Result

SETS = {"ar": ["adab"], "fa": ["poh_lines", "poh_pages"], "en": ["unipen_words", "unipen_text", "imadocsen"]}


class Counting(Segmenter):
    deletions = 0

    def _scribble_out(self, zigzag: PenStroke) -> bool:
        self.deletions += (hit := super()._scribble_out(zigzag))
        return hit


def run(data: Path) -> Iterator[Result]:
    for lang, names in SETS.items():
        language, deletions, words = prepare(Hints(lang)), 0, 0
        for ink in (ink for name in names for ink in read_ink(data / "ink" / f"{name}.test.jsonl.xz")):
            segmenter = Counting(language, pause_ms=math.inf)
            for number, stroke in enumerate(ink.strokes):
                segmenter.draw(number, stroke)
            segmenter.lift()
            deletions, words = deletions + segmenter.deletions, words + len((ink.text or "").split())
        yield Result(
            f"{lang}: {deletions} deletions, as a share of words", deletions / words, words, target=1 / 2000
        )
