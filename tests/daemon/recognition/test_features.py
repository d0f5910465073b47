import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penstream.daemon.recognition.features import MAP, Features
from penstream.daemon.recognition.frames import MAX_FRAMES, MAX_STROKES
from penstream.daemon.recognition.preprocess import drop_spikes, resample
from penstream.daemon.recognition.tdnn import Tdnn
from penstream.tools.drawing import draw_text

seeds = st.integers(0, 2**32)


def update(features, strokes, settled=0, lifted=True):
    features.update(np.concatenate(strokes), np.cumsum([0, *map(len, strokes)]), settled, lifted)
    return features.rows[: features.count].copy()


@given(seeds)
def test_features_and_network_kept_up_to_date_equal_a_full_pass(arabic, doodle, seed):
    strokes = [stroke[:, 1:3] for stroke in doodle(seed)]
    features, tdnn, rng = Features(), Tdnn(arabic.weights), np.random.default_rng(seed)
    for number, stroke in enumerate(strokes):
        for length in [*np.sort(rng.integers(1, len(stroke) + 1, 4)), None]:
            so_far, lifted = [*strokes[:number], stroke[:length]], length is None
            rows = update(features, so_far, number, lifted)
            tdnn.update(features.rows, features.changed, features.count)

            fresh, full = Features(), Tdnn(arabic.weights)
            assert np.array_equal(rows, update(fresh, so_far, 0, lifted))
            full.update(fresh.rows, fresh.changed, fresh.count)
            assert np.array_equal(tdnn.logits[: len(rows)], full.logits[: len(rows)])


def test_a_late_dot_changes_only_the_frames_near_it():
    along = np.linspace(0, 1, 400)
    body = np.stack([-60 * along, 3 * np.sin(60 * along)], 1)
    features = Features()
    before = update(features, [body])
    features.changed[:] = False
    after = update(features, [body, np.array([[-2.0, -6.0]])], settled=1)

    changed = np.flatnonzero(features.changed[: len(before)])
    assert changed[0] == 0 and len(changed) < len(before) / 3
    assert np.array_equal(before[:, :MAP], after[: len(before), :MAP])


def test_size_and_place_on_the_page_do_not_matter():
    strokes = [stroke[:, 1:3] for stroke in draw_text("مدرسة جديدة")]
    rows, moved = update(Features(), strokes), update(Features(), [4 * each + 1e5 for each in strokes])
    assert np.abs(rows.astype(int) - moved).max() <= 3


def test_the_longest_ink_fits():
    rng = np.random.default_rng(0)
    features = Features()
    update(features, [rng.uniform(0, 10, (170, 2)) for _ in range(MAX_STROKES)])
    assert features.count < MAX_FRAMES
    assert features.frames.stroke[features.count - 1] == MAX_STROKES - 1


def test_a_lone_spike_goes_and_a_sharp_turn_stays():
    tooth = np.array([[0.0, 0], [1, 0], [2, -1], [2, -2], [2, -1], [3, 0], [4, 0], [5, 0]])
    clean = np.empty_like(tooth)
    drop_spikes(tooth, clean)
    assert np.array_equal(clean, tooth)
    for place in range(len(tooth)):
        spiked = tooth.copy()
        spiked[place] += 40
        drop_spikes(spiked, clean)
        assert np.abs(clean - tooth).max() <= 1


def test_points_are_evenly_spaced_at_any_rate_and_despite_jitter():
    for count, jitter in [(5, 0), (2000, 0), (2000, 0.1)]:
        line = np.linspace([0, 0], [20, 0], count) + np.random.default_rng(0).normal(0, jitter, (count, 2))
        points = np.zeros((100, 2))
        made = resample(line, 1.0, points, np.zeros(100, np.int32))
        assert 20 <= made <= 22
        assert np.allclose(np.linalg.norm(np.diff(points[: made - 1], axis=0), axis=1), 1)
