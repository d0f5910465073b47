import itertools
import math

import msgpack
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from penstream.tools.client import Refused
from penstream.tools.drawing import draw_text
from penstream.tools.rig import Daemon, wait_until

WORD, OTHER = "مرحبا", "السلام"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def daemon():
    with Daemon(pause_ms=60_000) as daemon:
        yield daemon
        assert "Traceback" not in daemon.log


@pytest.fixture
def client(daemon):
    with daemon.subscribe(ink=True) as client:
        yield client


@pytest.fixture
def name():
    return f"fed-{next(_numbers)}"


@pytest.fixture(scope="module")
def ask(daemon):
    """Sends any frames, as a REQ socket."""
    with zmq.Context.instance().socket(zmq.REQ) as socket:
        socket.rcvtimeo = 60_000
        socket.connect(f"ipc://{daemon.socket_dir}/control.sock")

        def ask(*frames):
            socket.send_multipart(frames)
            return msgpack.unpackb(socket.recv())

        yield ask


def write(client, name, text=WORD):
    client.feed(name, draw_text(text))
    client.request("flush", pen=name)
    return client.wait_for("final", pen=name)


def test_describe_lists_the_requests(client):
    reply = client.request("describe")
    assert {"status", "since", "lease", "tap", "feed", "recognize"} < set(reply["ops"])
    assert reply["languages"] == ["ar", "fa", "en"]


def test_fed_ink_is_published_and_read(client, name):
    strokes = draw_text(WORD)
    final = write(client, name)
    if not any(
        event["kind"] == "ink" and event["stroke"] == len(strokes) - 1 and event["lifted"]
        for event in client.events
    ):
        client.wait_for("ink", stroke=len(strokes) - 1, lifted=True)
    points = [point for event in client.events if event["kind"] == "ink" for point in event["points"]]
    assert final["text"] == WORD
    assert points == [point for stroke in strokes for point in stroke.tolist()]
    for number, first, last in (span for grapheme in final["graphemes"] for span in grapheme["ranges"]):
        assert 0 <= first <= last < len(strokes[number])


def test_cancel_ends_the_segment_without_text(client, name):
    client.feed(name, draw_text(WORD))
    client.request("cancel")
    cancel = client.wait_for("cancel", pen=name)
    final = write(client, name, OTHER)
    assert (cancel["seq"], final["seq"], final["text"]) == (1, 2, OTHER)


def test_since_gives_what_was_missed_until_it_is_cleared(client, name):
    first, second = write(client, name), write(client, name, OTHER)
    reply = client.request("since", pen=name, seq=0)
    assert (reply["messages"], reply["gone"]) == ([first, second], False)
    client.request("clear")
    reply = client.request("since", pen=name, seq=0)
    assert (reply["messages"], reply["gone"]) == ([], True)
    assert not client.request("since", pen=name, seq=2)["gone"]


def test_stored_ink_is_read_and_not_published(client):
    strokes = [stroke.tolist() for stroke in draw_text(WORD)]
    before = client.request("status")["pens"]
    assert client.request("recognize", strokes=strokes)["text"] == WORD
    assert client.request("recognize", strokes=strokes, lexicon=[OTHER, WORD])["matched"]
    assert client.request("recognize", strokes=[[]])["text"] == ""
    assert client.request("status")["pens"] == before


def test_a_lease_applies_from_the_next_segment(client, name):
    first, *rest = draw_text(WORD)
    client.lease(context="one")
    client.feed(name, [first])
    client.lease(context="two", lang="fa", lexicon=[WORD, OTHER])
    client.feed(name, rest)
    client.request("flush")
    begun_before, begun_after = client.wait_for("final"), write(client, name, OTHER)
    assert [begun_before[key] for key in ("context", "lang", "matched")] == ["one", "ar", None]
    assert [begun_after[key] for key in ("context", "lang", "matched")] == ["two", "fa", True]


