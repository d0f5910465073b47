"""What the Latin-script model learns from."""

import re
import string
from pathlib import Path

import numpy as np

from penstream.protocols.formats import read_ink
from penstream.tools.training.examples import Example, Source, by_writer, mixture, to_examples
from penstream.tools.training.phrases import one_hand

ALPHABET = " " + string.ascii_letters + string.digits + string.punctuation
# A Latin letter takes nearly twice the frames of an Arabic one, so this network looks further.
DILATIONS = (0, 1, 2, 3, 4, 4, 3, 2, 0)
STEPS = 24_000


def read_set(folder: Path, name: str, alphabet: str = ALPHABET) -> list[Example]:
    inks = (ink for ink in read_ink(folder / f"{name}.jsonl.xz") if ink.extra.get("quality") != "BAD")
    # Some UNIPEN labels set punctuation apart where the ink does not.
    examples = (
        each._replace(symbols=re.sub(r" (?=[,.;:!?])", "", each.symbols)) for each in to_examples(inks)
    )
    return [each for each in examples if set(each.symbols) <= set(alphabet) and _is_sound(each)]


def _is_sound(example: Example) -> bool:
    """Whether it is one line, under a label that is no placeholder and does not space out every character."""
    if example.symbols == "XXX" or re.search(r"(?<!\S)(\d ){3}", example.symbols, re.ASCII):
        return False
    if " " not in example.symbols or not example.symbols.isascii():
        return True
    height = np.quantile([np.ptp(stroke[:, 1]) for stroke in example.strokes], 0.8)
    jumps = example.samples[example.bounds[1:-1]] - example.samples[example.bounds[1:-1] - 1]
    return not ((jumps[:, 0] < -3 * height) & (jumps[:, 1] > 0.3 * height)).any()


def latin_source(folder: Path) -> Source:
    words, digits = read_set(folder, "unipen_words.train"), read_set(folder, "pendigits.train")
    return mixture(
        (0.46, by_writer(words)),
        (0.08, by_writer(read_set(folder, "unipen_text.train") + read_set(folder, "armrest.train"))),
        (0.05, one_hand([word for word in words if len(word.symbols) > 2], " ", 3)),
        (0.29, by_writer(read_set(folder, "unipen_chars.train"))),
        (0.05, by_writer(read_set(folder, "chars74k.train"))),
        (0.06, by_writer(digits)),
        (0.01, one_hand(digits, "", 6)),
    )
