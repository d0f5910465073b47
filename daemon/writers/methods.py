"""The methods by name, and which takes ink and which images."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from penstream.daemon.papers import chaincode, hmm, wavelet
from penstream.daemon.writers import contours, ink
from penstream.daemon.writers.evidence import NOTHING, Evidence, Gallery, Verdict
from penstream.daemon.writers.scan import draw_ink
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.image import Grey
from penstream.protocols.ink import XY, Stroke

Sample = Sequence[Stroke] | Grey


class Method(NamedTuple):
    # Profiles hold features under this key. Features that change take a new one, and the old method stays.
    key: str
    describe: Callable[[Any], Evidence]
    gallery: Callable[[Mapping[str, Evidence]], Gallery]


def choose(name: str, sample: Sample, classifier: chaincode.Classifier = "subspace") -> Method:
    is_image = isinstance(sample, np.ndarray)
    if name == "default":
        return SCAN if is_image else INK
    if name == "chaincode":
        if is_image:
            raise PenstreamError("the chaincode method follows a pen's path, and cannot read an image")
        return Method("chaincode-1", _chain_code, lambda profiles: _ChainCodes(profiles, classifier))
    method = FOR_IMAGES[name]
    return method if is_image else method._replace(describe=lambda strokes: _as_image(strokes, method))


def _as_image(strokes: Sequence[Stroke], method: Method) -> Evidence:
    return method.describe(draw_ink([stroke[:, XY] for stroke in strokes])) if strokes else NOTHING


def _chain_code(strokes: Sequence[Stroke]) -> Evidence:
    if not strokes:
        return NOTHING
    return Evidence.spread(chaincode.feature_row(strokes)[None], len(ink.frames(strokes)) / ink.LETTER_FRAMES)


class _ChainCodes:
    """The paper knows no strangers."""

    def __init__(self, profiles: Mapping[str, Evidence], classifier: chaincode.Classifier) -> None:
        labels = [name for name, profile in profiles.items() for _ in profile.rows]
        rows = Evidence.joined(profiles.values()).rows.astype(np.float64)
        self._classifier = chaincode.ChainCodeClassifier(rows, labels, classifier)

    def identify(self, probes: Sequence[Evidence]) -> list[Verdict]:
        shares = self._classifier.shares(np.array([probe.mean for probe in probes], np.float64))
        return [Verdict.of(self._classifier.labels, each, 0) for each in shares.astype(np.float32)]


INK = Method(ink.KEY, ink.describe, ink.gallery)
SCAN = Method(contours.KEY, contours.describe, contours.gallery)
FOR_IMAGES = {
    "hmm": Method("hmm-1", hmm.describe, hmm.Models),
    "wavelet": Method("wavelet-1", wavelet.describe, wavelet.Library),
}
