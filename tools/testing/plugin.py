"""The pytest plugin. Every test run on the machine loads it, so it imports nothing until it is used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from penstream.tools.emulators.emulator import Player
    from penstream.tools.rig import Daemon
    from penstream.tools.testing.desk import Desk


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "penstream(**settings): keys of the config file of the test's daemon")


@pytest.fixture
def penstream_pen() -> Iterator["Player"]:
    """An emulated Neo pen on a pty. Override it for another."""
    from penstream.tools.emulators.neo import NeoEmulator
    from penstream.tools.emulators.pty import PtyPen

    with PtyPen(NeoEmulator()) as pen:
        yield pen


@pytest.fixture
def penstream_daemon(
    penstream_pen: "Player", request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator["Daemon"]:
    """A real daemon of the test's own, which reads that pen. Clients find it through the environment."""
    from pathlib import Path

    from penstream.tools.rig import Daemon

    markers = reversed(list(request.node.iter_markers("penstream")))
    settings = {key: value for marker in markers for key, value in marker.kwargs.items()}
    settings |= {
        key: Path(settings[key]).absolute() for key in settings.keys() & {"lexicon", "boost", "model"}
    }
    with Daemon({"pen": penstream_pen.url}, **settings) as daemon:
        monkeypatch.setenv("PENSTREAM_SOCKET_DIR", str(daemon.socket_dir))
        yield daemon


@pytest.fixture
def penstream(penstream_daemon: "Daemon", penstream_pen: "Player") -> Iterator["Desk"]:
    """Has `write(ink)`, `wait_for_text()` and `replay(path)`."""
    from penstream.tools.testing.desk import Desk

    with Desk(penstream_daemon, penstream_pen) as desk:
        yield desk
