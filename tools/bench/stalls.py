"""The longest that a live pen's sample waits while the daemon does something slow."""

import signal
import statistics
import time
from collections.abc import Callable, Iterator

import msgpack
import zmq

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.caller import LARGE_LEXICON, calling, connected, names, request, stored_page
from penstream.tools.bench.ink import page
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import Daemon

STEP_S = 0.002  # quicker than a pen, so that no stall falls between two samples
REST_S = 0.3


class _Writer:
    """Each sample comes back as `ink`. Partials would not do: a pen that is behind sheds them."""

    def __init__(self, setup: Setup, pen: PtyPen, ink: zmq.Socket[bytes]) -> None:
        self._pen, self._ink, self._strokes = pen, ink, page(setup.inks)

    def longest_ms(self, is_over: Callable[[], object]) -> float:
        """Writes whole strokes until it is over."""
        longest_s = 0.0
        while not (longest_s and is_over()):
            reports = list(self._pen.emulator.write([next(self._strokes)]))
            for number, (t_ms, data) in enumerate(reports):
                start_s = time.perf_counter()
                self._pen.send(data)
                if 3 <= number < len(reports) - 1:  # a stroke's first sample waits for its second
                    self._await(t_ms)
                    longest_s = max(longest_s, time.perf_counter() - start_s)
                time.sleep(STEP_S)
        return longest_s * 1000

    def _await(self, t_ms: float) -> None:
        while not any(each[0] >= t_ms for each in msgpack.unpackb(self._ink.recv_multipart()[1])["points"]):
            pass


def compare(setup: Setup) -> Iterator[Comparison]:
    with (
        PtyPen(NeoEmulator()) as pen,
        Daemon({"pen": pen.url}) as daemon,
        calling(daemon.socket_dir) as caller,
        connected(daemon.socket_dir, "ink", zmq.SUB) as ink,
    ):
        pen.wait_for_host()
        writer, stored = _Writer(setup, pen, ink), stored_page(setup)

        def resting(_: int) -> float:
            end_s = time.monotonic() + REST_S
            return writer.longest_ms(lambda: time.monotonic() > end_s)

        def asking(body: bytes) -> float:
            caller.socket.send(body)
            longest_ms = writer.longest_ms(lambda: caller.socket.poll(0))
            caller.await_reply()
            caller.ask(request("release"))
            return longest_ms

        def reloading(seed: int) -> float:
            (daemon.folder / "names.txt").write_text("\n".join(names(LARGE_LEXICON, -1 - seed)))
            daemon.configure(daemon.pens, lexicon="names.txt")
            before = daemon.log.count("ready:")
            daemon.process.send_signal(signal.SIGHUP)
            return writer.longest_ms(lambda: daemon.log.count("ready:") > before)

        def leasing(hint: str) -> Callable[[int], float]:
            return lambda seed: asking(request("lease", **{hint: names(LARGE_LEXICON, 100 + seed)}))

        def usual_ms(trial: Callable[[int], float]) -> float:
            return statistics.median(map(trial, range(1 if setup.quick else 5)))

        at_rest_ms = usual_ms(resting)
        for name, trial in {
            f"a lexicon of {LARGE_LEXICON:,}": leasing("lexicon"),
            f"a boost of {LARGE_LEXICON:,}": leasing("boost"),
            "recognising a page": lambda _: asking(stored),
            "a reload with that lexicon": reloading,
        }.items():
            yield Comparison(f"Longest delay, {name}", usual_ms(trial), "at rest", at_rest_ms, "ms")
