"""Who may connect. Another user is played by `nobody`, which takes root."""

import os
import socket
import stat
import subprocess
import sys

import pytest

from penstream.tools.client import Client, Remote, Unreachable
from penstream.tools.drawing import draw_text
from penstream.tools.rig import Daemon, Subscriber

NOBODY = 65534
CONNECT = """
import os, socket, sys
os.setgroups([]), os.setgid(int(sys.argv[2])), os.setuid(65534)
for name in ("text", "ink", "control"):
    print(socket.socket(socket.AF_UNIX).connect_ex(f"{sys.argv[1]}/{name}.sock"))
"""


def errors_of_another_user(daemon, gid):
    if os.geteuid():
        pytest.skip("needs root, to become another user")
    daemon.folder.chmod(0o755)
    return subprocess.check_output(
        [sys.executable, "-c", CONNECT, daemon.socket_dir, str(gid)], text=True
    ).split()


def test_another_user_is_refused_even_in_an_open_folder():
    with Daemon() as daemon:
        assert stat.S_IMODE(daemon.socket_dir.stat().st_mode) == 0o700
        assert errors_of_another_user(daemon, NOBODY) == ["13"] * 3
        daemon.socket_dir.chmod(0o755)
        assert errors_of_another_user(daemon, NOBODY) == ["13"] * 3


def test_the_group_is_admitted():
    if os.geteuid():
        pytest.skip("needs root, to become another user")
    with Daemon(group="nogroup") as daemon:
        assert errors_of_another_user(daemon, NOBODY) == ["0"] * 3
        assert errors_of_another_user(daemon, NOBODY - 1) == ["13"] * 3


def free_ports():
    """The first of three."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
            try:
                with (
                    socket.create_server(("127.0.0.1", port + 1)),
                    socket.create_server(("127.0.0.1", port + 2)),
                ):
                    return port
            except (OSError, OverflowError):
                continue


def test_tcp_admits_only_listed_keys(cli, tmp_path):
    for name in ("server", "listed", "unlisted"):
        assert cli("keys", tmp_path / name).returncode == 0
    assert stat.S_IMODE((tmp_path / "server.key_secret").stat().st_mode) == 0o600
    assert "exists already" in cli("keys", tmp_path / "server").stderr
    port, server_key = free_ports(), tmp_path / "server.key"
    tcp = {"port": port, "key": tmp_path / "server.key_secret", "allowed_keys": [tmp_path / "listed.key"]}
    with Daemon(tcp=tcp) as daemon:
        with Subscriber(
            Remote("127.0.0.1", port, tmp_path / "listed.key_secret", server_key), timeout_s=30
        ) as client:
            client.feed("far", draw_text("مرحبا"))
            client.wait_for("final", text="مرحبا")
        for keys in ((tmp_path / "unlisted.key_secret", server_key), ()):
            with (
                pytest.raises(Unreachable, match="your key"),
                Client(Remote("127.0.0.1", port, *keys), timeout_s=1),
            ):
                pass
        options = "--key", tmp_path / "listed.key_secret", "--server-key", server_key
        assert cli("status", "--connect", f"127.0.0.1:{port}", *options).returncode == 0
        assert cli("status", "--socket-dir", daemon.socket_dir).returncode == 0
        assert daemon.stop() == 0
