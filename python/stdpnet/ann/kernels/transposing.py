"""Transposes a matrix, a square of whole vectors at a time."""

from typing import Any

from llvmlite import ir
from numba.core import types

from stdpnet.ann.kernels.jit import Floats, helper
from stdpnet.ann.kernels.lanes import LANES, addresses, emit_load, emit_store, intrinsic


@intrinsic
def _transpose_square(_: Any, source: Any, target: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        read, write = (addresses(context, builder, signature.args[i], args[i]) for i in range(2))
        top, left, half = args[2], args[3], LANES // 2
        rows = [emit_load(builder, read(builder.add(top, top.type(i)), left)) for i in range(LANES)]
        zips = [
            ir.VectorType(ir.IntType(32), LANES)(
                [start + i // 2 + i % 2 * LANES for i in range(LANES)]
            )
            for start in (0, half)
        ]
        for _ in range(LANES.bit_length() - 1):  # each perfect shuffle moves one bit of the index
            rows = [
                builder.shuffle_vector(rows[i], rows[i + half], z)
                for i in range(half)
                for z in zips
            ]
        for i, values in enumerate(rows):
            emit_store(builder, write(builder.add(left, left.type(i)), top), values)

    return types.void(source, target, types.intp, types.intp), emit


@helper
def transpose(source: Floats, target: Floats) -> None:
    """The rows of both are contiguous."""
    rows, columns = source.shape
    whole_rows, whole_columns = rows - rows % LANES, columns - columns % LANES
    for j in range(0, whole_columns, LANES):
        for i in range(0, whole_rows, LANES):
            _transpose_square(source, target, i, j)
    for j in range(columns):
        for i in range(whole_rows if j < whole_columns else 0, rows):
            target[j, i] = source[i, j]
