"""Examples written with a pen of the running daemon."""

from collections.abc import Iterator

import numpy as np

from penstream.daemon.alphabets.lines import Points
from penstream.protocols.errors import PenstreamError
from penstream.protocols.ink import T_MS, XY
from penstream.tools.client import Client


def written_drawings(client: Client, pause_ms: float) -> Iterator[list[Points]]:
    """The ink between pauses, without end. The client holds a private lease, and so is sent the ink.

    The pen's own clock finds a pause too, in case the ink comes in a burst. While one pen is writing an
    example, the others are passed over.
    """
    strokes: list[list[list[float]]] = []
    pen, is_down = None, False
    while True:
        try:
            event = client.receive(pause_ms / 1000 if strokes and not is_down else None)
        except TimeoutError:
            yield _taken(strokes)
            continue
        if event["kind"] == "offline":
            raise PenstreamError("the daemon has stopped")
        if event["kind"] != "ink" or not event["private"] or (strokes and event["pen"] != pen):
            continue
        points, pen = event["points"], event["pen"]
        if points and not is_down:
            if strokes and abs(points[0][T_MS] - strokes[-1][-1][T_MS]) >= pause_ms:
                yield _taken(strokes)
            strokes.append([])
        if points:
            strokes[-1] += points
        is_down = not event["lifted"]


def _taken(strokes: list[list[list[float]]]) -> list[Points]:
    drawing = [np.array(each)[:, XY].copy() for each in strokes]
    strokes.clear()
    return drawing
