"""All that reaches a codec or leaves it. The same traffic always gives the same ink."""

from typing import Literal, NamedTuple

MAIN, SIDE = 0, 1
TrafficKind = Literal["open", "in", "out", "tick", "writing", "close"]


class Traffic(NamedTuple):
    """`tick` is a deadline that passed. `writing` asks for writing mode if it has data, else for the pointer.

    The side channel carries a smartpad's live data and an input device's description.
    """

    kind: TrafficKind
    t_ms: float
    data: bytes = b""
    channel: int = MAIN
