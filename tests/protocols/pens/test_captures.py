"""Real captures, against values from an independent decoder."""

import json
import re
from itertools import groupby

import numpy as np
import pytest

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.stored import recognize
from penstream.drivers.feed import Feed
from penstream.drivers.ring import Ring
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.config import parse_pen
from penstream.protocols.pens.traffic import SIDE, Traffic
from penstream.protocols.reading import Hints


@pytest.fixture
def captures(shared):
    return shared / "pens/captures"


@pytest.fixture
def expected(captures):
    return json.loads((captures / "expected.json").read_text())


def lines(path, mark):
    return [bytes.fromhex(line[1:]) for line in path.read_text().splitlines() if line.startswith(mark)]


def strokes(events):
    return [list(run) for kind, run in groupby(events, type) if kind is ev.Sample]


def sent(events):
    return [event.data for event in events if isinstance(event, ev.Send)]


def test_neo_stroke(captures, expected, started):
    name = "neo/stroke-old-events.hex"
    down, page, *dots, _ = expected[name]
    found_page, *samples, lift = started("neo").receive(b"".join(lines(captures / name, "<")), 0)
    assert (found_page, lift) == (ev.Page("{section}.{owner}.{note}.{page}".format(**page)), ev.Lift())
    t_ms = down["time_ms"]
    for sample, dot in zip(samples, dots, strict=True):
        t_ms += dot["dt_ms"]
        assert sample == pytest.approx((t_ms, dot["x_mm"], dot["y_mm"], dot["force"] / 852), abs=0.001)


@pytest.mark.parametrize("is_right", [True, False])
def test_neo_requests_and_verdicts(captures, started, is_right):
    path = captures / "neo/requests-and-replies.hex"
    version, status, paper, keep_storage = lines(path, ">")
    codec = started("neo", offline_storage=True)
    assert sent(codec.opening) == [version]
    assert sent(codec.receive(b"\xc0\x81\0\x41\0" + bytes(65) + b"\xc1", 0)) == [status]
    locked = b"\xc0\x84\0\x17\0\1\x0a\5" + bytes(20) + b"\xc1"
    assert codec.receive(locked, 0)[-1] == ev.Locked("0" * 12, 5, 10)
    verdict, then = codec.receive(lines(path, "<")[not is_right], 0)
    assert verdict.accepted == is_right
    if is_right:
        done = bytes.fromhex("c0 85 00 01 00 01 c1")
        assert sent(codec.receive(done + done + locked, 0)) == [keep_storage, status, paper]
    else:
        assert then.final and "4 attempts are left" in then.cause


def test_smartpad_exchanges(captures, started):
    path = captures / "wacom-smartpad/command-exchanges.hex"
    width, height, identify, *_ = lines(path, ">")
    width_is, height_is, known, _, _, unknown, wrong_state, intuos_unknown = lines(path, "<")
    for answer in (known, unknown, intuos_unknown):
        codec = started("smartpad", host_id=bytes.fromhex("112233445566"))
        events = codec.opening + codec.receive(wrong_state + known + width_is + height_is, 0)
        assert sent(events) == [width, b"\xb1\1\2", width, height, identify]
        last = codec.receive(answer + b"\xba\2\x42\0" + known, 0)
        if answer == known:
            assert last[-1] == ev.Ready("Wacom Bamboo Slate, Folio", 216, 148, 90, keeps_ink=True)
        else:
            assert last[0].final and "not registered" in last[0].cause
    codec = started("smartpad", register=True)
    assert sent(codec.receive(b"\xe4\0", 1566286306_000)) == [lines(path, ">")[3]]


def test_boogie_board_exchange(captures, started):
    path, codec = captures / "boogie-board/mode-exchange.hex", started("boogie")
    assert sent(codec.opening) == lines(path, ">")
    assert isinstance(codec.receive(lines(path, "<")[0], 0)[0], ev.Ready)


def test_protocol_4_hover(captures, expected, started):
    name = "wacom-serial/protocol4-artz2-hover.bin"
    data, codec = (captures / name).read_bytes(), started("wacom4")
    assert codec.receive(data, 0) == []
    # A hover gives no event, so the positions show only with the tip switch set.
    pressed = bytes(byte | 8 * (number % 7 == 3) for number, byte in enumerate(data))
    wanted = [
        (packet["x"] / 50, packet["y"] / 50, packet["pressure"]) for packet in expected[name]["packets"]
    ]
    np.testing.assert_allclose([sample[1:] for sample in codec.receive(pressed, 0)], wanted)


@pytest.mark.parametrize("name", ["anoto/su1b-1163377186159", "anoto/su1b-1163380447611"])
def test_anoto(captures, expected, started, name):
    events = started("anoto").receive((captures / f"{name}.reencoded.bin").read_bytes(), 0)
    assert list(map(len, strokes(events))) == expected[f"{name}.reencoded.bin"]["samples_per_stroke"]
    real = re.findall(r'x="(\S+)" y="(\S+)" f="(\d+)"', (captures / f"{name}.streamed.xml").read_text())
    real, found = np.array(real, float), np.concatenate(strokes(events))
    np.testing.assert_allclose(found[:, 1:3] - found[0, 1:3], (real[:, :2] - real[0, :2]) * 0.3, atol=1e-6)
    np.testing.assert_allclose(found[:, 3] * 126, real[:, 2], atol=1e-6)


def test_evdev(expected, evdev_capture, started):
    names = [name for name in expected if name.startswith("evdev")]
    assert len(names) == 6
    for name in names:
        (description, records), wanted = evdev_capture(name), expected[name]
        codec = started("evdev", writing=True, per_mm=1.0, button=0)
        codec.receive_side(description.pack(), 0)
        events = codec.receive(records, 0)
        tools = wanted["tool_per_stroke"]
        counts = [
            count for count, tool in zip(wanted["samples_per_stroke"], tools, strict=True) if tool == "pen"
        ]
        assert list(map(len, strokes(events))) == counts, name
        assert events.count(ev.Erase()) == tools.count("eraser")
        assert sum(isinstance(event, ev.Lift) for event in events) == len(counts)
        samples = np.concatenate(strokes(events))
        for end in ("first", "last")[: 2 - (tools[-1] == "eraser")]:
            t_ms, x, y, pressure = samples[-(end == "last")]
            raw = wanted[end]
            assert (x + description.x.low, y + description.y.low) == (raw["x"], raw["y"])
            assert t_ms == pytest.approx(raw["t_s"] * 1000, abs=0.1)
            assert (
                not description.pressure.high
                or round(pressure * description.pressure.high) == raw["pressure"]
            )


def test_evdev_description_without_events(evdev_capture, started):
    description, records = evdev_capture("evdev/isdv4-serial-description-only.evemu")
    ready = started("evdev", per_mm=100.0).receive_side(description.pack(), 0)[0]
    assert (records, ready.width_mm, ready.height_mm) == (b"", 263.12, 165.2)


def test_the_real_hello_is_read(evdev_capture):
    description, records = evdev_capture("evdev/remarkable2-hello.evtest")
    feed = Feed(parse_pen("evdev:///dev/input/event1?writing=on"), Ring(), list, str)
    for traffic in (
        Traffic("open", 0),
        Traffic("in", 0, description.pack(), SIDE),
        Traffic("in", 0, records),
    ):
        feed.handle(traffic)
    ink = [item for item in feed.ring.take(9999) if isinstance(item, np.ndarray)]
    assert recognize(ink, prepare(Hints("en"))).text == "Hello"
