"""The blocking client: the asyncio one on a thread, so that its lease lives on while the caller is busy."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, Self, TypeVar, Unpack

from penstream.daemon.addresses import Address
from penstream.tools.client.subscriber import AsyncClient, Event, Settings

T = TypeVar("T")


class Client:
    """Use it in `with`, then `for`. Its arguments and methods are those of AsyncClient."""

    def __init__(
        self,
        address: Address = None,
        *,
        ink: bool = False,
        wait: bool = False,
        name: str | None = None,
        timeout_s: float = 5.0,
    ) -> None:
        self._client = AsyncClient(address, ink=ink, wait=wait, name=name, timeout_s=timeout_s)

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="penstream-client", daemon=True)
        self._thread.start()
        try:
            self._call(self._client.__aenter__())
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._call(self._client.__aexit__(*exception))
        self._stop()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        return self.receive()

    def receive(self, timeout_s: float | None = None) -> Event:
        """The next event. Raises TimeoutError when none comes in time."""
        return self._call(asyncio.wait_for(self._client.receive(), timeout_s))

    def request(self, op: str, **fields: Any) -> dict[str, Any]:
        return self._call(self._client.request(op, **fields))

    def lease(self, **settings: Unpack[Settings]) -> None:
        self._call(self._client.lease(**settings))

    def release(self) -> None:
        self._call(self._client.release())

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, so that it does not swallow the next event

    def _stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
