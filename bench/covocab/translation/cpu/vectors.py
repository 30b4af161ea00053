"""Short float32 vectors that stay in registers. Numba has no such type, and leaves loops this short unvectorised.

LLVM splits a vector of any size over whatever registers the processor has. Nothing here checks an index.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_jitable, register_model

_FLOAT = ir.FloatType()
_ANY_ORDER = ["reassoc", "contract", "nsz"]


class Vector(types.Type):
    def __init__(self, size: int) -> None:
        self.size = size
        super().__init__(f"Vector({size})")


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, kind.size)))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, *place: Any) -> Any:
    return cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, matrix), place)


def _call(builder: Any, name: str, result: Any, values: Sequence[Any], liberties: Sequence[str] = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values, fastmath=liberties
    )


@intrinsic(prefer_literal=True)
def zeros(typing: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return Vector(size.literal_value)(size), emit


@intrinsic(prefer_literal=True)
def load(typing: Any, matrix: Any, row: Any, column: Any, size: Any) -> Any:
    """matrix[row, column : column + size], where size is a constant."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.bitcast(_address(context, builder, matrix, *values[:3]), pointer), align=4)

    return Vector(size.literal_value)(matrix, types.intp, types.intp, size), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, matrix, *values[:3]), values[3].type.as_pointer())
        builder.store(values[3], address, align=4)

    return types.void(matrix, types.intp, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def prefetch(typing: Any, matrix: Any, row: Any, column: Any, size: Any) -> Any:
    """Start to bring what `load` would read into the cache. A row beyond the matrix does no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = builder.bitcast(_address(context, builder, matrix, *values[:3]), cgutils.voidptr_t)
        for offset in range(0, 4 * size.literal_value, 64):
            read_data_soon = map(cgutils.int32_t, (0, 2, 1))
            _call(builder, "prefetch.p0", ir.VoidType(), [cgutils.pointer_add(builder, start, offset), *read_data_soon])

    return types.void(matrix, types.intp, types.intp, size), emit


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """total + factor * vector"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(values[0], values[1], cgutils.int32_t(0))
        repeated = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, total.size)(None))
        return builder.fadd(values[0], builder.fmul(repeated, values[2], flags=_ANY_ORDER), flags=_ANY_ORDER)

    return total(total, types.float32, vector), emit


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = [_FLOAT(0), builder.fmul(*values, flags=_ANY_ORDER)]
        return _call(builder, f"vector.reduce.fadd.v{left.size}f32", _FLOAT, terms, _ANY_ORDER)

    return types.float32(left, right), emit


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """It may overlook a NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"vector.reduce.fmax.v{vector.size}f32", _FLOAT, values, ["nnan", "nsz"])

    return types.float32(vector), emit


@register_jitable(fastmath={"contract"})
def exp(x: np.float32) -> np.float32:
    """e**x for x <= 0, to 3e-7, in arithmetic that a loop can vectorise. It stops falling at -87, and keeps a NaN."""
    x = np.float32(-87) if x < -87 else x
    shift = np.float32(1.5 * 2**23 + 127)  # adding it rounds to a whole number, whose low bits are 2**n's exponent
    shifted = x * np.float32(math.log2(math.e)) + shift
    rest = x - (shifted - shift) * np.float32(math.log(2))
    series = np.float32(0)
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        series = series * rest + np.float32(1 / factorial)
    return series * np.int32(np.float32(shifted).view(np.int32) << 23).view(np.float32)
