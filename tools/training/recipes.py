"""How a model is made: each shipped one from the public sets, or a site's own from its files."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.language import MODELS, SHIPPED
from penstream.daemon.recognition.model import Model, load_model, save_model
from penstream.protocols.errors import PenstreamError
from penstream.tools.training import arabic, latin, shapes, writers
from penstream.tools.training.batches import distorted, pack
from penstream.tools.training.examples import Example, Source, by_writer
from penstream.tools.training.export import to_model, to_network
from penstream.tools.training.network import Network
from penstream.tools.training.trainer import ADAPTING_RATE, FRESH_RATE, Watcher, train

Dev = Mapping[str, Sequence[Example]]


def fit(
    network: Network,
    source: Source,
    steps: int,
    rate: float,
    out: Path,
    dev: Dev,
    watch: Watcher,
    run: object,
) -> None:
    """Train, and save as `out`. An interrupted `run` of the same description resumes."""
    digest = hashlib.sha256(repr((run, network.alphabet, steps, rate)).encode()).hexdigest()[:8]
    checkpoint = out.with_name(f"{out.name}.{digest}.checkpoint")
    watch(out.name, steps, train(network, source, steps, checkpoint, dev, rate))
    save_model(to_model(network, pack(distorted(source, np.random.default_rng(0)), Features())), out)
    checkpoint.unlink()


def from_examples(
    examples: Sequence[Example], start: Model | None, steps: int, out: Path, dev: Dev, watch: Watcher
) -> None:
    if not examples:
        raise PenstreamError("the files hold no labelled sample to learn from")
    known = start.alphabet if start else " "
    alphabet = known + "".join(sorted({symbol for each in examples for symbol in each.symbols} - set(known)))
    torch.manual_seed(0)
    network = to_network(start, alphabet) if start else Network(alphabet)
    run = start and start.version, [(each.symbols, len(each.samples)) for each in examples]
    fit(network, by_writer(examples), steps, ADAPTING_RATE if start else FRESH_RATE, out, dev, watch, run)


def persian_recipe(folder: Path, steps: int | None, out: Path, dev: Dev, watch: Watcher) -> None:
    steps = steps or arabic.PERSIAN_STEPS
    torch.manual_seed(0)
    # A first model, from the Persian lines alone, aligns the ink that the rest of the data is made from.
    first = out.with_name(f"{out.name}.{steps}.aligner")
    if not first.exists():
        lines = by_writer(arabic.persian_lines(folder))
        fit(Network(arabic.ALPHABET), lines, max(steps // 10, 1), FRESH_RATE, first, dev, watch, "aligner")
    aligner = load_model(first)
    source = arabic.mixed(arabic.arabic_sources(folder, aligner), arabic.PERSIAN_SHARES)
    fit(to_network(aligner), source, steps, FRESH_RATE, out, dev, watch, "persian")
    first.unlink()


def arabic_recipe(folder: Path, steps: int | None, out: Path, dev: Dev, watch: Watcher) -> None:
    persian = load_model(MODELS / SHIPPED["fa"])
    source = arabic.mixed(arabic.arabic_sources(folder, persian), arabic.ARABIC_SHARES)
    fit(
        to_network(persian),
        source,
        steps or arabic.ARABIC_STEPS,
        ADAPTING_RATE,
        out,
        dev,
        watch,
        persian.version,
    )


def latin_recipe(folder: Path, steps: int | None, out: Path, dev: Dev, watch: Watcher) -> None:
    torch.manual_seed(0)
    network = Network(latin.ALPHABET, dilations=latin.DILATIONS)
    fit(network, latin.latin_source(folder), steps or latin.STEPS, FRESH_RATE, out, dev, watch, "latin")


def shapes_recipe(folder: Path, steps: int | None, out: Path, dev: Dev, watch: Watcher) -> None:
    steps = steps or shapes.STEPS
    watch(out.name, steps, shapes.train_shapes(folder, steps, out))


RECIPES = {
    "persian": persian_recipe,
    "arabic": arabic_recipe,
    "latin": latin_recipe,
    "shapes": shapes_recipe,
    "writers-ink": writers.ink_recipe,
    "writers-scan": writers.scan_recipe,
}
