"""Sixteen float32 lanes as one numba value, with + - and *.

A row of topics is too short for LLVM's loop vectoriser, whose alias checks and remainder loops cost more than the
work. LLVM lowers these vectors to whatever the processor has: AVX-512, AVX2 or NEON.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]

LANES = 16
_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_IR_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Vector")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR_VECTOR))
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def padded(topics: int) -> int:
    """The width of a row that holds this many topics."""
    return -(-topics // LANES) * LANES


def aligned(*shape: int, allocate: Callable[..., Floats] = np.zeros) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    buffer = allocate(size + LANES, np.float32)
    start = -buffer.ctypes.data // 4 % LANES
    return buffer[start : start + size].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _IR_VECTOR.as_pointer())


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments, fastmath=("fast",))


@_intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The lanes from flat index `at` of a contiguous array. Nothing checks the bounds."""
    return _VECTOR(array, types.intp), lambda c, builder, s, a: builder.load(_address(c, builder, s, a), align=4)


@_intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _VECTOR), generate


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _IR_INDEX, _IR_INDEX, _IR_INDEX])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _IR_INDEX(0), _IR_INDEX(3), _IR_INDEX(1)])  # to read, keep, as data

    return types.void(array, types.intp), generate


@_intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_IR_VECTOR(None), arguments[0], _IR_INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_IR_INDEX, LANES)(None))

    return _VECTOR(types.float32), generate


@_intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType(), ir.FloatType()(0), arguments[0])

    return types.float32(_VECTOR), generate


@_intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _VECTOR(_VECTOR, _VECTOR), lambda c, builder, s, a: _call(
        builder, f"llvm.maxnum.v{LANES}f32", _IR_VECTOR, *a
    )


@_intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    return _VECTOR(_VECTOR, _VECTOR), lambda c, builder, s, a: _call(
        builder, f"llvm.minnum.v{LANES}f32", _IR_VECTOR, *a
    )


@_intrinsic
def square_root(_: Any, vector: Any) -> Any:
    return _VECTOR(_VECTOR), lambda c, builder, s, a: _call(builder, f"llvm.sqrt.v{LANES}f32", _IR_VECTOR, *a)


@_intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        for shift in (1, 2, 4, 8):
            lanes = ir.VectorType(_IR_INDEX, LANES)([LANES + lane - shift for lane in range(LANES)])
            total = builder.fadd(total, builder.shuffle_vector(_IR_VECTOR(None), total, lanes))
        return total

    return _VECTOR(_VECTOR), generate


@_intrinsic
def count_below(_: Any, vector: Any, limits: Any) -> Any:
    """How many lanes are less than their limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *arguments), ir.IntType(LANES))
        return builder.zext(builder.ctpop(bits), context.get_value_type(types.intp))

    return types.intp(_VECTOR, _VECTOR), generate


def _define(symbol: Any, instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda c, builder, s, a: getattr(builder, instruction)(*a, flags=("fast",))

    overload(symbol)(lambda left, right: (lambda left, right: apply(left, right)) if left == right == _VECTOR else None)


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
):
    _define(_symbol, _instruction)
