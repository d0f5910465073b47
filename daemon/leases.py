"""Whose settings each pen follows.

A private lease that lapses, or that a restart finds, stays on as a mute until someone lifts it.
"""

import asyncio
import itertools
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from penstream.daemon.pipeline import Settings
from penstream.daemon.publisher import NOBODY, Holder
from penstream.daemon.recognition.language import Language
from penstream.protocols.errors import PenstreamError

FILE_VERSION = 1
log = logging.getLogger(__name__)
_serials = itertools.count(1)


@dataclass(frozen=True)
class Lease:
    holder: Holder
    pen: str | None  # None for every pen
    private: bool = False
    context: str | None = None
    language: Language | None = None  # None for the configured one
    ttl_s: float = 0.0
    lapsed: bool = False
    serial: int = 0


class Leases:
    """A client holds at most one. The holders of private ones are kept in `path`."""

    def __init__(self, path: Path, on_change: Callable[[], object]) -> None:
        self._path = path
        self._on_change = on_change
        self._leases = {lease.holder: lease for lease in _load_mutes(path)}
        self._saved = self._private()
        self._timers: dict[Holder, asyncio.TimerHandle] = {}

    def get(self, holder: Holder) -> Lease | None:
        return self._leases.get(holder)

    def settings(self, pen: str, language: Language) -> Settings:
        """The newest lease wins, but never a public one over a private one."""
        leases = [lease for lease in self._leases.values() if lease.pen in (None, pen)]
        if not leases:
            return Settings(language)
        lease = max(leases, key=lambda lease: (lease.private, not lease.lapsed, lease.serial))
        holder = NOBODY if lease.lapsed else lease.holder if lease.private else None
        return Settings(lease.language or language, lease.context, holder)

    def grant(self, lease: Lease) -> Lease:
        """Make it the newest lease."""
        lease = replace(lease, serial=next(_serials))
        self.set(lease.holder, lease)
        return lease

    def set(self, holder: Holder, lease: Lease | None) -> None:
        if timer := self._timers.pop(holder, None):
            timer.cancel()
        self._leases.pop(holder, None)
        if lease:
            self._leases[holder] = lease
            if not lease.lapsed:
                self.renew(holder)
        self._save()
        self._on_change()

    def renew(self, holder: Holder) -> None:
        lease = self._leases.get(holder)
        if not lease or lease.lapsed:
            raise PenstreamError("you hold no lease: it has lapsed, or the daemon has restarted")
        if timer := self._timers.get(holder):
            timer.cancel()
        remains = Lease(holder, lease.pen, private=True, lapsed=True) if lease.private else None
        self._timers[holder] = asyncio.get_running_loop().call_later(lease.ttl_s, self.set, holder, remains)

    def unmute(self) -> None:
        for lease in [lease for lease in self._leases.values() if lease.lapsed]:
            self.set(lease.holder, None)

    def _private(self) -> dict[str, str | None]:
        return {lease.holder.hex(): lease.pen for lease in self._leases.values() if lease.private}

    def _save(self) -> None:
        if (private := self._private()) == self._saved:
            return
        try:
            # Not atomic on purpose: a file that a crash or a full disk cuts short mutes every pen.
            self._path.write_text(json.dumps({"version": FILE_VERSION, "holders": private}))
            self._saved = private
        except OSError as error:
            log.error("cannot record the private leases in %s: %s", self._path, error.strerror)


def _load_mutes(path: Path) -> list[Lease]:
    try:
        holders = json.loads(path.read_bytes())["holders"]
        return [Lease(bytes.fromhex(key), pen, private=True, lapsed=True) for key, pen in holders.items()]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        log.warning("%s is damaged, so every pen starts muted", path)
        return [Lease(NOBODY, None, private=True, lapsed=True)]
