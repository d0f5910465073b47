"""The int8 matrix product. One loop, with the dot-product instruction that this processor has.

Inputs stay within 7 bits, so no instruction saturates and all of them give the same integers.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

QUAD = 4  # inputs that one 32-bit lane takes at a time
TILE = 4  # frames that share one reading of the weights
OUTPUT_MULTIPLE = 64  # what every processor's block of outputs divides

_I8, _I16, _I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _bytes(builder: Any, lanes: Any) -> Any:
    return builder.bitcast(lanes, ir.VectorType(_I8, lanes.type.count * QUAD))


def _vnni(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return _call(
        builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, inputs, weights
    )


def _avx2(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    words = ir.VectorType(_I16, 16)
    pairs = _call(
        builder, "llvm.x86.avx2.pmadd.ub.sw", words, _bytes(builder, inputs), _bytes(builder, weights)
    )
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, words([1] * 16)))


def _sdot(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    name = "llvm.aarch64.neon.sdot.v4i32.v16i8"
    return _call(builder, name, sums.type, sums, _bytes(builder, inputs), _bytes(builder, weights))


def _portable(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    def byte(lanes: Any, index: int) -> Any:
        return builder.ashr(builder.shl(lanes, lanes.type(24 - 8 * index)), lanes.type(24))

    for index in range(QUAD):
        sums = builder.add(sums, builder.mul(byte(inputs, index), byte(weights, index)))
    return sums


class Instructions(NamedTuple):
    name: str
    flag: str  # as LLVM names it
    dot: Callable[[Any, Any, Any, Any], Any]
    lanes: int
    registers: int  # of sums, for each frame of a tile


_BEST_FIRST = (
    Instructions("AVX-512 VNNI", "+avx512vnni", _vnni, 16, 4),
    Instructions("AVX-VNNI", "+avxvnni", _vnni, 8, 2),
    Instructions("AVX2", "+avx2", _avx2, 8, 2),
    Instructions("Arm sdot", "+dotprod", _sdot, 4, 4),
    Instructions("portable", "", _portable, 4, 2),
)
# Numba's own view of the processor, so that NUMBA_CPU_FEATURES steers us and its cache keeps the paths apart.
_FLAGS = ["", *cpu_target.target_context.codegen().magic_tuple()[2].split(",")]
INSTRUCTIONS = next(each for each in _BEST_FIRST if each.flag in _FLAGS)
BLOCK = INSTRUCTIONS.lanes * INSTRUCTIONS.registers


def pack_weights(weights: NDArray[np.int8]) -> NDArray[np.int8]:
    """From (outputs, inputs) to the order in which `multiply` reads them."""
    outputs, inputs = weights.shape
    return weights.reshape(outputs // BLOCK, BLOCK, inputs // QUAD, QUAD).transpose(0, 2, 1, 3).ravel()


def _multiplier(frames: int) -> Any:
    vector = ir.VectorType(_I32, INSTRUCTIONS.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        inputs, weights, sums = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
        )
        offset, depth, outputs = arguments[3:]
        size = offset.type

        def at(array: Any, row: int, byte: Any, kind: Any) -> Any:
            row_start = builder.mul(builder.extract_value(array.strides, 0), size(row))
            return cgutils.pointer_add(builder, array.data, builder.add(row_start, byte), kind.as_pointer())

        totals = [
            [cgutils.alloca_once(builder, vector) for _ in range(INSTRUCTIONS.registers)]
            for _ in range(frames)
        ]
        with cgutils.for_range_slice(builder, size(0), outputs, size(BLOCK)) as (output, _):
            for row in totals:
                for total in row:
                    builder.store(vector(None), total)
            block = builder.add(offset, builder.mul(output, depth))
            with cgutils.for_range_slice(builder, size(0), depth, size(QUAD)) as (column, _):
                panel = at(weights, 0, builder.add(block, builder.mul(column, size(BLOCK))), vector)
                loaded = [
                    builder.load(builder.gep(panel, [size(i)]), align=1)
                    for i in range(INSTRUCTIONS.registers)
                ]
                for frame, row in enumerate(totals):
                    quad = builder.insert_element(
                        vector(None), builder.load(at(inputs, frame, column, _I32)), _I32(0)
                    )
                    spread = builder.shuffle_vector(quad, quad, vector(None))
                    for total, lanes in zip(row, loaded, strict=True):
                        builder.store(INSTRUCTIONS.dot(builder, builder.load(total), spread, lanes), total)
            for frame, row in enumerate(totals):
                target = at(sums, frame, builder.mul(output, size(4)), vector)
                for i, total in enumerate(row):
                    builder.store(builder.load(total), builder.gep(target, [size(i)]), align=4)

    def multiply(_: Any, inputs: Any, weights: Any, sums: Any, offset: Any, depth: Any, outputs: Any) -> Any:
        """`sums[:frames, :outputs]` = `inputs[:frames, :depth]` times the matrix at `weights[offset:]`."""
        return types.void(inputs, weights, sums, types.intp, types.intp, types.intp), generate

    return intrinsic(multiply)


multiply_frame, multiply_tile = _multiplier(1), _multiplier(TILE)
