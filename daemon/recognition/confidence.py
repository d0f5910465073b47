"""From the search's scores to the probability that a reading is right."""

import math
from collections.abc import Sequence

from penstream.daemon.recognition.decoder import Hypothesis
from penstream.daemon.recognition.language import PRIOR_WEIGHT

TEMPERATURE = 1.0
MATCH_NATS = 0.0

Ranked = list[tuple[Hypothesis, float]]


def _shares(hypotheses: Sequence[Hypothesis], other_score: float = -math.inf) -> Ranked:
    """Each distinct text's share of the probability, best first."""
    top = max([other_score, *(each.score for each in hypotheses)])
    first: dict[str, Hypothesis] = {}
    weights: dict[str, float] = {}
    for each in hypotheses:
        first.setdefault(each.text, each)
        weights[each.text] = weights.get(each.text, 0.0) + math.exp((each.score - top) / TEMPERATURE)
    total = sum(weights.values()) + math.exp((other_score - top) / TEMPERATURE)
    return sorted(
        ((first[text], weight / total) for text, weight in weights.items()), key=lambda pair: -pair[1]
    )


def rank(hypotheses: Sequence[Hypothesis]) -> Ranked:
    return _shares(hypotheses) if hypotheses else []


def rank_entries(
    entries: Sequence[Hypothesis], unlisted: Sequence[Hypothesis], free: Hypothesis, listed: int
) -> tuple[Ranked, bool]:
    """The entries' shares beside "none of them", and whether the best one is a match."""
    rival = unlisted[0].score if unlisted else free.score - 12
    rival += PRIOR_WEIGHT * math.log(listed) + MATCH_NATS
    return _shares(entries, rival), bool(entries) and entries[0].score > rival
