"""Enrolling a writer and teaching an alphabet, each up to the saved file, for one sample."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from penstream.daemon.alphabets.drawings import Example, drawing_of
from penstream.daemon.alphabets.store import editing
from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.spelling import ARABIC_LETTERS
from penstream.daemon.recognition.stored import recognize
from penstream.daemon.writers.methods import INK
from penstream.daemon.writers.store import Store
from penstream.protocols.ink import Ink
from penstream.protocols.reading import Hints
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.repeats import median_ms
from penstream.tools.drawing import draw_text

FEW = 20


def compare(setup: Setup) -> Iterator[Comparison]:
    many, language = 2 * FEW if setup.quick else 500, prepare(Hints())
    lines = list(islice(cycle(setup.inks), many))
    letters = enumerate(islice(cycle(ARABIC_LETTERS), many))
    # Each is a little wider than the last, as an alphabet takes no example twice.
    symbols = [
        Ink(str(n), [stroke * [1, 1 + n / 1000, 1, 1] for stroke in draw_text(letter)], letter)
        for n, letter in letters
    ]

    def read(inks: Sequence[Ink], _: Path) -> None:
        for ink in inks:
            recognize(ink.strokes, language)

    for name, learn, inks in (("Enrolment", _enrol, lines), ("Teaching", _teach, symbols)):
        few_us, many_us = _sample_us(learn, inks[:FEW]), _sample_us(learn, inks)
        yield Comparison(f"{name}, a sample of {FEW}", few_us, "recognising it", _sample_us(read, inks[:FEW]))
        yield Comparison(f"{name}, a sample of {many}", many_us, f"of {FEW}", few_us)


def _enrol(inks: Sequence[Ink], folder: Path) -> None:
    Store(folder).enroll("writer", {INK.key: [INK.describe(ink.strokes) for ink in inks]})


def _teach(inks: Sequence[Ink], folder: Path) -> None:
    with patch.dict(os.environ, XDG_DATA_HOME=str(folder)), editing("letters") as alphabet:
        alphabet.add([Example(str(ink.text), drawing_of(ink.strokes)) for ink in inks])


def _sample_us(work: Callable[[Sequence[Ink], Path], None], inks: Sequence[Ink]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return median_ms(lambda n: work(inks, Path(folder, str(n))), range(3)) * 1000 / len(inks)
