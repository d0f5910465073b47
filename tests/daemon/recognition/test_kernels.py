import os
import subprocess
import sys

from penstream.daemon.recognition.kernels import INSTRUCTIONS

# Extreme values included: they are what would saturate an instruction.
CHECK = """
import hashlib, numba, numpy as np
from penstream.daemon.recognition import kernels
from penstream.daemon.recognition.language import MODELS
from penstream.daemon.recognition.model import load_model
from penstream.daemon.recognition.quantize import quantize
from penstream.daemon.recognition.tdnn import Tdnn

@numba.njit
def multiply(inputs, packed, tile, frame):
    kernels.multiply_tile(inputs, packed, tile, 0, inputs.shape[1], tile.shape[1])
    kernels.multiply_frame(inputs, packed, frame, 0, inputs.shape[1], tile.shape[1])

rng = np.random.default_rng(0)
inputs, weights = rng.integers(0, 128, (4, 212), np.uint8), rng.integers(-127, 128, (128, 212), np.int8)
inputs[1], weights[0], weights[1] = 127, 127, -127
tile, frame = np.zeros((4, 128), np.int32), np.zeros((1, 128), np.int32)
multiply(inputs, kernels.pack_weights(weights), tile, frame)
expected = inputs.astype(int) @ weights.T.astype(int)
assert np.array_equal(tile, expected) and np.array_equal(frame, expected[:1])

tdnn = Tdnn(quantize(load_model(MODELS / "arabic.npz")))
tdnn.update(rng.integers(0, 128, (41, 212), np.uint8), np.zeros(41, bool), 41)
print(kernels.INSTRUCTIONS.name, hashlib.sha256(tdnn.logits[:41].tobytes()).hexdigest(), sep="\\n")
"""


def run_with(features):
    held = {} if features is None else {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    child = subprocess.run(
        [sys.executable, "-P", "-c", CHECK], env=os.environ | held, capture_output=True, text=True
    )
    assert child.returncode == 0, child.stderr
    return child.stdout.splitlines()


def test_every_path_that_this_processor_has_gives_the_same_integers():
    from llvmlite.binding import get_host_cpu_features

    paths = {"portable": "", "AVX2": "+avx2", "AVX-VNNI": "+avx2,+avxvnni"}
    host = get_host_cpu_features()
    name, expected = run_with(None)
    assert name == INSTRUCTIONS.name
    for name, features in paths.items():
        if all(host.get(flag[1:]) for flag in features.split(",") if flag):
            assert run_with(features) == [name, expected]
