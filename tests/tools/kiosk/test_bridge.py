"""What reaches a page, seen without a browser."""

import asyncio

from aiohttp.test_utils import TestClient, TestServer, unused_port

from penstream.protocols.formats import write_ink
from penstream.protocols.ink import Ink
from penstream.tools.drawing import draw_text
from penstream.tools.kiosk.server import Kiosk
from penstream.tools.rig import PATIENCE_S, Daemon

SENTENCE = "السلام عليكم ورحمة الله وبركاته مرحبا بكم في مكتب الاستقبال"


def test_a_page_never_learns_who_is_writing(cli, tmp_path):
    write_ink(tmp_path / "hand.jsonl", [Ink("hand", draw_text(SENTENCE))])
    assert cli("writer", "enroll", "salma", tmp_path / "hand.jsonl", "--store", tmp_path).returncode == 0
    received = []

    async def visit(daemon, bystander, port):
        kiosk = Kiosk(daemon.socket_dir, port, "token", idle_s=0)
        async with TestClient(TestServer(kiosk.app(), port=port)) as http:
            page = await http.ws_connect("/penstream/socket?token=token", origin=f"http://127.0.0.1:{port}")

            async def until(**fields):
                while not (received and received[-1].items() >= fields.items()):
                    received.append(await page.receive_json(timeout=PATIENCE_S))

            await until(kind="online")
            await page.send_json({"op": "focus", "context": "name"})
            await until(kind="focused")
            bystander.feed("first", draw_text(SENTENCE))
            bystander.request("flush")
            assert bystander.wait_for("writer")["candidates"][0]["writer"] == "salma"
            # One socket carries both, so whatever was published before this final has passed the bridge.
            bystander.feed("second", draw_text("باب"))
            bystander.request("flush")
            await until(kind="final", pen="second")

    with Daemon(writers=True, writer_store=tmp_path) as daemon, daemon.subscribe() as bystander:
        asyncio.run(visit(daemon, bystander, unused_port()))
    assert "writer" not in {message["kind"] for message in received}
    assert "salma" not in str(received)
