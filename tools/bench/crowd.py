"""Many emulated Neo pens that write at once, and the delay from each port to a subscriber."""

import gc
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby, takewhile
from typing import NamedTuple

import zmq

from penstream.protocols.ink import T_MS, Ink
from penstream.tools.bench.ink import PERIOD_MS, page
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen

QUIET_MS = 300  # after which the last message has come
SLACK_MS = 2  # we sleep in whole milliseconds

# A sample, by its pen's number and what a message says of it: its time, or the count of bytes up to its end.
Key = tuple[int, float]


class Subject(NamedTuple):
    """A program that reads the ports and publishes."""

    pid: int
    text: zmq.Socket[bytes]
    key_of: Callable[[bytes, bytes], Key | None]  # from a topic and a body: the sample that caused them
    lost: Callable[[], int]


class Round(NamedTuple):
    delays_us: list[float]
    samples: int


class Crowd:
    def __init__(self, pens: list[PtyPen], inks: Sequence[Ink]) -> None:
        self.pens = pens
        self._pages = [page(inks, 7 * number) for number in range(len(pens))]
        self.bytes_sent = [0] * len(pens)

    def write(self, subject: Subject, count: int, seconds: float, speed: float = 1) -> Round:
        """The first `count` pens write for that long."""
        plan = sorted(each for number in range(count) for each in self._plan(number, seconds * speed))
        text = subject.text
        sent: dict[Key | None, float] = {}
        heard: list[tuple[float, bytes, bytes]] = []

        def listen(timeout_ms: float) -> bool:
            is_ready = text.poll(max(int(timeout_ms), 0))
            while is_ready and text.get(zmq.EVENTS):
                topic, body = text.recv(), text.recv()
                heard.append((time.perf_counter(), topic, body))
            return bool(is_ready)

        gc.disable()
        start_s = time.perf_counter()
        for due_ms, together in groupby(plan, lambda each: each[0]):
            while (wait_ms := due_ms / speed - (time.perf_counter() - start_s) * 1000) > 0:
                listen(wait_ms + 1)
            for _, number, t_ms, data in together:
                self.bytes_sent[number] += len(data)
                # A pen that cannot keep its pace is waiting too.
                at_s = min(time.perf_counter(), start_s + (due_ms / speed + SLACK_MS) / 1000)
                sent[number, t_ms] = sent[number, self.bytes_sent[number]] = at_s
                self.pens[number].send(data)
            listen(0)
        while listen(QUIET_MS):
            pass
        gc.enable()
        keys = ((at_s, subject.key_of(topic, body)) for at_s, topic, body in heard)
        return Round([(at_s - sent[key]) * 1e6 for at_s, key in keys if key in sent], len(plan))

    def _plan(self, number: int, seconds: float) -> Iterator[tuple[int, int, float, bytes]]:
        """Whole strokes. The pens are out of step with one another, as real ones are."""
        strokes = [next(self._pages[number])]
        limit_ms = strokes[0][0, T_MS] + seconds * 1000
        strokes += takewhile(lambda stroke: stroke[-1, T_MS] < limit_ms, self._pages[number])
        reports = list(self.pens[number].emulator.write(strokes))
        for t_ms, together in groupby(reports, lambda report: report[0]):
            due_ms = int(t_ms - reports[0][0]) + number % PERIOD_MS
            yield due_ms, number, t_ms, b"".join(data for _, data in together)


@contextmanager
def plugged_in(count: int, inks: Sequence[Ink]) -> Iterator[Crowd]:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        yield Crowd([stack.enter_context(PtyPen(NeoEmulator(f"{n:012x}"))) for n in range(count)], inks)
