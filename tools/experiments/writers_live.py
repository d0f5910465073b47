"""Writers, live: how soon a change of hands is noticed, how often the name is right, and what it costs."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from penstream.daemon.writers import ink, live
from penstream.daemon.writers.evidence import Evidence
from penstream.daemon.writers.store import Store
from penstream.daemon.writers.tracker import Tracker
from penstream.protocols.ink import NOMINAL_LIFT_MS, T_MS, Y_MM, Ink, Stroke
from penstream.tools.bench.crowd import plugged_in
from penstream.tools.bench.subjects import cpu_us, the_daemon
from penstream.tools.experiments import Result
from penstream.tools.experiments._data import read_ink_set
from penstream.tools.experiments._writers import SENTENCES, halves, inks_by_writer, reported

TURN_SENTENCES = 2
DRAWS = 6
NOTICED_LETTERS = (20, 40, 60)
TIMED_WRITERS, TIMED_PENS, TIMED_S = 100, 20, 20


def run(data: Path) -> Iterator[Result]:
    inks = inks_by_writer(data, "imadocsen.test")
    inks = {name: inks[name] for name in reported(inks)}
    yield from taking_turns(inks)

    words = read_ink_set(data, "adab.test")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(TIMED_WRITERS):
            samples = [ink.describe(each.strokes) for each in words[number::TIMED_WRITERS]]
            Store(Path(folder)).enroll(str(number), {ink.KEY: samples})
        share = _cpu_us(words, writers=True, writer_store=folder) / _cpu_us(words) - 1
    yield Result("more CPU in the daemon, with 100 enrolled", share, TIMED_PENS, target=0.25)


def taking_turns(inks: Mapping[str, Sequence[Ink]]) -> Iterator[Result]:
    """Half of the writers are enrolled. All take the pen in turn, without a pause."""
    profiles = {
        name: Evidence.joined(ink.describe(sentence.strokes) for sentence in each[:SENTENCES])
        for name, each in inks.items()
    }
    delays, settled = [], []
    for draw, enrolled in enumerate(halves(inks)[:DRAWS]):
        styles, tracker = ink.gallery({name: profiles[name] for name in enrolled}), Tracker()
        first, order = SENTENCES + draw * TURN_SENTENCES, np.random.default_rng(draw).permutation(list(inks))
        turns = {name: inks[name][first : first + TURN_SENTENCES] for name in order.tolist()}
        stream, before = iter(in_a_row(list(itertools.chain(*turns.values())))), None
        for name, sentences in turns.items():
            truth, said = name if name in enrolled else None, []
            strokes = list(itertools.islice(stream, sum(len(each.strokes) for each in sentences)))
            letters = sum(len(each.text or "") for each in sentences)
            for start in range(0, len(strokes), live.BATCH_STROKES):
                if finding := tracker.add(strokes[start : start + live.BATCH_STROKES], styles):
                    said.append(
                        (letters * (start + live.BATCH_STROKES) / len(strokes), finding.verdict.writer)
                    )
            if truth != before:
                delays.append(next((at for at, writer in said if writer == truth), np.inf))
            settled += [writer == truth for at, writer in said if at > NOTICED_LETTERS[-1]]
            before = truth
    for letters in NOTICED_LETTERS:
        share = float(np.mean(np.array(delays) <= letters))
        yield Result(f"a change of hands is told within {letters} characters", share, len(delays))
    yield Result("messages after that are right", float(np.mean(settled)), len(settled))


def in_a_row(inks: Sequence[Ink]) -> list[Stroke]:
    """Each below the one before, and straight after it."""
    strokes: list[Stroke] = []
    shift = np.zeros(4)
    for each in inks:
        first = np.concatenate(each.strokes).min(0) * [1, 1, 1, 0]
        strokes += [stroke - first + shift for stroke in each.strokes]
        shift[T_MS] = strokes[-1][-1, T_MS] + NOMINAL_LIFT_MS
        shift[Y_MM] += np.ptp(np.concatenate(each.strokes)[:, Y_MM]) + 10
    return strokes


def _cpu_us(words: Sequence[Ink], **settings: object) -> float:
    """Of the real daemon, while emulated pens write at their own pace."""
    with plugged_in(TIMED_PENS, words) as crowd, the_daemon(crowd, **settings) as daemon:
        crowd.write(daemon, TIMED_PENS, TIMED_S / 3)
        start_us = cpu_us(daemon.pid)
        crowd.write(daemon, TIMED_PENS, TIMED_S)
        return cpu_us(daemon.pid) - start_us