def test_no_request_overtakes_a_large_one_of_the_same_client(daemon, name):
    requests = [
        {"op": "lease", "pen": name, "private": True, "lexicon": [WORD] * 100_000},
        {"op": "feed", "pen": name, "points": [[0, 0, 0, 1]], "lift": True},
    ]
    with zmq.Context.instance().socket(zmq.DEALER) as socket:
        socket.rcvtimeo = 60_000
        socket.connect(f"ipc://{daemon.socket_dir}/control.sock")
        for request in requests:
            socket.send(msgpack.packb(request))
        while len(frames := socket.recv_multipart()) == 1:
            pass
        assert msgpack.unpackb(frames[1]).items() >= {"kind": "ink", "private": True}.items()
        socket.send(msgpack.packb({"op": "release", "id": "last"}))
        while msgpack.unpackb(socket.recv_multipart()[-1]).get("id") != "last":
            pass


def test_the_newest_lease_wins_until_it_lapses(daemon, client, name):
    client.lease(context="older")
    with daemon.subscribe() as other:
        other.request("lease", context="newer", ttl_s=60)
        assert write(client, name)["context"] == "newer"
        other.request("lease", context="brief", ttl_s=0.1)
        wait_until(lambda: write(client, name)["context"] == "older")


def test_a_refused_lease_leaves_the_old_one(client, name):
    client.lease(context="kept")
    with pytest.raises(Refused, match="none of the characters"):
        client.lease(context="lost", charset="漢")
    final = write(client, name)
    assert (final["context"], final["private"]) == ("kept", False)
    with pytest.raises(Refused):
        client.lease(private=True, charset="漢")
    assert write(client, name)["private"]


BAD_REQUESTS = {
    "one frame": [b"\xc1"],
    "a msgpack map": [msgpack.packb([1])],
    "is one frame": [msgpack.packb({"op": "clear"})] * 2,
    "holds a msgpack map": [msgpack.packb({"op": "clear"}) + b"\0"],
    "frame that holds": [msgpack.packb({"op": "lease", "lexicon": [WORD] * 9000})[:-1]],
    "lexicon: Input should be a valid tuple": [msgpack.packb({"op": "lease", "lexicon": WORD})],
    "lexicon #9001": [msgpack.packb({"op": "lease", "private": True, "lexicon": [*[WORD] * 9000, b"a"]})],
    "at most 200000": [msgpack.packb({"op": "lease", "boost": ["a"] * 200_001})],
    "op: must be one of": [msgpack.packb({"op": "explode"})],
    "id: must be": [msgpack.packb({"op": "clear", "id": [1]})],
    "pne: unknown key": [msgpack.packb({"op": "clear", "pne": "a"})],
    "no pen named": [msgpack.packb({"op": "cancel", "pen": "absent"})],
    "pen: String should match": [msgpack.packb({"op": "feed", "pen": "A/b"})],
    "points #2 #2": [
        msgpack.packb({"op": "feed", "pen": "new", "points": [[0, 0, 0, 1], [1, math.nan, 0, 1]]})
    ],
    "at most 4096": [msgpack.packb({"op": "feed", "pen": "new", "points": [[0, 0, 0, 1]] * 5000})],
    "lang: must be one of ar": [msgpack.packb({"op": "lease", "lang": "xx", "private": True})],
    "without a writing mode": [msgpack.packb({"op": "writing", "on": True})],
    "over the limit": [msgpack.packb({"op": "clear", "pen": "a" * (9 << 20)})],
}


@pytest.mark.parametrize("cause", BAD_REQUESTS)
def test_a_bad_request_gets_an_error_and_changes_nothing(client, ask, name, cause):
    client.feed(name, draw_text(WORD))
    before = client.request("status")["pens"]
    reply = ask(*BAD_REQUESTS[cause])
    assert not reply["ok"] and cause in reply["error"]
    assert client.request("status")["pens"] == before
    client.request("flush")
    assert client.wait_for("final", pen=name)["text"] == WORD


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=4),
)


@given(
    st.sampled_from(["since", "flush", "tap", "feed", "recognize", "writing"]),
    st.dictionaries(st.sampled_from(["pen", "seq", "on", "points", "strokes", "lexicon", "charset"]), VALUES),
)
def test_any_request_gets_a_considered_reply(ask, op, fields):
    reply = ask(msgpack.packb({"op": op, **fields}))
    assert reply["ok"] or "see its log" not in reply["error"]
