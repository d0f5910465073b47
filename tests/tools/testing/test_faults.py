import math

import pytest

from penstream.tools.emulators.faults import DISCONNECT, Faults

REPORTS = [(1000 + 10.0 * number, bytes(20)) for number in range(1000)]


def spoiled(**faults):
    times, reports = zip(*Faults(**faults).spoil(REPORTS), strict=True)
    assert list(times) == sorted(times)
    return times, reports


def test_the_seed_alone_decides():
    faults = {"drop": 0.01, "corrupt": 0.01, "jitter_ms": 30, "burst_ms": 50, "disconnect_s": 1}
    assert spoiled(seed=1, **faults) == spoiled(seed=1, **faults) != spoiled(seed=2, **faults)
    assert list(Faults().spoil(REPORTS)) == REPORTS


def test_each_fault_does_what_it_says():
    assert len(b"".join(spoiled(drop=0.1)[1])) == pytest.approx(18_000, abs=200)
    assert b"".join(spoiled(corrupt=0.1)[1]).count(0) == pytest.approx(18_000, abs=200)
    lateness = [sent - due for sent, (due, _) in zip(spoiled(jitter_ms=30)[0], REPORTS, strict=True)]
    assert min(lateness) >= 0 and 29 < max(lateness) <= 30
    assert set(spoiled(burst_ms=100)[0]) == set(range(1000, 11_001, 100))
    assert 3 <= spoiled(disconnect_s=1)[1].count(DISCONNECT) <= 20


def test_the_daemon_reads_on_after_a_bad_link(penstream):
    penstream.write("مرحبا", math.inf, Faults(seed=1, drop=0.01, corrupt=0.01))
    penstream.subscriber.wait_for("status", lost=bool)
    penstream.write("مرحبا", math.inf, Faults(seed=1, disconnect_s=1))
    penstream.subscriber.wait_for("status", state="waiting")
    penstream.pen.reconnect()
    penstream.clear()
    penstream.write("سلام")
    assert penstream.wait_for_text() == "سلام"
