"""Writers by the texture of a page: co-occurrence histograms of its Haar sub-bands.

After Bangarimath, Bendigeri and Pujari, "Writer Identification using Texture Features in Kannada Handwritten
Documents". It leaves the rule that sorts a pixel into one histogram or the other to its first reference;
the max-min rule here is our reading.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.papers import papers_extra
from penstream.daemon.writers.evidence import NOTHING, Evidence, Floats, Verdict
from penstream.daemon.writers.scan import letters_in, writing
from penstream.protocols.formats.image import MIN_CONTRAST, Grey

BLOCK_PX = 512
LEVELS = 256
NEIGHBOURS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


def describe(grey: Grey) -> Evidence:
    """A row for each block that is not blank. An image smaller than a block is one."""
    if not (letters := letters_in(writing(grey))):
        return NOTHING
    strips = np.array_split(grey, max(grey.shape[0] // BLOCK_PX, 1))
    blocks = [
        each for strip in strips for each in np.array_split(strip, max(grey.shape[1] // BLOCK_PX, 1), 1)
    ]
    return Evidence.spread(
        np.array([features(each) for each in blocks if np.ptp(each) >= MIN_CONTRAST]), letters
    )


def features(block: Grey) -> Floats:
    """The image and its complement × 4 pairs of sub-bands × 8 directions × 2 histograms × 3 figures."""
    with papers_extra():
        import pywt

    counts: list[NDArray[np.int64]] = []
    for image in (block, 255 - block):
        coarse, (across, down, diagonal) = pywt.dwt2(image.astype(np.float32), "haar")
        for detail in (down, across, diagonal, down - across - diagonal):
            counts += _histograms(_levels(coarse), _levels(detail))
    cumulative = np.cumsum(counts, axis=1, dtype=np.float64)
    cumulative /= np.maximum(cumulative[:, -1:], 1)
    mean = cumulative.mean(1)
    slope = np.polyfit(np.linspace(0, 1, LEVELS), cumulative.T, 1)[0]
    return np.column_stack([slope, mean, abs(cumulative - mean[:, None]).mean(1)]).astype(np.float32).ravel()


def _levels(band: Floats) -> Grey:
    """The Haar transform doubles the range of the image."""
    return np.rint(abs(band) / 2).clip(0, LEVELS - 1).astype(np.uint8)


def _histograms(coarse: Grey, detail: Grey) -> Iterator[NDArray[np.int64]]:
    """Of the coarse band's levels, by whether a pixel binds more to its neighbour's detail or the reverse."""
    everywhere = np.bincount(coarse.ravel(), minlength=LEVELS)
    for step in NEIGHBOURS:
        next_coarse, next_detail = (np.roll(band, step, (0, 1)) for band in (coarse, detail))
        is_second = np.minimum(coarse, next_detail) < np.minimum(next_coarse, detail)
        second = np.bincount(coarse[is_second], minlength=LEVELS)
        yield from (everywhere - second, second)


class Library:
    """Minimum distance to each writer's mean. The paper knows no strangers."""

    def __init__(self, profiles: Mapping[str, Evidence]) -> None:
        self._writers = list(profiles)
        self._means = np.array([each.mean for each in profiles.values()])

    def identify(self, probes: Sequence[Evidence]) -> list[Verdict]:
        distances = (np.linalg.norm(self._means - probe.mean, axis=1) for probe in probes)
        return [Verdict.of(self._writers, -each, -np.inf) for each in distances]
