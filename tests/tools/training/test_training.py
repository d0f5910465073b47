import itertools
import json

import numpy as np
import pytest

from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.language import MODELS, SHIPPED
from penstream.daemon.recognition.model import load_model
from penstream.protocols.formats import read_ink
from penstream.tools.drawing.hand import Hand, write
from penstream.tools.training.align import Aligner
from penstream.tools.training.batches import pack
from penstream.tools.training.examples import Example, by_writer, to_examples
from penstream.tools.training.grafting import Bank
from penstream.tools.training.scoring import character_error

torch = pytest.importorskip("torch", reason="needs the train extra")

from penstream.tools.training.export import to_network  # noqa: E402
from penstream.tools.training.muon import Muon  # noqa: E402
from penstream.tools.training.network import Network  # noqa: E402
from penstream.tools.training.trainer import greedy_error, train  # noqa: E402


def drawn(texts, copies=1):
    rng = np.random.default_rng(0)
    return [Example.of(text, write(text, Hand(mess=0.08), rng)) for text in texts * copies]


def test_int8_costs_at_most_a_fifth_of_a_point(shared):
    model = load_model(MODELS / SHIPPED["fa"])
    examples = to_examples(read_ink(shared / "ink/poh_lines.test.jsonl.xz"))
    aligner = Aligner(model)
    paths = (itertools.groupby(aligner.lattice(each).argmax(1)) for each in examples)
    texts = ["".join(model.alphabet[each - 1] for each, _ in path if each) for path in paths]
    in_integers = character_error([each.symbols for each in examples], texts)
    in_floats = greedy_error(to_network(model), list(pack(examples, Features())))
    print(f"greedy character error: int8 {in_integers:.2%}, float {in_floats:.2%}")
    assert abs(in_integers - in_floats) <= 0.002 and in_floats < 0.12


def test_a_resumed_run_ends_like_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr("penstream.tools.training.trainer.SAVE_EVERY_S", 0)
    source = by_writer(drawn(["باب", "دار"]))

    def run(name, stop=None):
        torch.manual_seed(0)
        network = Network("بادر", 64, (0, 1))
        steps = [each.step for each in itertools.islice(train(network, source, 6, tmp_path / name, {}), stop)]
        return steps, network.output.weight

    _, unbroken = run("unbroken")
    run("broken", stop=4)
    steps, resumed = run("broken")
    assert steps == [5, 6] and torch.equal(resumed, unbroken)


@pytest.mark.parametrize(("start", "steps"), [([], "100"), (["--from", "ar"], "60")])
def test_a_site_teaches_a_script_of_its_own(cli, tmp_path, start, steps):
    labels = {"ع": "Ω", "س": "Δ", "م": "Ж"}
    for name, examples in {"train": drawn(list(labels), 9)[3:], "test": drawn(list(labels))}.items():
        samples = [
            {
                "text": labels[each.symbols],
                "strokes": [{"x": list(s[:, 0]), "y": list(s[:, 1])} for s in each.strokes],
            }
            for each in examples
        ]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, samples)))
    model = tmp_path / "site.npz"
    trained = cli("train", tmp_path / "train.jsonl", "--out", model, "--steps", steps, *start)
    assert f"step {steps} of {steps}" in trained.stderr
    assert not list(tmp_path.glob("*checkpoint"))
    assert cli("recognize", tmp_path / "test.jsonl", "--model", model, "--lang", "xx").stdout.split() == list(
        "ΩΔЖ"
    )


def test_pages_are_cut_into_their_words_and_words_into_letters_that_join_anew(shared):
    aligner = Aligner(load_model(MODELS / SHIPPED["fa"]))
    pages = list(itertools.islice(read_ink(shared / "ink/poh_pages.train.jsonl.xz"), 0, 300, 10))
    words = [word for page in pages for row in aligner.split_page(page) for word in row]
    assert len(words) > 0.85 * sum(len(page.text.split()) for page in pages)

    rng, bank = np.random.default_rng(0), Bank(words, aligner)
    texts = ["مدرسة", "العربي", "سيارة", "إلى"] * 10
    grafted = [Example.of(text, write(text, Hand(0.05, bodies=bank.one_hand(rng)), rng)) for text in texts]
    arabic = load_model(MODELS / SHIPPED["ar"])
    assert greedy_error(to_network(arabic), list(pack(grafted, Features()))) < 0.25


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_our_muon_steps_as_torch_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(shape)) for _ in range(2))
    optimizers = (
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.1
            optimizer.step()
    assert (ours - theirs).abs().max() < 0.01 < (ours - 1).abs().mean()
