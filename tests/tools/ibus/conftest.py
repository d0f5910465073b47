"""A real ibus-daemon, with our engine registered and an application to type into."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from penstream.tools.ibus import objects
from penstream.tools.rig import PENSTREAM, wait_until

IBUS = "org.freedesktop.IBus"
CONTEXT = f"{IBUS}.InputContext"
PREEDIT, LOOKUP_TABLE, FOCUS, PROPERTIES, SURROUNDING_TEXT = 1, 4, 8, 16, 32


class Desktop:
    """Plays the applications and the panel."""

    def __init__(self, env):
        self.env = env
        self.fields = {}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

        async def connect():
            return await MessageBus(env["IBUS_ADDRESS"]).connect()

        self.bus = self.run(connect())
        self.bus.add_message_handler(self._hear)
        self.call("/org/freedesktop/DBus", "org.freedesktop.DBus", "RequestName", "su", f"{IBUS}.Panel", 0)

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(30)

    def call(self, path, interface, method, signature="", *body):
        destination = interface if interface == "org.freedesktop.DBus" else IBUS
        reply = self.run(
            self.bus.call(Message(destination, path, interface, method, signature=signature, body=[*body]))
        )
        assert reply.message_type is MessageType.METHOD_RETURN, reply.body
        return reply.body

    def new_field(self, **options):
        [path] = self.call("/org/freedesktop/IBus", IBUS, "CreateInputContext", "s", "test")
        self.fields[path] = Entry(self, path, **options)
        return self.fields[path]

    def click_candidate(self, index):
        signal = Message.new_signal(
            "/org/freedesktop/IBus/Panel", f"{IBUS}.Panel", "CandidateClicked", "uuu", [index, 1, 0]
        )
        self.loop.call_soon_threadsafe(self.bus.send, signal)

    @contextmanager
    def engine(self, daemon):
        command = [*PENSTREAM, "ibus", "--socket-dir", daemon.socket_dir]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert "ready" in process.stderr.readline()
                yield process
            finally:
                process.kill()
            assert "Traceback" not in process.stderr.read()

    def _hear(self, message):
        if message.message_type is MessageType.SIGNAL and message.path in self.fields:
            self.fields[message.path].hear(message.member, *message.body)
        elif message.message_type is MessageType.METHOD_CALL:
            return Message.new_method_return(
                message, *(("a{sv}", [{}]) if message.member == "GetAll" else ())
            )
        return None


class Entry:
    """A text field whose cursor stays at its end."""

    def __init__(self, desktop, path, text="", purpose=0, reports=True):
        self.desktop, self.path, self.text, self.reports = desktop, path, text, reports
        self.preedits, self.candidates, self.properties = [], [], {}
        self.call(
            "SetCapabilities", "u", PREEDIT | LOOKUP_TABLE | FOCUS | PROPERTIES | SURROUNDING_TEXT * reports
        )
        content_type = Variant("(uu)", [purpose, 0])
        desktop.call(
            path, "org.freedesktop.DBus.Properties", "Set", "ssv", CONTEXT, "ContentType", content_type
        )

    def call(self, *call):
        return self.desktop.call(self.path, CONTEXT, *call)

    def focus(self):
        self.call("FocusIn")
        self.desktop.loop.call_soon_threadsafe(self.report)

    def report(self):
        if self.reports:
            body = [objects.text(self.text), len(self.text), len(self.text)]
            self.desktop.bus.send(
                Message(IBUS, self.path, CONTEXT, "SetSurroundingText", signature="vuu", body=body)
            )

    def hear(self, signal, *body):
        if signal == "CommitText":
            self.text += objects.content_of(body[0])
            self.report()
        elif signal == "DeleteSurroundingText":
            assert -body[0] == body[1]
            self.text = self.text[: body[0]]
        elif signal == "RequireSurroundingText":
            self.report()
        elif signal == "UpdatePreeditText":
            self.preedits.append(objects.content_of(body[0]))
        elif signal == "UpdateLookupTable":
            self.candidates = [objects.content_of(each) for each in body[0].value[7]]
        elif signal == "RegisterProperties":
            self.properties = {each.value[2]: each.value for each in body[0].value[2]}


@pytest.fixture(scope="module")
def desktop():
    if not shutil.which("ibus-daemon"):
        pytest.skip("needs Debian's ibus")
    with tempfile.TemporaryDirectory() as home:
        address = f"unix:path={home}/bus"
        env = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "DBUS" not in key}
        env |= {
            "HOME": home,
            "IBUS_COMPONENT_PATH": home,
            "IBUS_ADDRESS_FILE": f"{home}/address",
            "IBUS_ADDRESS": address,
        }
        options = [
            "--single",
            "--panel=disable",
            "--config=disable",
            "--emoji-extension=disable",
            "--cache=none",
        ]
        with subprocess.Popen(["ibus-daemon", *options, f"--address={address}"], env=env) as ibus:
            try:
                wait_until(Path(home, "address").exists)
                desktop = Desktop(env)
                yield desktop
                desktop.loop.call_soon_threadsafe(desktop.bus.disconnect)
                desktop.loop.call_soon_threadsafe(desktop.loop.stop)
            finally:
                ibus.kill()
