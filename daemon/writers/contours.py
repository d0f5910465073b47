"""The default method for images: the directions of the ink's contours, summed up against a codebook."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.writers.evidence import NOTHING, Evidence, Floats, pieces_in
from penstream.daemon.writers.scan import SOLID, letters_in, writing
from penstream.daemon.writers.styles import Styles, shipped
from penstream.protocols.formats.image import Grey

KEY = "scan-1"
THRESHOLD = 0.73
CELLS_PX = (3.5, 7.0)  # for the turns of a stroke, and for most of a letter
GRID, DIRECTIONS = 3, 8
DESCRIPTOR = GRID * GRID * DIRECTIONS
MARGIN = GRID + 2  # nodes
FAINTEST_EDGE = 0.05
BAND_PX = 128  # a page is gone through in bands, so that neighbours fall in the same piece
MAX_DESCRIPTORS = 200_000  # several full pages
SOFTNESS = 2.0  # of a descriptor's choice among the codewords


class Codebook(NamedTuple):
    mean: Floats
    axes: Floats  # the principal ones, half whitened
    words: Floats


def describe(grey: Grey) -> Evidence:
    dark, model = writing(grey), shipped(KEY)
    if not (letters := letters_in(dark)):
        return NOTHING
    codebooks = [
        Codebook(*arrays) for arrays in zip(*(model[name] for name in Codebook._fields), strict=True)
    ]
    summaries = summarise(dark, codebooks, pieces_in(letters))
    return Evidence.spread(summaries @ model["style.weight"] + model["style.bias"], letters)


def gallery(profiles: Mapping[str, Evidence]) -> Styles:
    return Styles(profiles, THRESHOLD)


def summarise(dark: Floats, codebooks: Sequence[Codebook], pieces: int) -> Floats:
    return np.hstack(
        [
            [_encode(piece, codebook) for piece in np.array_split(descriptors_of(dark, cell_px), pieces)]
            for cell_px, codebook in zip(CELLS_PX, codebooks, strict=True)
        ]
    )


@compiled
def _edges(dark: Floats, spacing: float) -> Floats:
    """The strength of the edges in each direction, gathered at nodes `spacing` pixels apart."""
    height, width = dark.shape
    rows, columns = int(height / spacing) + 2 * MARGIN + 1, int(width / spacing) + 2 * MARGIN + 1
    edges = np.zeros((rows, columns, DIRECTIONS), np.float32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx, dy = dark[y, x + 1] - dark[y, x - 1], dark[y + 1, x] - dark[y - 1, x]
            strength = math.sqrt(dx * dx + dy * dy)
            if strength < FAINTEST_EDGE:
                continue
            turn = (math.atan2(dy, dx) / (2 * math.pi) + 1) * DIRECTIONS
            first, second, past = int(turn) % DIRECTIONS, (int(turn) + 1) % DIRECTIONS, turn - int(turn)
            at_y, at_x = y / spacing + MARGIN, x / spacing + MARGIN
            for row in range(int(at_y) - 1, int(at_y) + 3):
                for column in range(int(at_x) - 1, int(at_x) + 3):
                    share = strength * (2 - abs(row - at_y)) * (2 - abs(column - at_x))
                    edges[row, column, first] += share * (1 - past)
                    edges[row, column, second] += share * past
    return edges


@compiled
def descriptors_of(dark: Floats, cell_px: float) -> Floats:
    """A grid of cells around each node that lies on ink, as in RootSIFT."""
    spacing = cell_px / 2
    edges = _edges(dark, spacing)
    on_ink = np.zeros(edges.shape[:2], np.bool_)
    for y in range(dark.shape[0]):
        for x in range(dark.shape[1]):
            if dark[y, x] > SOLID:
                on_ink[round(y / spacing) + MARGIN, round(x / spacing) + MARGIN] = True
    rows, columns = np.nonzero(on_ink)
    order = np.argsort(rows // int(BAND_PX / spacing) * edges.shape[1] + columns, kind="mergesort")
    order = order[:: len(order) // MAX_DESCRIPTORS + 1]
    rows, columns = rows[order], columns[order]
    descriptors = np.empty((len(rows), DESCRIPTOR), np.float32)
    for i in range(len(rows)):
        total = 1e-6
        for cell in range(GRID * GRID):
            row, column = rows[i] + 2 * (cell // GRID) - GRID + 1, columns[i] + 2 * (cell % GRID) - GRID + 1
            for direction in range(DIRECTIONS):
                descriptors[i, cell * DIRECTIONS + direction] = edges[row, column, direction]
                total += edges[row, column, direction]
        for j in range(DESCRIPTOR):
            descriptors[i, j] = math.sqrt(descriptors[i, j] / np.float32(total))
    return descriptors


def _memberships(points: Floats, words: Floats) -> Floats:
    closeness = (words @ points.T - (words * words).sum(1, keepdims=True) / 2) / SOFTNESS
    shares: Floats = np.exp(closeness - closeness.max(0))
    shares /= shares.sum(0)
    return shares


def _encode(descriptors: Floats, codebook: Codebook) -> Floats:
    """A soft VLAD: how often each codeword is used, and how the descriptors differ from it."""
    points = (descriptors - codebook.mean) @ codebook.axes
    shares = _memberships(points, codebook.words)
    used = shares.sum(1, keepdims=True)
    summary: Floats = np.hstack([shares @ points - used * codebook.words, used]).ravel()
    summary /= max(len(points), 1)
    return summary
