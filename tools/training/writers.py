"""The recipes of the two writer models. Each ends by finding the directions that tell hands apart."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image

from penstream.daemon.writers import contours, ink, scan
from penstream.daemon.writers.evidence import PIECE_LETTERS, Floats
from penstream.daemon.writers.store import FEATURES
from penstream.daemon.writers.trajectory import writing_scale
from penstream.protocols.formats.output import replacing
from penstream.tools.training import writer_network
from penstream.tools.training.hands import Hand, passage, read_hands, some_strokes
from penstream.tools.training.trainer import Watcher

INK_STEPS, INK_PASSAGES, INK_SHRINKAGE = 9000, 24, 0.1
SCAN_LINES, SCAN_SHRINKAGE = 6, 1.0
LINE_SCALES, WORD_GAP_SCALES, TALLEST_SCALES = 70, 3, 25
CODEWORDS, AXES, CODEBOOK_DESCRIPTORS, CODEBOOK_ROUNDS = 32, 32, 30_000, 10


def ink_recipe(folder: Path, steps: int | None, out: Path, dev: object, watch: Watcher) -> None:
    hands, steps = read_hands(folder), steps or INK_STEPS
    torch.manual_seed(0)
    network = writer_network.WriterNetwork()
    watch(out.name, steps, writer_network.train(network, hands, steps))
    _save(ink_model(network, hands), out)


def ink_model(network: writer_network.WriterNetwork, hands: Sequence[Hand]) -> dict[str, Floats]:
    rng, frames = np.random.default_rng(1), round(PIECE_LETTERS * ink.LETTER_FRAMES)
    pooled = []
    for hand in hands:
        passages = np.stack([passage(hand, frames, rng) for _ in range(INK_PASSAGES)])
        with torch.no_grad():
            pooled.append(network.pooled(torch.from_numpy(passages)).numpy())
    return network.arrays() | _style_axes(np.array(pooled), hands, FEATURES[ink.KEY], INK_SHRINKAGE)


def scan_recipe(folder: Path, steps: int | None, out: Path, dev: object, watch: Watcher) -> None:
    """No image is learnt from: the pages are drawn from ink. `steps` is the number of lines a hand."""
    _save(scan_model(read_hands(folder), max(steps or SCAN_LINES, 2)), out)


def scan_model(hands: Sequence[Hand], lines: int) -> dict[str, Floats]:
    rng = np.random.default_rng(0)
    pages = [_scanned_line(hand, rng) for hand in hands[:: len(hands) // 200 + 1]]
    codebooks = [
        _codebook(np.concatenate([contours.descriptors_of(page, cell_px) for page in pages]), rng)
        for cell_px in contours.CELLS_PX
    ]
    hands = [*hands, *(hand.cousin(rng) for hand in hands)]
    summaries = [
        [contours.summarise(_scanned_line(hand, rng), codebooks, 1)[0] for _ in range(lines)]
        for hand in hands
    ]
    arrays = dict(zip(contours.Codebook._fields, map(np.array, zip(*codebooks, strict=True)), strict=True))
    return arrays | _style_axes(np.array(summaries), hands, FEATURES[contours.KEY], SCAN_SHRINKAGE)


def _scanned_line(hand: Hand, rng: Generator) -> Floats:
    """A few words, at some resolution, with a pen of some width and some unevenness."""
    strokes, right = [], 0.0
    for tries in itertools.count():
        samples, bounds = some_strokes(hand, rng)
        if not (scale := writing_scale(samples, bounds)):
            continue
        samples = (samples - samples.min(0)) / scale
        if tries < 10 and (samples.max(0) > [2 * LINE_SCALES, TALLEST_SCALES]).any():
            continue
        strokes += np.split(samples + np.array([right, 0]), bounds[1:-1])
        if (right := right + samples[:, 0].max() + WORD_GAP_SCALES) > LINE_SCALES:
            break
    scale_px = rng.uniform(4.5, 10)
    grey = scan.draw_ink(strokes, scale_px, max(scale_px * rng.uniform(0.18, 0.42), 1.1))
    grain = Image.fromarray(rng.random((len(grey) // 3 + 1, grey.shape[1] // 3 + 1), np.float32))
    fading = rng.uniform(0, 0.7) * np.asarray(grain.resize(grey.shape[::-1], Image.Resampling.BILINEAR))
    return scan.writing((255 - (255 - grey) * (1 - fading)).astype(np.uint8))


def _codebook(descriptors: Floats, rng: Generator) -> contours.Codebook:
    descriptors = rng.permutation(descriptors)[:CODEBOOK_DESCRIPTORS]
    mean = descriptors.mean(0)
    variances, axes = np.linalg.eigh(np.cov(descriptors.T))
    axes = (axes[:, -AXES:] / variances[-AXES:] ** 0.25).astype(np.float32)
    axes /= ((descriptors - mean) @ axes).std()
    points = (descriptors - mean) @ axes
    words = points[:CODEWORDS]
    for _ in range(CODEBOOK_ROUNDS):
        members = np.eye(CODEWORDS, dtype=np.float32)[(points @ words.T - (words**2).sum(1) / 2).argmax(1)]
        words = members.T @ points / np.maximum(members.sum(0), 1)[:, None]
    return contours.Codebook(mean, axes, words)


def _style_axes(pieces: Floats, hands: Sequence[Hand], count: int, shrinkage: float) -> dict[str, Floats]:
    """Discriminant analysis of [hand, piece, feature]. Pens, words and scripts are what must not count."""
    means, scripts = pieces.mean(1), np.array([hand.script for hand in hands])
    of_script = np.array([means[scripts == script].mean(0) for script in np.unique(scripts)])[
        np.unique(scripts, return_inverse=True)[1]
    ]
    scatter = (pieces - means[:, None]).reshape(-1, pieces.shape[2]) * (1 - 1 / pieces.shape[1]) ** -0.5
    within = (scatter.T @ scatter / len(scatter)).astype(np.float64)
    within += shrinkage * within.diagonal().mean() * np.eye(len(within)) + np.cov(of_script.T)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    axes = whitening @ np.linalg.eigh(np.cov(((means - of_script) @ whitening).T))[1][:, -count:]
    weight = (axes / (scatter @ axes).std()).astype(np.float16).astype(np.float32)
    return {"style.weight": weight, "style.bias": -means.mean(0) @ weight}


def _save(arrays: Mapping[str, Floats], out: Path) -> None:
    halved = {
        name: each.astype(np.float16) if name.endswith("weight") else each for name, each in arrays.items()
    }
    with replacing(out) as file:
        np.savez(
            file, allow_pickle=False, **{name: np.ascontiguousarray(each) for name, each in halved.items()}
        )
    out.chmod(0o644)
