import json
import os
import subprocess
from pathlib import Path

import pytest

from penstream.drivers.discovery import wired_pens
from penstream.protocols.pens.config import parse_pen
from penstream.tools.doctor import examine
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.bluetooth import BlePen, RfcommPen
from penstream.tools.emulators.bluez import ADAPTER_PATH
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.emulators.line import LineEmulator
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.smartpad import SmartpadEmulator
from penstream.tools.rig import Daemon, wait_until


def test_pens_prints_the_url_of_each_and_connects_to_none(bluez, cli):
    pens = [BlePen(emulator, bluez) for emulator in (NeoEmulator(), SmartpadEmulator(), LineEmulator())]
    others = [BlePen(LineEmulator(), bluez, name="Heart rate")]
    paired = [RfcommPen(emulator, bluez) for emulator in (AnotoEmulator(), BoogieEmulator())]
    for pen in pens + others:
        pen.plug()
    found = [json.loads(line) for line in cli("pens", "--scan", 1, "--json").stdout.splitlines()]
    notes = {pen["url"]: pen["note"] for pen in found if "+ble" in pen["url"] or "+rfcomm" in pen["url"]}
    assert set(notes) == {pen.url for pen in pens + paired}
    assert "--register" in notes[pens[1].url]
    assert not any(pen.connections for pen in pens + others)


def test_pens_without_bluetooth_says_why(cli):
    result = cli("pens")
    assert result.returncode == 0 and "systemctl enable --now bluetooth" in result.stderr


def test_wired_pens_are_found_by_their_stable_names(tmp_path):
    files = {
        "input/event4/device/name": "Wacom Pen\n",
        "input/event4/device/capabilities/abs": "1000003\n",
        "input/event4/device/capabilities/key": "1c03 0 0 0 0 0\n",
        "input/event5/device/capabilities/abs": "3\n",  # the pad's buttons
        "input/event5/device/capabilities/key": "800 1ff 0 0 0 0\n",
        "tty/ttyS0/device/id": "PNP0501\n",
        "tty/ttyS4/device/id": "WACf004\n",
    }
    for name, text in {
        **{f"sys/class/{name}": text for name, text in files.items()},
        "dev/rfcomm0": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "dev/input/by-id").mkdir(parents=True)
    (tmp_path / "dev/input/by-id/usb-Wacom").symlink_to("../event4")
    urls = [found.url.replace(str(tmp_path), "") for found in wired_pens(tmp_path)]
    assert urls == [
        "evdev:///dev/input/by-id/usb-Wacom",
        "isdv4+serial:///dev/ttyS4?baud=19200",
        "KIND+serial:///dev/rfcomm0",
    ]
    assert parse_pen(urls[1]).baud == 19200


@pytest.fixture
def doctor(cli, tmp_path):
    def run(*args, config=""):
        (tmp_path / "config.toml").write_text(f'state_dir = "state"\n{config}')
        return cli("doctor", "--config", tmp_path / "config.toml", *args)

    return run


def test_doctor_finds_nothing_wrong_but_tells_of_the_pens_own_copy(bluez, drive, pen, doctor, tmp_path):
    host = drive(pen.url)
    wait_until(lambda: list(tmp_path.glob("state/pens/*.json")))
    host.stop()
    heard = bytes(pen.emulator.heard)
    result = doctor("--pen", pen.url)
    assert result.returncode == 0, result.stdout
    assert "9c7bd2010203 keeps its own copy of the ink" in result.stdout
    assert "offline_storage = false" in result.stdout
    assert pen.emulator.heard == heard


def test_doctor_names_each_problem_with_its_remedy(bluez, pen, doctor, tmp_path, monkeypatch):
    bluez.do(lambda: bluez.change(ADAPTER_PATH, Powered=False))
    (tmp_path / "model.npz").write_text("no model")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "model.npz"))
    urls = pen.url, f"evdev://{tmp_path}/gone", "smartpad+ble://0123456789ab"
    with subprocess.Popen(
        ["sh", "-c", 'exec 3<"$0"; echo; exec cat', pen.path], stdin=-1, stdout=-1
    ) as holder:
        holder.stdout.readline()
        result = doctor(*(f"--pen={url}" for url in urls), config='model = "model.npz"')
    problems = [line for line in result.stdout.splitlines() if line.startswith("problem")]
    remedies = (
        f"(process {holder.pid}): close",
        "plug it in",
        "--register",
        "power on",
        "`model`",
        "XDG_CACHE_HOME",
    )
    assert result.returncode == 1
    assert all(remedy in line for line, remedy in zip(problems, remedies, strict=True)), problems


def test_doctor_explains_missing_permissions(pen, tmp_path, monkeypatch):
    """Tests may run as root, whom nothing is denied."""
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK and Path(path).exists())
    findings = examine(None, [pen.url, f"evdev://{tmp_path}"])
    for remedy in ("usermod -aG dialout", "service udev"):
        level, text = next(findings)
        assert level == "problem" and remedy in text


def test_sigterm_disconnects_a_ble_pen_whose_text_was_published(bluez):
    with (
        BlePen(NeoEmulator(), bluez) as pen,
        Daemon({"desk": pen.url}) as daemon,
        daemon.subscribe() as client,
    ):
        pen.play(draw_text("مرحبا"), speed=20)
        assert client.wait_for("final", pen="desk")["text"] == "مرحبا"
        assert daemon.stop() == 0
        assert not pen.is_connected
