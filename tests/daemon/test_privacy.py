import signal

import pytest

from penstream.protocols.ink import X_MM
from penstream.tools.client import Refused
from penstream.tools.drawing import draw_text
from penstream.tools.rig import Daemon, wait_until

SECRET, PUBLIC = "السلام", "مرحبا"


@pytest.fixture
def daemon(pen):
    with Daemon({"neo": pen.url}, pause_ms=60_000) as daemon:
        pen.wait_for_host()
        yield daemon


@pytest.fixture
def bystander(daemon):
    with daemon.subscribe(ink=True) as bystander:
        yield bystander


def assert_next_word_is_the_first_seen(pen, bystander):
    """Even the numbering of strokes and segments must show nothing."""
    strokes = draw_text(PUBLIC)
    pen.play(strokes, speed=20)
    bystander.wait_for("ink", stroke=len(strokes) - 1, lifted=True)
    bystander.request("flush")
    final = bystander.wait_for("final")
    assert (final["text"], final["segment"], final["seq"]) == (PUBLIC, 0, 1)
    ink = [event for event in bystander.events if event["kind"] == "ink"]
    xs = [point[X_MM] for event in ink for point in event["points"]]
    assert max(xs) - min(xs) == pytest.approx(
        max(each[:, X_MM].max() for each in strokes) - min(each[:, X_MM].min() for each in strokes), abs=0.2
    )
    assert {event["segment"] for event in bystander.events if "segment" in event} == {0}
    assert bystander.request("since", pen="neo", seq=0)["messages"] == [final]


def test_only_the_holder_sees_private_ink_and_text(pen, daemon, bystander):
    with daemon.subscribe() as holder:
        holder.lease(private=True)
        bystander.lease(context="newer, but public")
        pen.play(draw_text(SECRET), speed=20)
        holder.wait_for("ink", stroke=len(draw_text(SECRET)) - 1, lifted=True)
        holder.request("flush")
        final = holder.wait_for("final")
    assert (final["text"], final["private"]) == (SECRET, True)
    assert_next_word_is_the_first_seen(pen, bystander)


def test_a_word_begun_in_private_stays_private(pen, daemon, bystander):
    first, *rest = draw_text(SECRET)
    with daemon.subscribe() as holder:
        holder.lease(private=True)
        pen.play([first], speed=20)
        holder.wait_for("ink", lifted=True)
        holder.release()
        pen.play(rest, speed=20)
        holder.wait_for("ink", stroke=len(rest), lifted=True, private=True)
        holder.request("flush")
        assert holder.wait_for("final")["private"]
    assert_next_word_is_the_first_seen(pen, bystander)


def test_privacy_does_not_wait_for_a_public_word_to_end(pen, daemon, bystander):
    pen.play(draw_text(PUBLIC), speed=20)
    bystander.wait_for("partial", text=PUBLIC)
    with daemon.subscribe() as holder:
        holder.lease(private=True)
        assert bystander.wait_for("final")["text"] == PUBLIC
        pen.play(draw_text(SECRET), speed=20)
        holder.wait_for("partial", text=SECRET, private=True)


@pytest.mark.parametrize("fault", ["lapse", "restart"])
def test_privacy_fails_closed(pen, daemon, bystander, cli, fault):
    with daemon.subscribe() as holder:
        holder.request("lease", private=True, ttl_s=60)
        pen.play(draw_text(SECRET)[:1], speed=20)
        holder.wait_for("ink", lifted=True)
        if fault == "lapse":
            holder.request("lease", private=True, ttl_s=0.1)
    if fault == "restart":
        daemon.stop(signal.SIGKILL)
        daemon.start()
    bystander.wait_for("status", muted=True)
    wait_until(lambda: bystander.request("status")["pens"][0]["state"] == "connected")
    bystander.lease(context="no public lease lifts a mute")
    pen.play(draw_text(SECRET), speed=20)
    assert cli("status", "--socket-dir", daemon.socket_dir).returncode == 3
    assert cli("unmute", "--socket-dir", daemon.socket_dir).returncode == 0
    bystander.wait_for("status", muted=False)
    bystander.request("flush")  # in place of the pause that ends what was begun under the mute
    assert_next_word_is_the_first_seen(pen, bystander)


def test_a_tap_gives_traffic_and_marks_but_nothing_private(pen, daemon, bystander):
    bystander.request("tap", pen="neo")
    assert bystander.wait_for("traffic")["settings"]["lang"] == "ar"
    for event in ("open", "out", "in"):
        bystander.wait_for("traffic", event=event)
    with daemon.subscribe() as holder:
        holder.lease(private=True)
        hidden_from = bystander.wait_for("traffic", event="private")["n"]
        with pytest.raises(Refused, match="private"):
            holder.request("tap", pen="neo")
        pen.play(draw_text(SECRET), speed=20)
        holder.wait_for("ink", stroke=len(draw_text(SECRET)) - 1, lifted=True)
        holder.request("flush")
    bystander.request("cancel")
    assert bystander.wait_for("traffic", n=hidden_from + 1)["event"] == "settings"
    bystander.wait_for("traffic", event="cancel", n=hidden_from + 2)
