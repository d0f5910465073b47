"""From a client's hints to what the decoder searches."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from penstream.daemon.recognition import grammar as kinds
from penstream.daemon.recognition.decoder import UNUSED, Search
from penstream.daemon.recognition.grammar import ANYTHING, ONE_CHARACTER, RUNNING_TEXT, Grammar
from penstream.daemon.recognition.lexicon import Lexicon, build_lexicon
from penstream.daemon.recognition.model import Model, load_model
from penstream.daemon.recognition.quantize import Weights, quantize
from penstream.daemon.recognition.spelling import ZWNJ, in_language, is_foreign, plain
from penstream.daemon.recognition.trie import Trie, build_trie
from penstream.daemon.recognition.wordlist import load_wordlist, no_words
from penstream.protocols.errors import PenstreamError
from penstream.protocols.reading import Hints

if TYPE_CHECKING:
    from penstream.daemon.alphabets.reader import SymbolReader

MODELS = Path(__file__).parent.parent / "models"
SHIPPED = {"ar": "arabic.npz", "fa": "persian.npz", "en": "latin.npz"}
RIGHT_TO_LEFT = ("ar", "fa", "he", "ur")

# Chosen on the dev splits.
PRIOR_WEIGHT, LETTER_BONUS = 0.8, 2.2
UNLISTED_SHARE = math.log(0.03)
TEMPERATURES = {"ar": 1.55, "en": 1.25}  # of the shipped models that differ from the usual
WIDTH, MARGIN = 48, 13.0
SINGLE_MARGIN = 200.0  # some character must win, however unlike one the ink is


@dataclass(frozen=True, eq=False)
class Language:
    hints: Hints
    model: Model
    weights: Weights
    search: Search
    lexicon: Lexicon | None
    symbols: "SymbolReader | None" = None  # a taught alphabet, which reads in the model's place

    @property
    def version(self) -> str:
        return (self.symbols or self.model).version

    @property
    def leftwards(self) -> bool:
        return self.hints.lang in RIGHT_TO_LEFT

    @property
    def in_words(self) -> bool:
        """Whether a segment may end at a space. An entry of a lexicon may hold spaces."""
        return self.lexicon is None and not self.hints.single and not self.symbols


def prepare(hints: Hints, model: Path | None = None) -> Language:
    """Slow the first time, for a language or for a large lexicon. `model` takes the shipped one's place."""
    if model is None and hints.lang not in SHIPPED:
        from penstream.daemon.alphabets.reader import taught_language  # which builds on this package

        return taught_language(hints)
    path = model or MODELS / SHIPPED[hints.lang]
    loaded, weights = _load(path, path.stat().st_mtime_ns if path.exists() else 0)
    written = _written(loaded.alphabet, hints)
    lexicon = None if hints.lexicon is None else build_lexicon(hints.lexicon, hints.lang, written)
    search = _open_search(loaded.alphabet, written, hints)
    if model is None:
        search = search._replace(temperature=TEMPERATURES.get(hints.lang, search.temperature))
    return Language(hints, loaded, weights, search, lexicon)


@lru_cache(maxsize=8)
def _load(path: Path, _modified_ns: int) -> tuple[Model, Weights]:
    model = load_model(path)
    return model, quantize(model)


def _written(alphabet: str, hints: Hints) -> tuple[str, ...]:
    """What is written for each of the model's symbols; nothing, if it is ruled out."""
    written = tuple(
        "" if is_foreign(each, hints.lang) else in_language(each, hints.lang) for each in alphabet
    )
    if hints.charset is None:
        return written
    # A shape that the set lacks counts for its other case, or for the same digit in another script.
    allowed = hints.charset
    stand_ins = {_likeness(each, hints.lang): each for each in reversed(allowed)}
    written = tuple(
        each if each in allowed else stand_ins.get(_likeness(each, hints.lang), "") for each in written
    )
    if not "".join(written).strip():
        raise PenstreamError(f"the language {hints.lang!r} has none of the characters in {allowed!r}")
    return written


def _likeness(letter: str, lang: str) -> str:
    return str(int(letter)) if letter.isdecimal() else in_language(letter, lang).lower()


def _kind(letter: str, lang: str) -> int:
    foreign = letter.isascii() and lang in RIGHT_TO_LEFT
    if letter.isdecimal():
        return kinds.FOREIGN_DIGIT if foreign else kinds.DIGIT
    if letter.isalpha():
        return kinds.FOREIGN if foreign else kinds.UPPER if letter.isupper() else kinds.LOWER
    within_words = ZWNJ if lang in RIGHT_TO_LEFT else "'"
    return kinds.SPACE if letter == " " else kinds.LOWER if letter == within_words else kinds.MARK


def _open_search(alphabet: str, written: tuple[str, ...], hints: Hints) -> Search:
    lang = hints.lang
    own = [each for each in _written(alphabet, Hints(lang)) if each and _kind(each, lang) <= kinds.UPPER]
    keys = "".join(sorted({each.lower() for each in own}))
    letters = "".join(sorted(set("".join(written))))
    classes = np.array([0] + [letters.index(each) + 1 if each else UNUSED for each in written])
    words = no_words(keys) if hints.single else load_wordlist(lang, keys)
    if hints.single:
        follows = ONE_CHARACTER
    elif any(_kind(each, lang) <= kinds.UPPER for each in letters):
        follows = RUNNING_TEXT
    else:
        follows = ANYTHING
    grammar = Grammar(
        np.array([kinds.MARK] + [_kind(each, lang) for each in letters]),
        np.array([0] + [keys.find(_likeness(each, lang)) + 1 for each in letters]),
        follows,
        words.words,
        _boosted(hints, keys),
        words.spelling,
        0.0 if hints.single else UNLISTED_SHARE,
        kinds.START if hints.single else _state_after(hints.preceding),
        PRIOR_WEIGHT,
        0.0 if follows is not RUNNING_TEXT else LETTER_BONUS,
    )
    return Search(letters, classes, grammar, WIDTH, SINGLE_MARGIN if hints.single else MARGIN)


def _boosted(hints: Hints, keys: str) -> Trie:
    """People repeat themselves, so the words before the cursor count too, though for less."""
    shares: dict[str, float] = defaultdict(float)
    pattern = re.compile(f"[{re.escape(keys)}]+" if keys else "(?!)")
    for texts, total in ((hints.boost, 1.0), ([hints.preceding[-2000:]], 0.01)):
        words = [
            word for text in texts for word in pattern.findall(in_language(plain(text), hints.lang).lower())
        ]
        for word in words:
            shares[word] += total / len(words)
    return build_trie(list(shares), keys, np.array(list(shares.values()), np.float64))[0]


def _state_after(preceding: str) -> int:
    last = preceding.rstrip()[-1:]
    return kinds.START if not last else kinds.SENTENCE if last in ".!?" else kinds.SPACE
