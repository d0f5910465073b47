"""The LBG paper's 45 crossovers of precision and recall, on a Kannada barakhadi the size of its own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from penstream.daemon.papers.lbg import OPERATORS, SIZES, codebooks, crossover, gradient
from penstream.tools.experiments import Result
from penstream.tools.experiments._alphabets import images

WRITERS = ("002", "003", "005", "006", "008")  # the first five that were not set aside for choosing
CONSONANTS = 35
SIGNS = ("", "ಾ", "ಿ", "ೀ", "ು", "ೂ", "ೆ", "ೈ", "ೊ", "ೌ", "ಂ", "ಃ")  # those of a Marathi barakhadi


def run(data: Path) -> Iterator[Result]:
    consonants: dict[str, int] = {}

    def is_wanted(row: dict[str, str]) -> bool:
        if not (row["consonant"] and row["writer"] in WRITERS and row["sign"] in SIGNS):
            return False
        return consonants.setdefault(row["consonant"], len(consonants)) < CONSONANTS

    samples = images(data, "chars74k_kannada", is_wanted)
    labels, count = np.array([each.text for each in samples]), len(samples)
    for operator in OPERATORS:
        books = [list(codebooks(gradient(np.asarray(each.drawing), operator))) for each in samples]
        for place, size in enumerate(SIZES):
            rows = np.array([each[place].ravel() for each in books])
            yield Result(f"{operator}, codebook of {size}", crossover(rows, labels), count)
    yield Result("chance", float(((labels[:, None] == labels).sum() - count) / (count * (count - 1))), count)
    descriptions = np.array([each.description for each in samples])
    yield Result("the default method's description", crossover(descriptions, labels), count)
