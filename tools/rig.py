"""A real daemon with sockets and state of its own, and waiting for its text. For the demo and for tests."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import Stroke
from penstream.tools.client import Client, Event

PENSTREAM = (sys.executable, "-m", "penstream.tools.cli")
START_S = 280.0  # the first start compiles
PATIENCE_S = 30.0


class Daemon:
    """`penstream run`, from the start of a `with` block to its end. `pens` maps names to URLs, and `settings`
    are those of the config file."""

    def __init__(self, pens: Mapping[str, str] = {}, env: Mapping[str, str] = {}, **settings: object) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="penstream-")
        self.folder = Path(self._scratch.name)
        self.socket_dir = self.folder / "sockets"
        self.config = self.folder / "config.toml"
        self._env = env
        self.configure(pens, **settings)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._scratch.cleanup()

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def configure(self, pens: Mapping[str, str] = {}, **settings: object) -> None:
        """Write the config file, for the next start or reload."""
        self.pens, self.settings = pens, settings
        tables = [{"name": name, "url": url} for name, url in pens.items()]
        settings = {"socket_dir": self.socket_dir, "state_dir": "state", "pen": tables, **settings}
        self.config.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in settings.items()))

    def start(self) -> None:
        """Returns when the daemon says, as it would to systemd, that it is ready."""
        address = self.folder / "notify"
        address.unlink(missing_ok=True)
        with (
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices,
            (self.folder / "log").open("a") as log,
        ):
            notices.bind(str(address))
            notices.settimeout(0.2)
            env = {**os.environ, "NOTIFY_SOCKET": str(address), **self._env}
            self.process = subprocess.Popen([*PENSTREAM, "run", "--config", self.config], env=env, stderr=log)
            deadline_s = time.monotonic() + START_S
            try:
                while not _has_heard_ready(notices):
                    if self.process.poll() is not None or time.monotonic() > deadline_s:
                        raise PenstreamError(f"the daemon did not start:\n{self.log}")
            except BaseException:
                self.stop(signal.SIGKILL)
                raise

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """The daemon's exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def subscribe(self, *, ink: bool = False) -> "Subscriber":
        return Subscriber(self.socket_dir, ink=ink, timeout_s=PATIENCE_S)


class Subscriber(Client):
    """A client that keeps in `events` all that it has received."""

    def __enter__(self) -> Self:
        self.events: list[Event] = []
        return super().__enter__()

    def feed(self, pen: str, strokes: Iterable[Stroke]) -> None:
        """Write as a client's own pen, as fast as the daemon takes it."""
        for stroke in strokes:
            self.request("feed", pen=pen, points=stroke.tolist(), lift=True)

    def wait_for(self, kind: str | None = None, timeout_s: float = PATIENCE_S, **fields: object) -> Any:
        """The next event of that kind with those values. A value may be a function that judges it."""
        deadline_s = time.monotonic() + timeout_s
        while True:
            try:
                event = self.receive(max(deadline_s - time.monotonic(), 0))
            except TimeoutError:
                raise TimeoutError(f"no {kind} with {fields}; the last events: {self.events[-3:]}") from None
            self.events.append(event)
            if kind in (None, event["kind"]) and all(
                _fits(event.get(key), value) for key, value in fields.items()
            ):
                return event


def transcript(events: Iterable[Event]) -> str:
    """The text that one pen's finals and revisions add up to."""
    pieces: dict[tuple[str, int], str] = {}
    for event in events:
        if event["kind"] == "final" or event["kind"] == "revision":
            pieces[event["run"], event["segment"]] = event["text"] and event["separator"] + event["text"]
    return "".join(pieces.values()).strip()


def wait_until(condition: Callable[[], Any], timeout_s: float = PATIENCE_S) -> Any:
    """The condition's first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"{condition} was not met within {timeout_s} s")
        time.sleep(0.02)
    return value


def _has_heard_ready(notices: socket.socket) -> bool:
    try:
        return b"READY=1" in notices.recv(4096)
    except TimeoutError:
        return False


def _fits(value: object, wanted: object) -> bool:
    return bool(wanted(value)) if callable(wanted) else value == wanted


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, default=str, ensure_ascii=False)
