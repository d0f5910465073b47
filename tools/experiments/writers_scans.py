"""The default method for writers, on scans: English lines, Kannada blocks, strangers, and other scanners."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from penstream.daemon.writers.methods import SCAN
from penstream.protocols.formats.image import Grey, decode_image
from penstream.tools.experiments import Result
from penstream.tools.experiments._writers import (
    CSAFE_LINES,
    CSAFE_PROBES,
    Writer,
    alone,
    csafe_lines,
    halves,
    kannada_halves,
    ranked_first,
    reported,
    with_strangers,
)

MOST_LINES = CSAFE_LINES - CSAFE_PROBES
SCANNERS: dict[str, Callable[[Grey], Grey]] = {
    "JPEG of quality 50": lambda grey: _as_jpeg(grey),
    "twice the resolution": lambda grey: _resized(grey, 2),
    "two thirds of the resolution": lambda grey: _resized(grey, 2 / 3),
    "black and white only": lambda grey: np.where(grey < 200, 0, 255).astype(np.uint8),
    "uneven light": lambda grey: (grey * np.linspace(0.55, 0.95, grey.shape[1])).astype(np.uint8),
    "ruled paper": lambda grey: np.where(np.indices(grey.shape)[0] % 47 == 40, grey.clip(0, 190), grey),
}


def run(data: Path) -> Iterator[Result]:
    lines, others = csafe_lines(data)
    described = {name: list(map(SCAN.describe, each)) for name, each in lines.items()}
    for count in range(1, MOST_LINES + 1):
        writers = {name: Writer.of(each[:count], each[MOST_LINES:]) for name, each in described.items()}
        target = 0.965 if count == MOST_LINES else None
        yield ranked_first(
            f"csafe, enrolled from {count} of 9 lines: ranked first", SCAN, writers, target=target
        )
    yield from with_strangers("csafe, one enrolled", SCAN, writers, alone(writers))
    yield from with_strangers(
        "csafe, ten enrolled", SCAN, writers, np.reshape(list(writers), (-1, 10)).tolist()
    )
    strangers = {
        name: Writer.of([], map(SCAN.describe, each[:CSAFE_PROBES])) for name, each in others.items()
    }
    yield from with_strangers("csafe, a hundred enrolled", SCAN, writers | strangers, [list(writers)])

    for scanner, disturb in SCANNERS.items():
        moved = {
            name: each._replace(probes=[SCAN.describe(disturb(line)) for line in lines[name][MOST_LINES:]])
            for name, each in writers.items()
        }
        yield ranked_first(f"csafe, asked with {scanner}: ranked first", SCAN, moved)

    everyone = kannada_halves(data, SCAN)
    writers = {name: everyone[name] for name in reported(everyone)}
    for group in (writers, everyone):
        yield ranked_first(f"kannada, {len(group)} writers: ranked first", SCAN, group, target=0.94)
    yield from with_strangers("kannada, one enrolled", SCAN, writers, alone(writers))
    yield from with_strangers("kannada, half enrolled", SCAN, writers, halves(writers))


def _resized(grey: Grey, zoom: float) -> Grey:
    size = round(grey.shape[1] * zoom), round(grey.shape[0] * zoom)
    return np.array(Image.fromarray(grey).resize(size, Image.Resampling.LANCZOS))


def _as_jpeg(grey: Grey) -> Grey:
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "JPEG", quality=50)
    return decode_image(file, "a JPEG")
