import pytest

from penstream.protocols.pens.events import Lift, Sample
from penstream.protocols.pens.strokes import StrokeMender

MAYBE = Lift(doubtful=True)


def mend(*steps):
    """A step is an event, an x that comes 10 ms after the last, or a time and an x."""
    mender, t_ms, out = StrokeMender(2000), 0, []
    for step in (*steps, Lift()):
        if not isinstance(step, Lift):
            t_ms, x = step if isinstance(step, tuple) else (t_ms + 10, step)
            step = Sample(t_ms, x, 0, 0.5)
        out += mender.push(step, t_ms)
    return " ".join(f"{event.x_mm:g}" if isinstance(event, Sample) else "|" for event in out)


@pytest.mark.parametrize("at", range(5))
def test_fault_17_a_lone_spike_is_dropped_anywhere_in_a_stroke(at):
    steps = [1, 2, 3, 4]
    steps.insert(at, 90)
    assert mend(*steps) == "1 2 3 4 |"


def test_fault_17_a_false_lift_is_undone_and_a_true_one_is_not():
    assert mend(1, 2, MAYBE, 3) == "1 2 3 |"
    assert mend(1, 2, MAYBE, 9) == "1 2 | 9 |"
    assert mend(1, 2, MAYBE, (200, 2)) == "1 2 | 2 |"
    assert mend(1, 2, Lift(), 2) == "1 2 | 2 |"


def test_fault_16_no_line_is_drawn_across_a_gap_but_a_pen_may_rest():
    assert mend(1, 2, (900, 12), 13) == "1 2 | 12 13 |"
    assert mend(1, 2, (900, 2.5), 3) == "1 2 2.5 3 |"


def test_dots_and_quick_lines_are_kept():
    assert mend(5, Lift(), Lift(), 1, 50, Lift(), 0, 20, 40, 60, 80) == "5 | 1 50 | 0 20 40 60 80 |"


def test_a_clock_that_wraps_goes_on_from_where_it_was():
    mender = StrokeMender(2000)
    times = [(2**32 - 20, 0), (2**32 - 10, 10), (0, 20), (10, 30)]
    out = [event for t_ms, now_ms in times for event in mender.push(Sample(t_ms, 0, 0, 0), now_ms)]
    assert [sample.t_ms - 2**32 for sample in out] == [-20, -10, 0, 10]
