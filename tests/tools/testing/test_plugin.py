"""The plugin, as another project's tests use it."""

import subprocess
import sys

import pytest

from penstream.protocols.formats import write_ink
from penstream.protocols.ink import Ink
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.faults import Faults

THEIR_TESTS = """
import pytest
from penstream.tools.client import Client

@pytest.mark.penstream(lexicon="words.txt")
def test_word(penstream):
    penstream.write("مرحبا")
    assert penstream.wait_for_text() == "مَرحبا"
    with Client() as client:
        assert client.request("describe")["pens"] == ["pen"]
"""


def test_it_needs_no_conftest(tmp_path):
    (tmp_path / "test_theirs.py").write_text(THEIR_TESTS)
    (tmp_path / "words.txt").write_text("مَرحبا\nكتاب\n")
    command = [sys.executable, "-m", "pytest", "--strict-markers", "-p", "no:hypothesispytest"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in result.stdout, result.stdout


def test_writing_waiting_clearing_and_replaying(penstream, tmp_path):
    assert penstream.wait_for_text() == ""
    penstream.write("مرحبا", faults=Faults(jitter_ms=20, burst_ms=50))
    assert penstream.wait_for_text("مرحبا") == "مرحبا"
    with pytest.raises(AssertionError, match="the text is 'مرحبا', and not 'كتاب'"):
        penstream.wait_for_text("كتاب", timeout_s=0.1)

    penstream.clear()
    write_ink(tmp_path / "two.inkml", [Ink(word, draw_text(word)) for word in ("كتاب", "سلام")])
    penstream.write(tmp_path / "two.inkml")
    assert penstream.wait_for_text().split() == ["كتاب", "سلام"]
    assert penstream.replay(tmp_path / "two.inkml").text == "كتاب\nسلام"


def test_writing_goes_on_after_a_restart_of_the_daemon(penstream):
    penstream.write("مرحبا")
    assert penstream.wait_for_text() == "مرحبا"
    penstream.daemon.stop()
    penstream.daemon.start()
    penstream.write("كتاب")
    assert penstream.wait_for_text() == "مرحبا" + "كتاب"
