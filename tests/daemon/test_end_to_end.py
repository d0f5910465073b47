"""Pen bytes on a pty, through `penstream run`, to a subscriber."""

import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import zip_longest

import msgpack
import numpy as np
import pytest
import zmq

from penstream.protocols.formats import read_ink
from penstream.protocols.ink import T_MS, XY
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import PENSTREAM, Daemon, transcript, wait_until
from penstream.tools.training.scoring import character_error

WORD = "مرحبا"
PENS = 20
LONGEST_GAP_MS = 300
# Set it to 200 to write every sample at normal speed too, which takes some minutes.
SLOW_SAMPLES = int(os.environ.get("PENSTREAM_SLOW_SAMPLES", 8))


@pytest.fixture(scope="module")
def samples(shared):
    """200 samples, taken from each writer in turn."""
    writers = {}
    for ink in read_ink(shared / "ink" / "poh_lines.test.jsonl.xz"):
        writers.setdefault(ink.writer, []).append(ink)
    for inks in writers.values():
        random.Random(0).shuffle(inks)
    return [ink for turn in zip_longest(*writers.values()) for ink in turn if ink][:200]


def without_long_gaps(strokes):
    rows = np.concatenate(strokes)
    rows[:, T_MS] = np.cumsum(np.minimum(np.diff(rows[:, T_MS], prepend=rows[0, T_MS]), LONGEST_GAP_MS))
    rows[:, XY] += 10 - rows[:, XY].min(axis=0)
    return np.split(rows, np.cumsum([len(stroke) for stroke in strokes])[:-1])


def subscribe(daemon, name, *topics):
    socket = zmq.Context.instance().socket(zmq.SUB)
    socket.rcvtimeo, socket.rcvhwm = 60_000, 0
    for topic in ("welcome/", *topics):
        socket.subscribe(topic)
    socket.connect(f"ipc://{daemon.socket_dir}/{name}.sock")
    socket.recv()
    return socket


def receive(socket):
    return msgpack.unpackb(socket.recv_multipart()[1])


def write_with_one_pen(daemon, name, pen, samples, speed):
    """Each pen's sockets take only its own messages: a writer that is kept busy would make pauses."""
    results, seq = {}, 0
    with (
        subscribe(daemon, "text", *(f"{kind}/{name}/" for kind in ("final", "revision", "cancel"))) as text,
        subscribe(daemon, "ink", f"ink/{name}/") as ink,
        zmq.Context.instance().socket(zmq.REQ) as control,
    ):

        def ask(op, **fields):
            control.send(msgpack.packb({"op": op, "pen": name, **fields}))
            return msgpack.unpackb(control.recv())

        control.connect(f"ipc://{daemon.socket_dir}/control.sock")
        for sample in samples:
            pen.play(without_long_gaps(sample.strokes), speed)
            for _ in sample.strokes:
                while not receive(ink)["lifted"]:
                    pass
            ask("flush")
            results[sample.id] = [receive(text) for _ in ask("since", seq=seq)["messages"]]
            seq += len(results[sample.id])
            ask("clear")
    return results


def write_all(samples, speed):
    """The finals, revisions and cancels of each sample. Several pens share the work."""
    with ExitStack() as stack:
        pens = {f"p{n}": stack.enter_context(PtyPen(NeoEmulator())) for n in range(min(PENS, len(samples)))}
        daemon = stack.enter_context(Daemon({name: pen.url for name, pen in pens.items()}, lang="fa"))
        pool = stack.enter_context(ThreadPoolExecutor(len(pens)))
        parts = [
            pool.submit(write_with_one_pen, daemon, name, pen, samples[n :: len(pens)], speed)
            for n, (name, pen) in enumerate(pens.items())
        ]
        results = {key: events for part in parts for key, events in part.result().items()}
    return [results[sample.id] for sample in samples]


def finals(events):
    return [(event["kind"], event.get("text"), event["separator"]) for event in events]


@pytest.fixture(scope="module")
def written_fast(samples):
    return write_all(samples, speed=20)


def test_real_handwriting_is_read(samples, written_fast):
    error = character_error([sample.text for sample in samples], [transcript(each) for each in written_fast])
    print(f"character error: {error:.2%}")
    assert error <= 0.10


@pytest.mark.timeout(1200)
def test_speed_changes_no_final(samples, written_fast):
    quickest = sorted(range(len(samples)), key=lambda n: without_long_gaps(samples[n].strokes)[-1][-1, T_MS])
    chosen = quickest[max(100 - SLOW_SAMPLES, 0) :][:SLOW_SAMPLES]
    written_slowly = write_all([samples[n] for n in chosen], speed=1)
    assert [finals(events) for events in written_slowly] == [finals(written_fast[n]) for n in chosen]


