import asyncio
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import pytest

from penstream.protocols.formats import write_ink
from penstream.protocols.ink import XY, Ink
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.kiosk.bridge import without_lexicon
from penstream.tools.rig import PENSTREAM, Daemon, wait_until

WORD, OTHER = "مرحبا", "السلام"
UNWRITTEN = "مرحبان الاستقبال"
MARKUP = f"<b>{OTHER}</b>"
CHROMIUM_OPTIONS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def hardware():
    with PtyPen(NeoEmulator()) as pen, Daemon({"neo": pen.url}) as daemon:
        pen.wait_for_host()
        yield pen, daemon


@pytest.fixture(scope="module")
def serve(hardware, tmp_path_factory):
    """Runs `penstream kiosk`, and gives the address that it prints."""
    lexicons = tmp_path_factory.mktemp("lexicons")
    (lexicons / "departments.txt").write_text(f"{WORD}\n{UNWRITTEN}\n")

    @contextmanager
    def serve(*options, port=None):
        with socket.create_server(("127.0.0.1", port or 0)) as probe:
            port = probe.getsockname()[1]
        command = [*PENSTREAM, "kiosk", "--socket-dir", hardware[1].socket_dir, "--lexicons", lexicons]
        env = {key: value for key, value in os.environ.items() if key != "JOURNAL_STREAM"}
        with subprocess.Popen(
            [*command, "--port", str(port), *options], stdout=subprocess.PIPE, text=True, env=env
        ) as server:
            try:
                yield server.stdout.readline().split()[-1]
            finally:
                server.terminate()

    return serve


@pytest.fixture(scope="module")
def url(serve):
    with serve() as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs Debian's chromium")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_OPTIONS)


