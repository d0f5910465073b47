"""Playing a file through a running daemon, to its end."""

import itertools
import math
import signal
import time
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.config import parse_pen
from penstream.tools.client import Event
from penstream.tools.rig import START_S, Daemon, Subscriber, transcript

QUIET_S = 2.0
_numbers = itertools.count(1)


class Replayed(NamedTuple):
    """`delay_ms` is the longest that the daemon took over one entry, up to publishing its text."""

    text: str
    events: list[Event]
    lost: int
    delay_ms: float


def replay(daemon: Daemon, path: Path, speed: float = math.inf) -> Replayed:
    """The daemon's other pens carry on. A file that cannot be played raises PenstreamError."""
    name, url = f"replay-{next(_numbers)}", f"replay:{quote(bytes(path.absolute()))}?speed={speed:f}"
    parse_pen(url)
    pens = daemon.pens
    with daemon.subscribe() as subscriber:
        daemon.configure({**pens, name: url}, **daemon.settings)
        try:
            daemon.process.send_signal(signal.SIGHUP)
            status = _last_status(subscriber, name)
        finally:
            daemon.configure(pens, **daemon.settings)
    events = [event for event in subscriber.events if event["pen"] == name]
    if status["state"] == "failed":
        raise PenstreamError(status["cause"])
    missed = sum(event["kind"] == "lost" for event in events)
    return Replayed(
        transcript(events), events, status["lost"] + status["dropped"] + missed, status["delay_ms"]
    )


def _last_status(subscriber: Subscriber, name: str) -> Any:
    deadline_s = time.monotonic() + START_S
    while True:
        try:
            status = subscriber.wait_for(pen=name, timeout_s=QUIET_S)
        except TimeoutError:
            # A long pause, or else the daemon has died, or its last status was dropped.
            status = next((pen for pen in subscriber.request("status")["pens"] if pen["pen"] == name), {})
            if not status and time.monotonic() > deadline_s:
                raise PenstreamError("the daemon has not taken up the replay") from None
        if status.get("state") in ("ended", "failed"):
            return status
