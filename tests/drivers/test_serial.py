import asyncio
import errno
import math

import numpy as np
import serial
from dbus_fast import Message
from dbus_fast.aio import MessageBus

from penstream.drivers.feed import Feed
from penstream.drivers.ring import Ring
from penstream.drivers.serial import explain
from penstream.protocols.pens.events import Erase, Page
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.emulators.wacom_serial import Isdv4Emulator, Wacom4Emulator
from penstream.tools.rig import wait_until


def test_a_neo_reports_itself_and_its_ink(drive, pen, word):
    host = drive(pen.url)
    pen.play(word, math.inf)
    host.gets(2)
    np.testing.assert_allclose(host.strokes[1][:, 1:], word[1][:, 1:], atol=0.02)
    status = host.pen.status
    assert (status.state, status.identity, status.battery, status.keeps_ink) == (
        "connected",
        "9c7bd2010203",
        87,
        True,
    )


def test_offline_storage_is_switched_off_only_on_request(drive, pen):
    host = drive(pen.url)
    host.reaches("connected")
    host.stop()
    assert pen.emulator.stores_ink
    host = drive(pen.url + "?offline_storage=off")
    host.reaches("connected")
    assert not pen.emulator.stores_ink and not host.pen.status.keeps_ink and not pen.emulator.wiped


def test_a_new_page_and_the_eraser_are_marked(drive, pen, word):
    host = drive(pen.url)
    pen.play(word, math.inf)
    pen.emulator.page, pen.emulator.eraser = 2, True
    pen.play(word[:1], math.inf)
    wait_until(lambda: host.marks == [Page("3.27.438.1"), Erase(), Page("3.27.438.2")])
    host.gets(2)


def test_silence_is_named(drive):
    with PtyPen(BoogieEmulator()) as other:
        other.emulator.hear = lambda data: []
        drive(f"neo+serial://{other.path}").says("the port is silent")


def test_garbage_is_named_and_the_pen_carries_on(drive, pen, word):
    host = drive(pen.url)
    host.reaches("connected")
    pen.send(b"$GPGGA,123519,4807.038,N\r\n" * 30)
    host.says("garbage")
    pen.play(word, math.inf)
    host.gets(2)
    assert host.pen.status.cause is None


def test_a_file_that_is_no_port_is_named(drive, tmp_path):
    (tmp_path / "notes").touch()
    drive(f"neo+serial://{tmp_path}/notes").says("does not open as a serial port")


def test_fault_12_an_unplugged_port_ends_the_stroke_and_is_opened_again(drive, pen, word):
    host = drive(pen.url)
    host.reaches("connected")
    pen.send(b"".join(data for _, data in list(pen.emulator.write(word))[:6]))
    wait_until(lambda: host.open_stroke)
    pen.unplug()
    host.says("disconnected: it was unplugged")
    host.says("does not exist")
    host.gets(1)
    pen.plug()
    pen.play(word, math.inf)
    host.gets(3)


def test_fault_13_a_busy_port_is_named_and_tried_again(drive, pen):
    with serial.Serial(str(pen.path), exclusive=True):
        host = drive(pen.url)
        host.says("is busy")
    host.reaches("connected")
    drive(pen.url).says("is busy")
    assert "dialout" in explain("/dev/ttyS0", serial.SerialException(errno.EACCES, "could not open port"))


def test_fault_14_a_believable_reply_at_the_wrong_rate_is_refused(drive, word):
    with PtyPen(Isdv4Emulator(baud=19200)) as pen:
        host = drive(pen.url, rotation=180)
        pen.play(word, math.inf)
        host.gets(2)
        np.testing.assert_allclose(host.strokes[0][:, 1:3], (263.12, 165.2) - word[0][:, 1:3], atol=0.02)
        host.stop()
        wait_until(lambda: not pen.emulator.is_streaming)


def test_fault_15_the_start_up_is_repeated_after_a_suspend(bus, drive, word):
    async def resume():
        logind = await MessageBus(bus).connect()
        await logind.request_name("org.freedesktop.login1")
        interface = "org.freedesktop.login1.Manager"
        await logind.send(
            Message.new_signal("/org/freedesktop/login1", interface, "PrepareForSleep", "b", [False])
        )
        logind.disconnect()

    with PtyPen(Isdv4Emulator()) as pen:
        host = drive(pen.url)
        pen.wait_for_host()
        pen.emulator.is_streaming = False
        asyncio.run(resume())
        pen.play(word, math.inf)
        host.gets(2)


def test_fault_16_a_lift_that_never_comes_is_supplied(drive):
    with PtyPen(LineEmulator()) as pen:
        host = drive(pen.url)
        host.reaches("connected")
        pen.send(b"p 1 1\np 2 1\np 3 1\n")
        host.gets(1)


def test_protocol_5_is_refused_for_good(drive):
    with PtyPen(Wacom4Emulator("GD")) as pen:
        host = drive(pen.url)
        host.reaches("failed")
        host.says("GD-0608-R00 is not supported")


def test_a_tap_that_joins_late_replays_to_the_same_ink(drive, word):
    with PtyPen(Wacom4Emulator("ET")) as pen:
        host, recording = drive(pen.url), []
        pen.play(word, math.inf)
        host.gets(2)
        host.do(lambda: host.pen.tap(recording.append))
        pen.play(word, math.inf)
        host.gets(4)
    feed = Feed(host.pen.config, Ring(), list, str)
    for traffic in recording:
        feed.handle(traffic)
    replayed = np.concatenate([item for item in feed.ring.take(999) if isinstance(item, np.ndarray)])
    np.testing.assert_array_equal(replayed[:, 1:], np.concatenate(host.strokes[2:])[:, 1:])
