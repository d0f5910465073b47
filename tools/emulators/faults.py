"""What a bad link does to a pen's reports."""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

Report = tuple[float, bytes]  # when it is sent, in ms, and its bytes
DISCONNECT = b""  # in the place of a report's bytes
OUTAGE_MS = 200.0  # what is written for so long after a disconnect is lost


@dataclass
class Faults:
    """The same seed and ink give the same faults. `drop` and `corrupt` are each byte's chance.

    Each report comes up to `jitter_ms` late. With `burst_ms`, reports are held and sent together at that
    interval. `disconnect_s` is the mean time between disconnects. Times are by the pen's clock.
    """

    seed: int = 0
    drop: float = 0.0
    corrupt: float = 0.0
    jitter_ms: float = 0.0
    burst_ms: float = 0.0
    disconnect_s: float | None = None

    def __post_init__(self) -> None:
        self._random = random.Random(self.seed)

    def spoil(self, reports: Iterable[Report]) -> Iterator[Report]:
        """The order never changes."""
        first_ms, sent_ms, cut_ms = None, 0.0, self._next_cut_ms(0.0)
        for t_ms, data in reports:
            first_ms = t_ms if first_ms is None else first_ms
            if (elapsed_ms := t_ms - first_ms) >= cut_ms + OUTAGE_MS:
                sent_ms, cut_ms = max(sent_ms, cut_ms) + 1, self._next_cut_ms(elapsed_ms)
                yield first_ms + sent_ms, DISCONNECT
                sent_ms += 1
            if elapsed_ms < cut_ms and (damaged := self._damaged(data)):
                late_ms = elapsed_ms + self._random.uniform(0, self.jitter_ms)
                held_ms = -late_ms % self.burst_ms if self.burst_ms else 0.0
                sent_ms = max(sent_ms, round(late_ms + held_ms, 6))
                yield first_ms + sent_ms, damaged

    def _next_cut_ms(self, now_ms: float) -> float:
        return now_ms + self._random.expovariate(0.001 / self.disconnect_s) if self.disconnect_s else math.inf

    def _damaged(self, data: bytes) -> bytes:
        chance = self._random.random
        flips = [self._random.randrange(1, 256) if chance() < self.corrupt else 0 for _ in data]
        return bytes(byte ^ flip for byte, flip in zip(data, flips, strict=True) if chance() >= self.drop)
