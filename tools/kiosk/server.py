"""Serves the pages, and admits a page to the bridge."""

import hmac
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from penstream.protocols.errors import PenstreamError
from penstream.tools.client import Address
from penstream.tools.kiosk.bridge import Bridge

PAGES = Path(__file__).with_name("pages")
EXAMPLE_LEXICONS = Path(__file__).with_name("lexicons")
MAX_MESSAGE_BYTES = 1 << 18
OWN_PAGES_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


@dataclass(frozen=True)
class Kiosk:
    daemon: Address
    port: int
    token: str
    idle_s: float
    site: Path | None = None
    lexicons: Path = EXAMPLE_LEXICONS

    def app(self) -> web.Application:
        if self.site and self.lexicons.resolve().is_relative_to(self.site.resolve()):
            raise PenstreamError(f"{self.lexicons} is inside the site, from where any page could fetch it")
        app = web.Application(middlewares=[self._check_host])
        app.router.add_get("/penstream/socket", self._bridge)
        app.router.add_static("/penstream", PAGES)
        app.router.add_get("/", self._index)
        if self.site:
            app.router.add_static("/", self.site)
        return app

    @web.middleware
    async def _check_host(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any site can make its own name resolve to loopback.
        if request.host not in (f"localhost:{self.port}", f"127.0.0.1:{self.port}"):
            raise web.HTTPForbidden(text="This server answers only as localhost.")
        response = await handler(request)
        if not response.prepared:
            response.headers["Cache-Control"] = "no-cache"
            if not self.site or request.path.startswith("/penstream/"):
                response.headers["Content-Security-Policy"] = OWN_PAGES_POLICY
        return response

    async def _index(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse((self.site or PAGES) / "index.html")

    async def _bridge(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Origin") != f"http://{request.host}":
            raise web.HTTPForbidden(text="Only this server's own pages may connect.")
        if not hmac.compare_digest(ascii(request.query.get("token")), ascii(self.token)):
            raise web.HTTPForbidden(text="The token is wrong.")
        name = request.query.get("page", secrets.token_hex())[:40]
        page = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES)
        await page.prepare(request)
        await Bridge(page, name, self.daemon, self.lexicons).run(self.idle_s)
        return page


def load_token(path: Path) -> str:
    """It is made once and kept, so that an open page can reconnect after any restart."""
    if not (path.exists() and path.read_text().strip()):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(secrets.token_urlsafe() + "\n")
    return path.read_text().strip()
