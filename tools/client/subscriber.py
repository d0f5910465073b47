"""The asyncio client: finals once and in order, through stalls and restarts, and a lease kept alive."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, Self, TypedDict, Unpack

import msgpack
import zmq
import zmq.asyncio

from penstream.daemon.addresses import Address
from penstream.protocols.messages import Message, SegmentFields
from penstream.tools.client.control import Control, Refused, Unreachable

HEARTBEAT_S = 1.0
QUIET_MS = 500
QUEUE_LIMIT = 1000


class Notice(TypedDict):
    """The client's own news: the daemon came or went, or some of a pen's text could not be fetched."""

    kind: Literal["online", "offline", "lost"]
    pen: str | None


Event = Message | Notice


class Settings(TypedDict, total=False):
    """What a lease asks for. Whatever is left out stays as the daemon is configured."""

    pen: str
    lang: str
    lexicon: Sequence[str] | None
    boost: Sequence[str]
    charset: str | None
    single: bool
    preceding: str
    context: str
    private: bool
    ttl_s: float


class AsyncClient(Control):
    """Use it in `async with`, then `async for`. It gives nothing that was written before it was entered.

    Entering raises Unreachable when no daemon answers, unless `wait` is set: then it returns at once, and an
    "online" notice follows when one does.
    """

    def __init__(
        self,
        address: Address = None,
        *,
        ink: bool = False,
        wait: bool = False,
        name: str | None = None,
        timeout_s: float = 5.0,
    ) -> None:
        super().__init__(address, name=name, timeout_s=timeout_s)
        self._streams = ("ink", "text") if ink else ("text",)
        self._wait = wait
        self._events: asyncio.Queue[Any] = asyncio.Queue()
        self._has_room = asyncio.Event()
        self._online = asyncio.Event()
        self._run: str | None = None
        self._seqs: dict[str, int] = {}  # the latest given to the caller, by pen
        self._partials: dict[str, dict[str, Any]] = {}  # of the open segments, by pen
        self._lease: Settings | None = None
        self._heartbeat: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        self._entered_s = time.monotonic()
        await super().__aenter__()
        stream = self._socket(zmq.SUB)
        stream.subscribe(b"")
        for name in self._streams:
            self.address.connect(stream, name)
        self._start(self._follow(stream))
        if not self._wait:
            try:
                await asyncio.wait_for(self._online.wait(), self._timeout_s)
            except TimeoutError:
                await super().__aexit__()
                raise Unreachable(self.address.explain_silence()) from None
        return self

    async def __aexit__(self, *exception: object) -> None:
        # After a failure a private lease is left to lapse, which mutes the pen.
        if (
            self._lease is not None
            and self._online.is_set()
            and not (exception[0] and self._lease.get("private"))
        ):
            with suppress(Unreachable):
                await self.release()
        await super().__aexit__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        return await self.receive()

    async def receive(self) -> Event:
        event: Event = await self._events.get()
        self._has_room.set()
        return event

    async def lease(self, **settings: Unpack[Settings]) -> None:
        """Replace this client's lease. With the daemon away it raises, and takes the lease on its return."""
        previous, self._lease = self._lease, settings
        if not self._heartbeat or self._heartbeat.done():
            self._heartbeat = self._start(self._renew())
        try:
            await self.request("lease", **settings)
        except Refused:
            if self._lease is settings and not settings.get("private"):
                self._lease = previous
            raise

    async def release(self) -> None:
        self._lease = None
        await self.request("release")

    async def _renew(self) -> None:
        while self._lease is not None:
            await asyncio.sleep(HEARTBEAT_S)
            try:
                await self.request("renew")
            except Refused:
                self._start(self._restate_lease())
            except Unreachable:
                await self._online.wait()

    async def _restate_lease(self) -> None:
        with suppress(Refused, Unreachable):
            await (self.request("release") if self._lease is None else self.request("lease", **self._lease))

    async def _follow(self, stream: zmq.asyncio.Socket) -> None:
        is_checked = True
        while True:
            while self._events.qsize() >= QUEUE_LIMIT:
                self._has_room.clear()
                await self._has_room.wait()
            # No later message shows that the end of a burst was dropped, so ask once when it falls quiet.
            if is_checked or await stream.poll(QUIET_MS):
                topic, *body = await stream.recv_multipart()
                is_checked = False
                if body:
                    await self._accept(msgpack.unpackb(body[0]))
                elif topic.endswith(b"/text/"):
                    await self._greet(run=topic.split(b"/")[1].decode())
            else:
                with suppress(Unreachable):
                    status = await self.request("status")
                    for pen in status["pens"] if status["run"] == self._run else ():
                        await self._catch_up(pen["pen"], pen["after"])
                is_checked = True

    async def _greet(self, run: str) -> None:
        if self._heartbeat:
            self._start(self._restate_lease())
        if run != self._run:
            for partial in list(self._partials.values()):
                self._give(_cancellation(partial))
            self._run, self._seqs = run, {}
        while True:
            with suppress(Unreachable):
                status = await self.request("status")
                break
        if status["run"] != run:
            return  # a later daemon's welcome is on its way
        if not self._seqs and status["uptime_s"] > time.monotonic() - self._entered_s:
            self._seqs = {pen["pen"]: pen["after"] for pen in status["pens"]}
        self._online.set()
        self._give({"kind": "online", "pen": None})
        for pen in status["pens"]:
            await self._accept(pen)

    async def _accept(self, message: dict[str, Any]) -> None:
        pen = message["pen"]
        before = message["seq"] - 1 if "seq" in message else message.get("after")
        if before is not None:
            await self._catch_up(pen, before)
            if before < self._seqs.get(pen, 0) and message["kind"] != "status":
                return  # catching up has overtaken it
        self._give(message)

    async def _catch_up(self, pen: str, seq: int) -> None:
        """Give the caller the pen's messages up to `seq`, or say that some are lost."""
        if self._seqs.get(pen, 0) >= seq:
            return
        missed = []
        with suppress(Refused, Unreachable):
            reply = await self.request("since", pen=pen, seq=self._seqs.get(pen, 0))
            missed = [message for message in reply["messages"] if message["run"] == self._run]
        if not missed or missed[0]["seq"] != self._seqs.get(pen, 0) + 1:
            self._give({"kind": "lost", "pen": pen})
            self._seqs[pen] = seq
        for message in missed:
            self._give(message)

    def _give(self, event: dict[str, Any]) -> None:
        if event["kind"] == "partial":
            self._partials[event["pen"]] = event
        elif event["kind"] in ("final", "cancel", "lost"):
            self._partials.pop(event["pen"], None)
        if "seq" in event:
            self._seqs[event["pen"]] = event["seq"]
        self._events.put_nowait(event)

    def _on_push(self, message: Any) -> None:
        self._give(message)

    def _on_disconnect(self) -> None:
        if self._online.is_set():
            self._online.clear()
            self._give({"kind": "offline", "pen": None})


def _cancellation(partial: dict[str, Any]) -> dict[str, Any]:
    return {name: partial[name] for name in SegmentFields.__required_keys__} | {"kind": "cancel"}
