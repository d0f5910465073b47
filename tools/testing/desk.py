"""Writing with an emulated pen to a real daemon, and waiting for the text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import msgpack
import zmq

from penstream.daemon.addresses import ipc_endpoint
from penstream.protocols.formats import read_ink
from penstream.protocols.ink import Ink, Stroke
from penstream.tools.client import Event
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.emulator import Player
from penstream.tools.emulators.faults import Faults
from penstream.tools.rig import PATIENCE_S, Daemon, transcript, wait_until
from penstream.tools.testing.replays import Replayed, replay


class Desk:
    """The pen that `daemon` knows by `name`, and a `subscriber` to it. Use it in `with`."""

    def __init__(self, daemon: Daemon, pen: Player, name: str = "pen") -> None:
        self.daemon, self.pen, self.name = daemon, pen, name
        self.subscriber = daemon.subscribe()
        self._latest: tuple[str, int] | None = None  # the run and the seq that have been caught up with

    def __enter__(self) -> Self:
        self.subscriber.__enter__()
        self._watch_ink()
        # Only a daemon that has the port open sees the ink of a pen that takes no requests.
        self.subscriber.wait_for("status", pen=self.name, state="connected")
        return self

    def __exit__(self, *exception: object) -> None:
        self._ink.close(linger=0)
        self.subscriber.__exit__(*exception)

    @property
    def events(self) -> list[Event]:
        """What has been received of this pen so far."""
        return [event for event in self.subscriber.events if event["pen"] == self.name]

    def write(
        self, ink: str | Path | Ink | Sequence[Stroke], speed: float = 20.0, faults: Faults | None = None
    ) -> None:
        """A string is Arabic text to draw. A `Path` is any ink file."""
        if isinstance(ink, Path):
            for sample in read_ink(ink):
                self.write(sample, speed, faults)
            return
        if self._process is not self.daemon.process:
            self._ink.close(linger=0)
            self._watch_ink()
            # A pty does not tell the pen that its host has gone, so it would write to no one.
            wait_until(lambda: self._status()["state"] == "connected")
        strokes = draw_text(ink) if isinstance(ink, str) else ink.strokes if isinstance(ink, Ink) else ink
        self.pen.play(strokes, speed, faults)
        self._strokes_on_the_way += len(strokes)

    def wait_for_text(self, expected: str | None = None, timeout_s: float = PATIENCE_S) -> str:
        """All the pen's text, once it is as `expected`, or without that once every stroke has arrived."""
        if expected is None:
            self._settle(timeout_s)
        try:
            while expected not in (None, transcript(self.events)):
                self.subscriber.wait_for(pen=self.name, seq=bool, timeout_s=timeout_s)
        except TimeoutError:
            raise AssertionError(f"the text is {transcript(self.events)!r}, and not {expected!r}") from None
        return transcript(self.events)

    def clear(self) -> None:
        """Start on a blank page."""
        self.subscriber.request("clear", pen=self.name)
        self._catch_up(PATIENCE_S)
        self.subscriber.events.clear()
        self._strokes_on_the_way = 0
        while self._ink.poll(0):
            self._ink.recv_multipart()

    def replay(self, path: Path | str, speed: float = math.inf) -> Replayed:
        return replay(self.daemon, Path(path), speed)

    def _watch_ink(self) -> None:
        """For one start of the daemon. The socket has no limit, as nothing reads it while the pen writes."""
        self._process, self._strokes_on_the_way = self.daemon.process, 0
        self._ink: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._ink.set(zmq.RCVHWM, 0)
        self._ink.set(zmq.RCVTIMEO, int(PATIENCE_S * 1000))
        self._ink.subscribe(f"ink/{self.name}/")
        self._ink.subscribe("welcome/")
        self._ink.connect(ipc_endpoint(self.daemon.socket_dir, "ink"))
        self._ink.recv()

    def _status(self) -> Any:
        return next(pen for pen in self.subscriber.request("status")["pens"] if pen["pen"] == self.name)

    def _settle(self, timeout_s: float) -> None:
        while self._strokes_on_the_way:
            if not self._ink.poll(int(timeout_s * 1000)):
                raise AssertionError(f"{self._strokes_on_the_way} strokes have not reached the daemon")
            _, *body = self._ink.recv_multipart()
            self._strokes_on_the_way -= bool(body and msgpack.unpackb(body[0])["lifted"])
        self.subscriber.request("flush", pen=self.name)
        self._catch_up(timeout_s)

    def _catch_up(self, timeout_s: float) -> None:
        status = self._status()
        latest = run, seq = status["run"], status["after"]
        seen = {self._latest, *((event.get("run"), event.get("seq")) for event in self.events)}
        if seq and latest not in seen:
            self.subscriber.wait_for(pen=self.name, run=run, seq=seq, timeout_s=timeout_s)
        self._latest = latest
