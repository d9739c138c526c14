"""Turns the schemes' matrices into straight-line code.

A tile is transformed along one axis into a *strip*, a thread's small scratch array, and from there
along the other.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

from numba.core import cgutils, types

from stdpnet.ann.kernels.jit import Floats, inlined
from stdpnet.ann.kernels.lanes import (
    FUSED,
    LANES,
    LANES_TYPE,
    VECTOR,
    emit_barrier,
    emit_no_unrolling,
    intrinsic,
    load,
    store,
)

COLUMN = 6 * LANES  # a strip's floats per column: no scheme has more than 6 points
type Strip = tuple[Floats, int]  # and the column to start at
type Points = tuple[Floats, int, int]  # a (point, point, row, channel) array, a row and a channel
_PAIR = types.UniTuple(LANES_TYPE, 2)


@inlined
def read_column(strip: Strip, column: int, row: int) -> Any:
    return load(strip[0], ((strip[1] + column) * COLUMN + row * LANES,))


@inlined
def write_column(strip: Strip, column: int, row: int, value: Any) -> None:
    store(strip[0], ((strip[1] + column) * COLUMN + row * LANES,), value)


@inlined
def read_row(strip: Strip, row: int, column: int) -> Any:
    return read_column(strip, column, row)


@inlined
def write_row(strip: Strip, row: int, column: int, value: Any) -> None:
    write_column(strip, column, row, value)


@inlined
def read_point(points: Points, i: int, j: int) -> Any:
    return load(points[0], (i, j, points[1], points[2]))


@inlined
def write_point(points: Points, i: int, j: int, value: Any) -> None:
    store(points[0], (i, j, points[1], points[2]), value)


def _emit_product(builder: Any, matrix: Any, vector: list[Any]) -> list[Any]:
    """matrix @ vector, with each sum of two terms that several rows share computed once."""
    rows = [{i: float(weight) for i, weight in enumerate(row) if weight} for row in matrix]

    def scaled(i: int, weight: float) -> Any:
        return builder.fmul(vector[i], VECTOR(weight), flags=FUSED)

    while True:
        pairs = Counter(
            (i, j, row[j] / row[i])
            for row in rows
            for i, j in permutations(row, 2)
            if abs(row[i]) <= abs(row[j])
        )
        if max(pairs.values(), default=0) < 2:
            break
        i, j, ratio = max(pairs, key=lambda pair: pairs[pair])
        vector = [*vector, builder.fadd(vector[i], scaled(j, ratio), flags=FUSED)]
        for row in rows:
            if i in row and j in row and row[j] / row[i] == ratio:
                row[len(vector) - 1] = row.pop(i)
                del row[j]
    results = []
    for row in rows:
        total = VECTOR(-0.0)
        for i in sorted(row, key=lambda i: abs(row[i]) != 1):
            total = builder.fadd(total, scaled(i, row[i]), flags=FUSED)
        results.append(total)
    return results


def _caller(context: Any, builder: Any, function: Any, first: Any, *more: Any) -> Any:
    kind = context.typing_context.resolve_value_type(function)
    signature = kind.get_call_type(
        context.typing_context, (first, types.intp, types.intp, *more), {}
    )
    compiled = context.get_function(kind, signature)

    def call(state: Any, line: Any, place: int, *rest: Any) -> Any:
        result = compiled(builder, (state, line, cgutils.intp_t(place), *rest))
        return cgutils.unpack_tuple(builder, result) if signature.return_type == _PAIR else result

    return call


def transform(
    matrices: Sequence[Any], read: Callable[..., Any], write: Callable[..., Any]
) -> Callable[..., Any]:
    """Makes `f(scheme, lines, source, target)`, which multiplies lines by the scheme's matrix.

    Values come from `read(source, line, place)` and go to `write(target, line, place, value)`.
    If that returns a pair of lanes, f returns the sums of those pairs.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scheme, lines = args[:2]
        get = _caller(context, builder, read, signature.args[2])
        put = _caller(context, builder, write, signature.args[3], LANES_TYPE)
        sums = [cgutils.alloca_once_value(builder, VECTOR(None)) for _ in range(2)]
        done = builder.append_basic_block()
        switch = builder.switch(scheme, done)
        for number, matrix in enumerate(matrices):
            switch.add_case(number, case := builder.append_basic_block())
            builder.position_at_end(case)
            source, target = emit_barrier(builder, args[2:])
            with cgutils.for_range(builder, lines) as loop:
                emit_no_unrolling(builder)
                line = [get(source, loop.index, place) for place in range(len(matrix[0]))]
                for place, value in enumerate(_emit_product(builder, matrix, line)):
                    terms = put(target, loop.index, place, value)
                    for total, term in zip(
                        sums, terms if type(terms) is list else (), strict=False
                    ):
                        builder.store(builder.fadd(builder.load(total), term, flags=FUSED), total)
            builder.branch(done)
        builder.position_at_end(done)
        return context.make_tuple(builder, _PAIR, [builder.load(total) for total in sums])

    def typed(_: Any, scheme: Any, lines: Any, source: Any, target: Any) -> Any:
        return _PAIR(types.intp, types.intp, source, target), emit

    return intrinsic(typed)
