"""Registers the engine with ibus-daemon, and passes calls and signals between them."""

import asyncio
import logging
import os
import subprocess
from contextlib import suppress

from dbus_fast import DBusFastError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from penstream.protocols.errors import PenstreamError
from penstream.tools.client import Address, AsyncClient, Unreachable
from penstream.tools.ibus import objects
from penstream.tools.ibus.engine import Engine

IBUS, IBUS_PATH = "org.freedesktop.IBus", "/org/freedesktop/IBus"
ENGINE_PATH = f"{IBUS_PATH}/Engine/"
FEATURES = {"FocusId": Variant("b", True), "ActiveSurroundingText": Variant("b", True)}
log = logging.getLogger(__name__)


class Port:
    """IBus asks for a new engine each time that the user selects ours. One serves, at the newest path."""

    def __init__(self, bus: MessageBus, client: AsyncClient, lang: str | None) -> None:
        self._engine = Engine(client, self._emit, lang)
        self._bus = bus
        self._creations = 0
        bus.add_message_handler(self._answer)

    @property
    def _path(self) -> str:
        return f"{ENGINE_PATH}{self._creations}"

    async def follow(self, client: AsyncClient) -> None:
        async for event in client:
            self._engine.take(event)
            # dbus-fast drops its connection when the socket fills, so never run ahead of IBus.
            await _call(self._bus, "Ping", "v", Variant("b", True))

    def _emit(self, name: str, signature: str, *arguments: object) -> None:
        self._bus.send(Message.new_signal(self._path, f"{IBUS}.Engine", name, signature, list(arguments)))

    def _answer(self, call: Message) -> Message | None:
        if call.message_type is not MessageType.METHOD_CALL:
            return None
        if call.member == "CreateEngine":
            self._creations += 1
            return Message.new_method_return(call, "o", [self._path])
        return Message.new_method_return(
            call, *(self._carry_out(call) if call.path == self._path else ("", []))
        )

    def _carry_out(self, call: Message) -> tuple[str, list[object]]:
        engine = self._engine
        match call.member, call.body:
            case "GetAll", _:
                return "a{sv}", [FEATURES]
            case "Get", [_, name]:
                return "v", [FEATURES.get(name, Variant("b", False))]
            case "Set", [_, "ContentType", content_type]:
                engine.set_content_type(*content_type.value)
            case "ProcessKeyEvent", [key, _, state]:
                engine.notice_key(key, state)
                return "b", [False]  # every key goes on to the application
            case "FocusIn" | "FocusInId", names:
                engine.focus_in(*names)
            case "FocusOut" | "FocusOutId" | "Disable" | "Destroy", _:
                engine.focus_out()
            case "Reset", _:
                engine.reset()
            case "SetSurroundingText", [text, cursor, anchor]:
                engine.set_surrounding_text(objects.content_of(text), cursor, anchor)
            case "CandidateClicked", [index, *_]:
                engine.choose(index)
            case "PropertyActivate", [key, state]:
                engine.activate(key, bool(state))
        return "", []


async def serve(address: Address, lang: str | None, select: bool) -> None:
    """Until ibus-daemon ends."""
    try:
        bus = await MessageBus(_ibus_address()).connect()
    except (OSError, DBusFastError) as error:
        raise PenstreamError(
            f"cannot reach IBus: is ibus-daemon running in this session? ({error})"
        ) from error
    async with AsyncClient(address, wait=True, name=f"ibus-{os.getuid()}") as client:
        following = asyncio.create_task(Port(bus, client, lang).follow(client))
        await _call(bus, "RegisterComponent", "v", objects.component())
        if select:
            await _call(bus, "SetGlobalEngine", "s", objects.ENGINE_NAME)
        log.info("ready: the engine %r is registered with IBus", objects.ENGINE_NAME)
        try:
            await client.request("describe")
        except Unreachable as error:
            log.warning("nothing can be typed yet: %s", error)
        with suppress(EOFError, OSError):
            await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
        following.cancel()
        raise PenstreamError("ibus-daemon has ended")


async def _call(bus: MessageBus, method: str, signature: str, argument: object) -> None:
    reply = await bus.call(Message(IBUS, IBUS_PATH, IBUS, method, signature=signature, body=[argument]))
    if reply.message_type is MessageType.ERROR:
        raise PenstreamError(f"IBus refused {method}: {reply.body[0]}")


def _ibus_address() -> str:
    return (
        os.environ.get("IBUS_ADDRESS")
        or subprocess.run(["ibus", "address"], capture_output=True, text=True).stdout.strip()
    )
