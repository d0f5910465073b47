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

SUBSCRIBING_S = 0.5


@contextmanager
def the_daemon(crowd: Crowd, **settings: Any) -> Iterator[Subject]:
    losses: dict[str, int] = {}

    def key_of(topic: bytes, body: bytes) -> Key | None:
        message = msgpack.unpackb(body)
        if topic.startswith(b"status"):
            losses[message["pen"]] = message["lost"] + message["dropped"]
        is_news = topic.startswith((b"partial", b"revision"))
        return (int(message["pen"]), message["last_ms"]) if is_news else None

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
        time.sleep(SUBSCRIBING_S)
        _pin(pid, cores[:1])
        _pin(os.getpid(), cores[-1:])
        try:
            yield text
        finally:
            _pin(os.getpid(), cores)


def _pin(pid: int, cores: list[int]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)
