"""Matrix products for the small, cache-resident operands of a convolution.

BLAS copies its operands into panels first, which at these sizes costs as much as it saves.
"""

from itertools import product
from typing import Any

import numpy as np
from numba.core import cgutils, codegen, types

from stdpnet.ann.kernels.jit import CONFIG, Floats, helper, kernel
from stdpnet.ann.kernels.lanes import (
    FUSED,
    LANES,
    LINE,
    VECTOR,
    addresses,
    emit_load,
    emit_prefetch,
    emit_splat,
    emit_store,
    intrinsic,
)
from stdpnet.ann.kernels.transposing import transpose

_FEATURES = codegen.get_host_cpu_features() if CONFIG.CPU_FEATURES is None else CONFIG.CPU_FEATURES
# The rows and vectors of the result that fit in registers.
ROWS, _VECTORS = (8, 3) if "+avx512f" in _FEATURES else (4, 1)


def _block(rows: int, vectors: int) -> Any:
    """Code for one block of a product, whose sums stay in registers.

    Its last argument is an address to prefetch from, or an array of the only steps to take.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        a, b, out = (addresses(context, builder, signature.args[i], args[i]) for i in range(3))
        top, left, depth, adding, guide = args[3:]
        row = [builder.add(top, top.type(r)) for r in range(rows)]
        column = [builder.add(left, left.type(v * LANES)) for v in range(vectors)]
        places = list(product(range(rows), range(vectors)))
        sums = {place: cgutils.alloca_once_value(builder, VECTOR(None)) for place in places}
        with builder.if_then(adding):
            for r, v in places:
                builder.store(emit_load(builder, out(row[r], column[v])), sums[r, v])
        with cgutils.for_range(builder, depth) as loop:
            step = loop.index
            if signature.args[-1] != types.intp:
                step = builder.load(addresses(context, builder, signature.args[-1], guide)(step))
            elif vectors > 1 or _VECTORS == 1:  # a narrow block has no load to spare
                emit_prefetch(builder, builder.add(guide, builder.mul(step, guide.type(LINE))))
            right = [emit_load(builder, b(step, start)) for start in column]
            for r in range(rows):
                factor = emit_splat(builder, builder.load(a(row[r], step)))
                for v in range(vectors):
                    term = builder.fmul(factor, right[v], flags=FUSED)
                    total = builder.fadd(builder.load(sums[r, v]), term, flags=FUSED)
                    builder.store(total, sums[r, v])
        for r, v in places:
            emit_store(builder, out(row[r], column[v]), builder.load(sums[r, v]))

    def typed(
        _: Any, a: Any, b: Any, out: Any, top: Any, left: Any, depth: Any, adding: Any, guide: Any
    ) -> Any:
        word = types.intp
        return types.void(a, b, out, word, word, word, types.boolean, types.unliteral(guide)), emit

    return intrinsic(typed)


_wide, _double, _single, _row = (
    _block(ROWS, _VECTORS),
    _block(ROWS, 2),
    _block(ROWS, 1),
    _block(1, 1),
)


_SPARSE_ROWS, _SPARSE_VECTORS = 4, 4 if _VECTORS > 1 else 1
_sparse_wide, _sparse_single = _block(_SPARSE_ROWS, _SPARSE_VECTORS), _block(_SPARSE_ROWS, 1)


@helper
def multiply(a: Floats, b: Floats, out: Floats, adding: bool, next_operand: int) -> None:
    """out = a @ b, or out += a @ b. The rows of b and out are contiguous and padded.

    Meanwhile, memory from the address `next_operand` on is drawn into the cache.
    """
    rows, depth = a.shape
    whole, left = rows - rows % ROWS, 0
    ahead, last = next_operand, next_operand + 4 * max(b.size, out.size)
    while left < out.shape[1]:
        remaining = (out.shape[1] - left) // LANES
        vectors = min(_VECTORS, 2 if remaining == 4 else remaining)
        for top in range(0, whole, ROWS):
            if vectors == _VECTORS:
                _wide(a, b, out, top, left, depth, adding, ahead)
            elif vectors == 2:
                _double(a, b, out, top, left, depth, adding, ahead)
            else:
                _single(a, b, out, top, left, depth, adding, ahead)
            if ahead + LINE * depth < last:
                ahead += LINE * depth
        for top in range(whole, rows):
            for vector in range(vectors):
                _row(a, b, out, top, left + vector * LANES, depth, adding, ahead)
        left += vectors * LANES


@kernel
def _multiply_whole(a: Floats, b: Floats, out: Floats) -> None:
    # A panel of b this deep stays in the first-level cache while the rows of a go by.
    for start in range(0, len(b), 128):
        panel = b[start : start + 128]
        multiply(a[:, start : start + 128], panel, out, start > 0, panel.ctypes.data + panel.nbytes)


@kernel
def _multiply_sparse(a: Floats, b: Floats, out: Floats) -> None:
    steps, whole = np.empty(len(b), np.intp), len(a) - len(a) % _SPARSE_ROWS
    for top in range(0, whole, _SPARSE_ROWS):
        count = 0
        for step in range(len(b)):
            size = np.float32(0)
            for row in range(_SPARSE_ROWS):
                size += abs(a[np.uintp(top + row), step])
            steps[np.uintp(count)] = step
            count += size != 0
        wide = out.shape[1] - out.shape[1] % (_SPARSE_VECTORS * LANES)
        for left in range(0, wide, _SPARSE_VECTORS * LANES):
            _sparse_wide(a, b, out, top, left, count, False, steps)
        for left in range(wide, out.shape[1], LANES):
            _sparse_single(a, b, out, top, left, count, False, steps)
    for top in range(whole, len(a)):
        for left in range(0, out.shape[1], LANES):
            _row(a, b, out, top, left, len(b), False, 0)


@kernel
def transposed(source: Floats, out: Floats) -> Floats:
    transpose(source, out)
    return out


def matmul(a: Floats, b: Floats, out: Floats, sparse: bool = False) -> Floats:
    """a @ b, for a contiguous b. BLAS takes the shapes that do not fill whole vectors.

    `sparse` skips the zeros that neighbouring rows of a share, such as images' backgrounds.
    """
    if b.shape[1] % LANES or not b.size:
        return np.matmul(a, b, out=out)
    (_multiply_sparse if sparse else _multiply_whole)(a, b, out)
    return out
