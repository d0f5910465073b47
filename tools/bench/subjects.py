"""The daemon and the relay, each reading a crowd's ports on one core while we keep to another."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgpack
import zmq

from penstream.daemon.addresses import ipc_endpoint
from penstream.tools.bench import relay
from penstream.tools.bench.crowd import Crowd, Key, Subject
from penstream.tools.rig import Daemon, wait_until

QUIET_S, QUIET_LOAD = 0.5, 0.02


@contextmanager
def the_daemon(crowd: Crowd, **settings: Any) -> Iterator[Subject]:
    losses: dict[str, int] = {}

    def key_of(topic: bytes, body: bytes) -> Key | None:
        message = msgpack.unpackb(body)
        if topic.startswith(b"status"):
            losses[message["pen"]] = message["lost"] + message["dropped"]
        # A revision may have had to wait for later ink, and does not name the sample that released it.
        return (int(message["pen"]), message["last_ms"]) if topic.startswith(b"partial") else None

    with Daemon({str(number): pen.url for number, pen in enumerate(crowd.pens)}, **settings) as daemon:
        for pen in crowd.pens:
            pen.wait_for_host()
        with _watching(daemon.process.pid, daemon.socket_dir) as text:
            text.recv()  # the welcome
            yield Subject(daemon.process.pid, text, key_of, lambda: sum(losses.values()))


@contextmanager
def the_relay(crowd: Crowd) -> Iterator[Subject]:
    received = crowd.bytes_sent.copy()

    def key_of(topic: bytes, body: bytes) -> Key:
        received[int(topic)] += len(body)
        return int(topic), received[int(topic)]

    with tempfile.TemporaryDirectory() as folder:
        arguments = ipc_endpoint(Path(folder), "text"), *(str(pen.path) for pen in crowd.pens)
        with subprocess.Popen([sys.executable, "-P", relay.__file__, *arguments]) as process:
            try:
                wait_until(Path(folder, "text.sock").exists)
                with _watching(process.pid, Path(folder)) as text:
                    yield Subject(process.pid, text, key_of, lambda: sum(crowd.bytes_sent) - sum(received))
            finally:
                process.kill()


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def cpu_us(pid: int) -> float:
    return (
        sum(int(each.read_text().split()[0]) for each in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e3
    )


@contextmanager
def _watching(pid: int, socket_dir: Path) -> Iterator[zmq.Socket[bytes]]:
    cores = sorted(os.sched_getaffinity(0))
    with zmq.Context() as context, context.socket(zmq.SUB) as text:
        text.rcvhwm = 0
        text.subscribe(b"")
        text.connect(ipc_endpoint(socket_dir, "text"))
        wait_until(lambda: _is_quiet(pid))  # setting up a thousand pens goes on after they have connected
        _pin(pid, cores[:1])
        _pin(os.getpid(), cores[-1:])
        try:
            yield text
        finally:
            _pin(os.getpid(), cores)


def _is_quiet(pid: int) -> bool:
    before_us = cpu_us(pid)
    time.sleep(QUIET_S)
    return cpu_us(pid) - before_us < QUIET_LOAD * QUIET_S * 1e6


def _pin(pid: int, cores: list[int]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)
