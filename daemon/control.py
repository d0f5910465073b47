"""The control socket: reads each request, carries it out and replies."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn
from weakref import WeakValueDictionary

import msgpack
import numpy as np
import zmq.asyncio

from penstream.daemon import requests as rq
from penstream.daemon.hub import Hub
from penstream.daemon.leases import Lease
from penstream.daemon.pipeline import Order
from penstream.daemon.publisher import Holder
from penstream.daemon.recognition.stored import recognize
from penstream.daemon.sources import Device, Source
from penstream.daemon.tap import Tap
from penstream.daemon.validation import validate
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import PRESSURE, T_MS, X_MM, Y_MM, Trace, to_strokes
from penstream.protocols.messages import VERSION, reading_fields

MAX_WAITING_RECOGNITIONS = 16
LARGE_REQUEST_BYTES = 1 << 15  # is read off the loop
log = logging.getLogger(__name__)
Reply = dict[str, Any] | None
Operation = Callable[[Any, Holder], Awaitable[Reply]]


class Control:
    def __init__(self, socket: zmq.asyncio.Socket, hub: Hub) -> None:
        self._socket = socket
        self._hub = hub
        self._version = version("penstream")
        self._started_s = time.monotonic()
        self._taps: dict[tuple[Holder, Device], Tap] = {}
        self._turns: WeakValueDictionary[Holder, asyncio.Lock] = WeakValueDictionary()
        self._reader = ThreadPoolExecutor(1)
        self._recognising = asyncio.Lock()  # one at a time, so that leases always find a thread
        self._waiting_recognitions = 0
        self._ops: dict[str, tuple[type[rq.Request], Operation]] = {
            "describe": (rq.Request, self._describe),
            "status": (rq.Request, self._status),
            "since": (rq.Since, self._since),
            "flush": (rq.AnyPens, self._flush),
            "cancel": (rq.AnyPens, self._cancel),
            "clear": (rq.AnyPens, self._clear),
            "writing": (rq.Writing, self._writing),
            "tap": (rq.Tap, self._tap),
            "feed": (rq.Feed, self._feed),
            "recognize": (rq.Recognize, self._recognize),
            "lease": (rq.TakeLease, self._lease),
            "renew": (rq.Request, self._renew),
            "release": (rq.Request, self._release),
            "unmute": (rq.Request, self._unmute),
        }

    async def serve(self) -> NoReturn:
        """A client's requests begin in the order of their arrival, and a slow one holds up no other."""
        async with asyncio.TaskGroup() as tasks:
            while True:
                tasks.create_task(self._answer(*await self._socket.recv_multipart()))
                await asyncio.sleep(0)  # a flood of requests leaves the pens their turn

    async def _answer(self, client: Holder, *frames: bytes) -> None:
        envelope = [b""] if len(frames) > 1 and not frames[0] else []  # a REQ socket's
        reply: dict[str, Any] = {"v": VERSION, "run": self._hub.publisher.run, "id": None, "ok": False}
        try:
            async with self._turns.setdefault(client, asyncio.Lock()):
                read = partial(self._read, frames[len(envelope) :], reply)
                if sum(map(len, frames)) < LARGE_REQUEST_BYTES:
                    request, carry_out = read()
                else:
                    request, carry_out = await asyncio.wrap_future(self._reader.submit(read))
            reply |= await carry_out(request, client) or {}
            reply["ok"] = True
        except PenstreamError as error:
            reply["error"] = str(error)
        except Exception:
            log.exception("a request has failed")
            reply["error"] = "the daemon failed at this request: see its log"
        self._hub.publisher.send_to(client, *envelope, msgpack.packb(reply))

    def _read(self, frames: Sequence[bytes], reply: dict[str, Any]) -> tuple[rq.Request, Operation]:
        """The reply gets its id first, as a refusal needs that too."""
        fields = rq.unpack(frames)
        reply["id"] = fields.pop("id", None)
        if sum(map(len, frames)) > rq.MAX_REQUEST_BYTES:
            raise PenstreamError(f"the request is over the limit of {rq.MAX_REQUEST_BYTES} bytes")
        if not isinstance(op := fields.pop("op", None), str) or op not in self._ops:
            raise PenstreamError(f"op: must be one of {', '.join(self._ops)}")
        model, carry_out = self._ops[op]
        return validate(model, fields), carry_out

    def _chosen(self, request: rq.AnyPens) -> list[Source]:
        return [self._hub.pen(request.pen)] if request.pen else list(self._hub.pens.values())

    async def _for_chosen(self, request: rq.AnyPens, order: Callable[[Source], None]) -> None:
        """Returns when the order has taken effect, even for a pen that is behind."""
        for pen in (pens := self._chosen(request)):
            order(pen)
        for pen in pens:
            await pen.pipeline.settle()

    async def _describe(self, request: rq.Request, client: Holder) -> Reply:
        return {
            "version": self._version,
            "languages": rq.languages(),
            "pause_ms": self._hub.config.pause_ms,
            "pens": list(self._hub.pens),
            "ops": list(self._ops),
        }

    async def _status(self, request: rq.Request, client: Holder) -> Reply:
        return {
            "version": self._version,
            "model": self._hub.language.version,
            "lang": self._hub.config.lang,
            "uptime_s": time.monotonic() - self._started_s,
            "pens": [pen.status() for pen in self._hub.pens.values()],
        }

    async def _since(self, request: rq.Since, client: Holder) -> Reply:
        history = self._hub.publisher.histories[self._hub.pen(request.pen).name]
        messages = history.since(request.seq)
        return {"messages": messages, "gone": request.seq + len(messages) != history.seq}

    async def _flush(self, request: rq.AnyPens, client: Holder) -> None:
        await self._for_chosen(request, lambda pen: pen.pipeline.apply(Order.FLUSH))

    async def _cancel(self, request: rq.AnyPens, client: Holder) -> None:
        await self._for_chosen(request, lambda pen: pen.pipeline.apply(Order.CANCEL))

    async def _clear(self, request: rq.AnyPens, client: Holder) -> None:
        await self._for_chosen(request, lambda pen: pen.clear())

    async def _writing(self, request: rq.Writing, client: Holder) -> None:
        pens = [pen for pen in self._chosen(request) if pen.status()["writing"] is not None]
        if not pens:
            raise PenstreamError(f"{request.pen or 'every connected pen'} is without a writing mode")
        for pen in pens:
            self._hub.device(pen.name).driver.set_writing(request.on)

    async def _tap(self, request: rq.Tap, client: Holder) -> Reply:
        key = client, self._hub.device(request.pen)

        def close() -> None:
            if tap := self._taps.pop(key, None):
                tap.close()

        if not request.on:
            close()
        elif key not in self._taps:
            self._taps[key] = Tap(key[1], client, self._hub.publisher, close)
        return {"decoding": key[1].config.decoding, "pause_ms": self._hub.config.pause_ms}

    async def _feed(self, request: rq.Feed, client: Holder) -> None:
        self._hub.fed_pen(request.pen).feed(request.points, request.lift)

    async def _recognize(self, request: rq.Recognize, client: Holder) -> Reply:
        if self._waiting_recognitions >= MAX_WAITING_RECOGNITIONS:
            raise PenstreamError(
                f"{MAX_WAITING_RECOGNITIONS} recognitions are waiting already: try again later"
            )
        self._waiting_recognitions += 1
        try:
            async with self._recognising:
                language = await self._hub.prepare(request.hints(self._hub.language.hints))
                columns = (np.array(stroke).T for stroke in request.strokes if stroke)
                traces = (Trace(c[X_MM], c[Y_MM], c[T_MS], c[PRESSURE]) for c in columns)
                reading = await asyncio.to_thread(lambda: recognize(to_strokes(traces, per_mm=1), language))
        finally:
            self._waiting_recognitions -= 1
        return {"lang": language.hints.lang, **reading_fields(reading)}

    async def _lease(self, request: rq.TakeLease, client: Holder) -> None:
        """Privacy and the context hold at once. The language, and the reply, follow when it is ready."""
        leases = self._hub.leases
        before = leases.get(client)
        language = before.language if before else None
        lease = leases.grant(
            Lease(client, request.pen, request.private, request.context, language, request.ttl_s)
        )
        try:
            language = await self._hub.prepare(request.hints(self._hub.language.hints))
        except Exception:
            if leases.get(client) is lease and not lease.private:  # privacy fails closed
                leases.set(client, before)
            raise
        if leases.get(client) is lease:
            leases.set(client, replace(lease, language=language))

    async def _renew(self, request: rq.Request, client: Holder) -> None:
        self._hub.leases.renew(client)

    async def _release(self, request: rq.Request, client: Holder) -> None:
        self._hub.leases.set(client, None)

    async def _unmute(self, request: rq.Request, client: Holder) -> None:
        self._hub.leases.unmute()
