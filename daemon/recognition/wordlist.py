"""A language's words and spelling, built from wordfreq once and kept in the user's cache.

A child process does the building, so that the daemon never holds wordfreq's tables.
"""

import hashlib
import io
import logging
import os
import subprocess
import sys
from collections import defaultdict
from functools import cache
from importlib import metadata
from typing import NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from penstream.daemon.recognition.cache import fetch, keep
from penstream.daemon.recognition.spelling import ZWNJ, in_language, plain
from penstream.daemon.recognition.trie import Trie, build_trie, encode
from penstream.protocols.errors import PenstreamError

_LAYOUT = 2  # part of the cache's name; raise it when what is built changes
MAX_WORDS = 300_000
# wordfreq's Persian list is short, and lacks most forms with these endings.
_SUFFIXES = {
    "fa": ("ی", ZWNJ + "ی", ZWNJ + "ها", ZWNJ + "های", ZWNJ + "هایی", ZWNJ + "ای", ZWNJ + "اند", ZWNJ + "تر")
}
SUFFIXED_WORDS, SUFFIXED_SHARE = 15_000, 0.01
MAX_CONTEXTS = 100_000
COST_STEP = 0.1  # nats

_log = logging.getLogger(__name__)


class Wordlist(NamedTuple):
    words: Trie
    # -log P(key | the keys before), in COST_STEPs, for words outside the list. Key 0 is a word's edge.
    spelling: NDArray[np.uint8]


def no_words(keys: str) -> Wordlist:
    return Wordlist(build_trie([], keys, np.zeros(0))[0], np.zeros((1, len(keys) + 1), np.uint8))


@cache
def load_wordlist(lang: str, keys: str) -> Wordlist:
    digest = hashlib.sha256(repr((_LAYOUT, metadata.version("wordfreq"), lang, keys)).encode()).hexdigest()
    path = platformdirs.user_cache_path("penstream") / f"{digest[:16]}.words"
    if data := fetch(path, digest):
        return _unpack(data)
    _log.info("building the word list for %s; later starts are quicker", lang)
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, lang, keys], capture_output=True, check=False
    )
    if child.returncode:
        raise PenstreamError(f"cannot build the word list for {lang}: {child.stderr.decode()[-300:]}")
    try:
        keep(path, digest, child.stdout)
    except OSError as error:
        _log.warning("cannot keep the word list in %s, so every start builds it: %s", path.parent, error)
    return _unpack(child.stdout)


def _unpack(data: bytes) -> Wordlist:
    with np.lib.npyio.NpzFile(io.BytesIO(data)) as file:
        return Wordlist(file["words"], file["spelling"])


def frequencies(lang: str, keys: str) -> dict[str, float]:
    """The commonest words that `keys` can spell, commonest first. A language that wordfreq lacks has none."""
    import wordfreq

    counts: dict[str, float] = defaultdict(float)
    allowed = set(keys)
    if lang in wordfreq.available_languages():
        for listed, frequency in wordfreq.get_frequency_dict(lang).items():
            word = in_language(plain(listed), lang)
            if word and allowed.issuperset(word):
                counts[word] += frequency
            if len(counts) == MAX_WORDS:
                break
    for word in list(counts)[:SUFFIXED_WORDS]:
        for suffix in _SUFFIXES.get(lang, ()):
            if allowed.issuperset(suffix):
                counts[word + suffix] += counts[word] * SUFFIXED_SHARE
    return counts


def _spelling(words: list[str], keys: str) -> NDArray[np.uint8]:
    """A Witten-Bell n-gram. Each word counts once, because unlisted words resemble rare ones."""
    base = len(keys) + 1
    history = max(length for length in range(4) if base**length <= MAX_CONTEXTS)
    letters, bounds = encode(words, keys)
    text = np.insert(letters.astype(np.int64), np.repeat(bounds, history), 0)
    predicted = np.flatnonzero((text > 0) | (np.roll(text, 1) > 0))
    grams = np.zeros(len(predicted), np.int64)
    probability = np.full((1, base), 1 / base)
    for back in range(history + 1):
        grams += text[predicted - back] * base**back
        counts = np.bincount(grams, minlength=base ** (back + 1)).reshape(-1, base)
        kinds = 2 * np.count_nonzero(counts, axis=1, keepdims=True) + 1
        shorter = np.tile(probability, (len(counts) // len(probability), 1))
        probability = (counts + kinds * shorter) / (counts.sum(1, keepdims=True) + kinds)
    return np.array(np.minimum(np.rint(-np.log(probability) / COST_STEP), 120), np.uint8)


def _build(lang: str, keys: str) -> bytes:
    counts = frequencies(lang, keys)
    shares = np.array(list(counts.values()), np.float64)
    words, _ = build_trie(list(counts), keys, shares / (shares.sum() or 1))
    packed = io.BytesIO()
    np.savez(packed, words=words, spelling=_spelling(list(counts), keys))
    return packed.getvalue()


if __name__ == "__main__":
    os.nice(10)
    sys.stdout.buffer.write(_build(*sys.argv[1:]))
