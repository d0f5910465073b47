"""What the experiments on taught alphabets share.

These sets have no dev split. Every third writer, in the order of their names, was set aside for choosing
the method's settings, and is never tested.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from penstream.daemon.alphabets.drawings import Drawing, drawing_of
from penstream.daemon.alphabets.pictures import picture_of_image
from penstream.daemon.alphabets.planes import Floats
from penstream.daemon.alphabets.shapes import describe, fit
from penstream.protocols.ink import Ink
from penstream.tools.experiments import Result
from penstream.tools.experiments._data import Row, read_image_set, read_ink_set
from penstream.tools.training.scoring import Trial, calibration_error, share_right


class Sample(NamedTuple):
    text: str
    writer: str
    drawing: Drawing
    description: Floats


def images(data: Path, name: str, wanted: Callable[[Row], bool]) -> list[Sample]:
    pictures = (
        (row, picture_of_image(image, row["file"])) for row, image in read_image_set(data, name, wanted)
    )
    return [Sample(row["text"], row["writer"], picture, describe(picture)) for row, picture in pictures]


def omniglot(data: Path, alphabet: str) -> list[Sample]:
    """Labelled by their Unicode characters."""
    inks = (ink for ink in read_ink_set(data, "omniglot.test") if str(ink.text).startswith(f"{alphabet}/"))
    drawn = ((ink, drawing_of(ink.strokes)) for ink in inks)
    return [Sample(ink.extra["char"], str(ink.writer), drawing, describe(drawing)) for ink, drawing in drawn]


def reported_writers(samples: Iterable[Sample | Ink]) -> list[str]:
    return [name for place, name in enumerate(sorted({str(each.writer) for each in samples})) if place % 3]


def by_writers(samples: Sequence[Sample], writers: Sequence[str]) -> tuple[list[Sample], list[Sample]]:
    """Theirs, and the rest."""
    return [s for s in samples if s.writer in writers], [s for s in samples if s.writer not in writers]


def trials(taught: Sequence[Sample], tested: Sequence[Sample]) -> list[Trial]:
    """By the default method. Each sample is described once, however many alphabets it serves."""
    symbols, labels = np.unique([each.text for each in taught], return_inverse=True)
    classifier = fit(np.array([each.description for each in taught]), labels)
    shares = ((each, classifier.match(each.description).shares) for each in tested)
    return [Trial(each.text, str(symbols[s.argmax()]), each.writer, s.max()) for each, s in shares]


def other_writers(samples: Sequence[Sample], reported: Sequence[str], folds: int) -> list[Trial]:
    """Each part of the reported writers is tested on an alphabet that all the others taught."""
    parts = (by_writers(samples, reported[fold::folds]) for fold in range(folds))
    return [trial for tested, taught in parts for trial in trials(taught, tested)]


def results(
    name: str, tried: Sequence[Trial], paper: float | None = None, target: float | None = None
) -> Iterator[Result]:
    yield Result(name, share_right(tried), len(tried), paper, target)
    yield Result(f"{name}: calibration error", calibration_error(tried), len(tried))
