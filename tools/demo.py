"""An emulated pen, the real daemon and a subscriber, with the ink and its readings drawn in the terminal."""

import threading
from collections import defaultdict
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import XY, Stroke
from penstream.tools.client import Event
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import PATIENCE_S, Daemon, Subscriber, transcript

CANVAS_ROWS = 10
BRAILLE_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


class Screen:
    """What a subscriber knows, as something that rich can draw."""

    def __init__(self, strokes: list[Stroke], columns: int) -> None:
        self.events: list[Event] = []
        self._ink: defaultdict[int, list[list[float]]] = defaultdict(list)
        self._readings = Text()
        self._columns = columns
        points = np.concatenate(strokes)[:, XY]
        self._start_mm = points[0] - points.min(axis=0)  # where on the canvas the pen first lands
        self._dots_per_mm = min(
            (np.array([2 * columns, 4 * CANVAS_ROWS]) - 1) / np.maximum(np.ptp(points, axis=0), 1)
        )

    def take(self, event: Event) -> None:
        self.events.append(event)
        if event["kind"] == "ink":
            self._ink[event["stroke"]] += event["points"]
        elif event["kind"] == "partial" or event["kind"] == "final":
            guesses = (f"{each['text']}\u200e {each['confidence']:.0%}" for each in event["alternatives"][:4])
            self._readings = Text("   ".join(guesses), "yellow" if event["kind"] == "partial" else "dim")

    def __rich__(self) -> Group:
        return Group(
            Panel(Text(self._canvas(), "cyan", no_wrap=True), title="ink"),
            Panel(self._readings, title="hypotheses"),
            Panel(Text(transcript(self.events), "bold green"), title="final text"),
        )

    def _canvas(self) -> str:
        image = Image.new("1", (2 * self._columns, 4 * CANVAS_ROWS))
        strokes = [np.array(points)[:, XY] for points in self._ink.values()]
        for stroke in strokes:
            dots = (stroke - strokes[0][0] + self._start_mm) * self._dots_per_mm
            ImageDraw.Draw(image).line([*dots[0], *dots.flat], fill=1)
        return _braille(np.array(image))


def _braille(pixels: NDArray[np.bool_]) -> str:
    cells = pixels.reshape(len(pixels) // 4, 4, -1, 2)
    codes = 0x2800 + np.einsum("rycx,yx->rc", cells, BRAILLE_DOTS)
    return "\n".join("".join(map(chr, row)) for row in codes)


def run_demo(text: str, speed: float) -> None:
    console = Console()
    strokes = draw_text(text)
    screen = Screen(strokes, min(console.width, 100) - 4)
    console.print("An emulated Neo pen writes to the real daemon over a pty.")
    console.print("The ink is drawn by penstream's own code: it is no one's handwriting.")
    console.print("Starting the daemon. The first start compiles it, which can take a minute.", style="dim")
    with (
        PtyPen(NeoEmulator()) as pen,
        Daemon({"demo": pen.url}) as daemon,
        daemon.subscribe(ink=True) as subscriber,
        Live(screen, console=console, auto_refresh=False) as live,
    ):
        writer = threading.Thread(target=pen.play, args=(strokes, speed), daemon=True)
        subscriber.wait_for("status", state="connected")
        writer.start()
        _watch(subscriber, screen, live, writer)
    if not (read := transcript(screen.events)):
        raise PenstreamError("the daemon read nothing")
    console.print(Text(f"\nwritten: {text}\nread:    {read}"))


def _watch(subscriber: Subscriber, screen: Screen, live: Live, writer: threading.Thread) -> None:
    """Until the pen has finished and the last segment has ended."""
    is_open = True
    with suppress(TimeoutError):
        while True:
            is_over = not writer.is_alive() and not is_open
            event = subscriber.receive(0.5 if is_over else PATIENCE_S)
            screen.take(event)
            if event["kind"] != "status":
                is_open = event["kind"] in ("ink", "partial")
            if event["kind"] == "partial" and not live.console.is_terminal:
                live.console.print(Text(f"partial: {event['text']}"))
            if event["kind"] != "ink" or event["lifted"] or event["first"] % 4 == 0:
                live.refresh()
