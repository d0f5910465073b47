"""`record`, `replay:`, `emulate` and `check`, with real daemons and ptys."""

import json
import math
import resource
import shutil
import signal
import stat
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from penstream.daemon.config import load_config
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink, write_ink
from penstream.protocols.formats.playback import open_recording
from penstream.protocols.ink import XY, Ink
from penstream.protocols.pens import neo
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import PENSTREAM, Daemon, transcript, wait_until
from penstream.tools.testing.desk import Desk
from penstream.tools.testing.replays import replay


@contextmanager
def running(*arguments, until, **options):
    """The command, once it has said those words."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PENSTREAM, *map(str, arguments)], text=True, **pipes, **options) as process:
        try:
            hear(process, until)
            yield process
        finally:
            process.kill()


def hear(process, words):
    said = ""
    while words not in said:
        line = process.stderr.readline()
        assert line, said
        said += line


def strokes_in(path):
    try:
        return sum(len(ink.strokes) for ink in read_ink(path))
    except PenstreamError:
        return 0


def lifts_in(path):
    """A Neo's reports of a pen-up."""
    entries = open_recording(path).entries
    return b"".join(each.data for each in entries if each.kind == "in").count(bytes([0xC0, neo.NEW_UP]))


def finals(events):
    return [{k: v for k, v in event.items() if k not in ("run", "pen")} for event in events if "seq" in event]


@pytest.fixture(scope="module")
def daemon():
    """Its settings are not those of the recordings."""
    with Daemon(lang="en", pause_ms=5000) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """A recording of a pen in use, and the live events. The pen has no clock and is mounted upside down."""
    path = tmp_path_factory.mktemp("recordings") / "session.penrec"
    with (
        PtyPen(LineEmulator(has_clock=False)) as pen,
        Daemon({"pen": pen.url + "?rotation=180"}, pause_ms=600) as daemon,
        Desk(daemon, pen) as desk,
        running("record", path, "--socket-dir", daemon.socket_dir, until="Recording") as recorder,
    ):

        def write(text, line):
            strokes = draw_text(text)
            for stroke in strokes:
                stroke[:, XY] = [200, 200 - 30 * line] - stroke[:, XY]
            desk.write(strokes, math.inf)

        write("مرحبا", 0)
        desk.subscriber.wait_for("final")  # by a time-out
        desk.subscriber.lease(lexicon=["كِتاب", "بيروت"], context="title")
        write("كتاب", 1)
        desk.wait_for_text()
        desk.subscriber.release()
        pen.unplug()
        desk.subscriber.wait_for("status", state="waiting")
        pen.plug()
        desk.subscriber.wait_for("status", state="connected")
        write("سلام", 2)
        desk.wait_for_text()
        wait_until(lambda: path.read_text().count('"flush"') == 2)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == 0
        return path, desk.events


@pytest.mark.parametrize("speed", [math.inf, 3])
def test_a_replay_gives_the_finals_of_the_live_run(session, daemon, speed):
    path, live = session
    assert "كِتاب" in transcript(live) and len(finals(live)) >= 3
    replayed = replay(daemon, path, speed)
    assert finals(replayed.events) == finals(live)
    assert replayed.events[-1]["state"] == "ended" and not replayed.lost


def test_a_recording_is_versioned_private_and_never_replaced(session, cli, pen):
    path, _ = session
    before = path.read_bytes()
    header = {"penstream_recording": 1, "pen": {"codec": "line", "rotation": 180}, "pause_ms": 600}
    assert json.loads(before.splitlines()[0]) == header
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "File exists" in cli("record", path, "--pen", pen.url).stderr and path.read_bytes() == before


