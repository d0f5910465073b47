"""A FIFO carries the events, and the emulator answers the ioctls in the kernel's place."""

import fcntl
import math

import numpy as np
import pytest

from penstream.protocols.pens.evdev import BTN_TOOL_PEN, BTN_TOUCH, RECORD, SIDE_BUTTONS
from penstream.protocols.pens.events import Erase
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.evdev import EvdevEmulator, FifoPen
from penstream.tools.rig import Daemon, wait_until


@pytest.fixture
def tablet(tmp_path, monkeypatch):
    with FifoPen(EvdevEmulator(), tmp_path / "event7") as tablet:
        monkeypatch.setattr(fcntl, "ioctl", tablet.emulator.ioctl)
        yield tablet


def test_only_writing_mode_gives_ink_and_it_grabs_the_pen(drive, tablet, word):
    host, emulator = drive(tablet.url, writing=False), tablet.emulator
    host.says("press its side button")
    tablet.play(word, math.inf)
    for touch, button in ((0, 1), (1, 1), (0, 1), (0, 0)):  # a drag with the side button held
        tablet.send(emulator.frame(0, {BTN_TOOL_PEN: 1, BTN_TOUCH: touch, SIDE_BUTTONS[1]: button}))
    tablet.play(word, math.inf)
    tablet.send(emulator.press_button())
    tablet.play(word[1:], math.inf)
    host.gets(1)
    np.testing.assert_allclose(host.strokes[0][:, 1:], word[1][:, 1:], atol=0.01)
    wait_until(lambda: emulator.is_grabbed)
    emulator.eraser = True
    tablet.play(word[1:], math.inf)
    wait_until(lambda: host.marks == [Erase()])
    host.do(lambda: host.pen.set_writing(False))
    wait_until(lambda: not emulator.is_grabbed)
    assert host.pen.status.writing is False and len(host.strokes) == 1


def test_a_request_in_mid_drag_waits_for_the_lift_and_survives_a_replug(drive, tablet, word):
    tablet.emulator.frame(0, {BTN_TOOL_PEN: 1, BTN_TOUCH: 1})
    host = drive(tablet.url, writing=False)
    host.reaches("connected")
    host.do(lambda: host.pen.set_writing(True))
    assert host.pen.status.writing is False
    tablet.play(word, math.inf)
    host.gets(1)
    tablet.unplug()
    host.reaches("waiting")
    tablet.emulator.is_grabbed = False
    tablet.plug()
    wait_until(lambda: tablet.emulator.is_grabbed)


def test_a_pen_that_another_program_has_grabbed_is_named(drive, tablet):
    tablet.emulator.is_grabbed = True
    drive(tablet.url).says("another program has grabbed it")


@pytest.mark.parametrize(
    ("rotation", "first"), [(None, (186.66, 127.25)), (0, (23, 30)), (270, (30, 186.66))]
)
def test_the_remarkable_2_gets_a_half_turn_unless_overridden(drive, tablet, word, rotation, first):
    tablet.emulator.input_id, tablet.emulator.largest = (0x18, 0x2D1F, 0x95), (20966, 15725)
    host = drive(tablet.url, rotation=rotation)
    host.reaches("connected")
    tablet.play(word, math.inf)
    host.gets(2)
    assert tuple(host.strokes[0][0, 1:3]) == pytest.approx(first)


def test_fault_18_dropped_events_end_the_stroke_and_the_state_is_read_again(drive, tablet):
    host, frame = drive(tablet.url), tablet.emulator.frame
    host.reaches("connected")
    tablet.send(frame(0, {BTN_TOOL_PEN: 1, BTN_TOUCH: 1}, {0: 100, 1: 100}) + frame(5, {}, {0: 110}))
    frame(10, {}, {1: 200})  # lost
    tablet.send(RECORD.pack(0, 0, 0, 3, 0) + frame(15, {}, {0: 120}))
    wait_until(lambda: sum(each.channel for each in host.traffic) == 2)
    tablet.send(frame(20, {}, {0: 130}) + frame(25, {BTN_TOUCH: 0}))
    host.gets(2)
    assert (host.strokes[1][:, 1:3].tolist(), host.pen.status.lost) == ([[1.3, 2.0]], 1)


def test_the_daemon_switches_writing_mode_on_a_control_request(tablet):
    with Daemon({"tablet": f"evdev://{tablet.path}"}) as daemon, daemon.subscribe() as client:
        wait_until(lambda: client.request("status")["pens"][0]["writing"] is False)
        client.request("writing", pen="tablet", on=True)
        tablet.play(draw_text("مرحبا"), speed=20)
        assert client.wait_for("final", pen="tablet")["text"] == "مرحبا"


def test_a_file_that_is_no_input_device_is_named(drive, tmp_path):
    (tmp_path / "notes").touch()
    drive(f"evdev://{tmp_path}/notes").says("not the input device of a pen")
