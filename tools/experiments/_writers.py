"""Enrolling some writers and asking about the rest of their writing, as `penstream writer` would."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from penstream.daemon.writers.evidence import Evidence, Verdict
from penstream.daemon.writers.methods import Method
from penstream.protocols.formats.image import Grey
from penstream.protocols.ink import Ink
from penstream.tools.experiments import Result
from penstream.tools.experiments._data import read_image_set, read_ink_set

DRAWS = 20  # of who is enrolled and who is a stranger
SENTENCES = 6  # enrolled, of imadocsen
CSAFE_WRITERS, CSAFE_LINES, CSAFE_PROBES = 100, 9, 3
BLOCK_PX = 512


class Writer(NamedTuple):
    profile: Evidence
    probes: Sequence[Evidence]

    @classmethod
    def of(cls, enrolled: Iterable[Evidence], probes: Iterable[Evidence]) -> "Writer":
        return cls(Evidence.joined(enrolled), [each for each in probes if each.total])


Writers = Mapping[str, Writer]


def inks_by_writer(data: Path, *names: str) -> dict[str, list[Ink]]:
    inks = defaultdict(list)
    for ink in (ink for name in names for ink in read_ink_set(data, name)):
        inks[str(ink.writer)].append(ink)
    return dict(sorted(inks.items()))


def reported(writers: Iterable[str]) -> list[str]:
    """In a set without a dev split, every third writer is for choosing."""
    return [name for number, name in enumerate(sorted(writers)) if number % 3]


def csafe_lines(data: Path) -> tuple[dict[str, list[Grey]], dict[str, list[Grey]]]:
    """The first hundred writers who have nine lines, and the others, who are for choosing."""
    lines = defaultdict(list)
    for row, grey in read_image_set(data, "csafe_writers", lambda row: row["kind"] == "line"):
        lines[row["writer"]].append(grey)
    names = [name for name in sorted(lines) if len(lines[name]) >= CSAFE_LINES][:CSAFE_WRITERS]
    return {name: lines.pop(name)[:CSAFE_LINES] for name in names}, dict(lines)


def kannada_halves(data: Path, method: Method) -> dict[str, Writer]:
    """Disjoint blocks of the paper's size. The upper half of them is enrolled."""
    writers = {}
    for row, page in read_image_set(data, "kannada_writers"):
        tops, lefts = (range(0, side - BLOCK_PX + 1, BLOCK_PX) for side in page.shape)
        blocks = [method.describe(page[y : y + BLOCK_PX, x : x + BLOCK_PX]) for y in tops for x in lefts]
        writers[row["writer"]] = Writer.of(blocks[: len(blocks) // 2], blocks[len(blocks) // 2 :])
    return writers


def verdicts(method: Method, writers: Writers, enrolled: Iterable[str]) -> list[tuple[str, Verdict]]:
    """On every probe, beside its true writer."""
    gallery = method.gallery(
        {name: writers[name].profile for name in enrolled if writers[name].profile.total}
    )
    names, probes = zip(
        *((name, probe) for name, each in writers.items() for probe in each.probes), strict=True
    )
    return list(zip(names, gallery.identify(probes), strict=True))


def ranked_first(
    name: str, method: Method, writers: Writers, paper: float | None = None, target: float | None = None
) -> Result:
    right = [verdict.candidates[0].writer == truth for truth, verdict in verdicts(method, writers, writers)]
    return Result(name, float(np.mean(right)), len(right), paper, target)


def with_strangers(
    name: str, method: Method, writers: Writers, draws: Iterable[Sequence[str]], target: float | None = None
) -> Iterator[Result]:
    """Each draw says who is enrolled. A writer who is given the wrong name counts as turned away."""
    known, strange, named, unknown = [], [], [], []
    for enrolled in draws:
        for truth, (writer, (best, *_)) in verdicts(method, writers, enrolled):
            if truth in enrolled:
                known.append(best.score if best.writer == truth else -np.inf)
                named.append(writer == truth)
            else:
                strange.append(best.score)
                unknown.append(writer is None)
    yield Result(f"{name}: enrolled writers named", float(np.mean(named)), len(named))
    yield Result(f"{name}: strangers unknown", float(np.mean(unknown)), len(unknown))
    yield Result(
        f"{name}: equal error rate", equal_error_rate(known, strange), len(known + strange), None, target
    )


def halves(writers: Iterable[str]) -> list[list[str]]:
    rng, names = np.random.default_rng(0), list(writers)
    return [rng.permutation(names)[: len(names) // 2].tolist() for _ in range(DRAWS)]


def alone(writers: Iterable[str]) -> list[list[str]]:
    return [[name] for name in writers]


def equal_error_rate(known: Sequence[float], strange: Sequence[float]) -> float:
    thresholds = np.append(np.unique([*known, *strange]), np.inf)
    turned_away = np.searchsorted(np.sort(known), thresholds) / len(known)
    let_in = 1 - np.searchsorted(np.sort(strange), thresholds) / len(strange)
    return float(np.maximum(turned_away, let_in).min())
