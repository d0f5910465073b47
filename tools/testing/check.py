"""Runs recordings against the text that is expected of them."""

import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import is_ink
from penstream.protocols.formats.output import replacing
from penstream.protocols.formats.source import opened
from penstream.tools.rig import Daemon
from penstream.tools.testing.replays import replay


class Result(NamedTuple):
    name: str
    faults: list[str]
    note: str = ""
    seconds: float = 0.0


def find_recordings(folder: Path) -> list[Path]:
    """Every ink file in it or below it, in order."""
    paths = (path for path in folder.rglob("*") if is_ink(path) and not path.is_dir())
    return sorted(
        path for path in paths if not any(p.startswith(".") for p in path.relative_to(folder).parts)
    )


def check(daemon: Daemon, folder: Path, path: Path, budget_ms: float, speed: float, renew: bool) -> Result:
    name, start_s = str(path.relative_to(folder)), time.monotonic()
    expectation = path.with_suffix(".txt")
    faults, note = [], ""
    try:
        played = replay(daemon, path, speed)
        note = f"delay {played.delay_ms:.0f} ms"
        if played.lost:
            faults.append(f"samples were lost: {played.lost}")
        if played.delay_ms > budget_ms:
            faults.append(f"the delay of {played.delay_ms:g} ms is over the budget of {budget_ms:g} ms")
        expected = _expected(expectation)
        if expected == played.text:
            pass
        elif renew and not played.lost:
            with replacing(expectation) as file:
                file.write(f"{played.text}\n".encode())
            note += f", renewed: {played.text!r}" + f" for {expected!r}" * (expected is not None)
        elif expected is None:
            faults.append(f"there is no {expectation.name}; --renew would write {played.text!r} in it")
        else:
            faults.append(f"expected {expected!r}, and read {played.text!r}")
    except PenstreamError as error:
        faults.append(str(error))
    return Result(name, faults, note, time.monotonic() - start_s)


def write_junit(path: Path, results: Sequence[Result]) -> None:
    def printable(text: str) -> str:
        return "".join(each if each.isprintable() else " " for each in text)

    suites = ElementTree.Element("testsuites")
    counts = {"tests": str(len(results)), "failures": str(sum(bool(each.faults) for each in results))}
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="penstream", errors="0")
    for name, faults, note, seconds in results:
        case = ElementTree.SubElement(
            suite, "testcase", classname="penstream", name=printable(name), time=f"{seconds:.3f}"
        )
        if faults:
            ElementTree.SubElement(case, "failure", message=printable("; ".join(faults)))
        ElementTree.SubElement(case, "system-out").text = printable(note)
    with replacing(path) as file:
        file.write(ElementTree.tostring(suites, "utf-8", xml_declaration=True))


def _expected(path: Path) -> str | None:
    if not path.exists():
        return None
    with opened(path) as source:
        return unicodedata.normalize("NFC", "\n".join(filter(None, map(str.strip, source.lines()))))
