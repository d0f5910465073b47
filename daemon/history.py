"""A pen's numbering, and its last minute of text for subscribers that missed some."""

import asyncio
from collections import deque
from itertools import islice
from typing import Any

import msgpack

from penstream.protocols.messages import encode

KEEP_S = 60.0
MAX_MESSAGES = 5000  # only a replay or a flood writes so much in a minute


class History:
    def __init__(self, keep_s: float = KEEP_S) -> None:
        self.seq = 0
        self.segments = 0  # that have ended; a pen that a reload connects afresh counts on from there
        self._keep_s = keep_s
        self._kept: deque[tuple[float, bytes]] = deque(maxlen=MAX_MESSAGES)  # packed, in a tenth of the room
        self._timer: asyncio.TimerHandle | None = None

    def add(self, message: dict[str, Any]) -> tuple[bytes, bytes]:
        """Give the message the next `seq`, keep it, and return its frames."""
        message["seq"] = self.seq = self.seq + 1
        self.segments = max(self.segments, message["segment"] + 1)
        topic, body = encode(message)
        self._kept.append((asyncio.get_running_loop().time() + self._keep_s, body))
        if not self._timer:
            self._expire()
        return topic, body

    def since(self, seq: int) -> list[dict[str, Any]]:
        known = min(max(seq - self.seq + len(self._kept), 0), len(self._kept))
        return [msgpack.unpackb(body) for _, body in islice(self._kept, known, None)]

    def clear(self) -> None:
        self._kept.clear()

    def _expire(self) -> None:
        loop = asyncio.get_running_loop()
        while self._kept and self._kept[0][0] <= loop.time():
            self._kept.popleft()
        self._timer = loop.call_at(self._kept[0][0], self._expire) if self._kept else None
