"""What each stage is worth: short runs of equal length that differ in one thing.

python -m penstream.tools.training.ablation FOLDER [STEPS]
"""

import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from penstream.daemon.recognition.features import PAPER, PEN_DOWN, ZERO
from penstream.daemon.recognition.language import MODELS, SHIPPED
from penstream.daemon.recognition.model import input_zero, load_model
from penstream.tools.drawing.letters import letters_of, runs_of
from penstream.tools.training import arabic
from penstream.tools.training.batches import Batch
from penstream.tools.training.examples import Example, Source, mixture
from penstream.tools.training.latin import read_set
from penstream.tools.training.network import Network
from penstream.tools.training.trainer import train

STEPS = 1200
_FORM_NAMES = ("<isolated>", "<initial>", "<medial>", "<final>")
_PRESENTATION = {unicodedata.decomposition(chr(code)): chr(code) for code in range(0xFB50, 0xFEFF)}


class Blinkered(Network):
    """Sees only the paper's seven features, or nothing of the pen's way between strokes."""

    def __init__(self, alphabet: str, context_map: bool, connecting_stroke: bool) -> None:
        super().__init__(alphabet)
        self.context_map, self.connecting_stroke = context_map, connecting_stroke

    def activations(self, batch: Batch) -> list[Tensor]:
        hidden = np.zeros(batch.rows.shape, bool)
        hidden[:, PAPER:] = not self.context_map
        if not self.connecting_stroke:
            hidden[batch.rows[:, PEN_DOWN] < ZERO, :PAPER] = np.arange(PAPER) != PEN_DOWN
        rows = np.where(hidden, input_zero().astype(np.uint8), batch.rows)
        return super().activations(batch._replace(rows=rows))


def by_position(symbols: str) -> str:
    """A class for each form of a letter, as in the paper. Scoring folds the forms together again."""
    return "".join(
        _PRESENTATION.get(f"{_FORM_NAMES[letter.form]} {ord(symbol):04X}", symbol)
        for run in runs_of(symbols)
        for symbol, letter in zip(run, letters_of(run), strict=True)
    )


def _relabelled(source: Source, relabel: Callable[[str], str]) -> Source:
    def draw(rng: np.random.Generator) -> Example:
        example = source(rng)
        return example._replace(symbols=relabel(example.symbols))

    return draw


def variants(folder: Path) -> Iterator[tuple[str, Network, Source]]:
    sources = arabic.arabic_sources(folder, load_model(MODELS / SHIPPED["fa"]))
    alphabet, lines = arabic.ALPHABET, sources["lines"]
    yield "seven features", Blinkered(alphabet, False, False), lines
    yield "seven features and connecting stroke", Blinkered(alphabet, False, True), lines
    yield "all features", Network(alphabet), lines
    forms = {form for symbol in alphabet for form in by_position(f"{symbol} ب{symbol}ب {symbol}ب ب{symbol}")}
    yield "classes by position", Network("".join(sorted(forms))), _relabelled(lines, by_position)
    for name in ("grafted", "drawn"):
        shares = (0.3, lines), (0.2, sources["pages"]), (0.5, sources[name])
        yield f"pages and {name} Arabic", Network(alphabet), mixture(*shares)


def main(folder: Path, steps: int) -> None:
    dev = {name: read_set(folder, name, arabic.ALPHABET) for name in ("poh_lines.dev", "adab.train")}
    torch.manual_seed(0)
    for name, network, source in variants(folder):
        with tempfile.TemporaryDirectory() as scratch:
            *_, last = train(network, source, steps, Path(scratch, "checkpoint"), dev, reports=1)
        print(
            name,
            *(f"{key} {error:.1%}" for key, error in (last.dev_errors or {}).items()),
            sep=", ",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else STEPS)
