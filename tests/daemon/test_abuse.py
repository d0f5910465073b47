"""Pens, subscribers and a machine that misbehave, against the real daemon."""

import math
import random
import resource
import signal
import socket
import time
from contextlib import ExitStack

import msgpack
import pytest
import zmq

from penstream.protocols.ink import T_MS
from penstream.tools.bench.nuisance import NUISANCES
from penstream.tools.bench.subjects import descriptors
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import Daemon, transcript, wait_until

WORD, OTHER = "مرحبا", "السلام"
DAY_MS = 86_400_000


@pytest.fixture
def bad():
    with PtyPen(NeoEmulator("0123456789ab")) as pen:
        yield pen


@pytest.fixture
def daemon(pen, bad):
    with Daemon({"good": pen.url, "bad": bad.url}, pause_ms=60_000) as daemon:
        pen.wait_for_host()
        bad.wait_for_host()
        yield daemon
        assert daemon.stop() == 0
        assert "Traceback" not in daemon.log


def subscribed(daemon, *topics, name="text"):
    socket = zmq.Context.instance().socket(zmq.SUB)
    socket.rcvtimeo, socket.linger = 60_000, 0
    for topic in ("welcome/", *topics):
        socket.subscribe(topic)
    socket.connect(f"ipc://{daemon.socket_dir}/{name}.sock")
    return socket


def write(client, pen, name, text=WORD):
    """The text of the pen's next final."""
    pen.play(draw_text(text), speed=20)
    client.wait_for("partial", pen=name, text=text)
    client.request("flush", pen=name)
    return client.wait_for("final", pen=name)["text"]


def status(client, name):
    return next(each for each in client.request("status")["pens"] if each["pen"] == name)


def test_a_pen_is_read_beside_any_nuisance_and_a_flood_counts_its_losses(daemon, pen, bad):
    with daemon.subscribe() as client:
        for nuisance in NUISANCES.values():
            with nuisance.going_on(bad):
                client.wait_for(pen="bad", segment=lambda number: number is not None)
                assert write(client, pen, "good") == WORD
                if nuisance.speed == math.inf:
                    client.wait_for("status", pen="bad", dropped=lambda count: count > 0)
        assert (status(client, "good")["lost"], status(client, "good")["dropped"]) == (0, 0)


def test_a_backlog_holds_up_no_other_pen_and_privacy_still_begins_and_ends_in_its_place(daemon, pen, bad):
    # Few enough messages to wait in a subscriber's queue, so that a leak could not be dropped unseen.
    dots, secret = NUISANCES["a flood of dots"].strokes(800), draw_text(OTHER)
    with daemon.subscribe(ink=True) as client, daemon.subscribe() as holder:
        client.request("tap", pen="bad")
        bad.play(dots, speed=math.inf)
        last_ms = next(bad.emulator.write(dots[:1]))[0]  # later than every dot
        client.wait_for("traffic", event="in")
        holder.lease(pen="bad", private=True)
        assert write(client, pen, "good") == WORD
        bad.play(secret, speed=math.inf)
        holder.wait_for("partial", private=True, last_ms=lambda t_ms: t_ms > last_ms)
        holder.release()
        holder.request("flush", pen="bad")
        client.feed("marker", draw_text(WORD))
        client.wait_for("ink", pen="marker")
        seen = [each for each in client.events if each["kind"] == "ink" and each["pen"] == "bad"]
        assert 0 < max(point[T_MS] for each in seen for point in each["points"]) < last_ms


def test_a_pen_that_stops_in_mid_stroke_gets_its_partial_however_busy_the_daemon_was(daemon):
    names, (stroke, *_) = [f"fed-{n}" for n in range(40)], draw_text(OTHER[1:])
    with subscribed(daemon, "partial/") as text, zmq.Context.instance().socket(zmq.DEALER) as control:
        text.recv()
        control.linger = 0
        control.connect(f"ipc://{daemon.socket_dir}/control.sock")
        for name in names:
            control.send(msgpack.packb({"op": "feed", "pen": name, "points": stroke.tolist()}))
        waiting = set(names)
        while waiting:
            waiting.discard(msgpack.unpackb(text.recv_multipart()[1])["pen"])


@pytest.mark.parametrize("jump_ms", [DAY_MS, -DAY_MS])
def test_a_clock_that_jumps_costs_no_word(daemon, pen, jump_ms):
    with daemon.subscribe() as client:
        assert write(client, pen, "good") == WORD
        pen.emulator._clock_ms += jump_ms
        assert write(client, pen, "good", OTHER) == OTHER
        first, second = (each for each in client.events if each["kind"] == "final")
        assert first["last_ms"] < second["first_ms"]


