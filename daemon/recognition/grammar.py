"""How likely a text is before any ink is seen: its words, their spelling, and what may follow what."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import uncounted
from penstream.daemon.recognition.trie import NOWHERE, ROOT, Trie, child
from penstream.daemon.recognition.wordlist import COST_STEP

# Kinds of character. LOWER and UPPER make up words; FOREIGN is a Latin letter in another script's text.
LOWER, UPPER, FOREIGN, DIGIT, FOREIGN_DIGIT, MARK, SPACE, END = range(8)
# A state is the kind of the last character, or one of these.
START, CAPITALS, SENTENCE = END, END + 1, END + 2

_FOLLOWS = {
    # The weight of one particular character of each kind; within a word, of its case alone.
    #               LOWER  UPPER  FOREIGN DIGIT  F_DIGIT MARK  SPACE  END
    START:         (0.8,   0.3,   2e-3,   0.02,  0.01,   0.01, 0,     0.1),
    SENTENCE:      (0.2,   0.8,   2e-3,   0.02,  0.01,   0.01, 0,     0.1),
    SPACE:         (0.8,   0.2,   1e-3,   0.01,  5e-3,   0.01, 0,     0.01),
    LOWER:         (1,     0.01,  1e-6,   3e-4,  3e-4,   0.03, 0.1,   1),
    UPPER:         (0.8,   0.2,   1e-6,   3e-3,  1e-4,   0.03, 0.1,   1),
    CAPITALS:      (0.05,  1,     1e-6,   3e-3,  1e-4,   0.03, 0.1,   1),
    FOREIGN:       (1e-5,  1e-5,  0.06,   1e-5,  1e-3,   0.01, 0.05,  0.5),
    DIGIT:         (1e-3,  1e-3,  1e-5,   0.1,   1e-5,   0.05, 0.05,  0.5),
    FOREIGN_DIGIT: (1e-3,  1e-3,  1e-3,   1e-5,  0.1,    0.05, 0.05,  0.5),
    MARK:          (0.1,   0.05,  5e-3,   0.05,  0.05,   0.01, 0.1,   1),
}  # fmt: skip

with np.errstate(divide="ignore"):
    RUNNING_TEXT = np.log([_FOLLOWS[state] for state in sorted(_FOLLOWS)])
ANYTHING = np.zeros_like(RUNNING_TEXT)
ONE_CHARACTER = np.full_like(RUNNING_TEXT, -np.inf)
ONE_CHARACTER[:SPACE, END] = 0
# The networks have seen digits far more often than any one letter, and capitals least. This evens the odds.
ONE_CHARACTER[START, :SPACE] = np.log([0.2, 1, 0.04, 0.04, 0.04, 0.2])

BOOSTED_SHARE = math.log(0.2)


class Grammar(NamedTuple):
    kinds: NDArray[np.int64]  # of each letter; letter 0 is the blank
    keys: NDArray[np.int64]  # of each letter that is part of words
    follows: NDArray[np.float64]  # log probabilities, by state and kind
    words: Trie
    boosted: Trie
    spelling: NDArray[np.uint8]
    unlisted_share: float  # log probability that a word is outside the list
    start: int
    weight: float  # of these log probabilities, beside the network's
    bonus: float  # for each character, since otherwise the shortest text would always be the likeliest


# What a hypothesis keeps of its text.
PREFIX_FIELDS = [
    ("prior", np.float32),  # weighted log probability of the text so far, the open word included
    ("closed", np.float32),  # the same without the open word's letters
    ("spelt", np.float32),  # log probability of the open word's letters, as an unlisted word
    ("node", np.int32),
    ("boosted_node", np.int32),
    ("context", np.int32),
    ("state", np.int16),
]
Prefix = Any  # a record with those fields


@uncounted
def begin(grammar: Grammar, prefix: Prefix, state: int, prior: float) -> None:
    """Make `prefix` one that stands between words."""
    prefix["prior"] = prefix["closed"] = prior
    prefix["spelt"] = grammar.unlisted_share
    prefix["node"] = prefix["boosted_node"] = ROOT
    prefix["context"], prefix["state"] = 0, state


@uncounted
def _word_score(grammar: Grammar, prefix: Prefix, ended: bool) -> float:
    score = prefix["spelt"] - (COST_STEP * grammar.spelling[prefix["context"], 0] if ended else 0.0)
    if prefix["node"] != NOWHERE:
        node = grammar.words[prefix["node"]]
        score = max(score, node["end"] if ended else node["mass"])
    if prefix["boosted_node"] != NOWHERE:
        node = grammar.boosted[prefix["boosted_node"]]
        score = max(score, BOOSTED_SHARE + (node["end"] if ended else node["mass"]))
    return float(score)


@uncounted
def prior_before(grammar: Grammar, prefix: Prefix, kind: int) -> float:
    """The prior once the open word, if any, is ended by a character of that kind or by the END."""
    word = _word_score(grammar, prefix, True) if prefix["node"] != ROOT else 0.0
    return float(prefix["closed"] + grammar.weight * (word + grammar.follows[prefix["state"], kind]))


@uncounted
def extend(grammar: Grammar, prefix: Prefix, letter: int, longer: Prefix) -> None:
    kind, key, state = grammar.kinds[letter], grammar.keys[letter], prefix["state"]
    if kind > UPPER:
        begin(grammar, longer, kind, prior_before(grammar, prefix, kind) + grammar.bonus)
        return
    contexts, base = grammar.spelling.shape
    longer["closed"] = prefix["closed"] + grammar.weight * grammar.follows[state, kind] + grammar.bonus
    longer["spelt"] = prefix["spelt"] - COST_STEP * grammar.spelling[prefix["context"], key]
    longer["node"] = child(grammar.words, prefix["node"], key)
    longer["boosted_node"] = child(grammar.boosted, prefix["boosted_node"], key)
    longer["context"] = (prefix["context"] * base + key) % contexts
    longer["state"] = CAPITALS if kind == UPPER and state in (UPPER, CAPITALS) else kind
    longer["prior"] = longer["closed"] + grammar.weight * _word_score(grammar, longer, False)
