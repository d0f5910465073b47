import asyncio
import json
import signal
import subprocess
import sys

import pytest

from penstream.protocols.pens import neo
from penstream.tools.client import AsyncClient, Client, Unreachable
from penstream.tools.drawing import draw_text
from penstream.tools.rig import PENSTREAM, Daemon, transcript, wait_until

WORD, OTHER = "مرحبا", "السلام"


@pytest.fixture
def daemon():
    with Daemon(pause_ms=60_000) as daemon:
        yield daemon


def write(client, text):
    client.feed("fed", draw_text(text))
    client.request("flush")


def test_the_client_and_its_commands_import_nothing_slow():
    code = "import sys, penstream.tools.client, penstream.tools.cli.commands.listen; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "zmq" in modules and not {"numba", "numpy", "pydantic", "rich"} & set(modules)


def test_no_daemon_is_an_error_that_says_so(tmp_path):
    with pytest.raises(Unreachable, match="no daemon answers"), Client(tmp_path, timeout_s=0.1):
        pass


def test_history_is_not_given_and_a_restart_doubles_no_word(daemon):
    with daemon.subscribe() as earlier:
        write(earlier, OTHER)
        earlier.request("clear")
    with daemon.subscribe() as client:
        client.lease(context="field")
        write(client, WORD)
        client.wait_for("final")
        client.feed("fed", draw_text(OTHER))
        unfinished = client.wait_for("partial")
        daemon.stop(signal.SIGKILL)
        daemon.start()
        client.wait_for("cancel", run=unfinished["run"], segment=unfinished["segment"])
        client.wait_for("online")
        client.request("renew")
        write(client, OTHER)
        assert client.wait_for("final")["context"] == "field"
    assert transcript(client.events) == WORD + OTHER
    assert "offline" in [event["kind"] for event in client.events]


def test_listen_prints_text_and_each_piece_of_news_once(daemon, pen):
    daemon.configure({"desk": pen.url})
    command = [*PENSTREAM, "listen", "--socket-dir", daemon.socket_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as listener:
        try:
            while "online" not in listener.stderr.readline():
                assert listener.poll() is None
            daemon.process.send_signal(signal.SIGHUP)
            pen.play(draw_text(WORD), speed=20)
            pen.send(neo.message(neo.BATTERY_LOW, b"\5"))
            with daemon.subscribe() as client:
                client.wait_for("status", battery=5)
                client.request("flush")
            assert listener.stdout.readline() == f"{WORD}\n"
        finally:
            listener.kill()
        assert listener.stderr.readlines().count("desk: connected\n") == 1


@pytest.mark.parametrize("is_cleared", [False, True])
def test_a_stalled_subscriber_catches_up_or_is_told(daemon, is_cleared):
    """A stopped process reads nothing, so ZeroMQ's queue fills and it drops the rest."""
    command = [*PENSTREAM, "listen", "--json", "--socket-dir", daemon.socket_dir]
    count = 2500
    dot = [[0, 0, 0, 1]]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as listener,
        daemon.subscribe() as writer,
    ):
        try:
            while "online" not in listener.stdout.readline():
                assert listener.poll() is None
            listener.send_signal(signal.SIGSTOP)

            async def flood():
                async with AsyncClient(daemon.socket_dir) as client:
                    for _ in range(count):
                        await asyncio.gather(
                            client.request("feed", pen="fed", points=dot), client.request("cancel")
                        )

            asyncio.run(flood())
            if is_cleared:
                writer.request("clear")
            listener.send_signal(signal.SIGCONT)
            seqs = []
            for line in listener.stdout:
                if "was missed" in line:
                    break
                seqs += [message["seq"] for message in [json.loads(line)] if "seq" in message]
                if seqs[-1:] == [count]:
                    break
        finally:
            listener.kill()
    assert seqs == list(range(1, len(seqs) + 1))
    assert (len(seqs) < count) == is_cleared


def test_the_lease_is_renewed_while_the_caller_is_busy(daemon):
    with daemon.subscribe() as client:
        client.lease(context="kept", ttl_s=2.5)
        since_s = client.request("status")["uptime_s"]
        wait_until(lambda: client.request("status")["uptime_s"] > since_s + 3)
        write(client, WORD)
        assert client.wait_for("final")["context"] == "kept"


def test_listen_prints_finals_and_status_reports(daemon, cli):
    command = [*PENSTREAM, "listen", "--socket-dir", daemon.socket_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as listener:
        while "online" not in listener.stderr.readline():
            assert listener.poll() is None
        with daemon.subscribe() as client:
            write(client, WORD)
        assert listener.stdout.readline() == WORD + "\n"
        listener.terminate()
    assert "fed: connected" in cli("status", "--socket-dir", daemon.socket_dir).stdout


def test_status_is_fit_for_monitoring(pen, cli):
    def status():
        result = cli("status", "--json", "--socket-dir", daemon.socket_dir)
        return result.returncode, json.loads(result.stdout)

    with Daemon({"neo": pen.url}) as daemon, daemon.subscribe() as client:
        client.wait_for("status", state="connected", battery=bool)
        code, report = status()
        assert (code, report["ok"]) == (0, True) and report["model"]
        assert [(each["pen"], each["lost"]) for each in report["pens"]] == [("neo", 0)]
        pen.unplug()
        client.wait_for("status", state="waiting")
        code, report = status()
        assert (code, report["ok"]) == (3, False)
    code, report = status()
    assert code == 1 and "no daemon answers" in report["error"]
