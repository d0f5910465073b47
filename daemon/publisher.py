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
BUSY_PENS = 3  # that wait for their partials
CANDIDATES = 5


class Publisher:
    def __init__(self, sockets: Sockets, run: str) -> None:
        self.run = run
        self.histories: defaultdict[str, History] = defaultdict(History)
        self._sockets = sockets
        self.has_subscriber = asyncio.Event()  # to the text, at any time so far
        _watch_subscriptions(sockets.text, self.has_subscriber.set)
        self._ink_topics = _watch_subscriptions(sockets.ink)
        self._waiting: dict[Callable[[], None], None] = {}  # an ordered set

    def close(self) -> None:
        for socket in (self._sockets.text, self._sockets.ink):
            asyncio.get_running_loop().remove_reader(socket.fileno())

    def message(self, kind: str, pen: str, **fields: Any) -> dict[str, Any]:
        return {"v": VERSION, "run": self.run, "pen": pen, "kind": kind, **fields}

    @property
    def is_busy(self) -> bool:
        return len(self._waiting) >= BUSY_PENS

    def when_free(self, send_partial: Callable[[], None]) -> None:
        """One runs in each pass of the loop, so under load the ports and the finals come first."""
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._take_turn)
        self._waiting[send_partial] = None

    def _take_turn(self) -> None:
        del self._waiting[send_partial := next(iter(self._waiting))]
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._take_turn)
        send_partial()

    def wants_ink(self, holder: Holder | None) -> bool:
        return holder is not None or bool(self._ink_topics)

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
            return
        if outcome.kind == "partial":
            message["after"] = self.histories[pen].seq
        else:
            self.histories[pen].add(message)
        self.send_text(message)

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
            _publish(self._sockets.ink, message)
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
        _publish(self._sockets.text, message)

    def send_to(self, client: Holder, *frames: bytes) -> bool:
        """False if the client has gone. One that is not reading loses the frames."""
        if client == NOBODY:
            return False
        error = self._sockets.control.send_multipart([client, *frames], zmq.DONTWAIT).exception()  # type: ignore[attr-defined]
        return error is None or isinstance(error, zmq.Again)


def _publish(socket: zmq.Socket[bytes], message: dict[str, Any]) -> None:
    topic, body = encode(message)
    socket.send(topic, zmq.SNDMORE)
    socket.send(body)


def _watch_subscriptions(
    socket: zmq.Socket[bytes], on_change: Callable[[], None] = lambda: None
) -> set[bytes]:
    """The topics that have a subscriber, kept up to date. An XPUB sends its welcome only while it is read."""
    topics: set[bytes] = set()

    def read() -> None:
        while socket.poll(0):
            change = socket.recv()
            (topics.add if change.startswith(b"\x01") else topics.discard)(change[1:])
            on_change()

    asyncio.get_running_loop().add_reader(socket.fileno(), read)
    read()
    return topics