def test_a_daemon_that_was_frozen_in_mid_word_takes_that_for_no_pause(pen):
    first, *rest = draw_text(OTHER)
    with Daemon({"good": pen.url}, pause_ms=1500) as daemon, daemon.subscribe() as client:
        pen.wait_for_host()
        reports = list(pen.emulator.write([first, *rest]))
        begun = len(first) + 3  # with its pen-down, page and pen-up
        pen.perform(reports[:begun], math.inf)
        client.wait_for("partial")
        daemon.process.send_signal(signal.SIGSTOP)
        pen.perform(reports[begun : begun + 20], math.inf)
        time.sleep(1.6)  # the fault itself
        daemon.process.send_signal(signal.SIGCONT)
        pen.perform(reports[begun + 20 :], math.inf)
        assert client.wait_for("final")["text"] == OTHER


def test_subscribers_may_come_by_the_hundred_stall_and_vanish(pen):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))  # as a shell's 1024 is to a larger crowd
        try:
            daemon = stack.enter_context(Daemon({"good": pen.url}, pause_ms=60_000))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        client = stack.enter_context(daemon.subscribe())
        assert write(client, pen, "good") == WORD
        files = descriptors(daemon.process.pid)
        with ExitStack() as crowd:
            stalled = [crowd.enter_context(subscribed(daemon, "")) for _ in range(200)]
            for name in ("text", "ink", "control"):  # and some that never say a word
                crowd.enter_context(socket.socket(socket.AF_UNIX)).connect(f"{daemon.socket_dir}/{name}.sock")
            assert all(each.recv().startswith(b"welcome/") for each in stalled)
            assert write(client, pen, "good", OTHER) == OTHER
        wait_until(lambda: descriptors(daemon.process.pid) <= files)


def test_a_subscriber_carries_on_through_kill_9_at_any_moment(pen):
    moments = random.Random(0)
    with Daemon({"good": pen.url}, pause_ms=60_000) as daemon, daemon.subscribe() as client:
        for _ in range(3):
            pen.wait_for_host()
            reports = list(pen.emulator.write(draw_text(OTHER)))
            pen.perform(reports[: moments.randrange(len(reports))], math.inf)
            daemon.stop(signal.SIGKILL)
            pen.unplug()
            pen.plug()
            daemon.start()
            run = wait_until(lambda: status(client, "good"))["run"]
            client.wait_for(run=run)
            assert write(client, pen, "good") == WORD
        assert transcript(client.events) == WORD * 3


def test_a_pen_that_a_reload_connects_afresh_repeats_no_segment(daemon, pen):
    with daemon.subscribe() as client:
        write(client, pen, "good")
        daemon.configure({"good": pen.url + "?rotation=0"}, **daemon.settings)
        daemon.process.send_signal(signal.SIGHUP)
        for state in ("waiting", "connected"):
            client.wait_for("status", pen="good", state=state)
        write(client, pen, "good", OTHER)
        assert transcript(client.events) == WORD + OTHER


def test_more_ink_than_the_loop_can_follow_sheds_partials_and_no_final():
    strokes = draw_text(f"{WORD} {OTHER}")
    with ExitStack() as stack:
        pens = {str(n): stack.enter_context(PtyPen(NeoEmulator(f"{n:012x}"))) for n in range(30)}
        daemon = stack.enter_context(Daemon({name: pen.url for name, pen in pens.items()}))
        client = stack.enter_context(daemon.subscribe())
        for pen in pens.values():
            pen.wait_for_host()
        daemon.process.send_signal(signal.SIGSTOP)  # so that it all arrives at once
        for pen in pens.values():
            pen.play(strokes, speed=math.inf)
        daemon.process.send_signal(signal.SIGCONT)
        for _ in pens:
            client.wait_for("final", text=lambda text: text.endswith(OTHER))
        for name in pens:
            assert transcript(each for each in client.events if each.get("pen") == name) == f"{WORD} {OTHER}"
        partials = sum(each["kind"] == "partial" for each in client.events)
        assert partials < len(pens) * len(WORD + OTHER)  # at its own pace, a letter gives one at least


def test_a_full_disk_costs_no_word_and_privacy_fails_closed(daemon, pen):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, 0))
    with daemon.subscribe() as client:
        assert write(client, pen, "good") == WORD
        client.lease(private=True)
        assert write(client, pen, "good", OTHER) == OTHER
        assert client.events[-1]["private"]
        daemon.stop(signal.SIGKILL)
    daemon.start()
    with daemon.subscribe() as client:
        assert status(client, "good")["muted"]
