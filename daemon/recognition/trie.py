"""A weighted word list as one array, in which a node's children stand side by side."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import uncounted

Trie = NDArray[np.void]
NODE = np.dtype(
    [
        ("children", np.int32),  # the first child; the last is just before the next node's first
        ("key", np.int32),
        ("mass", np.float32),  # log probability of all words that begin so
        ("end", np.float32),  # log probability of the word that ends here
    ]
)
ROOT, NOWHERE = 0, -1
PIECE_WORDS = 2000  # one call over all of a long list would hold the GIL, and so the pens


def encode(words: Sequence[str], keys: str) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """All the words' keys in a row, counted from 1, and where each word starts."""
    pieces = ("".join(words[at : at + PIECE_WORDS]) for at in range(0, len(words) + 1, PIECE_WORDS))
    numbers = np.zeros(max(map(ord, keys), default=0) + 1, np.int32)
    numbers[[ord(key) for key in keys]] = np.arange(1, len(keys) + 1)
    letters = [numbers[np.frombuffer(piece.encode("utf-32-le"), np.uint32)] for piece in pieces]
    lengths = np.fromiter((len(word) for word in words), np.int64)
    return np.concatenate(letters), np.append(0, lengths.cumsum())


def build_trie(
    words: Sequence[str], keys: str, shares: NDArray[np.float64]
) -> tuple[Trie, NDArray[np.int64]]:
    """The trie, and the node at which each word ends. `words` hold only characters of `keys`."""
    letters, bounds = encode(words, keys)
    lengths, base = np.diff(bounds), len(keys) + 1
    ends = np.zeros(len(words), np.int64)
    edges, masses = [np.array([-base])], [np.array([shares.sum()])]
    count, going = 1, np.arange(len(words))
    for depth in range(lengths.max(initial=0)):
        going = going[lengths[going] > depth]
        level, nodes = np.unique(ends[going] * base + letters[bounds[going] + depth], return_inverse=True)
        ends[going] = count + nodes
        edges.append(level)
        masses.append(np.bincount(nodes, shares[going]))
        count += len(level)

    trie = np.zeros(count + 1, NODE)
    parents, trie["key"][:-1] = np.divmod(np.concatenate(edges), base)
    trie["children"] = parents.searchsorted(np.arange(count + 1))
    with np.errstate(divide="ignore"):
        trie["mass"][:-1] = np.log(np.concatenate(masses))
        trie["end"][:-1] = np.log(np.bincount(ends, shares, count))
    return trie, ends


@uncounted
def child(trie: Trie, node: int, key: int) -> int:
    if node != NOWHERE:
        for each in range(trie[node]["children"], trie[node + 1]["children"]):
            if trie[each]["key"] == key:
                return each
    return NOWHERE
