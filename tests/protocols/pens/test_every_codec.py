"""What must hold for every codec, against each variant of its emulator."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penstream.drivers.feed import Feed
from penstream.drivers.ring import Ring
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.start_up import without_ink
from penstream.protocols.pens.traffic import MAIN, SIDE, Traffic
from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.emulators.evdev import EvdevEmulator
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.loopback import Loopback
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.emulators.wacom_serial import Isdv4Emulator, Wacom4Emulator

EMULATORS = {
    "neo": NeoEmulator,
    "neo-old": lambda: NeoEmulator(new_events=False),
    "smartpad": lambda: SmartpadEmulator(host_id=bytes(6)),
    "smartpad-intuos": lambda: SmartpadEmulator("Intuos", host_id=bytes(6)),
    "anoto": AnotoEmulator,
    "anoto-b": lambda: AnotoEmulator("B"),
    "anoto-false-lifts": lambda: AnotoEmulator(false_lifts=True),
    "isdv4": Isdv4Emulator,
    "wacom4": lambda: Wacom4Emulator(baud=19200),
    "wacom4-penpartner": lambda: Wacom4Emulator("CT"),
    "wacom4-graphire": lambda: Wacom4Emulator("ET"),
    "wacom4-display": lambda: Wacom4Emulator("PL"),
    "boogie": BoogieEmulator,
    "evdev": EvdevEmulator,
    "line": LineEmulator,
    "line-without-clock": lambda: LineEmulator(has_clock=False),
}
every_emulator = pytest.mark.parametrize("variant", EMULATORS)
every_codec = pytest.mark.parametrize("name", CODECS)


@pytest.fixture(scope="module", autouse=True)
def still_clock():
    """An emulator's bytes hold the time, and a seeded test must see the same bytes at every run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("penstream.tools.emulators.emulator.time", SimpleNamespace(time=lambda: 1.8e9))
        yield


def config_of(name):
    return PenConfig(name, "serial", "pen", "pen", writing=True)


def loops(seed, count=3):
    """Strokes that begin far from where the last one ended."""
    rng, turn = random.Random(seed), np.linspace(0, 5, 24)
    corners = [(12 + 14 * number + rng.random(), rng.uniform(10, 60)) for number in range(count)]
    return [
        np.c_[500 * number + 50 * turn, x + 3 * np.cos(turn), y + 5 * np.sin(turn), 0.2 + turn / 10]
        for number, (x, y) in enumerate(corners)
    ]


def strokes_from(emulator, opening, reports):
    feed = Feed(config_of(emulator.codec), Ring(), list, str)
    now_ms = opening[-1].t_ms
    ink = [Traffic("in", now_ms, data, emulator.ink_channel) for data in reports]
    for traffic in [*opening, *ink, Traffic("tick", now_ms + 100)]:
        feed.handle(traffic)
    strokes = [[]]
    for item in feed.ring.take(10**6):
        if isinstance(item, np.ndarray):
            strokes[-1] += item.tolist()
        elif item == ev.Lift():
            strokes.append([])
    assert strokes.pop() == [], "a stroke is stuck"
    return [np.array(stroke) for stroke in strokes]


def assert_same_shape(decoded, written):
    """Anoto's format A has no origin."""
    np.testing.assert_allclose(
        decoded[:, 1:3] - decoded[0, 1:3], written[:, 1:3] - written[0, 1:3], atol=0.06
    )


def events_of(name, opening, pieces):
    codec, events = CODECS[name](config_of(name)), []
    codec.start(now_ms := opening[0].t_ms)
    for kind, now_ms, data, channel in opening[1:]:
        codec.expire(now_ms) if kind == "tick" else (codec.receive_side if channel else codec.receive)(
            data, now_ms
        )
    for piece in pieces:
        events += codec.receive(piece, now_ms)
        assert len(codec._unfinished) <= 260
    return events


OPENINGS = {name: Loopback(EMULATORS[name]()).opening for name in CODECS}


def check_any_input(name, data, cut, depth):
    """Also the fuzzer's target. `depth` is how much of the start-up has happened before `data` arrives."""
    opening = OPENINGS[name][: 1 + depth]
    assert events_of(name, opening, [data]) == events_of(name, opening, [data[:cut], data[cut:]])
    feed, now_ms = Feed(config_of(name), Ring(1024), list, str), opening[-1].t_ms
    rest = [
        Traffic("in", now_ms, piece, channel)
        for piece in (data[:cut], data[cut:])
        for channel in (MAIN, SIDE)
    ]
    for traffic in [*opening, *rest, Traffic("tick", now_ms + 60_000), Traffic("close", now_ms + 60_000)]:
        feed.handle(traffic)
    items = list(feed.ring.take(10**6))
    rows = np.concatenate([np.empty((0, 4)), *(item for item in items if isinstance(item, np.ndarray))])
    assert np.isfinite(rows).all() and (np.diff(rows[:, 0]) >= 0).all()
    assert ((rows[:, 3] >= 0) & (rows[:, 3] <= 1)).all()
    assert not items or not isinstance(items[-1], np.ndarray)
    assert feed.deadline_ms == math.inf


