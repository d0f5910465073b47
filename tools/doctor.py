"""The checks of `penstream doctor`. Each finding that is not ok comes with its remedy."""

import asyncio
import errno
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import platformdirs

from penstream.daemon.alphabets.folder import taught_names
from penstream.daemon.alphabets.store import load_matcher
from penstream.daemon.config import Config, load_config
from penstream.daemon.recognition.language import MODELS, SHIPPED
from penstream.daemon.recognition.model import load_model
from penstream.drivers import serial
from penstream.drivers.bus import ADAPTER, bluez_objects, system_bus
from penstream.drivers.discovery import wired_pens
from penstream.drivers.evdev import UDEV_REMEDY
from penstream.drivers.memory import Memories
from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.config import REPLAY, PenConfig, parse_pen
from penstream.protocols.pens.devices import DEVICES
from penstream.protocols.pens.smartpad import not_registered

Level = Literal["ok", "note", "problem"]
Finding = tuple[Level, str]

_HOLDER_REMEDIES = {
    "ModemManager": f"to keep it off the port, {UDEV_REMEDY}",
    "inputattach": "the pen is then an input device: use the evdev URL that `penstream pens` prints",
}


def examine(config_path: Path | None, pen_urls: Sequence[str]) -> Iterator[Finding]:
    try:
        config = load_config(config_path, pen_urls)
    except PenstreamError as error:
        yield "problem", f"config: {error}. Correct it, and run this again"
        return
    memories = Memories(config.state_dir)
    if not config.pens:
        yield "note", "pens: none is configured; `penstream pens` prints the URL of each that is there"
        for found in wired_pens():
            if found.url and found.url.startswith("evdev"):
                yield _node(parse_pen(found.url))
    for pen in config.pens:
        if pen.transport in ("serial", "evdev"):
            yield _node(pen)
        elif pen.transport == REPLAY and not os.access(pen.target, os.R_OK):
            yield "problem", f"{pen.name}: {pen.target} is missing or unreadable: correct the pen's URL"
    yield from _remembered(config.pens, memories)
    yield asyncio.run(_bluez(is_needed=any(pen.transport in ("ble", "rfcomm") for pen in config.pens)))
    yield _model(config)
    yield _folder("cache", platformdirs.user_cache_path("penstream"), "XDG_CACHE_HOME")
    yield _folder("state", memories.folder, "`state_dir`")


def _node(pen: PenConfig) -> Finding:
    path, is_port = Path(pen.target), pen.transport == "serial"
    if not os.access(path, os.F_OK):
        return (
            "problem",
            f"{pen.name}: {path} does not exist: plug it in, or ask `penstream pens` for its URL",
        )
    if not os.access(path, os.R_OK | os.W_OK * is_port):
        refusal = serial.explain(pen.target, OSError(errno.EACCES, ""))
        return "problem", f"{pen.name}: " + (
            refusal if is_port else f"no permission to read {path}: {UDEV_REMEDY}"
        )
    if not (path.is_char_device() or (path.is_fifo() and not is_port)):
        return "problem", f"{pen.name}: {path} is not a device: ask `penstream pens` for the pen's URL"
    # Any number of programs can read an input device.
    for process, name, is_ours in _holders(path) if is_port else ():
        if is_ours:
            return "ok", f"{pen.name}: penstream (process {process}) is using {path}"
        remedy = _HOLDER_REMEDIES.get(name, "close that program")
        return "problem", f"{pen.name}: {path} is busy, held by {name} (process {process}): {remedy}"
    unseen = " (only root sees other users' programs)" if is_port and os.geteuid() else ""
    return "ok", f"{pen.name}: {path} is there and free to use{unseen}"


def _holders(path: Path) -> Iterator[tuple[str, str, bool]]:
    node = path.resolve()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            files = {fd.readlink() for fd in process.glob("fd/*") if fd.is_symlink()}
            # An emulator holds both ends of its pty.
            if node in files and not (node.parent.name == "pts" and "ptmx" in {file.name for file in files}):
                words = (process / "cmdline").read_bytes().split(b"\0")
                is_ours = b"run" in words and any(b"penstream" in word for word in words[:3])
                yield process.name, (process / "comm").read_text().strip(), is_ours


def _remembered(pens: Sequence[PenConfig], memories: Memories) -> Iterator[Finding]:
    for pen in pens:
        copies = [device for device in DEVICES if device.codec == pen.codec and device.own_copy]
        # A Neo says whether it does, and once it has, that is reported below.
        has_told = pen.codec == "neo" and (pen.identity or pen.target) in memories.identities()
        if copies and not has_told and pen.offline_storage is not False:
            yield "note", f"{pen.name}: such a pen can keep its own copy of the ink. {copies[0].own_copy}"
    neo = next(device for device in DEVICES if device.codec == "neo" and device.own_copy)
    pads = {pen.target: pen for pen in pens if pen.codec == "smartpad"}
    for identity in sorted({*memories.identities(), *pads}):
        try:
            memory = memories.load(identity)
        except PenstreamError as error:
            yield "problem", f"{error}. Make sure of the pen's password, then delete the file"
            continue
        if memory.keeps_ink:
            yield "note", f"{memory.model} {identity} keeps its own copy of the ink. {neo.own_copy}"
        if identity in pads and not memory.host_id:
            yield "problem", f"{pads[identity].name}: {not_registered(pads[identity].url)}"
        if memory.passwords and "accepted" not in memory.passwords.values():
            yield "note", f"{identity} has not accepted its password: correct `password` in the config file"


async def _bluez(is_needed: bool) -> Finding:
    level: Level = "problem" if is_needed else "note"
    try:
        async with asyncio.timeout(10), system_bus() as bus:
            adapters = (await bluez_objects(bus, ADAPTER)).values()
    except PenstreamError as error:
        return level, f"Bluetooth: {error}"
    except TimeoutError:
        return level, "Bluetooth: BlueZ does not answer: run `sudo systemctl restart bluetooth`"
    if not adapters:
        return level, "Bluetooth: there is no adapter: plug one in, or run `rfkill unblock bluetooth`"
    if not any(adapter["Powered"] for adapter in adapters):
        return level, "Bluetooth: it is switched off: run `rfkill unblock bluetooth; bluetoothctl power on`"
    return "ok", "Bluetooth: BlueZ is running, and an adapter is on"


def _model(config: Config) -> Finding:
    if not config.model and config.lang in taught_names():
        try:
            return "ok", f"model: the taught alphabet {load_matcher(config.lang).version} reads {config.lang}"
        except PenstreamError as error:
            return "problem", f"model: {error}"
    if not config.model and config.lang not in SHIPPED:
        known = ", ".join((*SHIPPED, *taught_names()))
        return "problem", f"model: there is none for {config.lang!r}: set `lang` to {known}"
    try:
        model = load_model(config.model or MODELS / SHIPPED[config.lang])
    except (PenstreamError, OSError) as error:
        remedy = "correct or remove `model` in the config file" if config.model else "install penstream again"
        return "problem", f"model: {error}: {remedy}"
    return "ok", f"model: {model.version} reads {config.lang}"


def _folder(role: str, folder: Path, setting: str) -> Finding:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.access(each, os.F_OK))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(bytes(4096))
    except OSError as error:
        remedy = f"make it a folder with room that you can write to, or set {setting} to one"
        return "problem", f"{role}: cannot write in {folder} ({error.strerror}): {remedy}"
    return "ok", f"{role}: {folder} can be written"
