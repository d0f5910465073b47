"""Each control request and a change of lexicon, against a round trip of the same bytes over ZeroMQ."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from penstream.daemon.addresses import ipc_endpoint
from penstream.daemon.requests import MAX_FED_POINTS
from penstream.tools.bench import Comparison, Setup, echo
from penstream.tools.bench.caller import LARGE_LEXICON, Caller, calling, names, request, stored_page
from penstream.tools.bench.ink import page
from penstream.tools.bench.repeats import median_ms
from penstream.tools.emulators.evdev import EvdevEmulator, FifoPen
from penstream.tools.rig import Daemon, wait_until

BASELINE = "ZeroMQ and msgpack"


def compare(setup: Setup) -> Iterator[Comparison]:
    few, many = (1, 20) if setup.quick else (5, 300)
    points = [point for stroke in islice(page(setup.inks), 1000) for point in stroke.tolist()]
    line = [stroke.tolist() for stroke in setup.inks[0].strokes]
    bodies = {
        **{op: [request(op)] * many for op in ("describe", "status", "flush", "cancel", "clear", "unmute")},
        "since": [request("since", pen="tablet", seq=0)] * many,
        "writing": [request("writing", on=True)] * many,
        "feed, a point": [request("feed", pen="fed", points=[each]) for each in points[:many]],
        f"feed, {MAX_FED_POINTS:,} points": [request("feed", pen="burst", points=points[:MAX_FED_POINTS])],
        "recognize, a line": [request("recognize", strokes=line)] * 5 * few,
        "recognize, a page": [stored_page(setup)] * few,
        "lease": [request("lease", context=str(n), ttl_s=60) for n in range(many)],
        "lease, a new lexicon of 10": [_lease(10, seed) for seed in range(3 * few)],
        f"lease, a new lexicon of {LARGE_LEXICON:,}": [_lease(LARGE_LEXICON, seed) for seed in range(few)],
        "lease, that lexicon again": [_lease(LARGE_LEXICON, few - 1)] * few,
        **{op: [request(op)] * many for op in ("renew", "release")},
        "tap": [request("tap", pen="tablet", on=n % 2 == 0) for n in range(many)],
    }
    daemon = Daemon()
    with FifoPen(EvdevEmulator(), daemon.folder / "tablet") as tablet, _echoing(daemon.folder) as bare:
        daemon.configure({"tablet": tablet.url})
        with daemon, daemon.subscribe() as subscriber, calling(daemon.socket_dir) as caller:
            wait_until(lambda: subscriber.request("status")["pens"][0]["writing"])
            for name, each in bodies.items():
                yield _timed(f"Request, {name}", each, caller, bare)


def _lease(entries: int, seed: int) -> bytes:
    return request("lease", lexicon=names(entries, seed), ttl_s=60)


def _timed(name: str, bodies: Sequence[bytes], caller: Caller, bare: Caller) -> Comparison:
    theirs_ms, ours_ms = median_ms(bare.ask, bodies), median_ms(caller.ask, bodies)
    if len(bodies[0]) > 100_000:
        return Comparison(name, ours_ms, BASELINE, theirs_ms, "ms")
    return Comparison(name, ours_ms * 1000, BASELINE, theirs_ms * 1000)


@contextmanager
def _echoing(folder: Path) -> Iterator[Caller]:
    with subprocess.Popen([sys.executable, "-P", echo.__file__, ipc_endpoint(folder, "control")]) as process:
        try:
            with calling(folder) as caller:
                caller.ask(request("status"))
                yield caller
        finally:
            process.kill()