class Visitor:
    def __init__(self, page):
        self.page, self.received, self.errors, self.requests = page, [], [], []
        page.on("websocket", lambda each: each.on("framereceived", lambda frame: self.received.append(frame)))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("request", lambda request: self.requests.append(request.url))

    def expect(self, selector):
        from playwright.sync_api import expect

        return expect(self.page.locator(selector))

    @contextmanager
    def focusing(self):
        """Ends when the daemon has taken up the field that the block gives the pen."""
        seen = len(self.received)
        yield
        wait_until(
            lambda: (
                self.page.wait_for_timeout(10) or any('"focused"' in each for each in self.received[seen:])
            )
        )

    def open(self, url, path=""):
        with self.focusing():
            self.page.goto(url.replace("/#", f"/{path}#"))

    def tap(self, selector):
        with self.focusing():
            self.page.click(selector)

    def write_with_mouse(self, text):
        box = self.page.locator("canvas").bounding_box()
        for stroke in draw_text(text):
            first, *rest = stroke[:, XY] * 10 + (box["x"] + 250, box["y"] - 100)
            self.page.mouse.move(*first)
            self.page.mouse.down()
            for point in rest[1::2]:
                self.page.mouse.move(*point)
            self.page.mouse.up()

    def photograph(self, name):
        if folder := os.environ.get("PENSTREAM_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture
def visitor(browser):
    with browser.new_context(viewport={"width": 1200, "height": 760}) as context:
        visitor = Visitor(context.new_page())
        yield visitor
    assert visitor.errors == []
    assert all(url.startswith("http://localhost:") for url in visitor.requests)


def test_a_newcomer_writes_with_the_mouse_and_taps_an_alternative(visitor, url):
    visitor.open(url)
    visitor.photograph("blank")
    visitor.write_with_mouse(WORD)
    visitor.expect("#text .final").to_have_text(WORD)
    visitor.expect("#letters button").to_have_text(list(WORD))
    alternative = visitor.page.locator("#alternatives button").nth(1)
    text = alternative.inner_text()
    alternative.click()
    visitor.expect("#text").to_have_text(text)
    visitor.page.click("#delete")
    visitor.expect("#text").to_be_empty()


def test_a_taught_alphabet_has_a_button_and_reads_the_mouse(visitor, url, cli, tmp_path, request):
    signs = {"<i>east</i>": "س", "west": "ك"}
    write_ink(tmp_path / "signs.jsonl", [Ink(name, draw_text(shape), name) for name, shape in signs.items()])
    assert cli("teach", "add", "ways", tmp_path / "signs.jsonl").returncode == 0
    request.addfinalizer(lambda: cli("teach", "remove", "ways"))
    visitor.open(url)
    visitor.tap("#languages >> text=ways")
    visitor.write_with_mouse("س")
    visitor.expect("#text .final").to_have_text("<i>east</i>")
    visitor.expect("#languages [aria-pressed=true]").to_have_text("ways")


def test_a_hardware_pen_is_watched_and_missed(visitor, url, hardware):
    pen, _ = hardware
    visitor.open(url)
    visitor.expect("#state").to_have_attribute("data-phrase", "ready")
    pen.play(draw_text("السلام عليكم"), speed=20)
    visitor.expect("#text").to_have_text("السلام عليكم")
    visitor.expect("#text .partial").to_have_count(0)
    visitor.expect("canvas").not_to_have_class("blank")
    visitor.photograph("kiosk")
    pen.unplug()
    visitor.expect("#state").to_have_attribute("data-phrase", "no-pen")
    pen.plug()
    visitor.expect("#state").to_have_attribute("data-phrase", "ready")


def test_the_form_takes_real_handwriting_and_keeps_its_secrets(visitor, url, hardware, real_word):
    pen, daemon = hardware
    with daemon.subscribe(ink=True) as bystander:
        visitor.open(url, "penstream/sign-in.html")
        pen.play(real_word.strokes, speed=20)
        visitor.expect("[name=name]").to_have_value(real_word.text)
        visitor.tap("[name=department]")
        pen.play(draw_text(WORD), speed=20)
        visitor.expect("[name=department]").to_have_attribute("data-pen-match", "yes")
        visitor.expect("[name=department]").to_have_value(WORD)
        visitor.photograph("sign-in")
        bystander.wait_for("final", matched=True, alternatives=lambda each: UNWRITTEN in str(each))
        assert ascii(UNWRITTEN).strip("'") not in "".join(visitor.received)

        visitor.tap("[name=code]")
        last_public = bystander.request("status")["pens"][0]["after"]
        pen.play(draw_text("١٢٣"), speed=20)
        visitor.expect("[name=code]").to_have_value("123")
        assert bystander.request("status")["pens"][0]["after"] == last_public

        visitor.tap(".primary")
        visitor.expect("[name=name]").to_have_value("")
        assert bystander.request("since", pen="neo", seq=0)["messages"] == []


def test_markup_stays_text(visitor, url):
    """No drawn ink spells markup, so the page is handed such a reading in place of the daemon's."""

    def reroute(page_side):
        server_side = page_side.connect_to_server()
        server_side.on_message(
            lambda frame: page_side.send(
                visitor.received.append(frame) or frame.replace(ascii(WORD).strip("'"), MARKUP)
            )
        )

    visitor.page.route_web_socket("**/penstream/socket*", reroute)
    visitor.open(url)
    visitor.write_with_mouse(WORD)
    visitor.expect("#text .final").to_have_text(MARKUP)
    visitor.expect("#alternatives button >> nth=0").to_have_text(MARKUP)
    visitor.expect("b").to_have_count(0)


def test_the_page_survives_restarts_and_clears_when_idle(visitor, serve, hardware):
    pen, daemon = hardware
    with serve() as url:
        visitor.open(url)
    visitor.expect("#state").to_have_attribute("data-phrase", "offline")
    with serve("--idle", "3", port=int(url.split(":")[2].split("/")[0])):
        visitor.expect("#state").to_have_attribute("data-phrase", "ready")
        daemon.stop(signal.SIGKILL)
        visitor.expect("#state").to_have_attribute("data-phrase", "offline")
        with visitor.focusing():
            daemon.start()
        visitor.expect("#state").to_have_attribute("data-phrase", "ready")
        pen.play(draw_text(WORD), speed=20)
        visitor.expect("#text .final").to_have_text(WORD)
        visitor.expect("#text").to_be_empty()
        visitor.expect("canvas").to_have_class("blank")
        with daemon.subscribe() as client:
            wait_until(lambda: client.request("since", pen="neo", seq=0)["gone"])


def test_a_lexicon_inside_the_site_is_refused(cli, tmp_path):
    result = cli("kiosk", "--site", tmp_path, "--lexicons", tmp_path)
    assert result.returncode == 1 and "inside the site" in result.stderr


@pytest.mark.parametrize(
    ("kind", "matched", "confidence", "shown"),
    [
        ("final", True, 0.99, WORD),
        ("final", True, 0.5, ""),
        ("partial", True, 0.99, ""),
        ("final", False, 0.5, WORD),
    ],
)
def test_only_a_confident_match_or_the_free_reading_is_shown(kind, matched, confidence, shown):
    message = {
        "kind": kind,
        "text": WORD,
        "matched": matched,
        "confidence": confidence,
        "alternatives": [OTHER],
    }
    assert without_lexicon(message).items() >= {"text": shown, "alternatives": []}.items()


def talk(url, messages=(), token=None, **headers):
    """The handshake's status, or the errors that the messages draw."""
    base, own_token = url.split("/#token=")

    async def session():
        async with aiohttp.ClientSession() as http:
            address = f"{base}/penstream/socket?token={token or own_token}"
            try:
                bridge = await http.ws_connect(address, headers={"Origin": base, **headers})
            except aiohttp.WSServerHandshakeError as error:
                return error.status
            errors = []
            for message in messages:
                await bridge.send_str(message)
                while "error" not in (reply := await bridge.receive_json()):
                    pass
                errors.append(reply["error"])
            await bridge.close()
            return errors

    with ThreadPoolExecutor() as pool:  # Playwright has a loop running in this thread
        return pool.submit(asyncio.run, session()).result()


def test_a_wrong_origin_host_or_token_is_refused(url):
    assert talk(url) == []
    assert talk(url, Origin="http://elsewhere.example") == 403
    assert talk(url, Origin="http://rebound.example", Host="rebound.example") == 403
    assert talk(url, token="wrong") == 403


def test_a_page_cannot_ask_for_more(url):
    messages = ["{", '{"op": "since"}', '{"op": "focus", "context": "a", "lexicon": "../departments"}']
    not_json, unknown, outside = talk(url, messages)
    assert not_json and "op: must be one of" in unknown and "lexicon: String should match" in outside
