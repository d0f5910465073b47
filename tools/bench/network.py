"""The network alone, against ONNX Runtime."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled
from penstream.daemon.recognition.features import Features
from penstream.daemon.recognition.kernels import INSTRUCTIONS
from penstream.daemon.recognition.language import Language, prepare
from penstream.daemon.recognition.quantize import DILATION, Weights
from penstream.daemon.recognition.tdnn import Activations, Tdnn, run_layer
from penstream.protocols.reading import Hints
from penstream.tools.bench import Comparison, Setup, time_us
from penstream.tools.drawing import draw_text
from penstream.tools.training.examples import Example

HELD_TO_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+sse4.2"}
FRAMES_A_CALL = 32


@compiled
def stream(weights: Weights, state: Activations, rows: NDArray[np.uint8], start: int, stop: int) -> None:
    """One frame after another. Each arrival gives every layer one new frame, later by what it looks ahead."""
    frame = np.empty(1, np.int64)
    for arrival in range(start, stop):
        frame[0] = arrival
        for layer in range(len(weights.shapes)):
            frame[0] -= weights.shapes[layer, DILATION]
            if frame[0] >= 0:
                run_layer(weights, state, rows, layer, frame, arrival + 1)


def features_of(text: str) -> Features:
    features, ink = Features(), Example.of(text, [stroke[:, 1:3] for stroke in draw_text(text)])
    features.update(ink.samples, ink.bounds)
    return features


def _frame_us(language: Language) -> float:
    """Timed from compiled code, which is where the daemon calls the kernel from."""
    tdnn, rows = Tdnn(language.weights), features_of("كتب الطالب درسه في المدرسة").rows
    stream(tdnn.weights, tdnn.activations, rows, 0, FRAMES_A_CALL)
    return (
        time_us(lambda: stream(tdnn.weights, tdnn.activations, rows, FRAMES_A_CALL, 2 * FRAMES_A_CALL))
        / FRAMES_A_CALL
    )


def compare(_: Setup) -> Iterator[Comparison]:
    from penstream.tools.bench.onnx_baseline import Stream, sessions

    language = prepare(Hints())
    model = language.model
    streams = {name: Stream(each, len(model.output_bias)) for name, each in sessions(model, streaming=True)}
    fastest_us, fastest = min((time_us(each.step), name) for name, each in streams.items())
    yield Comparison(f"Streaming frame, {INSTRUCTIONS.name}", _frame_us(language), fastest, fastest_us)
    if INSTRUCTIONS.name.endswith("VNNI"):
        command = [sys.executable, "-P", "-m", __name__, language.hints.lang]
        child = subprocess.run(command, env=os.environ | HELD_TO_AVX2, stdout=subprocess.PIPE, check=True)
        name, held_us = json.loads(child.stdout)
        yield Comparison(f"Streaming frame, ours held to {name}", held_us, fastest, fastest_us)

    word, tdnn = features_of("المدرسة"), Tdnn(language.weights)
    feed = {"rows": word.rows[: word.count].astype(np.float32)}

    def whole_pass() -> None:
        word.changed[: word.count] = True
        tdnn.update(word.rows, word.changed, word.count)

    fastest_us, fastest = min(
        (time_us(lambda run=each.run: run(None, feed)), name)  # type: ignore[misc]
        for name, each in sessions(model, streaming=False)
    )
    yield Comparison(f"Whole word, {word.count} frames", time_us(whole_pass), fastest, fastest_us)


if __name__ == "__main__":
    print(json.dumps([INSTRUCTIONS.name, _frame_us(prepare(Hints(sys.argv[1])))]))
