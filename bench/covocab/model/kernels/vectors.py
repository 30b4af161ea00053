"""Short float32 vectors that stay in registers. Numba has no such type, and leaves loops this short unvectorised.

LLVM splits a vector of any size over whatever registers the processor has. Nothing here checks an index.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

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


def _pick(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    """A lane beyond the vector gives zero."""
    return builder.shuffle_vector(vector, vector.type(None), ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes)))


def _define(operation: Any, emit_one: Callable[[Any, Any, Any], Any]) -> None:
    """A number or a shorter vector is stretched to the longer side, by repeating each of its lanes."""

    def result(left: Any, right: Any) -> Any:
        sizes = [side.size for side in (left, right) if isinstance(side, Vector)]
        return Vector(max(sizes)) if sizes else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = []
        for value, kind in zip(values, signature.args, strict=True):
            if not isinstance(kind, Vector):
                number = context.cast(builder, value, kind, types.float32)
                value = builder.insert_element(ir.VectorType(_FLOAT, 1)(None), number, cgutils.int32_t(0))
            size = signature.return_type.size
            sides.append(_pick(builder, value, [lane * value.type.count // size for lane in range(size)]))
        return emit_one(builder, *sides)

    type_callable(operation)(lambda context: result)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *kinds)(emit)


_define(operator.add, partial(ir.IRBuilder.fadd, flags=_ANY_ORDER))
_define(operator.sub, partial(ir.IRBuilder.fsub, flags=_ANY_ORDER))
_define(operator.mul, partial(ir.IRBuilder.fmul, flags=_ANY_ORDER))
_define(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    """Lane by lane. It may overlook a NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return left(left, right), emit


@intrinsic(prefer_literal=True)
def sums(typing: Any, vector: Any, parts: Any) -> Any:
    """The sum of each of so many equal parts."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = values[0]
        while (size := value.type.count // parts.literal_value) > 1:
            half, starts = -(-size // 2), range(0, value.type.count, size)
            halves = (
                [start + j if j < size else value.type.count for start in starts for j in range(first, first + half)]
                for first in (0, half)
            )
            value = builder.fadd(*(_pick(builder, value, lanes) for lanes in halves), flags=_ANY_ORDER)
        return value

    return Vector(parts.literal_value)(vector, parts), emit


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
