"""Between one page and the daemon. A page can ask for little, and is told only of its own fields."""

import asyncio
import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

from penstream.daemon.validation import validate
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.words import read_words
from penstream.protocols.reading import LANGUAGES
from penstream.tools.client import Address, AsyncClient, Event, Settings, Unreachable

SCREEN_PEN = "screen"
# Not `writer`, whose candidates would tell a visitor who is enrolled.
FOR_EVERY_PAGE = ("online", "offline", "lost", "status", "ink")
CONFIDENT = 0.8
DAEMON_TIMEOUT_S = 2.0


class _Focus(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    context: str = Field(max_length=64)
    lang: str | None = None
    lexicon: str | None = Field(default=None, pattern=r"^[\w-]{1,64}$")
    charset: str | None = None
    single: bool = False
    private: bool = False


class Bridge:
    def __init__(self, page: web.WebSocketResponse, name: str, daemon: Address, lexicons: Path) -> None:
        self._page = page
        self._lexicons = lexicons
        self._client = AsyncClient(
            daemon, ink=True, wait=True, name=f"kiosk-{name}", timeout_s=DAEMON_TIMEOUT_S
        )
        self._prefix = f"kiosk-{name}/"  # of this page's contexts
        self._is_online = False

    async def run(self, idle_s: float) -> None:
        """Until the page goes. Whatever its visitor wrote goes with it."""
        await self._page.send_json({"kind": "hello", "idle_s": idle_s})
        async with self._client:
            forwarding = asyncio.create_task(self._forward())
            try:
                async for message in self._page:
                    await self._answer(message.data)
                with suppress(Unreachable):
                    await self._client.request("clear")
            finally:
                forwarding.cancel()

    async def _answer(self, data: Any) -> None:
        try:
            match json.loads(data):
                case {"op": "focus", **fields}:
                    await self._focus(validate(_Focus, fields))
                case {"op": "ink", "points": points, "lift": lift} if self._is_online:
                    await self._client.request("feed", pen=SCREEN_PEN, points=points, lift=lift)
                case {"op": "flush" | "cancel" | "clear" as op} if self._is_online:
                    await self._client.request(op)
                case {"op": "ink" | "flush" | "cancel" | "clear"}:
                    pass  # the page already says that the daemon is away
                case _:
                    raise PenstreamError("op: must be one of focus, ink, flush, cancel, clear")
        except Unreachable:
            pass
        except (PenstreamError, ValueError, TypeError, OverflowError, RecursionError) as error:
            await self._send({"kind": "error", "error": str(error)})

    async def _focus(self, focus: _Focus) -> None:
        field = Settings(context=self._prefix + focus.context, private=focus.private)
        # First, so that nothing goes to the last field while the hints load, or if they are refused.
        await self._client.lease(**field)
        hints: Any = focus.model_dump(include={"lang", "charset", "single"}, exclude_defaults=True)
        if focus.lexicon:
            path = self._lexicons / f"{focus.lexicon}.txt"
            if not path.is_file():
                raise PenstreamError(f"there is no lexicon named {focus.lexicon}")
            hints["lexicon"] = await asyncio.to_thread(_lexicon, path, path.stat().st_ctime_ns)
        await self._client.lease(**field, **hints)
        await self._send({"kind": "focused", "context": focus.context})

    async def _forward(self) -> None:
        async for event in self._client:
            if event["kind"] in ("online", "offline"):
                self._is_online = event["kind"] == "online"
            if event["kind"] == "online":
                await self._name_alphabets()
            if event["kind"] in FOR_EVERY_PAGE:
                await self._send(dict(event))
            elif "segment" in event and (context := str(event.get("context"))).startswith(self._prefix):
                await self._send(without_lexicon(event) | {"context": context.removeprefix(self._prefix)})

    async def _name_alphabets(self) -> None:
        with suppress(Unreachable):
            languages = (await self._client.request("describe"))["languages"]
            await self._send(
                {"kind": "alphabets", "names": [each for each in languages if each not in LANGUAGES]}
            )

    async def _send(self, message: dict[str, Any]) -> None:
        with suppress(ConnectionError):
            await self._page.send_json(message)


@lru_cache(maxsize=8)
def _lexicon(path: Path, _changed_ns: int) -> tuple[str, ...]:
    return read_words(path)


def without_lexicon(event: Event) -> dict[str, Any]:
    """A lexicon may be a list of visitors: of its entries a page sees only a finished, confident match."""
    message: dict[str, Any] = dict(event)
    if message.get("matched") is None:
        return message
    message |= {"alternatives": [], "graphemes": []}
    if message["matched"] and (message["kind"] == "partial" or message["confidence"] < CONFIDENT):
        message |= {"text": "", "matched": False}
    return message
