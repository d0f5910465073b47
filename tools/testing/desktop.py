"""A real ibus-daemon of its own, with a panel and applications to type into."""

import asyncio
import os
import subprocess
import tempfile
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from penstream.protocols.errors import PenstreamError
from penstream.tools.ibus import objects
from penstream.tools.ibus.bus import IBUS, IBUS_PATH
from penstream.tools.rig import PATIENCE_S, PENSTREAM, Daemon, wait_until

CONTEXT = f"{IBUS}.InputContext"
PREEDIT, LOOKUP_TABLE, FOCUS, PROPERTIES, SURROUNDING_TEXT = 1, 4, 8, 16, 32
_BARE = "--single", "--panel=disable", "--config=disable", "--emoji-extension=disable", "--cache=none"

T = TypeVar("T")


class Desktop:
    """Plays the applications and the panel. `env` leads a program to it."""

    def __init__(self, env: dict[str, str]) -> None:
        self.env = env
        self.fields: dict[str, Entry] = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

        async def connect() -> MessageBus:
            return await MessageBus(env["IBUS_ADDRESS"]).connect()

        self.bus = self._run(connect())
        self.bus.add_message_handler(self._hear)
        self.call("/org/freedesktop/DBus", "org.freedesktop.DBus", "RequestName", "su", f"{IBUS}.Panel", 0)

    def call(self, path: str, interface: str, method: str, signature: str = "", *body: object) -> list[Any]:
        destination = interface if interface == "org.freedesktop.DBus" else IBUS
        message = Message(destination, path, interface, method, signature=signature, body=[*body])
        if (reply := self._run(self.bus.call(message))).message_type is MessageType.ERROR:
            raise PenstreamError(f"IBus refused {method}: {reply.body}")
        return reply.body

    def new_field(self, text: str = "", purpose: int = 0, reports: bool = True) -> "Entry":
        [path] = self.call(IBUS_PATH, IBUS, "CreateInputContext", "s", "test")
        self.fields[path] = Entry(self, path, text, purpose, reports)
        return self.fields[path]

    def click_candidate(self, index: int) -> None:
        panel = f"{IBUS_PATH}/Panel", f"{IBUS}.Panel"
        signal = Message.new_signal(*panel, "CandidateClicked", "uuu", [index, 1, 0])
        self.loop.call_soon_threadsafe(self.bus.send, signal)

    @contextmanager
    def engine(self, daemon: Daemon, *options: str) -> Iterator[subprocess.Popen[str]]:
        """`penstream ibus`. It raises if that has met an exception."""
        command = [*PENSTREAM, "ibus", "--socket-dir", str(daemon.socket_dir), *options]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            log = ""
            try:
                while not (line := process.stderr.readline()).startswith("ready"):
                    log += line
                    if not line:
                        raise PenstreamError(f"the input method did not start: {log}")
                yield process
            finally:
                process.kill()
            if "Traceback" in (log := log + process.stderr.read()):
                raise PenstreamError(f"the input method has failed:\n{log}")

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(PATIENCE_S)

    def _hear(self, message: Message) -> Message | None:
        if message.message_type is MessageType.SIGNAL and message.path in self.fields:
            self.fields[message.path].hear(message.member, *message.body)
        elif message.message_type is MessageType.METHOD_CALL:
            answer: tuple[Any, ...] = ("a{sv}", [{}]) if message.member == "GetAll" else ()
            return Message.new_method_return(message, *answer)
        return None


class Entry:
    """A text field whose cursor stays at its end. `commits` is released for each text that is typed."""

    def __init__(self, desktop: Desktop, path: str, text: str, purpose: int, reports: bool) -> None:
        self.desktop, self.path, self.text, self.reports = desktop, path, text, reports
        self.preedits: list[str] = []
        self.candidates: list[str] = []
        self.properties: dict[str, Any] = {}
        self.commits = threading.Semaphore(0)
        abilities = PREEDIT | LOOKUP_TABLE | FOCUS | PROPERTIES | SURROUNDING_TEXT * reports
        self.call("SetCapabilities", "u", abilities)
        content_type = CONTEXT, "ContentType", Variant("(uu)", [purpose, 0])
        desktop.call(path, "org.freedesktop.DBus.Properties", "Set", "ssv", *content_type)

    def call(self, method: str, signature: str = "", *body: object) -> list[Any]:
        return self.desktop.call(self.path, CONTEXT, method, signature, *body)

    def focus(self) -> None:
        self.call("FocusIn")
        self.desktop.loop.call_soon_threadsafe(self.report)

    def report(self) -> None:
        if self.reports:
            body = [objects.text(self.text), len(self.text), len(self.text)]
            self.desktop.bus.send(
                Message(IBUS, self.path, CONTEXT, "SetSurroundingText", signature="vuu", body=body)
            )

    def hear(self, signal: str | None, *body: Any) -> None:
        if signal == "CommitText":
            self.text += objects.content_of(body[0])
            self.commits.release()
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


@contextmanager
def private_desktop() -> Iterator[Desktop]:
    with tempfile.TemporaryDirectory(prefix="penstream-") as home:
        address = f"unix:path={home}/bus"
        env = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "DBUS" not in key}
        env |= {"HOME": home, "IBUS_COMPONENT_PATH": home}
        env |= {"IBUS_ADDRESS_FILE": f"{home}/address", "IBUS_ADDRESS": address}
        own_env = env | dict.fromkeys(("XDG_CONFIG_HOME", "XDG_CACHE_HOME"), home)
        command = "ibus-daemon", *_BARE, f"--address={address}"
        # It complains of each engine that is killed.
        with subprocess.Popen(command, env=own_env, stderr=subprocess.DEVNULL) as ibus:
            try:
                wait_until(Path(home, "address").exists)
                yield (desktop := Desktop(env))
                desktop.loop.call_soon_threadsafe(desktop.bus.disconnect)
                desktop.loop.call_soon_threadsafe(desktop.loop.stop)
            finally:
                ibus.kill()
