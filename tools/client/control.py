"""Requests and replies on the control socket."""

import asyncio
import itertools
import os
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self

import msgpack
import zmq
import zmq.asyncio

from penstream.daemon.addresses import Address, resolve
from penstream.protocols.errors import PenstreamError

SLOW_OPS = ("lease", "recognize")  # they may have to build a word list first
SLOW_TIMEOUT_S = 300.0


class Refused(PenstreamError):
    """The daemon answered with an error."""


class Unreachable(PenstreamError):
    """The daemon did not answer."""


class Control:
    """A connection that only makes requests. Use it in `async with`.

    The daemon knows a lease's holder by its `name`. A client that died and comes back under its old name
    replaces its lapsed lease, and so lifts the mute that it left. No two running clients may share one.
    """

    def __init__(self, address: Address = None, *, name: str | None = None, timeout_s: float = 5.0) -> None:
        self.address = resolve(address)
        self._name = name or os.urandom(16).hex()
        self._timeout_s = timeout_s
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._sockets: list[zmq.asyncio.Socket] = []

    async def __aenter__(self) -> Self:
        self._control = self._socket(zmq.DEALER)
        self._control.routing_id = self._name.encode()
        # A request made while the daemon is away must fail, and not be carried out much later.
        self._control.immediate = 1
        monitor = self._control.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self._sockets.append(monitor)
        self.address.connect(self._control, "control")
        self._start(self._read_control())
        self._start(self._watch_connection(monitor))
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._control.disable_monitor()
        for socket in self._sockets:
            socket.close(linger=0)

    async def request(self, op: str, **fields: Any) -> dict[str, Any]:
        """The reply to any request of docs/protocol.md. Raises Refused or Unreachable."""
        number = next(self._ids)
        body = msgpack.packb({"op": op, "id": number, **fields})
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(self._timeout_s):
                await self._control.send(body)
            async with asyncio.timeout(SLOW_TIMEOUT_S if op in SLOW_OPS else self._timeout_s):
                answer = await self._replies[number]
        except TimeoutError:
            raise Unreachable(self.address.explain_silence()) from None
        finally:
            del self._replies[number]
        if not answer:
            raise Unreachable(self.address.explain_silence())
        if not answer["ok"]:
            raise Refused(answer["error"])
        return answer

    def _socket(self, kind: int) -> zmq.asyncio.Socket:
        self._sockets.append(zmq.asyncio.Context.instance().socket(kind))
        return self._sockets[-1]

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _read_control(self) -> None:
        while True:
            *topic, body = await self._control.recv_multipart()
            fields = msgpack.unpackb(body)
            if topic:
                self._on_push(fields)
            else:
                with suppress(KeyError, asyncio.InvalidStateError):  # its caller has given up
                    self._replies[fields["id"]].set_result(fields)

    async def _watch_connection(self, monitor: zmq.asyncio.Socket) -> None:
        while await monitor.recv_multipart():
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_result({})
            self._on_disconnect()

    def _on_push(self, message: Any) -> None:
        """A message for this client alone: private ink and text, or raw traffic."""

    def _on_disconnect(self) -> None:
        """The daemon has gone. ZeroMQ reconnects by itself."""
