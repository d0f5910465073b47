import itertools
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penstream.daemon.recognition.answer import Found
from penstream.daemon.recognition.decoder import Decoder, Search
from penstream.daemon.recognition.grammar import ANYTHING, MARK, START, Grammar
from penstream.daemon.recognition.second_look import rescored
from penstream.daemon.recognition.trie import NOWHERE, ROOT, build_trie, child
from penstream.daemon.recognition.wordlist import no_words

seeds = st.integers(0, 2**32)


def plain_search(letters, width):
    words, spelling = no_words(letters)
    count = len(letters) + 1
    grammar = Grammar(
        np.full(count, MARK), np.zeros(count, int), ANYTHING, words, words, spelling, 0.0, START, 1.0, 0.0
    )
    return Search(letters, np.arange(count), grammar, width, 100.0)


def random_lattice(seed):
    """Logits for five frames, and the chance of each text as the sum of all its paths."""
    logits = np.random.default_rng(seed).normal(0, 2, (5, 3)).astype(np.float32)
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    expected = defaultdict(float)
    for path in itertools.product(range(3), repeat=5):
        text = "".join(" ab"[each] for each, _ in itertools.groupby(path) if each)
        expected[text] += chances[range(5), path].prod()
    return logits, expected


def search_through(logits):
    decoder = Decoder(plain_search("ab", 64))
    decoder.update(logits, 0, 5)
    return Found(decoder.best(64, 5), decoder)


@given(seeds)
def test_a_wide_beam_gives_each_text_the_sum_of_all_its_paths(seed):
    logits, expected = random_lattice(seed)
    found = search_through(logits).hypotheses
    assert {each.text: np.exp(each.score) for each in found} == pytest.approx(dict(expected), rel=0.02)
    assert expected[found[0].text] > 0.98 * max(expected.values())


@given(seeds)
def test_a_second_look_ranks_texts_by_their_mean_log_chance_in_all_views(seed):
    (first, *others), chances = zip(*(random_lattice(seed + view) for view in range(3)), strict=True)
    found = rescored(search_through(first), others).hypotheses
    expected = {text: np.mean([np.log(each[text]) for each in chances]) for text in chances[0]}
    assert {each.text: each.score for each in found} == pytest.approx(expected, abs=0.03)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


@given(seeds, st.integers(0, 30))
def test_resuming_at_a_changed_frame_equals_starting_again(arabic, seed, changed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 4, (30, len(arabic.search.letter_of_class))).astype(np.float32)
    resumed, fresh = Decoder(arabic.search), Decoder(arabic.search)
    resumed.update(logits, 0, 30)
    logits[changed:] = rng.normal(0, 4, logits[changed:].shape)
    assert resumed.update(logits, changed, 30) == fresh.update(logits, 0, 30)
    assert [(each.text, each.score) for each in resumed.best(9, 30)] == [
        (each.text, each.score) for each in fresh.best(9, 30)
    ]


@given(st.sets(st.text("abc", min_size=1, max_size=5), max_size=30), st.text("abc", min_size=1, max_size=5))
def test_a_trie_holds_its_words_and_no_others(words, probe):
    trie, _ = build_trie(list(words), "abc", np.ones(len(words)))
    node = ROOT
    for letter in probe:
        node = child(trie, node, "abc".index(letter) + 1)
    begun = sum(word.startswith(probe) for word in words)
    assert (node != NOWHERE) == bool(begun)
    if begun:
        assert np.exp([trie[node]["mass"], trie[node]["end"]]) == pytest.approx([begun, int(probe in words)])
