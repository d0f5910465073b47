"""The running daemon's state: its pens, its language and its leases."""

import asyncio

from penstream.daemon.config import Config
from penstream.daemon.leases import Leases
from penstream.daemon.pipeline import Settings, Shared
from penstream.daemon.publisher import Publisher
from penstream.daemon.recognition.language import Language, prepare
from penstream.daemon.replay import ReplayedPen
from penstream.daemon.sources import Device, FedPen, Source
from penstream.daemon.turns import Turns
from penstream.daemon.writers.live import Writers
from penstream.daemon.writers.store import Store
from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.config import REPLAY
from penstream.protocols.reading import Hints

MAX_FED_PENS = 256


def _writer_store(config: Config) -> Store | None:
    return Store(config.writer_store) if config.writers else None


class Hub:
    def __init__(self, config: Config, language: Language, publisher: Publisher) -> None:
        self.config = config
        self.language = language
        self.publisher = publisher
        self.shared = Shared(publisher, Turns(), Writers(_writer_store(config)))
        self.pens: dict[str, Source] = {}
        self.leases = Leases(config.socket_dir / "private.json", self._follow_leases)
        self._connect_devices()

    def pen(self, name: str) -> Source:
        if name not in self.pens:
            raise PenstreamError(f"there is no pen named {name!r}")
        return self.pens[name]

    def device(self, name: str) -> Device:
        if not isinstance(pen := self.pen(name), Device):
            raise PenstreamError(f"{name} is fed by a client or a file, and is no device")
        return pen

    def fed_pen(self, name: str) -> FedPen:
        if name not in self.pens:
            if sum(isinstance(pen, FedPen) for pen in self.pens.values()) >= MAX_FED_PENS:
                raise PenstreamError(f"clients already feed {MAX_FED_PENS} pens, which is the limit")
            self.pens[name] = FedPen(name, self.shared, self._settings(name), self.config)
        if not isinstance(pen := self.pens[name], FedPen):
            raise PenstreamError(f"{name} is a device: feed a pen of another name")
        return pen

    async def prepare(self, hints: Hints) -> Language:
        """Off the loop, so that no pen waits for a word list."""
        model = self.config.model if hints.lang == self.config.lang else None
        return await asyncio.to_thread(prepare, hints, model)

    async def reconfigure(self, config: Config, language: Language) -> None:
        """Pens whose settings have not changed stay connected. Those that had failed try again."""
        self.config, self.language = config, language
        self.shared.writers.store = _writer_store(config)
        names = {pen.name for pen in config.pens}
        for pen in list(self.pens.values()):
            if isinstance(pen, Device | ReplayedPen):
                stays = pen.config in config.pens and pen.status()["state"] != "failed"
            else:
                stays = pen.name not in names
            if not stays:
                await pen.stop()
                del self.pens[pen.name]
        self._connect_devices()
        self._follow_leases()

    async def stop(self) -> None:
        """Disconnect the pens and publish their open words."""
        await asyncio.gather(*(pen.stop() for pen in self.pens.values()))
        await self.shared.writers.settle()

    def _connect_devices(self) -> None:
        for pen in self.config.pens:
            if pen.name in self.pens:
                continue
            settings = self._settings(pen.name)
            if pen.transport == REPLAY:
                self.pens[pen.name] = ReplayedPen(pen, self, settings)
            else:
                self.pens[pen.name] = Device(pen, self.shared, settings, self.config)

    def _settings(self, pen: str) -> Settings:
        return self.leases.settings(pen, self.language)

    def _follow_leases(self) -> None:
        for pen in self.pens.values():
            pen.follow(self._settings(pen.name))
