"""Ink that is not in a closed lexicon must not be taken for an entry."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.spelling import ARABIC_LETTERS
from penstream.daemon.recognition.stored import recognize
from penstream.daemon.recognition.wordlist import frequencies
from penstream.protocols.formats import read_ink
from penstream.protocols.ink import Ink
from penstream.protocols.reading import Hints
from penstream.tools.corpus import recognize_all
from penstream.tools.experiments import Result

CASES = (("adab", "ar", 0), ("adab", "ar", 99_000), ("poh_lines", "fa", 0), ("unipen_words", "en", 0))
LONG_LETTERS = 9


def run(data: Path) -> Iterator[Result]:
    yield from _halves(data)
    yield from _one_letter_off(data)


def _labelled(data: Path, name: str) -> list[Ink]:
    return [ink for ink in read_ink(data / "ink" / f"{name}.test.jsonl.xz") if ink.text]


def _halves(data: Path) -> Iterator[Result]:
    """Each half of a set's labels is the lexicon in turn, with or without the commonest Arabic words."""
    for name, lang, common in CASES:
        inks = _labelled(data, name)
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


def _one_letter_off(data: Path) -> Iterator[Result]:
    """The hardest case: the only entry is a long label with one letter changed."""
    rng = np.random.default_rng(0)
    for name, lang in dict.fromkeys(case[:2] for case in CASES):
        inks = [ink for ink in _labelled(data, name) if sum(map(str.isalpha, str(ink.text))) >= LONG_LETTERS]
        letters, matched = [each for ink in inks for each in str(ink.text).lower() if each.isalpha()], []
        for ink in inks:
            twin = label = str(ink.text).lower()
            while twin == label:
                if label[at := rng.integers(len(label))].isalpha():
                    twin = label[:at] + letters[rng.integers(len(letters))] + label[at + 1 :]
            matched.append(bool(recognize(ink.strokes, prepare(Hints(lang, (twin,)))).matched))
        yield Result(f"{name}: one letter off, but matched", float(np.mean(matched)), len(matched))
