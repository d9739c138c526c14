"""A Numba type for 16 floats side by side, which LLVM maps onto the processor's vectors.

Kernels run their lanes along the channels, so arrays pad their channels to a multiple of LANES.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
LINE = 4 * LANES  # bytes, and a cache line
VECTOR = ir.VectorType(ir.FloatType(), LANES)
FUSED = ("contract",)
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic


def padded(channels: int) -> int:
    return -(-channels // LANES) * LANES


class _LanesType(types.Type):
    pass


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        models.PrimitiveModel.__init__(self, manager, numba_type, VECTOR)


LANES_TYPE = _LanesType("Lanes")
register_model(_LanesType)(_LanesModel)


def emit_load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, VECTOR.as_pointer()), align=4)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, VECTOR.as_pointer()), align=4)


def emit_splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def emit_prefetch(builder: Any, address: Any) -> None:
    word, pointer = cgutils.int32_t, builder.inttoptr(address, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, word(0), word(2), word(1)])


def emit_barrier(builder: Any, values: Any) -> list[Any]:
    """The same values, with the integers in them unknown to the optimiser.

    Otherwise it hoists every address of every scheme out of the loops around this point, and
    spends longer keeping hundreds of them up to date than the arithmetic takes.
    """
    word = cgutils.intp_t
    zero = builder.asm(ir.FunctionType(word, [word]), "", "=r,0", [word(0)], side_effect=True)

    def hide(value: Any) -> Any:
        if isinstance(value.type, ir.Aggregate):
            for i in range(len(value.type.elements)):
                value = builder.insert_value(value, hide(builder.extract_value(value, i)), i)
        return builder.xor(value, zero) if value.type == word else value

    return [hide(value) for value in values]


def emit_no_unrolling(builder: Any) -> None:
    """Marks a loop as too short to repay it."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=False)
    builder.call(nothing, [], attrs=["convergent"])


def addresses(context: Any, builder: Any, array_type: Any, value: Any) -> Callable[..., Any]:
    """Maps an array's leading indices, as numbers or IR values, to an address."""
    array = context.make_array(array_type)(context, builder, value)

    def at(*index: Any) -> Any:
        index += (0,) * (array_type.ndim - len(index))
        words = [cgutils.intp_t(i) if isinstance(i, int) else i for i in index]
        return cgutils.get_item_pointer(context, builder, array_type, array, words)

    return at


def _addressed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    at = addresses(context, builder, signature.args[0], args[0])
    return at(*cgutils.unpack_tuple(builder, args[1]))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at an index, given as a tuple."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_load(builder, _addressed(context, builder, signature, args))

    return LANES_TYPE(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_store(builder, _addressed(context, builder, signature, args), args[2])

    return types.void(array, index, value), emit


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Any address is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_prefetch(builder, args[0])

    return types.void(types.intp), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_splat(builder, args[0])

    return LANES_TYPE(types.float32), emit


@intrinsic
def if_above(_: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return LANES_TYPE(value, bound, then, otherwise), emit


def _define(symbol: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=FUSED)

    declare: Any = type_callable(symbol)
    declare(lambda _: lambda a, b: LANES_TYPE if a == b == LANES_TYPE else None)
    lower_builtin(symbol, LANES_TYPE, LANES_TYPE)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")
