"""Fuzzes one codec with atheris: `python tests/protocols/pens/fuzz.py CODEC FOLDER -max_total_time=600`."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["penstream"]):
    from test_every_codec import EMULATORS, check_any_input, loops, reports_of

    from penstream.tools.emulators.loopback import Loopback

name, corpus = sys.argv.pop(1), Path(sys.argv[1])
corpus.mkdir(exist_ok=True)
for variant, make in EMULATORS.items():
    if (emulator := make()).codec == name:
        messages = [traffic.data for traffic in Loopback(emulator).opening]
        reports = reports_of(emulator, [stroke[:4] for stroke in loops(0, 2)])
        (corpus / f"{variant}-start").write_bytes(b"\0\0" + b"".join(messages))
        (corpus / f"{variant}-ink").write_bytes(b"\0\x7f" + b"".join(reports))
        (corpus / f"{variant}-report").write_bytes(b"\0\x7f" + reports[1])


def target(data):
    if len(data) > 2:
        check_any_input(name, data[2:], cut=data[0], depth=data[1])


atheris.Setup(sys.argv, target)
atheris.Fuzz()
