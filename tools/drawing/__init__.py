"""Arabic handwriting drawn by code: the demo's ink, and training data for shapes that no corpus has."""

import numpy as np

from penstream.daemon.recognition.spelling import plain
from penstream.protocols.ink import Stroke, Trace, to_strokes
from penstream.tools.drawing.hand import Hand, write

SIZE_MM = 2.0
MARGIN_MM = 15.0


def draw_text(text: str, seed: int = 0) -> list[Stroke]:
    """One line in a neat hand, near the top left of a page, at 100 Hz."""
    strokes = write(plain(text), Hand(), np.random.default_rng(seed))
    corner = np.concatenate(strokes).min(0)
    return to_strokes((Trace(*((points - corner) * SIZE_MM + MARGIN_MM).T) for points in strokes), per_mm=1)
