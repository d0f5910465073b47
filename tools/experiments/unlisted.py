"""Ink that is not in a closed lexicon must not be taken for an entry."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.spelling import ARABIC_LETTERS
from penstream.daemon.recognition.wordlist import frequencies
from penstream.protocols.formats import read_ink
from penstream.protocols.reading import Hints
from penstream.tools.corpus import recognize_all
from penstream.tools.experiments import Result

CASES = (("adab", "ar", 0), ("adab", "ar", 99_000), ("poh_lines", "fa", 0), ("unipen_words", "en", 0))


def run(data: Path) -> Iterator[Result]:
    """Each half of a set's labels is the lexicon in turn, with or without the commonest Arabic words."""
    for name, lang, common in CASES:
        inks = [ink for ink in read_ink(data / "ink" / f"{name}.test.jsonl.xz") if ink.text]
        labels = np.random.default_rng(0).permutation(sorted({str(ink.text) for ink in inks})).tolist()
        others = list(frequencies("ar", ARABIC_LETTERS))[:common] if common else []
        matched: dict[bool, list[bool]] = {False: [], True: []}
        for half in (labels[::2], labels[1::2]):
            language = prepare(Hints(lang, (*half, *others)))
            assert language.lexicon
            for ink, reading in recognize_all(inks, language):
                is_listed = language.lexicon.key_of(str(ink.text)) in language.lexicon.entries
                matched[is_listed].append(bool(reading.matched))
        case = f"{name}, {len(labels) // 2 + common:,} entries"
        yield Result(
            f"{case}: unlisted, but matched", float(np.mean(matched[False])), len(matched[False]), target=0.01
        )
        yield Result(f"{case}: listed, and matched", float(np.mean(matched[True])), len(matched[True]))