def test_a_recording_of_real_handwriting_passes_its_check(penstream, real_word, cli, tmp_path):
    path = tmp_path / "word.penrec"
    with subprocess.Popen([*PENSTREAM, "record", path], stderr=subprocess.DEVNULL) as recorder:
        try:
            wait_until(path.exists)
            penstream.write(without_long_gaps(real_word.strokes))
            path.with_suffix(".txt").write_text(live := penstream.wait_for_text())
            wait_until(lambda: '"flush"' in path.read_text())
        finally:
            recorder.terminate()
    result = cli("check", tmp_path, "--budget", 60_000)
    assert live and result.returncode == 0, result.stdout


def test_partials_come_before_the_pen_lifts(penstream):
    reports = [report for _, report in penstream.pen.emulator.write([max(draw_text(WORD), key=len)], 0)]
    penstream.pen.send(*reports[:-3])  # without the pen-up
    partial = penstream.subscriber.wait_for("partial", text=bool)
    assert partial["graphemes"] and partial["alternatives"][0]["text"] == partial["text"]


def test_pyzmq_and_msgpack_are_enough_to_subscribe(penstream):
    with zmq.Context.instance().socket(zmq.SUB) as socket:
        socket.rcvtimeo = 30_000
        socket.subscribe("welcome/")
        socket.subscribe("final/")
        socket.connect(f"ipc://{penstream.daemon.socket_dir}/text.sock")
        [welcome] = socket.recv_multipart()
        penstream.write(WORD)
        topic, body = socket.recv_multipart()
    final = msgpack.unpackb(body)
    assert topic == b"final/pen/"
    assert welcome == f"welcome/{final['run']}/text/".encode()
    expected = {"v": 1, "pen": "pen", "seq": 1, "segment": 0, "lang": "ar", "text": WORD, "separator": ""}
    assert final.items() >= expected.items()
    assert "".join(grapheme["text"] for grapheme in final["graphemes"]) == WORD
    assert final["first_ms"] < final["last_ms"]


@pytest.mark.penstream(pause_ms=60_000)
def test_sigterm_publishes_the_open_word(penstream):
    daemon = penstream.daemon
    penstream.write(WORD)
    penstream.subscriber.wait_for("partial", text=WORD)
    assert daemon.stop(signal.SIGTERM) == 0
    assert penstream.wait_for_text(WORD) == WORD
    assert not list(daemon.socket_dir.glob("*.sock"))
    assert WORD not in daemon.log and "Traceback" not in daemon.log


def test_each_faulty_port_is_named_and_the_other_pens_carry_on(pen):
    (silent, silent_port), (noisy, noisy_port) = os.openpty(), os.openpty()
    with PtyPen(NeoEmulator()) as loose:
        urls = {"good": pen.url, "loose": loose.url}
        urls |= {
            "silent": f"neo+serial://{os.ttyname(silent_port)}",
            "noisy": f"neo+serial://{os.ttyname(noisy_port)}",
        }
        with Daemon(urls) as daemon, daemon.subscribe() as subscriber:

            def cause(name):
                os.write(noisy, random.Random(0).randbytes(64))
                return {each["pen"]: each["cause"] for each in subscriber.request("status")["pens"]}[name]

            loose.wait_for_host()
            loose.unplug()
            causes = {
                name: wait_until(lambda name=name: cause(name)) for name in ("loose", "silent", "noisy")
            }
            assert "unplugged" in causes["loose"]
            assert "silent" in causes["silent"]
            assert "garbage" in causes["noisy"]
            assert f"silent: {causes['silent']}" in daemon.log
            loose.plug()
            for name, writer in (("good", pen), ("loose", loose)):
                writer.play(draw_text(WORD), speed=20)
                subscriber.wait_for("final", pen=name, text=WORD)
    for fd in (silent, silent_port, noisy, noisy_port):
        os.close(fd)


def test_a_second_daemon_is_refused_and_the_first_carries_on(cli):
    with Daemon() as daemon:
        second = cli("run", "--config", daemon.config)
        assert second.returncode == 1 and "another daemon is already running" in second.stderr
        assert cli("status", "--socket-dir", daemon.socket_dir).returncode == 0


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("pause_ms = 'long'", "pause_ms: Input should be a valid integer"),
        ("model = 'damaged.npz'", "damaged.npz"),
        ("lexicon = 'absent.txt'", "absent.txt"),
    ],
)
def test_a_bad_start_names_its_cause(cli, tmp_path, config, cause):
    (tmp_path / "damaged.npz").write_bytes(b"PK\x03\x04 and then nothing")
    (tmp_path / "config.toml").write_text(config)
    result = cli("run", "--config", tmp_path / "config.toml", "--socket-dir", tmp_path)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr


def test_reload_keeps_a_good_config_over_a_bad_one(pen):
    with Daemon() as daemon, daemon.subscribe() as subscriber:
        daemon.config.write_text("lang = ")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "the old config stays in force" in daemon.log)
        daemon.configure({"late": pen.url}, lang="fa")
        daemon.process.send_signal(signal.SIGHUP)
        pen.play(draw_text(WORD), speed=20)
        assert subscriber.wait_for("final", pen="late")["lang"] == "fa"
