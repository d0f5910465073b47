"""A pen's sequence numbers, and its last minute of text for subscribers that missed some."""

import asyncio
from collections import deque
from typing import Any

KEEP_S = 60.0
MAX_MESSAGES = 5000  # only a replay or a flood writes so much in a minute


class History:
    def __init__(self, keep_s: float = KEEP_S) -> None:
        self.seq = 0
        self._keep_s = keep_s
        self._kept: deque[tuple[float, dict[str, Any]]] = deque(maxlen=MAX_MESSAGES)
        self._timer: asyncio.TimerHandle | None = None

    def add(self, message: dict[str, Any]) -> None:
        """Give the message the next `seq`, and keep it."""
        message["seq"] = self.seq = self.seq + 1
        self._kept.append((asyncio.get_running_loop().time() + self._keep_s, message))
        if not self._timer:
            self._expire()

    def since(self, seq: int) -> list[dict[str, Any]]:
        return [message for _, message in self._kept if message["seq"] > seq]

    def clear(self) -> None:
        self._kept.clear()

    def _expire(self) -> None:
        loop = asyncio.get_running_loop()
        while self._kept and self._kept[0][0] <= loop.time():
            self._kept.popleft()
        self._timer = loop.call_at(self._kept[0][0], self._expire) if self._kept else None
