import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from penstream.daemon.papers import hmm, hmm_lines
from penstream.daemon.writers import ink, scan
from penstream.daemon.writers.methods import INK, SCAN
from penstream.daemon.writers.styles import shipped
from penstream.protocols.formats import write_ink
from penstream.protocols.ink import XY, Ink, rotated
from penstream.tools.experiments._writers import Writer, equal_error_rate, inks_by_writer, ranked_first
from penstream.tools.experiments.writers_ink import PENS, _life_size, by_sentence, by_word


def test_time_pressure_and_units_play_no_part(loops):
    other = [stroke * [0, 250, 250, 0] + [7, -4000, 90, 1] for stroke in loops]
    assert INK.describe(other).rows == pytest.approx(INK.describe(loops).rows, abs=0.01)


@pytest.mark.parametrize("pen", PENS)
def test_another_pen_changes_no_verdict(sentences, pen):
    writers = by_sentence({name: sentences[name][:6] for name in ("ada", "bo")})
    gallery = INK.gallery({name: each.profile for name, each in writers.items()})
    probes = [INK.describe(list(map(PENS[pen], _life_size(each[8])))) for each in sentences.values()]
    assert [verdict.writer for verdict in gallery.identify(probes)] == ["ada", "bo", None]


def test_arabic_script_writers_are_told_apart(shared):
    assert ranked_first("", INK, by_word(inks_by_writer(shared, "poh_lines.dev"))).value > 0.8


def test_ruled_paper_changes_no_name(scans):
    def ruled(grey):
        y, x = np.indices(grey.shape)
        return np.where((y + x // 90) % 47 == 40, grey.clip(0, 180), grey)

    writers = {
        name: Writer.of(map(SCAN.describe, lines[:4]), (SCAN.describe(ruled(each)) for each in lines[4:7]))
        for name, lines in scans.items()
    }
    assert ranked_first("", SCAN, writers)[1:3] == (1, 9)


@given(st.lists(arrays(float, st.tuples(st.integers(1, 30), st.just(4)), elements=st.floats(-1e5, 1e5))))
def test_any_ink_gives_finite_features(strokes):
    assert np.isfinite(INK.describe(strokes).rows).all()


@given(arrays(np.uint8, st.tuples(st.integers(1, 60), st.integers(1, 300))))
def test_any_image_gives_finite_features(grey):
    assert np.isfinite(SCAN.describe(grey).rows).all()


def test_the_daemon_runs_the_network_that_was_trained(loops):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from penstream.tools.training.writer_network import WriterNetwork

    frames, network = ink.frames(loops), WriterNetwork()
    with torch.no_grad():
        network.pooled(torch.from_numpy(frames[None]))  # moves the batch norms
        expected = network.eval().pooled(torch.from_numpy(frames[None]))[0].numpy()
    assert ink.activations(frames, network.arrays()).mean(0) == pytest.approx(expected, abs=1e-3)


def test_the_hmm_agrees_with_hmmlearn():
    reference = pytest.importorskip("hmmlearn.hmm", reason="needs the papers extra")
    symbols = np.random.default_rng(0).integers(0, hmm.SYMBOLS, (30, 4))
    symbols[20:, -1] = hmm.PAST_THE_END
    model, prior = hmm.train(symbols[:10]), 1 + hmm.PSEUDOCOUNT
    theirs = reference.CategoricalHMM(
        hmm.STATES, prior, prior, emissionprob_prior=prior, n_iter=1, init_params=""
    )
    theirs.startprob_, theirs.transmat_ = model.start, model.transitions
    theirs.emissionprob_ = model.emissions[:-1].T
    data = symbols.T.reshape(-1, 1)[:110], [30, 30, 30, 20]
    assert hmm.log_likelihoods(model, symbols).sum() == pytest.approx(theirs.score(*data), rel=1e-4)
    ours = hmm.reestimated(model, symbols)
    assert ours.transitions == pytest.approx(theirs.fit(*data).transmat_, abs=1e-4)
    assert pytest.approx(theirs.emissionprob_, abs=1e-4) == ours.emissions[:-1].T


def test_a_page_becomes_level_upright_lines():
    pytest.importorskip("skimage", reason="needs the papers extra")
    bars = [
        np.array([[x + 3, y + x / 20], [x, y + 8 + x / 20]]) for y in (0, 25, 50) for x in range(0, 200, 5)
    ]
    lines = list(hmm_lines.lines_of(scan.writing(scan.draw_ink(bars))))
    assert [len(line) for line in lines] == [3 * hmm_lines.ZONE_PX] * 3
    assert all(np.mean(line.any(0)) < 0.35 and line.sum(0).max() > 25 for line in lines)


def test_the_five_features():
    line = np.array([[1, 0, 0, 1], [0, 0, 0, 0]], bool).T
    assert hmm_lines.column_features(line).tolist() == [[2, 0.375, 0.28125, 2, 0.5], [0, 0, 0, 0, 0]]


def test_the_equal_error_rate():
    assert equal_error_rate([3, 4, 5, 0.5], [0, 1, 2, 4.5]) == 0.25


def test_ink_is_drawn_at_the_size_that_scans_are_brought_to(loops):
    page = scan.draw_ink([stroke[:, XY] for stroke in loops])
    assert scan.writing(page).shape == pytest.approx(page.shape, rel=0.1)


@pytest.mark.parametrize("name", ["writers-ink", "writers-scan"])
def test_a_recipe_gives_a_model_like_the_shipped_one(name, loops, tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    from penstream.tools.training.hands import SCRIPTS
    from penstream.tools.training.recipes import RECIPES

    inks = [Ink(str(n), rotated(loops, 5 * n), "x" * 60, f"writer {n}") for n in range(2)]
    for each in itertools.chain(*SCRIPTS):
        write_ink(tmp_path / f"{each}.train.jsonl.xz", inks)
    RECIPES[name](tmp_path, 2, tmp_path / "model.npz", {}, lambda title, steps, run: list(run))
    made, model = np.load(tmp_path / "model.npz"), shipped(name.removeprefix("writers-") + "-1")
    assert {key: made[key].shape for key in made} == {key: model[key].shape for key in model}
    assert all(np.isfinite(made[key]).all() for key in made)
