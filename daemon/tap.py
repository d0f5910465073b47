"""Shows a client all that decides a device's text: its raw traffic, time-outs, requests and settings."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from penstream.daemon.pipeline import Order, Settings
from penstream.daemon.publisher import Holder, Publisher
from penstream.daemon.sources import Device
from penstream.drivers.pen import now_ms
from penstream.protocols.errors import PenstreamError
from penstream.protocols.messages import encode
from penstream.protocols.pens.traffic import Traffic


class Tap:
    """It says "private" when the pen turns private, and then nothing until that is over."""

    def __init__(
        self, device: Device, client: Holder, publisher: Publisher, on_gone: Callable[[], object]
    ) -> None:
        if device.pipeline.is_private:
            raise PenstreamError(f"{device.name} is under a private lease, or muted")
        self._device = device
        self._client = client
        self._publisher = publisher
        self._on_gone = on_gone
        self._numbers = itertools.count()
        self._is_hidden = False
        self._has_hidden_start_up = False
        self._show_mark(device.pipeline.settings)
        device.pipeline.observers.append(self._show_mark)
        self._untap = device.driver.tap(self._show_traffic)

    def close(self) -> None:
        self._device.pipeline.observers.remove(self._show_mark)
        self._untap()

    def _show_traffic(self, traffic: Traffic) -> None:
        if self._may_show():
            self._send(traffic.kind, traffic.t_ms, data=traffic.data, channel=traffic.channel)
        elif traffic.kind == "open":
            self._has_hidden_start_up = True

    def _show_mark(self, mark: Order | Settings) -> None:
        if not self._may_show():
            return
        if isinstance(mark, Order):
            self._send(mark.value, now_ms())
        elif mark.holder is None:
            self._send("settings", now_ms(), settings={**vars(mark.language.hints), "context": mark.context})
        else:
            self._is_hidden = True
            self._send("private", now_ms())

    def _may_show(self) -> bool:
        if self._is_hidden and not self._device.pipeline.is_private:
            self._is_hidden = False
            self._show_mark(self._device.pipeline.settings)
            if self._has_hidden_start_up:
                self._has_hidden_start_up = False
                self._device.driver.show_start_up(self._show_traffic)
        return not self._is_hidden

    def _send(self, event: str, t_ms: float, **fields: Any) -> None:
        number = next(self._numbers)
        message = self._publisher.message(
            "traffic", self._device.name, n=number, event=event, t_ms=t_ms, **fields
        )
        if not self._publisher.send_to(self._client, *encode(message)):
            asyncio.get_running_loop().call_soon(self._on_gone)  # not while the driver walks its taps
