"""Puts messages on the sockets. Whatever has a holder goes to that client alone, and is kept nowhere."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import zmq

from penstream.daemon.history import History
from penstream.daemon.recognition.segmenter import Outcome
from penstream.daemon.sockets import Sockets
from penstream.daemon.writers.tracker import Finding
from penstream.protocols.ink import Stroke
from penstream.protocols.messages import VERSION, encode, reading_fields

Holder = bytes  # a client's identity on the control socket
NOBODY: Holder = b""  # the holder of a muted pen
CANDIDATES = 5


class Publisher:
    def __init__(self, sockets: Sockets, run: str) -> None:
        self.run = run
        self.histories: defaultdict[str, History] = defaultdict(History)
        self._sockets = sockets
        self.has_subscriber = asyncio.Event()  # to the text, at any time so far
        self._text_subscriptions = _Subscriptions(sockets.text, self.has_subscriber.set)
        self._ink_subscriptions = _Subscriptions(sockets.ink)

    def close(self) -> None:
        for socket in (self._sockets.text, self._sockets.ink):
            asyncio.get_running_loop().remove_reader(socket.fileno())

    def message(self, kind: str, pen: str, **fields: Any) -> dict[str, Any]:
        return {"v": VERSION, "run": self.run, "pen": pen, "kind": kind, **fields}

    def wants_ink(self, holder: Holder | None) -> bool:
        return holder is not None or bool(self._ink_subscriptions.topics)

    def send_outcome(self, pen: str, outcome: Outcome, holder: Holder | None) -> None:
        message = self.message(
            outcome.kind,
            pen,
            segment=outcome.segment,
            lang=outcome.lang,
            separator=outcome.separator,
            first_ms=outcome.first_ms,
            last_ms=outcome.last_ms,
            page=outcome.page,
            context=outcome.tag,
            private=holder is not None,
        )
        if outcome.reading:
            message.update(reading_fields(outcome.reading))
        if holder is not None:
            self.send_to(holder, *encode(message))
        elif outcome.kind == "partial":
            message["after"] = self.histories[pen].seq
            self.send_text(message)
        else:
            self._publish_text(*self.histories[pen].add(message))

    def send_ink(
        self, pen: str, stroke: int, first: int, points: Stroke | None, holder: Holder | None
    ) -> None:
        """Points of a stroke, or None for its end."""
        if not self.wants_ink(holder):
            return
        message = self.message(
            "ink",
            pen,
            stroke=stroke,
            first=first,
            points=[] if points is None else points.tolist(),
            lifted=points is None,
            private=holder is not None,
        )
        if holder is None:
            _publish(self._sockets.ink, *encode(message))
        else:
            self.send_to(holder, *encode(message))

    def send_writer(self, pen: str, finding: Finding, holder: Holder | None) -> None:
        message = self.message(
            "writer",
            pen,
            writer=finding.verdict.writer,
            candidates=[each._asdict() for each in finding.verdict.candidates[:CANDIDATES]],
            letters=round(finding.letters),
            changed=finding.changed,
            last_ms=finding.last_ms,
            private=holder is not None,
        )
        if holder is None:
            self.send_text(message)
        else:
            self.send_to(holder, *encode(message))

    def send_text(self, message: dict[str, Any]) -> None:
        self._publish_text(*encode(message))

    def _publish_text(self, topic: bytes, body: bytes) -> None:
        _publish(self._sockets.text, topic, body)
        if not self.has_subscriber.is_set():
            self._text_subscriptions.read()  # sending can swallow the signal that one has come

    def send_to(self, client: Holder, *frames: bytes) -> bool:
        """False if the client has gone. One that is not reading loses the frames."""
        if client == NOBODY:
            return False
        error = self._sockets.control.send_multipart([client, *frames], zmq.DONTWAIT).exception()  # type: ignore[attr-defined]
        return error is None or isinstance(error, zmq.Again)


def _publish(socket: zmq.Socket[bytes], topic: bytes, body: bytes) -> None:
    socket.send(topic, zmq.SNDMORE)
    socket.send(body)


class _Subscriptions:
    """The topics that have a subscriber, kept up to date. An XPUB sends its welcome only while it is read."""

    def __init__(self, socket: zmq.Socket[bytes], on_change: Callable[[], None] = lambda: None) -> None:
        self.topics: set[bytes] = set()
        self._socket, self._on_change = socket, on_change
        asyncio.get_running_loop().add_reader(socket.fileno(), self.read)
        self.read()

    def read(self) -> None:
        while self._socket.poll(0):
            change = self._socket.recv()
            (self.topics.add if change.startswith(b"\x01") else self.topics.discard)(change[1:])
            self._on_change()
