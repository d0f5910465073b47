"""Our network in ONNX Runtime, on one thread, in each of the forms that might be its fastest."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from penstream.daemon.recognition.features import FEATURES
from penstream.daemon.recognition.model import INPUT_UNIT, Floats, Model, input_zero


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], name: str = "", **attributes: Any) -> str:
        name = name or f"n{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{name}.{i}" for i, each in enumerate(inputs)]
        self.constants += [
            numpy_helper.from_array(np.ascontiguousarray(each), label)
            for each, label in zip(inputs, names, strict=True)
            if not isinstance(each, str)
        ]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, x: str, weight: Floats, bias: Floats, name: str = "") -> str:
        return self.add("Add", self.add("MatMul", x, weight.T), bias, name=name)

    def slice(self, x: str, start: int, stop: int, axis: int, name: str = "") -> str:
        return self.add("Slice", x, np.array([start]), np.array([stop]), np.array([axis]), name=name)


def _graph(model: Model, streaming: bool) -> onnx.ModelProto:
    """Streaming takes one frame, and each layer's last inputs as `past`; it gives them back as `next`."""
    graph, x, channels = _Graph(), "rows", len(model.layers[0].weight)
    inputs = [
        helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1 if streaming else "frames", FEATURES])
    ]
    outputs = ["logits"]
    for depth, (layer, dilation) in enumerate(zip(model.layers, model.dilations, strict=True)):
        weight, bias = layer.folded()
        if depth == 0:
            weight, bias = weight / INPUT_UNIT, bias - weight @ input_zero() / INPUT_UNIT
        if not dilation:
            x = graph.add("Relu", graph.linear(x, weight, bias))
            continue
        if streaming:
            past, span = f"past{depth}", 2 * dilation * channels
            inputs.append(helper.make_tensor_value_info(past, onnx.TensorProto.FLOAT, [1, span]))
            window = taps = graph.add("Concat", past, x, axis=1)
            outputs.append(graph.slice(window, channels, span + channels, 1, f"next{depth}"))
            middle = graph.slice(past, span // 2, span // 2 + channels, 1)
            if dilation > 1:
                taps = graph.add("Concat", graph.slice(past, 0, channels, 1), middle, x, axis=1)
        else:
            padded, middle = graph.add("Pad", x, np.array([dilation, 0, dilation, 0])), x
            before, after = (
                graph.slice(padded, 0, -2 * dilation, 0),
                graph.slice(padded, 2 * dilation, 1 << 30, 0),
            )
            taps = graph.add("Concat", before, x, after, axis=1)
        x = graph.add("Add", middle, graph.add("Relu", graph.linear(taps, weight, bias)))
    graph.linear(x, model.output_weight, model.output_bias, "logits")
    results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None]) for name in outputs]
    whole = helper.make_graph(graph.nodes, "tdnn", inputs, results, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def sessions(model: Model, streaming: bool) -> Iterator[tuple[str, Any]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        fp32, int8 = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(_graph(model, streaming), fp32)
        logging.disable(logging.WARNING)  # its advice is for graphs that are not this plain
        quantize_dynamic(fp32, int8, per_channel=True, weight_type=QuantType.QInt8)
        logging.disable(logging.NOTSET)
        for path in (fp32, int8):
            yield (
                f"ONNX Runtime {path.stem}",
                onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]),
            )


class Stream:
    """Runs a streaming session with all its memory bound beforehand, so that Python adds one call."""

    def __init__(self, session: Any, classes: int) -> None:
        self.row, self.logits = np.zeros((1, FEATURES), np.float32), np.zeros((1, classes), np.float32)
        self._session, self._turn = session, 0
        self._states = [
            {each.name: np.zeros(each.shape, np.float32) for each in session.get_inputs()[1:]} for _ in "ab"
        ]
        self._bindings = [session.io_binding() for _ in "ab"]
        for binding, past, following in zip(self._bindings, self._states, self._states[::-1], strict=True):
            for name, array in {"rows": self.row, **past}.items():
                binding.bind_input(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
            for name, array in {"logits": self.logits, **following}.items():
                binding.bind_output(
                    name.replace("past", "next"), "cpu", 0, np.float32, array.shape, array.ctypes.data
                )

    def step(self) -> None:
        self._session.run_with_iobinding(self._bindings[self._turn])
        self._turn ^= 1
