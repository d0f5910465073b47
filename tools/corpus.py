"""Recognising many stored samples, on every core and in constant memory."""

import itertools
import multiprocessing
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor

from penstream.daemon.recognition.language import Language
from penstream.daemon.recognition.reader import Reader
from penstream.daemon.recognition.stored import recognize
from penstream.protocols.ink import Ink, Stroke
from penstream.protocols.reading import Reading

CHUNK = 32  # samples that a worker takes at a time; the first so many are read before any worker starts

_worker: tuple[Language, Reader]


def recognize_all(inks: Iterable[Ink], language: Language) -> Iterator[tuple[Ink, Reading]]:
    """In the order given."""
    inks, cores, reader = iter(inks), len(os.sched_getaffinity(0)), Reader(language)
    for ink in itertools.islice(inks, CHUNK if cores > 1 else None):
        yield ink, recognize(ink.strokes, language, reader)

    # Forked workers inherit the compiled code, the model and the word list.
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _start, (language, reader)) as pool:
        pending: deque[tuple[list[Ink], Future[list[Reading]]]] = deque()
        while (chunk := list(itertools.islice(inks, CHUNK))) or pending:
            if chunk:
                pending.append((chunk, pool.submit(_recognize, [ink.strokes for ink in chunk])))
            if not chunk or len(pending) > 2 * cores:
                done, readings = pending.popleft()
                yield from zip(done, readings.result(), strict=True)


def _start(language: Language, reader: Reader) -> None:
    global _worker
    _worker = language, reader


def _recognize(samples: list[list[Stroke]]) -> list[Reading]:
    return [recognize(strokes, *_worker) for strokes in samples]
