import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penstream.drivers.ring import Ring
from penstream.protocols.pens.events import Lift, Sample


def taken(ring, limit):
    return [
        each for item in ring.take(limit) for each in (item[:, 0] if isinstance(item, np.ndarray) else [item])
    ]


@given(st.lists(st.sampled_from(["put", "put", "put", "lift", "mark", 1, 3]), min_size=30, max_size=200))
def test_order_holds_and_an_overflow_loses_only_counted_samples(steps):
    ring, out = Ring(5), []
    for number, step in enumerate([*steps, "lift", 1000]):
        if step == "put":
            ring.put(Sample(number, 0, 0, 0))
        elif step == "lift":
            ring.lift()
        elif step == "mark":
            ring.mark(number)
        else:
            out += (part := taken(ring, step))
            assert len(part) <= step
            ring.wipe()
    numbers = [item for item in out if item != Lift()]
    assert numbers == sorted(set(numbers))
    assert len(numbers) + ring.dropped == steps.count("put") + steps.count("mark")
    ink = "".join("L" if item == Lift() else "s" for item in out if not isinstance(item, int))
    assert "LL" not in ink and not ink.startswith("L") and not ink.endswith("s")


def test_an_overflow_ends_the_stroke_rather_than_draw_across_the_hole():
    ring = Ring(2)
    for number in range(4):
        ring.put(Sample(number, 0, 0, 0))
    assert (taken(ring, 9), ring.dropped) == ([0, 1, Lift()], 2)


def test_wipe_zeroes_what_was_taken():
    ring = Ring(4)
    ring.put(Sample(1, 1, 1, 1))
    taken(ring, 1)
    ring.wipe()
    assert not ring._rows.any()
