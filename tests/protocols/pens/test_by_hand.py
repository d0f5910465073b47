"""Bytes worked out from each protocol's layout, so that a codec and its emulator cannot be wrong together."""

import struct

import pytest
from pytest import approx

from penstream.protocols.pens import boogie
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.evdev import Axis, Description

hexes = bytes.fromhex


def kinds(events):
    return " ".join(type(event).__name__ for event in events)


DOWN = "c0 63 0e00 00 204e000000000000 00 00000000 c1"
UP = "c0 63 0e00 01 0000000000000000 00 00000000 c1"
DOT = "c0 65 0d00 0a aa01 0a00 1400 32 00 5a5a0000 c1"
BLIND = "c0 68 0b00 0a 0000 000000 0000 000000 c1"
PAGE_1, PAGE_2 = (f"c0 64 0c00 1b0000 03 b6010000 0{number}000000 c1" for number in (1, 2))


def test_neo_new_events_with_escapes_a_counter_wrap_and_a_loss(started):
    events = started("neo").receive(
        hexes(
            "c0 69 0e00 fe 204e000000000000 00 00000000 c1"
            "c0 6b 0d00 ff 1b0000 03 b6010000 09000000 c1"
            "c0 6c 0e00 00 0b aa01 7de000 7d5d00 32 19 5a5a 7de100 c1"
            "c0 6f 0700 0b 0100 0100 00 00 c1"
            "c0 6a 1300 03 304e000000000000 01000100010001000100 c1"
        ),
        0,
    )
    sample = approx((20011, 192.5 * 2.370667, 125.25 * 2.370667, 0.5))
    assert events == [ev.Page("3.27.438.9"), sample, ev.Loss(2), ev.Lift()]


def test_neo_short_dots_take_the_largest_force(started):
    events = started("neo").receive(
        hexes(DOWN + "c0 66 0700 05 0100 0200 00 00 c1 c0 67 0500 05 03 04 00 00 c1"), 0
    )
    assert events == [approx((20005, 2.370667, 4.741333, 1)), approx((20010, 7.112, 9.482667, 1))]


@pytest.mark.parametrize(
    ("frames", "wanted"),
    [
        (DOWN + DOT + DOWN + DOT + UP, "Sample Lift Sample Lift"),
        (DOT + UP, "Sample Lift"),
        (DOWN + UP, ""),
        (DOWN + PAGE_1 + DOT + PAGE_1 + DOT + PAGE_2 + DOT + UP, "Page Sample Sample Lift Page Sample Lift"),
        (DOWN + DOT + "c0 62 0100 04 c1", "Sample Lift Fault"),
        (DOWN + DOT[:18] + DOT + "c0 70 0100 00 c1" + UP, "Sample Lift"),
        (DOWN + DOT.replace("0d00", "0f00").replace("c1", "aaaa c1"), "Sample"),
        ("c0 81 02 c1", "Fault"),
        ("c0 81 01 0000 c1", "Fault"),
        ("c0 61 0100 05 c1", "Battery"),
    ],
)
def test_neo_irregular_sequences(started, frames, wanted):
    assert kinds(started("neo").receive(hexes(frames.replace(" ", "")), 0)) == wanted


def test_neo_with_hover_on_dots_without_a_down_are_not_ink(started):
    codec = started("neo")
    codec.receive(hexes(f"c0 81 00 4000 {'00' * 64} c1 c0 84 00 1700 {'00' * 19} 01 d0 0000 c1"), 0)
    assert kinds(codec.receive(hexes(DOT + DOWN + DOT + UP + DOT), 0)) == "Sample Lift"


def test_neo_with_its_clock_unset_uses_ours_and_now_and_then_asks_for_its_battery(started):
    codec = started("neo")
    sample, _, request = codec.receive(hexes(DOWN.replace("204e", "0100") + DOT + UP), 1e6)
    assert (sample.t_ms, request) == (1e6 + 10, ev.Send(hexes("c0 04 0000 c1")))
    assert codec.receive(hexes(f"c0 84 00 1700 {'00' * 20} d0 0000 c1"), 1e6) == [ev.Battery(80, True)]


def test_fault_8_the_lightest_stroke_counts_and_unreadable_paper_is_explained(started):
    events = started("neo").receive(
        hexes(DOWN + DOT.replace("aa01", "0000") + BLIND + UP + DOWN + BLIND + UP), 0
    )
    assert kinds(events) == "Sample Unreadable Lift Unreadable Notice"
    assert "paper" in events[-1].text and "sensitivity" in events[-1].text


def test_anoto_a_with_headers_inside_coordinates_an_unknown_type_and_a_new_sheet(started):
    first, second = "00000b 00010000 00000b00 00 00 3f", "00000b 0001000a 00000b00 80 20 00"
    far = "00000b 00020000 00000b00 00 00 15"
    events = started("anoto").receive(
        hexes(first + second + "090002abcd" + far + first + "010000" + far + "010000"), 0
    )
    assert kinds(events) == "Page Sample Sample Sample Lift Page Sample Lift"
    assert events[1:3] == [approx((0, 300, 300, 0)), approx((26.7, 303.15, 300.0375, 1))]


def test_anoto_b(started):
    session = "020013 0002 00000000000003e8 1122334455667788 00"
    sample = "030016 00000000000003f2 0010002003004005 0320 0050 33 00"
    events = started("anoto").receive(hexes(session + sample + "040000 040000"), 5000)
    assert events == [ev.Page("0010002003004005"), approx((5010, 30, 3, 0.8)), ev.Lift(doubtful=True)]


