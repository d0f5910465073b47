"""A bare caller on the control socket, and the large things that it may send."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgpack
import zmq

from penstream.daemon.addresses import ipc_endpoint
from penstream.daemon.recognition.spelling import ARABIC_LETTERS
from penstream.protocols.errors import PenstreamError
from penstream.tools.bench import Setup
from penstream.tools.bench.ink import page
from penstream.tools.rig import PATIENCE_S

LARGE_LEXICON = 100_000
PAGE_STROKES = 1000


class Caller:
    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self.socket = socket

    def ask(self, body: bytes) -> None:
        self.socket.send(body)
        self.await_reply()

    def await_reply(self) -> None:
        while len(frames := self.socket.recv_multipart()) > 1:  # a tap's traffic
            pass
        if error := msgpack.unpackb(frames[0]).get("error"):
            raise PenstreamError(error)


@contextmanager
def connected(socket_dir: Path, name: str, kind: int) -> Iterator[zmq.Socket[bytes]]:
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.linger, socket.rcvtimeo = 0, int(PATIENCE_S * 1000)
        socket.connect(ipc_endpoint(socket_dir, name))
        if kind == zmq.SUB:
            socket.subscribe(b"")
            socket.recv()  # the welcome
        yield socket


@contextmanager
def calling(socket_dir: Path) -> Iterator[Caller]:
    with connected(socket_dir, "control", zmq.DEALER) as socket:
        yield Caller(socket)


def request(op: str, **fields: Any) -> bytes:
    body: bytes = msgpack.packb({"op": op, **fields})
    return body


def names(count: int, seed: int) -> list[str]:
    """Two words each. The daemon keeps the lexicons that it has built, so each seed gives another."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(ARABIC_LETTERS, k=chance.randint(3, 7))) for _ in range(5000)]
    return list(map("{} {}".format, chance.choices(words, k=count), chance.choices(words, k=count)))


def stored_page(setup: Setup) -> bytes:
    strokes = islice(page(setup.inks), PAGE_STROKES // 10 if setup.quick else PAGE_STROKES)
    return request("recognize", strokes=[stroke.tolist() for stroke in strokes])
