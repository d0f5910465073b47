"""The real bleak, against the emulated BlueZ."""

import math
import subprocess
import sys

import numpy as np
import pytest
from dbus_fast import DBusError

from penstream.drivers.memory import Memories, Memory
from penstream.protocols.pens.devices import NEO_LONG, NEO_SHORT
from penstream.tools.emulators.bluetooth import BlePen
from penstream.tools.emulators.bluez import ADAPTER_PATH, Bluez
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.rig import PENSTREAM, wait_until


@pytest.fixture
def pen(bluez):
    with BlePen(NeoEmulator(), bluez) as pen:
        yield pen


@pytest.fixture
def pad(bluez, tmp_path):
    """Makes a smartpad that this computer has registered."""

    def make(model="A5", host_id=b"ourown", **quirks):
        pad = BlePen(SmartpadEmulator(model, host_id, **quirks), bluez)
        Memories(tmp_path / "state").save(pad.url[-12:], Memory(host_id=b"ourown".hex()))
        pad.plug()
        return pad

    return make


@pytest.mark.parametrize("layout", [NEO_LONG, NEO_SHORT])
def test_fault_6_a_neo_is_found_in_either_layout_at_each_new_address(bluez, drive, word, layout):
    pen = BlePen(NeoEmulator(password="1234"), bluez, layout)
    host = drive(pen.url, password="1234")
    host.says("is not in sight")
    addresses = set()
    for count in (2, 4):
        with pen:
            addresses.add(pen.address)
            pen.play(word, math.inf)
            host.gets(count)
    assert len(addresses) == 2


def test_a_neighbours_pen_is_left_alone_and_an_absent_pen_holds_up_nobody(bluez, drive, pen, word):
    with (
        BlePen(NeoEmulator("9c7bd2ffffff"), bluez) as neighbour,
        BlePen(NeoEmulator(), bluez, name="Smart Pen") as shy,
    ):
        drive("neo+ble://9c7bd2000000").says("is not in sight")
        with BlePen(LineEmulator(), bluez) as second:
            for each, host in [(each, drive(each.url)) for each in (pen, second)]:
                each.play(word, math.inf)
                host.gets(2)
    assert neighbour.connections == shy.connections == 0


def test_fault_6_a_pen_that_advertises_only_its_name(bluez, drive):
    with BlePen(NeoEmulator("9c7bd2ffffff", password="1234"), bluez, name="Smart Pen") as neighbour:
        host = drive("neo+ble://9c7bd2010203?probe=on", password="1234")
        host.says("the pen that answered is 9c7bd2ffffff")
        with BlePen(NeoEmulator(), bluez, name="Smart Pen") as pen:
            host.reaches("connected")
            host.stop()
            drive(f"neo+ble://{pen.address}").reaches("connected")
    assert neighbour.connections == 1 and neighbour.emulator.heard.count(b"\xc0") == 1


def test_fault_1_what_is_sent_on_subscribing_arrives(bluez, drive):
    with BlePen(LineEmulator(), bluez) as pen:
        host = drive(pen.url)
        wait_until(lambda: host.pen.status.battery == 64)


def test_fault_1_a_first_request_that_is_lost_is_repeated(drive, pen):
    lost = [[], [], []]
    pen.emulator.hear = lambda data: lost.pop() if lost else NeoEmulator.hear(pen.emulator, data)
    drive(pen.url).reaches("connected")
    assert pen.connections == 1


def test_fault_2_aborted_connections_are_tried_again(drive, pen):
    """The emulator also aborts any attempt that is made during a scan."""
    pen.refusals = [DBusError("org.bluez.Error.Failed", "Software caused connection abort")] * 3
    drive(pen.url).reaches("connected")
    assert not pen.refusals


def test_fault_3_in_progress_is_explained_and_stopping_disconnects(drive, pen):
    pen.refusals = [DBusError("org.bluez.Error.InProgress", "In Progress")] * 2
    host = drive(pen.url)
    host.says("systemctl restart bluetooth")
    host.reaches("connected")
    host.stop()
    assert not pen.is_connected


def test_fault_3_a_connection_left_by_a_killed_process_is_taken_over(drive, pen, word):
    script = f"""
import asyncio
from penstream.drivers.pen import Pen
from penstream.protocols.pens.config import parse_pen
asyncio.run(Pen(parse_pen({pen.url!r})).run())"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        try:
            pen.wait_for_host()
        finally:
            process.kill()
    assert pen.is_connected
    drive(pen.url).reaches("connected")


@pytest.mark.parametrize("late", [2, 3])
def test_fault_4_missing_services_get_three_tries_before_a_complaint(drive, pen, late):
    pen.late_services = late
    host = drive(pen.url)
    host.reaches("connected")
    assert any("not supported" in (status.cause or "") for status in host.statuses) == (late == 3)


def test_the_pen_comes_back_after_bluez_crashes(bus, drive):
    host = drive("neo+ble://9c7bd2010203")
    for words in ("BlueZ is not running", "BlueZ has stopped"):
        host.says(words)
        with Bluez(bus) as bluez:
            BlePen(NeoEmulator(), bluez).plug()
            host.reaches("connected")


def test_an_adapter_that_is_off_is_named(bluez, drive, pen):
    bluez.do(lambda: bluez.change(ADAPTER_PATH, Powered=False))
    host = drive(pen.url)
    host.says("Turn on Bluetooth")
    bluez.do(lambda: bluez.change(ADAPTER_PATH, Powered=True))
    host.reaches("connected")


@pytest.mark.parametrize("model", ["A5", "A4", "Intuos"])
def test_fault_11_a_pad_is_asked_for_its_size(bluez, drive, pad, word, model):
    pad = pad(model, unready=model == "A4")
    host = drive(pad.url)
    pad.play(word, math.inf)
    host.gets(2)
    np.testing.assert_allclose(host.strokes[0][:, 1:3], word[0][:, 1:3], atol=0.01)
    assert (host.pen.status.battery, pad.emulator.drawings) == (66, 3)


def test_fault_10_a_pad_stuck_in_live_mode_is_freed_and_not_left_so(bluez, drive, pad):
    pad = pad(is_live=True)
    host = drive(pad.url)
    host.reaches("connected")
    host.stop()
    assert not pad.emulator.is_live


@pytest.mark.parametrize("model", ["A5", "Intuos"])
def test_fault_9_a_pad_that_knows_another_host_is_not_tried_again(bluez, drive, pad, model):
    pad = pad(model, b"theapp", is_registering=True)
    host = drive(pad.url)
    host.says(f"penstream pens --register {pad.url}")
    wait_until(host.task.done)
    assert (pad.connections, pad.emulator.host_id) == (1, b"theapp")


@pytest.mark.parametrize("model", ["A5", "Intuos"])
def test_fault_5_registration_on_request_with_a_name_in_two_messages(bluez, drive, cli, tmp_path, model):
    (config := tmp_path / "config.toml").write_text('state_dir = "state"')
    with BlePen(SmartpadEmulator(model, b"theapp"), bluez) as pad:
        host = drive(pad.url)
        host.says("not registered")
        host.stop()
        assert pad.connections == 0
        register = "pens", "--config", config, "--register", pad.url
        unasked = subprocess.run([*PENSTREAM, *register], input="n\n", capture_output=True, text=True)
        assert "locks out Wacom's app" in unasked.stdout and pad.connections == 0
        assert "until the light blinks" in cli(*register, "--yes").stderr
        pad.emulator.is_registering = True
        assert "Registered" in cli(*register, "--yes").stdout
        drive(pad.url).reaches("connected")
        assert pad.emulator.drawings == 3
