"""Records a pen, through the daemon that is using it or else directly, and prompts for labelled ink."""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from penstream.daemon.addresses import Local
from penstream.daemon.config import load_config
from penstream.drivers.feed import Status
from penstream.drivers.pen import Pen
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.recording import Entry, Mark, Recorder, entry_of, pen_of
from penstream.protocols.pens import events as ev
from penstream.protocols.pens.config import REPLAY, parse_pen
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import Traffic
from penstream.tools.client import Address, Control, Unreachable

ANSWER_S = 3.0
KEYS = "Write each prompt, then press Enter. r and Enter starts it again; s and Enter skips it."

Say = Callable[[str], object]
# An entry, a line that was typed, the cause of the end, or None for an ordinary end.
Inbox = asyncio.Queue[Entry | str | PenstreamError | None]
Tapped = tuple[dict[str, Any], int | None]  # the pen's codec and options, and the daemon's pause


@dataclass(frozen=True)
class Job:
    """`pen` is a name or a URL, or None for the only pen there is."""

    path: Path
    pen: str | None = None
    address: Address = None
    config: Path | None = None
    prompts: Sequence[str] = ()
    writer: str | None = None
    seconds: float | None = None


async def record(job: Job, say: Say) -> None:
    """Until the prompts or the seconds are used up, SIGINT or SIGTERM."""
    inbox: Inbox = asyncio.Queue()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, inbox.put_nowait, None)
    async with _tapped(job, inbox, say) as (pen, pause_ms):
        with Recorder(job.path, pen, pause_ms) as recorder:
            session = _Session(job, recorder, Decoder(pen_of(pen)), say)
            if job.seconds:
                loop.call_later(job.seconds, inbox.put_nowait, None)
            if job.prompts:
                threading.Thread(target=_read_keys, args=(loop, inbox), daemon=True).start()
            while not session.is_over and (item := await inbox.get()) is not None:
                session.take(item)
    say(f"{job.path} holds {session.strokes} strokes" + f", and {session.labels} labels" * bool(job.prompts))


class _Session:
    def __init__(self, job: Job, recorder: Recorder, decoder: Decoder, say: Say) -> None:
        self.strokes = self.labels = 0
        self._job, self._recorder, self._decoder, self._say = job, recorder, decoder, say
        self._prompts = list(reversed(job.prompts))
        self._has_ink = False
        self._t_ms = 0.0
        say(f"Recording to {job.path}. Ctrl-C stops it." + f"\n{KEYS}" * bool(job.prompts))
        self._prompt()

    @property
    def is_over(self) -> bool:
        return bool(self._job.prompts) and not self._prompts

    def take(self, item: Entry | str | PenstreamError) -> None:
        if isinstance(item, PenstreamError):
            raise item
        if isinstance(item, str):
            self._obey(item.strip().lower())
            return
        self._recorder.add(item)
        self._t_ms = max(self._t_ms, item.t_ms)
        if item.kind in ("private", "gap"):
            self._say(
                "The pen is private: it is left out." if item.kind == "private" else "Traffic was lost."
            )
        for event in self._decoder.decode(item) if isinstance(item, Traffic) else ():
            self.strokes += isinstance(event, ev.Lift)
            self._has_ink |= isinstance(event, ev.Sample)
            if isinstance(event, ev.Erase) and self._prompts:
                self._obey("r")

    def _obey(self, key: str) -> None:
        if key not in ("", "r", "s") or not (key or self._has_ink):
            self._say(KEYS if key else "Nothing has been written yet.")
            return
        label = {} if key else {"text": self._prompts[-1], "writer": self._job.writer}
        self._recorder.add(Mark("label", self._t_ms, label))
        self.labels, self._has_ink = self.labels + bool(label), False
        if key != "r":
            self._prompts.pop()
        self._prompt()

    def _prompt(self) -> None:
        if self._prompts:
            total = len(self._job.prompts)
            self._say(f"{total - len(self._prompts) + 1}/{total}: {self._prompts[-1]}")


def _read_keys(loop: asyncio.AbstractEventLoop, inbox: Inbox) -> None:
    # Unbuffered: Python cannot exit while a thread holds the lock of sys.stdin.
    with suppress(RuntimeError), open(0, "rb", buffering=0, closefd=False) as keys:
        for line in keys:
            loop.call_soon_threadsafe(inbox.put_nowait, line.decode(errors="replace"))
        loop.call_soon_threadsafe(inbox.put_nowait, None)


class _TapClient(Control):
    def __init__(self, address: Address, inbox: Inbox) -> None:
        super().__init__(address, timeout_s=ANSWER_S)
        self._inbox = inbox
        self._next_number = 0

    def _on_push(self, message: Any) -> None:
        if message["n"] != self._next_number:
            self._inbox.put_nowait(Mark("gap", message["t_ms"]))
        self._next_number = message["n"] + 1
        self._inbox.put_nowait(entry_of(message, message.get("data", b"")))

    def _on_disconnect(self) -> None:
        self._inbox.put_nowait(PenstreamError("the daemon has stopped; the recording is whole up to there"))


@asynccontextmanager
async def _tapped(job: Job, inbox: Inbox, say: Say) -> AsyncIterator[Tapped]:
    url = parse_pen(job.pen).url if job.pen and ":" in job.pen else None
    async with _TapClient(job.address, inbox) as client:
        if name := await _name_in_daemon(client, url or job.pen):
            reply = await client.request("tap", pen=name)
            say(f"{name}: in use by the daemon, which goes on reading it")
            yield reply["decoding"], reply["pause_ms"]
            return
    config = load_config(job.config, [job.pen] if job.pen and url else ())
    pens = [pen for pen in config.pens if pen.transport != REPLAY and (url or job.pen in (None, pen.name))]
    if len(pens) != 1:
        raise PenstreamError("which pen? Give --pen its name, or its URL as `penstream pens` prints it")
    pen = Pen(pens[0], on_status=_reporter(pens[0].name, inbox, say), state_dir=config.state_dir)
    pen.tap(inbox.put_nowait)
    task = asyncio.create_task(pen.run())
    try:
        yield pen.config.decoding, None
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _name_in_daemon(client: Control, wanted: str | None) -> str | None:
    address = client.address
    if isinstance(address, Local) and not os.access(address.folder / "control.sock", os.F_OK):
        return None
    try:
        pens = (await client.request("status"))["pens"]
    except Unreachable:
        if isinstance(address, Local):  # the socket of a daemon that was killed
            return None
        raise
    devices = [pen for pen in pens if pen["url"] and not pen["url"].startswith(REPLAY)]
    names: list[str] = [pen["pen"] for pen in devices if wanted in (None, pen["pen"], pen["url"])]
    if len(names) > 1:
        raise PenstreamError(f"which pen? Give --pen one of {', '.join(names)}")
    return names[0] if names else None


def _reporter(name: str, inbox: Inbox, say: Say) -> Callable[[Status], None]:
    said = "stopped"

    def report(status: Status) -> None:
        nonlocal said
        if status.state == "failed":
            inbox.put_nowait(PenstreamError(f"{name}: {status.cause}"))
        elif (news := status.cause or status.state) not in (said, "stopped", "waiting"):
            say(f"{name}: {news}")
            said = news

    return report
