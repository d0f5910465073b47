import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from penstream.protocols.formats import read_ink
from penstream.protocols.ink import XY
from penstream.protocols.reading import Hints
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import PENSTREAM

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"

# A shell has its background jobs ignore Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real ink and captures beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared, the real ink and captures")
    return SHARED


@pytest.fixture(scope="session")
def real_word(shared):
    """A person's handwriting, placed on the page, that the recogniser reads right from its file."""
    from penstream.daemon.recognition.language import prepare  # numba, which many tests can do without
    from penstream.daemon.recognition.stored import recognize

    language = prepare(Hints("ar"))
    for ink in read_ink(shared / "ink" / "adab.dev.jsonl.xz"):
        reading = recognize(ink.strokes, language)
        if " " not in ink.text and reading.text == ink.text and reading.confidence > 0.9:
            break
    corner = np.concatenate(ink.strokes)[:, XY].min(axis=0)
    for stroke in ink.strokes:
        stroke[:, XY] += 10 - corner
    return ink


@pytest.fixture(scope="session", autouse=True)
def folders_of_our_own(tmp_path_factory):
    """No test sees the user's config, state or sockets. Word lists are slow to build, so they are kept."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PENSTREAM_SOCKET_DIR"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("XDG_CACHE_HOME", str(CHECKOUT / "build" / "test-cache"))
        yield


@pytest.fixture(scope="session")
def cli():
    """Runs `penstream` with those arguments, to its end."""
    return lambda *args: subprocess.run([*PENSTREAM, *map(str, args)], capture_output=True, text=True)


@pytest.fixture
def pen():
    """An emulated Neo pen on a pty."""
    with PtyPen(NeoEmulator()) as pen:
        yield pen


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--forbid-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and --forbid-skips is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