def test_a_replay_waits_for_a_subscriber_and_for_room_in_the_ring(tmp_path):
    word = [np.repeat(stroke, 40, axis=0) for stroke in draw_text("مرحبا")]
    write_ink(tmp_path / "dense ink.jsonl", [Ink("dense", word)] * 2)
    assert 2 * sum(map(len, word)) > 8192
    with Daemon({"file": f"replay:{tmp_path}/dense ink.jsonl?speed=inf"}) as daemon:
        wait_until(lambda: "waits for a subscriber" in daemon.log)
        with daemon.subscribe() as subscriber:
            assert subscriber.wait_for("status", state="ended")["dropped"] == 0
            assert transcript(subscriber.events) == "مرحبا\nمرحبا"


def test_a_relative_file_is_beside_the_config_or_where_the_command_runs(tmp_path):
    (tmp_path / "config.toml").write_text('[[pen]]\nurl = "replay:a.penrec"')
    assert load_config(tmp_path / "config.toml").pens[0].target == str(tmp_path / "a.penrec")
    assert load_config(tmp_path / "config.toml", ["replay:a.penrec"]).pens[0].target == str(
        Path.cwd() / "a.penrec"
    )


def test_a_log_of_a_real_tablet_replays(daemon, shared):
    assert replay(daemon, shared / "pens/captures/evdev/remarkable2-hello.evtest").text == "Hello"


def test_private_ink_stays_out_of_a_recording(penstream, tmp_path):
    path = tmp_path / "private.penrec"
    with running("record", path, until="Recording"):
        penstream.subscriber.lease(private=True)
        penstream.write("مرحبا")
        penstream.subscriber.wait_for("final", private=True)
        penstream.pen.reconnect()  # a start-up that the recording will need
        penstream.subscriber.wait_for("status", state="connected")
        penstream.subscriber.release()
        penstream.write(draw_text("سلام")[:1])
        wait_until(lambda: strokes_in(path))
    assert strokes_in(path) == 1


@pytest.fixture(scope="module")
def prompted(tmp_path_factory):
    """Labelled ink from a Neo that no daemon is using, by a recorder that is then killed."""
    folder = tmp_path_factory.mktemp("prompted")
    path, words = folder / "words.penrec", folder / "list"
    words.write_text("مرحبا\nبيروت\nكتاب\nسلام\n")
    options = "--prompts", words, "--writer", "w1"
    with (
        PtyPen(NeoEmulator()) as pen,
        running("record", path, "--pen", pen.url, *options, until="connected") as recorder,
    ):
        written = 0
        for text, key, answer in [
            ("", "", "Nothing has been written"),
            ("مرحبا", "", "2/4"),
            ("", "s", "3/4"),
            ("ب", "r", "3/4"),
            ("كتاب", "", "4/4"),
            ("سلام", None, None),
        ]:
            pen.play(strokes := draw_text(text) if text else [], math.inf)
            written += len(strokes)
            wait_until(lambda written=written: lifts_in(path) == written)
            if key is not None:
                print(key, file=recorder.stdin, flush=True)
                hear(recorder, answer)
    return path


def test_prompts_label_the_ink_and_a_kill_loses_nothing(prompted, cli):
    labels = [(ink.text, ink.writer) for ink in read_ink(prompted)]
    assert labels == [("مرحبا", "w1"), (None, None), ("كتاب", "w1"), (None, None)]
    assert json.loads(cli("eval", prompted, "--json").stdout)["right"] == 1


