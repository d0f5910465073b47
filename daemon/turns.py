"""How the pens share the one loop. Ports and finals come first, then partials, and last a greedy pen."""

import asyncio
import math
import time
from collections.abc import Callable

BUSY_PENS = 3  # that wait for their partials
SHARE = 0.1  # of the loop's time, for each pen; handwriting takes about a twentieth of that
CREDIT_S = 0.2  # a pen can save up its share of so long
MAX_DEBT_S = 1.0
ALONE_S = 1.0  # a pen that has had the loop to itself for so long is in nobody's way


class Turns:
    """The line for partials. One runs in each pass of the loop."""

    def __init__(self) -> None:
        self._waiting: dict[Callable[[], None], None] = {}  # an ordered set
        self.worker: Share | None = None  # the latest
        self.changed_hands_s = -math.inf

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    @property
    def is_busy(self) -> bool:
        return len(self._waiting) >= BUSY_PENS

    def join(self, send_partial: Callable[[], None]) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._next)
        self._waiting[send_partial] = None

    def _next(self) -> None:
        del self._waiting[send_partial := next(iter(self._waiting))]
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._next)
        send_partial()


class Share:
    """One pen's account, in processor time: a sample may cost microseconds, or a thousand times that."""

    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._even_s = -math.inf  # when the pen's share will have paid for its work

    @property
    def is_spent(self) -> bool:
        """Whether the pen has had more than its share, while others are at work."""
        now_s = time.monotonic()
        return now_s < self._even_s and now_s < self._turns.changed_hands_s + ALONE_S

    def charge(self, work_s: float) -> None:
        now_s, turns = time.monotonic(), self._turns
        self._even_s = min(max(self._even_s, now_s - CREDIT_S) + work_s / SHARE, now_s + MAX_DEBT_S)
        if turns.worker not in (None, self):
            turns.changed_hands_s = now_s
        turns.worker = self