def test_isdv4(started):
    codec = started("isdv4")
    assert codec.opening + codec.expire(250) == [ev.Baud(38400), ev.Send(b"0"), ev.Send(b"*")]
    events = codec.receive(hexes("c0 33 32 20 22 7f 01 00 00 00 01"), 0)
    assert events == [ev.Send(b"1"), ev.Ready("Wacom ISDV4", 263.12, 165.2)]
    # x is 10001 and y 5002. Then come a finger, and a packet that is too long.
    assert codec.receive(hexes("a1 13 44 09 62 00 31 00 00  91 01 02 03 04  80" + "00" * 10), 0) == [
        approx((0, 100.01, 50.02, 128 / 255)),
        ev.Lift(doubtful=True),
    ]


@pytest.mark.parametrize(
    ("firsts", "wanted"),
    [("a4 a5 a5 a4 80", "Erase"), ("a0 a4 a5 a0", "Sample Lift"), ("a4 a0 a5 a1 a0", "Sample Sample Lift")],
)
def test_isdv4_tells_the_eraser_from_the_side_switch(started, firsts, wanted):
    assert (
        kinds(started("isdv4").receive(b"".join(hexes(first) + bytes(8) for first in firsts.split()), 0))
        == wanted
    )


@pytest.mark.parametrize(
    ("replies", "set_up", "sample"),
    [
        (b"~#KT-0405-R00 V1.3-2\r~RE203C000,000,02,1270,2540\r~C06400,04800\r", b"MU1\r", (459.38, 29.74, 1)),
        (b"~#ET-0405-R V1.1\r", b"MU1\r", (574.225, 74.35, 510 / 511)),
        (b"~#PL-710 V1.1\r~C34080,27660\r", b"OC1\r", (229.69, 29.74, 510 / 511)),
    ],
)
def test_protocol_4(started, replies, set_up, sample):
    codec = started("wacom4")
    events = codec.opening + [event for _ in range(7) for event in codec.expire(codec.deadline_ms)]
    assert [event.rate for event in events if isinstance(event, ev.Baud)] == [38400, 19200, 9600]
    assert b"".join(getattr(event, "data", b"") for event in events) == b"\r$\r#" * 3 + b"SP\r~#\r"
    assert codec.receive(replies, 0)[-2].data.startswith(set_up)
    # The tip at (22969, 2974), a puck, and the pen out of range.
    events = codec.receive(hexes("e9 33 39 0c 17 1e 3f  c8 00 00 08 00 00 40  a0 00 00 00 00 00 40"), 0)
    assert events == [approx((0, *sample)), ev.Lift(doubtful=True)]


def test_smartpad_live_data(started):
    codec = started("smartpad")
    events = codec.receive_side(hexes("a1 12 1027 8813 ff07  ffff ffff ffff  1127 8813 0100"), 0)
    assert events == [(0, 100, 50, 1), ev.Lift(doubtful=True), approx((5, 100.01, 50, 1 / 2047))]
    assert codec.receive_side(hexes("a1 04 1027 8813"), 0) == codec.receive_side(hexes("10 77 0102"), 0) == []
    assert codec.receive_side(hexes("a1 06 1027 8813 0000"), 0) == [ev.Lift()]


def test_boogie_board(started):
    assert boogie.crc(b"123456789") == hexes("91 6f")  # the published check value of CRC-16/MCRF4XX
    tip = hexes("c0 01 a1 00 dbdc 00 dbdd 00 ff03 05") + boogie.crc(hexes("01a100c000db00ff0305")) + b"\xc0"
    erased = boogie.frame(hexes("01 a1 00 0000 0000 0000 20"))
    events = started("boogie").receive(tip + tip.replace(b"\x05", b"\x07") + erased + erased, 0)
    assert kinds(events) == "Sample Lift Page" and events[0] == (0, 1.92, 2.19, 1)


def test_line_protocol(started):
    text = (
        "# hello\r\np 1.5 -2\r\np,3,4,0.25,9000 # four\np nan 1\n12 13\n\nup\nerase\rpage back\nbattery 7\n"
    )
    wanted = [(0, 1.5, -2, 0.5), (9000, 3, 4, 0.25), ev.Lift(), ev.Erase(), ev.Page("back"), ev.Battery(7)]
    assert started("line").receive(text.encode(), 0) == wanted


def frames(*changes):
    events = [
        (1 if code >= 0x100 else 3, code, value) if code >= 0 else (0, 0, 0)
        for each in changes
        for code, value in [*each.items(), (-1, 0)]
    ]
    return b"".join(struct.pack("llHHi", 7, 0, *event) for event in events)


@pytest.mark.parametrize(
    ("keys", "changes", "wanted"),
    [
        # The tool leaves while the touch stays, and takes the position to zero.
        ({0x140, 0x14A}, [{0x14A: 1, 0x140: 1}, {0x140: 0, 0: 0}], "Sample Lift"),
        ({0x140, 0x14A}, [{0x145: 1, 0x14A: 1}], ""),
        # A flick of the pen tool around the eraser, whose contact is BTN_0.
        ({0x140, 0x14A}, [{0x140: 1}, {0x140: 0, 0x141: 1}, {0x100: 1}, {0x100: 0}], "Erase"),
        (set(), [{0x18: 1}, {0x18: 500}, {0x18: 0}], "Sample Lift"),
    ],
)
def test_evdev_rules(started, keys, changes, wanted):
    codec = started("evdev", writing=True)
    axes = Axis(770, 400, 9000, 37), Axis(100, 0, 9000, 50), Axis(0, 0, 1000)
    codec.receive_side(Description("pen", (), *axes, frozenset(keys), frozenset()).pack(), 0)
    events = codec.receive(frames(*changes), 0)
    assert kinds(events) == wanted
    assert all(event[1:3] == (10, 2) for event in events if isinstance(event, ev.Sample))
