"""From the search's scores to the probability that a reading is right. Fitted on the dev splits."""

import math
from collections.abc import Sequence

from penstream.daemon.recognition.decoder import Hypothesis

# Evidence for an entry is in nats. These keep unlisted ink that is taken for an entry under 1 in 100.
EVIDENCE_PER_LETTER = 1.8  # long texts seldom resemble each other by chance
NEEDED, NEEDED_PER_LOG_SIZE, SMALL_LEXICON = 7.7, 1.2, 500
MAX_MISFIT = 3.0  # or a long entry would pass for a text that differs from it in one letter
EVEN_ODDS, ODDS_WIDTH = -10.0, 4.0  # the spare evidence at which the best entry is as likely right as wrong

Ranked = list[tuple[Hypothesis, float]]


def _shares(hypotheses: Sequence[Hypothesis], temperature: float, total: float) -> Ranked:
    """`total` divided among the distinct texts, best first."""
    first: dict[str, Hypothesis] = {}
    weights: dict[str, float] = {}
    for each in hypotheses:
        first.setdefault(each.text, each)
        weight = math.exp((each.score - hypotheses[0].score) / temperature)
        weights[each.text] = weights.get(each.text, 0.0) + weight
    unit = total / sum(weights.values())
    return sorted(
        ((first[text], weight * unit) for text, weight in weights.items()), key=lambda pair: -pair[1]
    )


def rank(hypotheses: Sequence[Hypothesis], temperature: float) -> Ranked:
    return _shares(hypotheses, temperature, 1.0) if hypotheses else []


def in_any_case(ranked: Ranked) -> float:
    """That the best text has the right letters. Ink alone often cannot tell c from C."""
    letters = ranked[0][0].text.lower()
    return min(sum(share for each, share in ranked if each.text.lower() == letters), 1.0)


def rank_entries(
    entries: Sequence[Hypothesis], free: Hypothesis, unlisted_score: float, listed: int, temperature: float
) -> tuple[Ranked, bool]:
    """The entries by their confidence, and whether the best one is a match.

    It must explain the ink nearly as well as the free reading, and better than any unlisted text.
    """
    if not entries:
        return [], False
    best = entries[0].score
    evidence = best - unlisted_score + EVIDENCE_PER_LETTER * len(free.text)
    spare = evidence - NEEDED - NEEDED_PER_LOG_SIZE * math.log(max(listed / SMALL_LEXICON, 1))
    is_listed = (1 + math.tanh((spare - EVEN_ODDS) / ODDS_WIDTH)) / 2
    return _shares(entries, temperature, is_listed), spare > 0 and free.ink - best < MAX_MISFIT
