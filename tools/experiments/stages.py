"""What each stage of recognition is worth: short runs of equal length that differ in one thing."""

import tempfile
import unicodedata
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from penstream.daemon.recognition.features import FEATURES, PAPER, PEN_DOWN, ZERO, Features
from penstream.daemon.recognition.language import MODELS, SHIPPED, prepare
from penstream.daemon.recognition.model import input_zero, load_model, save_model
from penstream.daemon.recognition.spelling import to_symbols
from penstream.daemon.recognition.stored import recognize
from penstream.protocols.ink import Trace, to_strokes
from penstream.protocols.reading import Hints
from penstream.tools.drawing.letters import letters_of, runs_of
from penstream.tools.experiments import Result
from penstream.tools.training import arabic
from penstream.tools.training.batches import Batch, distorted, pack
from penstream.tools.training.examples import Example, Source
from penstream.tools.training.export import to_model
from penstream.tools.training.latin import read_set
from penstream.tools.training.network import Network
from penstream.tools.training.scoring import character_error
from penstream.tools.training.trainer import greedy_error, train

STEPS = 1000
SCORED = {"poh_lines.dev": "fa", "adab.train": "ar"}
_FORM_NAMES = ("<isolated>", "<initial>", "<medial>", "<final>")
_PRESENTATION = {unicodedata.decomposition(chr(code)): chr(code) for code in range(0xFB50, 0xFEFF)}


class Blinkered(Network):
    """May see only the paper's seven features, or nothing of the pen's way between strokes."""

    def __init__(self, context_map: bool, connecting_stroke: bool) -> None:
        super().__init__(arabic.ALPHABET)
        self.context_map, self.connecting_stroke = context_map, connecting_stroke

    def activations(self, batch: Batch) -> list[torch.Tensor]:
        hidden = np.zeros(batch.rows.shape, bool)
        hidden[:, PAPER:] = not self.context_map
        if not self.connecting_stroke:
            hidden[batch.rows[:, PEN_DOWN] < ZERO] = np.arange(FEATURES) != PEN_DOWN
        rows = np.where(hidden, input_zero().astype(np.uint8), batch.rows)
        return super().activations(batch._replace(rows=rows))


def by_position(symbols: str) -> str:
    """A class for each form of a letter, as in the paper. Scoring folds the forms together again."""
    return "".join(
        _PRESENTATION.get(f"{_FORM_NAMES[letter.form]} {ord(symbol):04X}", symbol)
        for run in runs_of(symbols)
        for symbol, letter in zip(run, letters_of(run), strict=True)
    )


def _variants(folder: Path) -> Iterator[tuple[str, Network, Source]]:
    sources = arabic.arabic_sources(folder, load_model(MODELS / SHIPPED["fa"]))
    alphabet, lines = arabic.ALPHABET, sources["lines"]

    def in_forms(rng: Generator) -> Example:
        example = lines(rng)
        return example._replace(symbols=by_position(example.symbols))

    yield "seven features", Blinkered(context_map=False, connecting_stroke=False), lines
    yield "seven features, connecting stroke", Blinkered(context_map=False, connecting_stroke=True), lines
    yield "context map, no connecting stroke", Blinkered(context_map=True, connecting_stroke=False), lines
    yield "both", Network(alphabet), lines
    forms = {form for symbol in alphabet for form in by_position(f"{symbol} ب{symbol}ب {symbol}ب ب{symbol}")}
    yield "both, classes by position", Network("".join(sorted(forms))), in_forms
    shares = {"lines": 0.5, "grafted": 0.25, "drawn": 0.25}
    yield "both, half synthetic", Network(alphabet), arabic.mixed(sources, shares)


def run(data: Path) -> Iterator[Result]:
    scored = {name: read_set(data / "ink", name, arabic.ALPHABET) for name in SCORED}
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        for variant, network, source in _variants(data / "ink"):
            deque(train(network, source, STEPS, Path(scratch, variant), {}), 0)
            for name, examples in scored.items():
                error = greedy_error(network, list(pack(examples, Features())))
                yield Result(f"error on {name}: {variant}", error, len(examples))

        model = Path(scratch, "model.npz")
        save_model(to_model(network, pack(distorted(source, np.random.default_rng(0)), Features())), model)
        for name, examples in scored.items():
            language = prepare(Hints(SCORED[name]), model)
            inks = (to_strokes(Trace(*stroke.T) for stroke in each.strokes) for each in examples)
            texts = [to_symbols(recognize(strokes, language).text) for strokes in inks]
            error = character_error([each.symbols for each in examples], texts)
            yield Result(
                f"error on {name}: the last, with language model and second look", error, len(examples)
            )
