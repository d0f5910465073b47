"""Closed lexicons: the entries of a list, and nothing else."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.decoder import UNUSED, Search
from penstream.daemon.recognition.grammar import ANYTHING, LOWER, START, Grammar
from penstream.daemon.recognition.spelling import ZWNJ, in_language, plain
from penstream.daemon.recognition.trie import ROOT, Trie, build_trie
from penstream.daemon.recognition.wordlist import no_words
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.words import MAX_ENTRIES, read_words

MAX_ENTRY_LENGTH = 200

WIDTH, MARGIN = 48, 45.0
MISSING_LETTER_NATS = 12.0


def read_lexicon(path: Path) -> tuple[str, ...]:
    try:
        return read_words(path)
    except PenstreamError as error:
        raise PenstreamError(f"cannot use the lexicon {error}") from error


class _Keys(dict[int, str]):
    """Translates text to what counts in a match: not case, spacing, or what the model cannot write."""

    def __init__(self, lang: str, letters: str) -> None:
        self._lang, self._letters = lang, set(letters.lower())

    def __missing__(self, code: int) -> str:
        letter = in_language(chr(code), self._lang).lower()
        if letter.isdecimal():
            key = str(int(letter))
        elif letter in (" ", ZWNJ):
            key = ""
        else:
            parts = letter if letter in self._letters else unicodedata.normalize("NFD", letter)
            key = "".join(part for part in parts if part in self._letters)
        self[code] = key
        return key


class Lexicon(NamedTuple):
    search: Search
    keys: _Keys
    # By their keys. A list for each would make the garbage collector hold up the pens.
    entries: dict[str, str]
    twins: dict[str, list[str]]  # further entries with the same key

    def key_of(self, text: str) -> str:
        return plain(text).translate(self.keys)

    def entry(self, key: str, node: int, free_reading: str) -> str:
        """The entry that a hypothesis spells, or else the shortest one that it begins."""
        trie = self.search.grammar.words
        while trie[node]["end"] < 0:
            first, last = trie["children"][node : node + 2]
            node = first + int(trie["end"][first:last].argmax())
            key += self.search.letters[trie[node]["key"] - 1]
        alike = self.entries[key], *self.twins.get(key, ())
        return min(alike, key=lambda entry: Levenshtein.distance(entry, free_reading))


@lru_cache(maxsize=8)
def build_lexicon(entries: tuple[str, ...], lang: str, written: Sequence[str]) -> Lexicon:
    """`written` is what the language writes for each of the model's symbols."""
    if len(entries) > MAX_ENTRIES or any(len(entry) > MAX_ENTRY_LENGTH for entry in entries):
        raise PenstreamError(
            f"a lexicon holds at most {MAX_ENTRIES:,} entries of {MAX_ENTRY_LENGTH} characters"
        )
    keys = _Keys(lang, "".join(written))
    by_key: dict[str, str] = {}
    twins = defaultdict(list)
    for entry in entries:
        if by_key.setdefault(key := plain(entry).translate(keys), entry) != entry:
            twins[key].append(entry)
    by_key.pop("", None)
    if not by_key:
        raise PenstreamError(f"no entry of the lexicon can be written in the language {lang!r}")

    letters = "".join(sorted(set("".join(written).translate(keys))))
    trie, _ = build_trie(list(by_key), letters, np.ones(len(by_key)))
    _level(trie)
    # A space joins the blank, so that its presence or absence in the ink never costs a match.
    classes = [0] + [(letters.find(each.translate(keys) or "\0") + 1 if each else UNUSED) for each in written]
    nothing = no_words(letters)
    kinds, numbers = np.full(len(letters) + 1, LOWER), np.arange(len(letters) + 1)
    follows = ANYTHING.copy()
    follows[START, -1] = -np.inf
    grammar = Grammar(
        kinds, numbers, follows, trie, nothing.words, nothing.spelling, -np.inf, START, 1.0, 0.0
    )
    return Lexicon(Search(letters, np.array(classes), grammar, WIDTH, MARGIN), keys, by_key, twins)


@compiled
def _level(trie: Trie) -> None:
    """Make entries equally likely. A text may end early at a price, so that some entry is always best."""
    for node in range(len(trie) - 2, ROOT - 1, -1):
        trie[node]["mass"] = 0
        for each in range(trie[node]["children"], trie[node + 1]["children"]):
            trie[node]["end"] = max(trie[node]["end"], trie[each]["end"] - MISSING_LETTER_NATS)
