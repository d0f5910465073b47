import asyncio
import shutil
import threading

import numpy as np
import pytest

from penstream.drivers import ble, pen
from penstream.drivers.pen import Pen
from penstream.protocols.pens.config import parse_pen
from penstream.protocols.pens.events import Lift
from penstream.tools.emulators.bluez import Bluez, private_bus
from penstream.tools.rig import wait_until


@pytest.fixture(autouse=True)
def no_system_bus(monkeypatch, tmp_path):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")


@pytest.fixture
def bus(no_system_bus, monkeypatch):
    if not shutil.which("dbus-daemon"):
        pytest.skip("needs dbus-daemon, from Debian's dbus")
    with private_bus() as address:
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
        yield address


@pytest.fixture
def bluez(bus):
    with Bluez(bus) as bluez:
        yield bluez


class Host:
    """A pen's driver on a loop of its own, and all that it has given."""

    def __init__(self, loop, config, state_dir):
        self.loop, self.statuses, self.traffic, self.strokes, self.marks = loop, [], [], [], []
        self.open_stroke = []
        self.pen = Pen(config, self._drain, self.statuses.append, state_dir)
        self.pen.tap(self.traffic.append)
        self.task = self.do(lambda: loop.create_task(self.pen.run()))

    def do(self, function):
        async def call():
            return function()

        return asyncio.run_coroutine_threadsafe(call(), self.loop).result()

    def stop(self):
        self.do(self.task.cancel)
        wait_until(self.task.done)

    def reaches(self, state):
        wait_until(lambda: self.pen.status.state == state)

    def says(self, words):
        wait_until(lambda: any(words in (status.cause or "") for status in self.statuses))

    def gets(self, count):
        wait_until(lambda: len(self.strokes) >= count)
        assert len(self.strokes) == count

    def _drain(self):
        for item in self.pen.ring.take(10**6):
            if isinstance(item, np.ndarray):
                self.open_stroke.append(item)
            elif item == Lift():
                self.strokes.append(np.concatenate(self.open_stroke))
                self.open_stroke = []
            else:
                self.marks.append(item)


@pytest.fixture
def drive(tmp_path, monkeypatch, request, caplog):
    """Starts the driver of the pen at a URL, in a hurry. All share one loop, as in the daemon."""
    if "bluez" in request.fixturenames:
        request.getfixturevalue("bluez")  # so that it outlives the drivers
    monkeypatch.setattr(pen, "FIRST_RETRY_S", 0.002)
    monkeypatch.setattr(pen, "LAST_RETRY_S", 0.1)
    monkeypatch.setattr(ble, "SCAN_S", 0.3)
    loop, hosts = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def start(url, **options):
        hosts.append(Host(loop, parse_pen(url, **options), tmp_path / "state"))
        return hosts[-1]

    yield start
    for host in hosts:
        host.stop()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    for task in (leftovers := asyncio.all_tasks(loop)):
        task.cancel()
    if leftovers:
        loop.run_until_complete(asyncio.wait(leftovers))
    loop.close()
    assert not [record for record in caplog.get_records("call") if record.name.startswith("penstream")]


@pytest.fixture
def word():
    """Two strokes."""
    turn = np.linspace(0, 5, 12)
    return [
        np.c_[n * 300 + 20 * turn, 20 + 12 * n + 3 * np.cos(turn), 30 + 5 * np.sin(turn), turn * 0 + 0.5]
        for n in (0, 1)
    ]
