import json

import numpy as np
import pytest

from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.tdnn import Tdnn
from penstream.protocols.reading import Hints
from penstream.tools.bench.network import features_of, stream

pytest.importorskip("matplotlib", reason="needs the bench extra")
pytest.importorskip("onnxruntime", reason="needs the bench extra")

from penstream.tools.bench.onnx_baseline import Stream, sessions


def test_all_that_the_bench_times_is_the_same_network():
    language, ink = prepare(Hints()), features_of("كتب الطالب درسه في المدرسة")
    model, rows = language.model, ink.rows[: ink.count]
    classes, delay = len(model.output_bias), sum(model.dilations)
    settled = slice(delay, ink.count - delay)
    whole, streamed = Tdnn(language.weights), Tdnn(language.weights)
    whole.update(ink.rows, ink.changed, ink.count)
    stream(streamed.weights, streamed.activations, ink.rows, 0, ink.count)
    assert np.array_equal(streamed.logits[settled], whole.logits[settled])

    results = [
        session.run(None, {"rows": rows.astype(np.float32)})[0] for _, session in sessions(model, False)
    ]
    for _, session in sessions(model, True):
        theirs, logits = Stream(session, classes), []
        for row in rows:
            theirs.row[:] = row
            theirs.step()
            logits.append(theirs.logits[0].copy())
        results.append(np.array(logits[delay:]))
    for logits in results:
        assert np.corrcoef(logits[settled].ravel(), whole.logits[settled, :classes].ravel())[0, 1] > 0.99


def test_bench_reports_each_measure_beside_its_baseline_and_plots_them(cli, tmp_path):
    run = cli("bench", "--quick", "--json", "--plot", tmp_path / "ratios.svg")
    assert run.returncode == 0, run.stderr
    measures = {each["name"].split(",")[0]: each for each in map(json.loads, run.stdout.splitlines())}
    assert set(measures) >= {"Streaming frame", "Port to subscriber", "Pens on one core", "Recognize"}
    delay, rate = measures["Port to subscriber"], measures["Recognize"]
    assert delay["ratio"] == delay["baseline"] / delay["ours"] > 0
    assert rate["ratio"] == rate["ours"] / rate["baseline"] > 0
    assert "Port to subscriber" in (tmp_path / "ratios.svg").read_text()