def reports_of(emulator, strokes):
    return [data for _, data in emulator.write(strokes)]


@every_emulator
def test_ink_arrives_as_it_was_written(variant):
    emulator, written = EMULATORS[variant](), loops(0)
    decoded = strokes_from(emulator, Loopback(emulator).opening, reports_of(emulator, written))
    assert [len(stroke) for stroke in decoded] == [len(stroke) for stroke in written]
    decoded, written = np.concatenate(decoded), np.concatenate(written)
    assert_same_shape(decoded, written)
    if emulator.codec != "anoto":
        np.testing.assert_allclose(decoded[:, 1:3], written[:, 1:3], atol=0.03)
    if emulator.codec != "evdev":  # without a description its pressure has no scale
        np.testing.assert_allclose(decoded[:, 3], written[:, 3], atol=0.01)


@every_emulator
def test_fault_19_times_increase_though_all_arrives_at_once(variant):
    emulator = EMULATORS[variant]()
    decoded = strokes_from(emulator, Loopback(emulator).opening, reports_of(emulator, loops(1)))
    assert (np.diff(np.concatenate(decoded)[:, 0]) >= 4.99).all()


@every_emulator
def test_fault_5_every_split_gives_the_same_events(variant):
    emulator = EMULATORS[variant]()
    whole = Loopback(emulator).opening
    if emulator.ink_channel == SIDE:
        # Its live messages are whole notifications. The stream is that of its replies.
        opening, data = whole[:1], b"".join(traffic.data for traffic in whole)
    else:
        opening, data = whole, b"".join(reports_of(emulator, [stroke[:7] for stroke in loops(2, 2)]))
    expected = events_of(emulator.codec, opening, [data])
    assert len(expected) > 3
    assert events_of(emulator.codec, opening, [bytes([byte]) for byte in data]) == expected
    for cut in range(len(data)):
        assert events_of(emulator.codec, opening, [data[:cut], data[cut:]]) == expected


@every_emulator
@given(st.integers(0, 2**32), st.integers(0, 30), st.binary(max_size=300))
def test_back_in_step_by_the_next_stroke(variant, seed, missing, garbage):
    emulator, written = EMULATORS[variant](), loops(seed)
    opening = Loopback(emulator).opening
    damaged, rest = reports_of(emulator, written[:1]), reports_of(emulator, written[1:])
    at = random.Random(seed).randrange(len(damaged) // 2)
    damaged[at] = damaged[at][: seed % 7] + garbage + damaged[at][seed % 7 + missing :]
    decoded = strokes_from(emulator, opening, damaged + rest)
    assert_same_shape(np.concatenate(decoded[-2:]), np.concatenate(written[1:]))


@every_codec
@given(st.data())
def test_no_input_raises_or_depends_on_its_split(name, data):
    emulator = EMULATORS[name]()
    messages = [traffic.data for traffic in Loopback(emulator).opening] + reports_of(emulator, loops(3, 1))
    pieces = st.sampled_from(messages) | st.sampled_from(messages).map(lambda piece: piece[1:]) | st.binary()
    stream = b"".join(data.draw(st.lists(pieces, max_size=20)))
    check_any_input(name, stream, data.draw(st.integers(0, len(stream))), data.draw(st.integers(0, 12)))


def test_a_reply_that_names_no_model_is_garbage_at_any_split():
    for cut in range(12):
        check_any_input("wacom4", b"~#P0 V1.3-0\r", cut, depth=7)


@every_codec
def test_fault_15_a_flood_fills_no_buffer(name):
    for flood in (b"\0", b"\xc0", b"1", b"~#A", b"\x03\xff", random.Random(0).randbytes(2000)):
        events_of(name, OPENINGS[name], [flood * (2000 // len(flood))] * 5)


@every_emulator
def test_a_start_up_shown_later_holds_none_of_the_ink_that_came_with_it(variant):
    emulator = EMULATORS[variant]()
    config, opening = config_of(emulator.codec), Loopback(emulator).opening
    secret = b"".join(reports_of(emulator, loops(2)))
    if (opening[-1].kind, opening[-1].channel, emulator.ink_channel) == ("in", MAIN, MAIN):
        opening[-1] = opening[-1]._replace(data=secret + opening[-1].data + secret)

    shown = list(without_ink(config, opening))
    decoder = Decoder(config)
    assert not any(isinstance(event, ev.Sample) for each in shown for event in decoder.raw_events(each))
    assert len(strokes_from(emulator, shown, reports_of(emulator, loops(3)))) == 3
