"""Ten wrong passwords wipe a Neo pen."""

import math
import subprocess
import sys

import pytest

from penstream.drivers.memory import Memories
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import wait_until

IDENTITY = "9c7bd2010203"


@pytest.fixture
def pen():
    with PtyPen(NeoEmulator(password="r1ght")) as pen:
        yield pen


def test_the_right_password_unlocks_at_each_connection_and_shows_nowhere(drive, pen, word, tmp_path):
    host = drive(pen.url, password="r1ght", identity=IDENTITY)
    for _ in range(2):
        host.reaches("connected")
        pen.unplug()
        host.reaches("waiting")
        pen.plug()
    pen.play(word, math.inf)
    host.gets(2)
    stored = Memories(tmp_path / "state").path(IDENTITY)
    assert "r1ght" not in f"{host.traffic}{host.statuses}{host.pen.config}{stored.read_text()}"
    assert stored.stat().st_mode & 0o777 == 0o600


def test_fault_7_a_refused_password_is_never_sent_again(drive, pen):
    for _ in range(3):
        host = drive(pen.url, password="wrong", identity=IDENTITY)
        host.reaches("failed")
        host.says("9 attempts are left")
    assert pen.emulator.failures == 1
    host = drive(pen.url, password="r1ght", identity=IDENTITY)
    host.reaches("connected")
    host.stop()
    drive(pen.url, password="wrong", identity=IDENTITY).reaches("failed")
    assert pen.emulator.heard.count(b"wrong") == 1


def test_not_even_after_a_crash_before_the_verdict(drive, pen, tmp_path):
    script = f"""
import asyncio, pathlib
from penstream.drivers.pen import Pen
from penstream.protocols.pens.config import parse_pen
config = parse_pen({pen.url!r}, password="wrong", identity={IDENTITY!r})
asyncio.run(Pen(config, state_dir=pathlib.Path({str(tmp_path / "state")!r})).run())"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        pen.emulator._judge = lambda password: process.kill() or 0
        assert process.wait(60) == -9
    drive(pen.url, password="wrong", identity=IDENTITY).says("may have refused this password")
    assert pen.emulator.heard.count(b"wrong") == 1


@pytest.mark.parametrize(("failures", "state"), [(0, "connected"), (1, "failed")])
def test_a_proven_password_survives_a_lost_verdict_unless_the_pen_counted_a_failure(
    drive, pen, failures, state
):
    host = drive(pen.url, password="r1ght", identity=IDENTITY)
    host.reaches("connected")
    host.stop()
    pen.emulator.hear = lambda data: [] if b"r1ght" in data else NeoEmulator.hear(pen.emulator, data)
    host = drive(pen.url, password="r1ght", identity=IDENTITY)
    wait_until(lambda: any(each.data.startswith(b"\xc0\x02") for each in host.traffic))
    host.stop()
    pen.unplug()
    del pen.emulator.hear
    pen.emulator.failures = failures
    pen.plug()
    drive(pen.url, password="r1ght", identity=IDENTITY).reaches(state)


@pytest.mark.parametrize(
    ("options", "failures", "words"),
    [
        ({}, 0, "the pen is locked"),
        ({"password": "r1ght"}, 0, f'identity = "{IDENTITY}"'),
        ({"password": "r1ght", "identity": "9c7bd2ffffff"}, 0, "not 9c7bd2ffffff"),
        ({"password": "r1ght", "identity": IDENTITY}, 7, "after 3 more wrong passwords"),
    ],
)
def test_nothing_is_sent_to_an_unproven_pen_or_near_the_limit(drive, pen, options, failures, words):
    pen.emulator.failures = failures
    drive(pen.url, **options).says(words)
    assert b"r1ght" not in pen.emulator.heard


@pytest.mark.parametrize("content", [None, b"", b'{"version": 2}', b"[1]", b'{"version": 1, "passwords": 3}'])
def test_nothing_is_sent_unless_the_attempt_can_be_saved(drive, pen, tmp_path, content):
    path = Memories(tmp_path / "state").path(IDENTITY)
    if content is None:
        (tmp_path / "state").symlink_to(tmp_path / "unmounted" / "state")
    else:
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    drive(pen.url, password="r1ght", identity=IDENTITY).says(str(path))
    assert b"r1ght" not in pen.emulator.heard
