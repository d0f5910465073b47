"""What the Arabic-script model learns from: real Persian, and Arabic that is grafted or drawn."""

import string
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.model import Model
from penstream.daemon.recognition.spelling import ARABIC_DIGITS, ARABIC_LETTERS, ZWNJ
from penstream.daemon.recognition.wordlist import frequencies
from penstream.protocols.formats import read_ink
from penstream.tools.drawing.hand import Hand, write
from penstream.tools.training.align import Aligner
from penstream.tools.training.examples import Example, Source, by_writer, chooser, mixture
from penstream.tools.training.grafting import Bank
from penstream.tools.training.latin import read_set
from penstream.tools.training.phrases import one_hand, side_by_side

_LATIN = string.ascii_letters + string.digits
ALPHABET = " " + ZWNJ + ARABIC_LETTERS + "پچژگ" + ARABIC_DIGITS + "۰۴۵۶" + "،؛؟٫.:!-«»()×÷+/@" + _LATIN
COMMONEST = 150_000  # words
# The Persian model learns first. The Arabic one goes on from it, with more Arabic in the mixture.
PERSIAN_STEPS, ARABIC_STEPS = 44_000, 8_000
PERSIAN_SHARES = {
    "lines": 0.35,
    "pages": 0.25,
    "letters": 0.03,
    "grafted": 0.15,
    "drawn": 0.15,
    "latin": 0.07,
}
ARABIC_SHARES = {"lines": 0.14, "pages": 0.09, "letters": 0.01, "grafted": 0.27, "drawn": 0.42, "latin": 0.07}
# Writers often leave these marks out, and the word is spelt with them all the same.
_CARELESS = str.maketrans("أإةي", "ااهى")


def page_words(folder: Path, aligner: Aligner) -> list[Example]:
    """The pages cut into stretches of one to four words, twice over at different places."""
    rng = np.random.default_rng(0)
    examples = []
    for page in read_ink(folder / "poh_pages.train.jsonl.xz"):
        for row in aligner.split_page(page) * 2:
            while row:
                count = rng.choice([1, 2, 2, 3, 3, 4])
                words, row = row[:count], row[count:]
                strokes = [stroke for word in words for stroke in word.strokes]
                examples.append(Example.of(" ".join(word.symbols for word in words), strokes, page.writer))
    return [each for each in examples if set(each.symbols) <= set(ALPHABET)]


def arabic_texts() -> Callable[[Generator], str]:
    """Mostly words, with rare ones favoured: the network should learn shapes, and the search language."""
    words, counts = (
        list(listed := frequencies("ar", ARABIC_LETTERS))[:COMMONEST],
        list(listed.values())[:COMMONEST],
    )
    choose = chooser(np.array(counts) ** 0.4)

    def word(rng: Generator) -> str:
        chance, text = rng.random(), words[choose(rng)]
        if chance < 0.04:
            return "".join(rng.choice(list(ARABIC_DIGITS), rng.integers(1, 6)))
        if chance < 0.2:
            at = rng.integers(len(text))
            return text[:at] + ARABIC_LETTERS[rng.integers(len(ARABIC_LETTERS))] + text[at + 1 :]
        return text + "،.؟؛!:"[rng.integers(6)] if chance < 0.24 else text

    def text(rng: Generator) -> str:
        if rng.random() < 0.08:
            return str(rng.choice(list(ARABIC_LETTERS + "پچژ" + ARABIC_DIGITS)))
        return " ".join(word(rng) for _ in range((1, 1, 1, 2, 2, 3)[rng.integers(6)]))

    return text


def any_hand(rng: Generator) -> Hand:
    def sometimes(share: float, most: float) -> float:
        return rng.uniform(0, most) if rng.random() < share else 0.0

    run_gap = rng.uniform(0.1, 1.2) + sometimes(0.2, 0.8)
    return Hand(
        mess=rng.uniform(0.06, 0.17),
        link=0.15 + sometimes(0.6, 1.6),
        run_gap=run_gap,
        word_gap=run_gap + rng.uniform(0.8, 3.0),
        mark_gap=rng.uniform(0.5, 1.5),
        joined_dots=float(rng.choice([0, 0, 0.5, 1])),
        late_marks=sometimes(0.3, 1),
        lifts=sometimes(0.3, 0.3),
        lifts_before_loops=sometimes(0.5, 1),
        digits_leftwards=rng.random() < 0.3,
        small_letters=1 - sometimes(0.5, 0.55),
        ascent=rng.uniform(0.4, 1.3),
        descent=rng.uniform(0.7, 1.6),
        haste=rng.uniform(0.15, 0.55) if rng.random() < 0.5 else 0.0,
        tuck=rng.uniform(0, 0.9),
        width=np.exp(rng.normal(0.08, 0.15)),
        shaddas=sometimes(0.35, 0.25),
        harakat=sometimes(0.08, 0.6),
    )


def synthetic(texts: Callable[[Generator], str], bank: Bank | None) -> Source:
    def draw(rng: Generator) -> Example:
        text, hand = texts(rng), any_hand(rng)
        if bank:
            hand = hand._replace(
                bodies=bank.one_hand(rng), link=hand.link / 2, haste=hand.haste / 2, lam_alef=0.4
            )
        written = " ".join(_careless(word) if rng.random() < 0.07 else word for word in text.split())
        return Example.of(text, write(written, hand, rng))

    return draw


def _careless(word: str) -> str:
    return (
        word[0].translate(_CARELESS) + word[1:-1] + word[-1].translate(_CARELESS) if len(word) > 2 else word
    )


def with_latin(arabic: Source, folder: Path) -> Source:
    """A Latin word or a Western number, alone or within an Arabic line."""
    words = [each for each in read_set(folder, "unipen_words.train", _LATIN + "@.") if len(each.symbols) < 10]
    digits = read_set(folder, "pendigits.train")
    latin = mixture((0.6, by_writer(words)), (0.25, one_hand(digits, "", 5)), (0.15, by_writer(digits)))

    def draw(rng: Generator) -> Example:
        if rng.random() < 0.6:
            return latin(rng)
        return side_by_side([latin(rng), arabic(rng)][:: rng.choice([1, -1])], " ", True, rng)

    return draw


def arabic_sources(folder: Path, first_model: Model) -> dict[str, Source]:
    """`first_model` finds the words of the pages, and the letters of the words."""
    aligner = Aligner(first_model)
    lines, pages = persian_lines(folder), page_words(folder, aligner)
    bank, texts = Bank(lines + pages[::2], aligner), arabic_texts()
    _, letter, counts = np.unique(
        [each.symbols for each in bank.lone_letters], return_inverse=True, return_counts=True
    )
    lone = chooser(counts[letter] ** -0.8)
    grafted, drawn = synthetic(texts, bank), synthetic(texts, None)
    return {
        "lines": by_writer(lines),
        "pages": by_writer(pages),
        "letters": lambda rng: bank.lone_letters[lone(rng)],
        "grafted": grafted,
        "drawn": drawn,
        "latin": with_latin(mixture((1, grafted), (1, drawn)), folder),
    }


def mixed(sources: dict[str, Source], shares: dict[str, float]) -> Source:
    return mixture(*((share, sources[name]) for name, share in shares.items()))


def persian_lines(folder: Path) -> list[Example]:
    return read_set(folder, "poh_lines.train", ALPHABET)
