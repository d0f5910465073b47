import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from penstream.daemon.config import load_config
from penstream.protocols.pens.devices import DEVICES
from penstream.tools.client import Client
from penstream.tools.drawing import draw_text
from penstream.tools.installer import udev_rules
from penstream.tools.rig import PENSTREAM, START_S

CHECKOUT = Path(__file__).resolve().parents[2]
NOBODY = 65534


def analyze(*arguments, **options):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs Debian's systemd")
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize(("scope", "options"), [("user", ["--ibus"]), ("system", ["--system"])])
def test_the_units_verify_and_uninstall_leaves_the_config(cli, tmp_path, scope, options):
    assert cli("service", "install", "--kiosk", *options, "--root", tmp_path / "root").returncode == 0
    units = list(tmp_path.rglob("*.service"))
    assert len(units) == {"user": 3, "system": 2}[scope]
    assert all(f'ExecStart="{sys.executable}"' in unit.read_text() for unit in units)
    verdict = analyze("verify", f"--{scope}", *units, env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)})
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    assert (
        cli("service", "uninstall", *options[: scope == "system"], "--root", tmp_path / "root").returncode
        == 0
    )
    [config] = (path for path in (tmp_path / "root").rglob("*") if path.is_file())
    assert load_config(config).lang == "ar"


@pytest.mark.parametrize("name", ["penstream.service", "penstream-kiosk.service"])
def test_the_system_units_are_hardened(name):
    report = analyze("security", "--offline=true", CHECKOUT / "systemd" / "system" / name).stdout
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) <= 2.5


def test_every_device_node_has_a_rule(cli, tmp_path):
    assert cli("service", "udev", "--root", tmp_path).returncode == 0
    [path] = tmp_path.rglob("*.rules")
    assert path.name < "73-seat-late.rules"
    for rules, access in ((path.read_text(), "uaccess"), (udev_rules(is_system=True), "OWNER")):
        for match in filter(None, (device.udev for device in DEVICES)):
            assert any(match in line and access in line for line in rules.splitlines())


def test_readiness_watchdog_reload_and_stop_reach_the_notify_socket(tmp_path):
    def heard():
        return iter(lambda: notices.recv(4096).decode().partition("\n")[0], None)

    name = f"penstream-test-{os.getpid()}"
    env = os.environ | {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "150000"}
    command = [*PENSTREAM, "run", "--socket-dir", tmp_path, "--pen", f"neo+serial://{tmp_path}/absent"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(f"\0{name}")
        notices.settimeout(START_S)
        with subprocess.Popen(command, env=env) as daemon:
            try:
                assert "READY=1" in heard() and (tmp_path / "control.sock").exists()
                assert all("WATCHDOG=1" in heard() for _ in range(3))
                daemon.send_signal(signal.SIGHUP)
                assert "RELOADING=1" in heard() and "READY=1" in heard()
                daemon.terminate()
                assert "STOPPING=1" in heard() and daemon.wait(30) == 0
            finally:
                daemon.kill()


def test_an_unprivileged_user_runs_a_read_only_install():
    """With the system unit's environment, and an empty cache: so this is also the first start."""
    python = f"/usr/bin/python{sysconfig.get_python_version()}"
    if os.geteuid() or not Path(python).exists():
        pytest.skip(f"needs root, to become another user, and {python}")
    with tempfile.TemporaryDirectory() as scratch:
        install, var = Path(scratch, "install"), Path(scratch, "var")
        for package in ("protocols", "drivers", "daemon", "tools"):
            shutil.copytree(
                CHECKOUT / package, install / "penstream" / package, ignore=lambda *_: ["__pycache__"]
            )
        var.mkdir()
        os.chown(var, NOBODY, NOBODY)
        Path(scratch).chmod(0o755)
        env = {"PYTHONPATH": f"{install}:{sysconfig.get_path('purelib')}", "HOME": "/nonexistent"}
        env |= {name: f"{var}/{name}" for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
        command = [python, "-P", *PENSTREAM[1:], "run", "--socket-dir", var / "run"]
        options = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/", "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=env, text=True, **options) as daemon:
            try:
                log = []
                assert any(log.append(line) or line.startswith("ready") for line in daemon.stderr), log
                with Client(var / "run", timeout_s=30) as client:
                    strokes = [stroke.tolist() for stroke in draw_text("مرحبا")]
                    assert client.request("recognize", strokes=strokes)["text"] == "مرحبا"
            finally:
                daemon.terminate()
        assert list((var / "NUMBA_CACHE_DIR").rglob("*.code"))
