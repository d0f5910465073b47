"""The default method for writers, on ink: English, Persian and Arabic, strangers, and other pens."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from penstream.daemon.writers.evidence import Evidence
from penstream.daemon.writers.methods import INK
from penstream.protocols.ink import XY, Y_MM, Ink, Stroke, rotated
from penstream.tools.experiments import Result
from penstream.tools.experiments._writers import (
    SENTENCES,
    Writer,
    alone,
    halves,
    inks_by_writer,
    ranked_first,
    reported,
    verdicts,
    with_strangers,
)
from penstream.tools.training.disturb import at_rate, hooked, jittered, spiked

ENROLLED_WORDS, PROBE_WORDS, PROBES = 30, 8, 10
WORD_SETS = {
    "adab.test": ["adab.test"],
    "all of adab": ["adab.train", "adab.dev", "adab.test"],
    "poh_lines.test": ["poh_lines.test"],
    "unipen_words.test": ["unipen_words.test"],
}
CROWD = 100
TALL_LETTER_MM = 6.0
_RNG = np.random.default_rng(0)
PENS: dict[str, Callable[[Stroke], Stroke]] = {
    "the same pen": lambda stroke: stroke,
    "other units and origin": lambda stroke: stroke * [1, 37.3, 37.3, 1] + [0, 500, -200, 0],
    "a third of the sample rate": lambda stroke: at_rate(stroke, 33),
    "five times the sample rate": lambda stroke: at_rate(stroke, 500),
    "a resolution of 96 dpi": lambda stroke: _on_grid(stroke, 25.4 / 96),
    "jitter of 0.1 mm": lambda stroke: jittered(stroke, _RNG),
    "hooks": lambda stroke: hooked(stroke, _RNG),
    "spikes": lambda stroke: spiked(stroke, _RNG),
    "the page turned by 5°": lambda stroke: rotated([stroke], 5)[0],
}


def run(data: Path) -> Iterator[Result]:
    inks = inks_by_writer(data, "imadocsen.test")
    everyone = by_sentence(inks)
    writers = {name: everyone[name] for name in reported(everyone)}
    for group in (writers, everyone):
        name = f"imadocsen, {len(group)} writers"
        yield ranked_first(f"{name}: ranked first", INK, group, target=0.98)
        yield from with_strangers(f"{name}, half enrolled", INK, group, halves(group), 0.04)
    yield from with_strangers("imadocsen, one enrolled", INK, writers, alone(writers))

    others = by_word(inks_by_writer(data, "biotouch.test", "poh_lines.dev", "unipen_words.dev"))
    for name, files in WORD_SETS.items():
        words = inks_by_writer(data, *files)
        mixed = {writer: [each[i] for i in _RNG.permutation(len(each))] for writer, each in words.items()}
        for order, group in (("random", by_word(mixed)), ("first", by_word(words))):
            title = f"{name}, {len(group)} writers, {order} {ENROLLED_WORDS} words"
            yield ranked_first(f"{title}: ranked first", INK, group)
            yield from with_strangers(f"{title}, half enrolled", INK, group, halves(group))
        others |= group

    crowd = {name: each._replace(probes=[]) for name, each in others.items()}
    draws = [[*half, *list(crowd)[len(half) - CROWD :]] for half in halves(writers)]
    yield from with_strangers(f"imadocsen, {len(draws[0])} enrolled", INK, writers | crowd, draws)

    for pen, disturb in PENS.items():
        probes = {
            name: [INK.describe(list(map(disturb, _life_size(ink)))) for ink in inks[name][SENTENCES:]]
            for name in writers
        }
        moved = {name: each._replace(probes=probes[name]) for name, each in writers.items()}
        named = [verdict.writer == truth for truth, verdict in verdicts(INK, moved, moved)]
        yield Result(f"imadocsen, asked with {pen}: named", float(np.mean(named)), len(named))


def by_sentence(inks: Mapping[str, Sequence[Ink]]) -> dict[str, Writer]:
    described = {name: [INK.describe(ink.strokes) for ink in each] for name, each in inks.items()}
    return {name: Writer.of(each[:SENTENCES], each[SENTENCES:]) for name, each in described.items()}


def by_word(inks: Mapping[str, Sequence[Ink]]) -> dict[str, Writer]:
    writers = {}
    for name, each in inks.items():
        words = [INK.describe(ink.strokes) for ink in each[: ENROLLED_WORDS + PROBES * PROBE_WORDS]]
        if starts := range(ENROLLED_WORDS, len(words) - PROBE_WORDS + 1, PROBE_WORDS):
            probes = (Evidence.joined(words[start : start + PROBE_WORDS]) for start in starts)
            writers[name] = Writer.of(words[:ENROLLED_WORDS], probes)
    return writers


def _life_size(ink: Ink) -> list[Stroke]:
    zoom = TALL_LETTER_MM / np.quantile([np.ptp(stroke[:, Y_MM]) for stroke in ink.strokes], 0.9)
    return [stroke * [1, zoom, zoom, 1] for stroke in ink.strokes]


def _on_grid(stroke: Stroke, step_mm: float) -> Stroke:
    coarse = stroke.copy()
    coarse[:, XY] = np.round(stroke[:, XY] / step_mm) * step_mm
    return coarse
