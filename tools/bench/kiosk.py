"""What a page waits for through the kiosk's bridge, against asking the daemon itself."""

import asyncio
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import aiohttp
import zmq

from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.caller import LARGE_LEXICON, calling, connected, names, request
from penstream.tools.bench.ink import page
from penstream.tools.bench.repeats import median_ms
from penstream.tools.rig import PATIENCE_S, PENSTREAM, Daemon

BASELINE = "without the bridge"


class _Page:
    def __init__(self, runner: asyncio.Runner, bridge: aiohttp.ClientWebSocketResponse) -> None:
        self._runner, self._bridge = runner, bridge

    def ask(self, request: dict[str, Any], answer: str) -> None:
        self._runner.get_loop().run_until_complete(self._ask(request, answer))

    async def _ask(self, request: dict[str, Any], answer: str) -> None:
        await self._bridge.send_json(request)
        while (await self._bridge.receive_json(timeout=PATIENCE_S))["kind"] != answer:
            pass


def compare(setup: Setup) -> Iterator[Comparison]:
    strokes = islice(page(setup.inks), 2 if setup.quick else 20)
    points = [point for stroke in strokes for point in stroke.tolist()]
    with Daemon() as daemon, calling(daemon.socket_dir) as caller:
        with connected(daemon.socket_dir, "ink", zmq.SUB) as ink:

            def feed(point: list[float]) -> None:
                caller.ask(request("feed", pen="direct", points=[point]))
                ink.recv_multipart()

            direct_ms = median_ms(feed, points)
        caller.ask(request("cancel"))
        with _page_of(daemon) as web:
            for size in (10, LARGE_LEXICON):
                lexicon, runs = names(size, 0), 1 if setup.quick else 9
                (daemon.folder / f"{size}.txt").write_text("\n".join(lexicon))
                caller.ask(lease := request("lease", lexicon=lexicon))
                focus = {"op": "focus", "context": "field", "lexicon": str(size)}
                ours_ms = median_ms(lambda each: web.ask(each, "focused"), [focus] * runs)
                name = f"Kiosk, focus with a lexicon of {size:,}"
                yield Comparison(name, ours_ms, BASELINE, median_ms(caller.ask, [lease] * runs), "ms")
            caller.ask(request("release"))
            web.ask({"op": "focus", "context": "field"}, "focused")
            ours_ms = median_ms(lambda p: web.ask({"op": "ink", "points": [p], "lift": False}, "ink"), points)
            yield Comparison("Kiosk, a point there and back", ours_ms * 1000, BASELINE, direct_ms * 1000)


@contextmanager
def _page_of(daemon: Daemon) -> Iterator[_Page]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    origin, token = f"http://127.0.0.1:{port}", daemon.folder / "token"
    options = f"--port={port}", f"--token-file={token}", f"--lexicons={daemon.folder}"
    command = *PENSTREAM, "kiosk", f"--socket-dir={daemon.socket_dir}", *options

    async def connect() -> tuple[aiohttp.ClientSession, aiohttp.ClientWebSocketResponse]:
        session, query = aiohttp.ClientSession(), {"token": token.read_text().strip()}
        return session, await session.ws_connect(f"{origin}/penstream/socket", params=query, origin=origin)

    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, asyncio.Runner() as runner:
        try:
            assert server.stdout
            server.stdout.readline()
            session, bridge = runner.run(connect())
            (web := _Page(runner, bridge)).ask({"op": "clear"}, "online")
            yield web
            runner.run(session.close())
        finally:
            server.kill()