def test_a_full_disk_leaves_a_recording_that_opens(pen, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    path = tmp_path / "full.penrec"
    with running("record", path, "--pen", pen.url, until="connected", preexec_fn=fill_disk) as recorder:
        pen.play(draw_text("مرحبا"), 4)
        assert recorder.wait() == 1 and "it opens up to here" in recorder.stderr.read()
    assert path.stat().st_size == 6000 and strokes_in(path)


@pytest.mark.parametrize("transport", ["--link", "--bluez", "--port"])
def test_emulate_plays_a_recording_byte_for_byte(prompted, tmp_path, transport, monkeypatch):
    if transport != "--link" and not shutil.which(
        tool := "socat" if transport == "--port" else "dbus-daemon"
    ):
        pytest.skip(f"needs {tool}")
    with ExitStack() as stack:
        if transport == "--port":
            ends = [f"pty,raw,echo=0,link={tmp_path / end}" for end in ("near", "far")]
            stack.callback(stack.enter_context(subprocess.Popen(["socat", *ends])).terminate)
            wait_until((tmp_path / "far").exists)
        where = [transport] if transport == "--bluez" else [transport, tmp_path / "near"]
        emulator = stack.enter_context(
            running("emulate", prompted, *where, "--speed", "inf", until="Waiting")
        )
        stack.callback(lambda: emulator.terminate() or emulator.wait())
        url = emulator.stdout.readline().strip().replace("ITS-PORT", str(tmp_path / "far"))
        if transport == "--bluez":
            monkeypatch.setenv(*emulator.stdout.readline().strip().split("=", 1))
        stack.enter_context(running("record", tmp_path / "copy.penrec", "--pen", url, until="connected"))
        assert emulator.wait() == 0
    original, copy = (
        np.concatenate([stroke for ink in read_ink(path) for stroke in ink.strokes])
        for path in (prompted, tmp_path / "copy.penrec")
    )
    np.testing.assert_array_equal(copy, original)


def test_emulate_waits_for_a_host_of_a_pen_that_takes_no_requests(tmp_path):
    write_ink(tmp_path / "ink.csv", [Ink("word", strokes := draw_text("سلام"))])
    with (
        running(
            "emulate", tmp_path / "ink.csv", "--as", "line", "--speed", "inf", until="Waiting"
        ) as emulator,
        running("record", tmp_path / "copy", "--pen", emulator.stdout.readline().strip(), until="connected"),
    ):
        assert emulator.wait() == 0
    [copy] = read_ink(tmp_path / "copy")
    np.testing.assert_allclose(
        np.concatenate(copy.strokes)[:, XY], np.concatenate(strokes)[:, XY], atol=0.001
    )


def test_check_passes_only_what_is_right(session, cli, tmp_path):
    path, live = session
    lines = path.read_text().splitlines(keepends=True)
    for name in ("right", "wrong", "unexpected", "lossy", "damaged"):
        extra = {"lossy": '{"t_ms": 1, "event": "gap"}\n', "damaged": "{oops\n"}.get(name, "")
        (tmp_path / f"{name}.penrec").write_text("".join([*lines[:5], extra, *lines[5:]]))
        if name != "unexpected":
            text = "<b>" if name == "wrong" else transcript(live)
            (tmp_path / f"{name}.txt").write_text(f"\ufeff{text}\n\n", newline="\r\n")

    def check(*options):
        result = cli("check", tmp_path, "--junit", tmp_path / "report.xml", *options)
        cases = ElementTree.parse(tmp_path / "report.xml").iter("testcase")
        faults = {each.get("name"): each.find("failure") for each in cases}
        return result.returncode, {k: v.get("message") for k, v in faults.items() if v is not None}

    status, faults = check("--budget", 60_000)
    causes = {
        "wrong": "expected '<b>'",
        "unexpected": "no unexpected.txt",
        "lossy": "lost",
        "damaged": "line 6",
    }
    assert status == 1 and len(faults) == 4
    assert all(cause in faults[f"{name}.penrec"] for name, cause in causes.items())

    for name in ("right", "lossy", "damaged"):
        (tmp_path / f"{name}.penrec").unlink()
    status, faults = check("--renew", "--budget", 0.001)
    assert status == 1 and [fault.startswith("the delay of") for fault in faults.values()] == [True, True]
    assert check("--budget", 60_000) == (0, {})

    for name in ("wrong", "unexpected"):
        (tmp_path / f"{name}.penrec").unlink()
    assert check() == (1, {str(tmp_path): "the folder holds no recording"})
