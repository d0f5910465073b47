"""Codebooks of a character's edges, after Shinde and Mane, "LBG Vector Quantization for Recognition of
Handwritten Marathi Barakhadi".

Its vectors have 12 numbers, which is 2 × 2 pixels in three colours. In grey the colours are equal, so four
numbers give the same order of distances. It names no size of image; 128 × 128 fills the largest codebook.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from penstream.daemon.papers import papers_extra

OPERATORS = ("roberts", "prewitt", "sobel", "canny", "laplace")
SIZES = tuple(2**power for power in range(2, 11))
SIDE, BLOCK = 128, 2

Floats = NDArray[np.float32]


def gradient(image: NDArray[np.uint8], operator: str) -> Floats:
    with papers_extra():
        from skimage import feature, filters

    enlarged = np.asarray(Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BICUBIC), np.float32)
    find_edges = feature.canny if operator == "canny" else getattr(filters, operator)
    return 255 * np.abs(np.asarray(find_edges(enlarged / 255), np.float32))


def codebooks(edges: Floats) -> Iterator[Floats]:
    """Of each of SIZES in turn. A cluster that a split leaves empty keeps its starting vector."""
    steps = len(edges) // BLOCK
    vectors = edges.reshape(steps, BLOCK, steps, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK * BLOCK)
    book, cluster = vectors.mean(axis=0, keepdims=True), np.zeros(len(vectors), np.int64)
    brightness = vectors.sum(axis=1)
    while len(book) < SIZES[-1]:
        # To be nearer to the centroid plus 1 than to the centroid minus 1 is to have the greater sum.
        cluster = 2 * cluster + (brightness > book.sum(axis=1)[cluster])
        book = np.stack((book - 1, book + 1), axis=1).reshape(-1, BLOCK * BLOCK)
        counts = np.bincount(cluster, minlength=len(book))[:, None]
        sums = np.column_stack([np.bincount(cluster, each, len(book)) for each in vectors.T])
        book = np.where(counts, sums / np.maximum(counts, 1), book).astype(np.float32)
        if len(book) in SIZES:
            yield book


def codebook(image: NDArray[np.uint8], operator: str, size: int) -> Floats:
    return next(book for book in codebooks(gradient(image, operator)) if len(book) == size)


def crossover(rows: Floats, labels: NDArray[np.str_]) -> float:
    """Each row retrieves the nearest others. Precision meets recall at as many as share its label."""
    rows = rows - rows.mean(axis=0)
    distances = (rows**2).sum(axis=1) - 2 * rows @ rows.T
    np.fill_diagonal(distances, np.inf)
    relevant = (labels[:, None] == labels).sum(axis=1) - 1
    nearest = np.argsort(distances, axis=1)[:, : relevant.max()]
    found = (labels[nearest] == labels[:, None]) & (np.arange(relevant.max()) < relevant[:, None])
    return float(np.mean(found.sum(axis=1)[relevant > 0] / relevant[relevant > 0]))
