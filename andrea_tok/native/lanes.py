"""Lanes: 32 integers of 32 bits that a kernel works on at once, as portable LLVM vectors.

A kernel reads them from a row of a table with `get`, and writes them with `put`. In between, `+`, `-`, `*`, `&`, `>>`
and the comparisons work lane by lane, and a plain number stands for itself in every lane. A comparison gives -1 in the
lanes where it holds, and 0 in the others.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .arrays import Ints32, aligned_zeros
from .intrinsics import broadcast

LANES = 32
Lanes: TypeAlias = Any
_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_LANE_BYTES = 4
_VECTOR = ir.VectorType(_INT, LANES)
_ZEROS = _VECTOR(None)
_ARITHMETIC = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.rshift: "ashr",
}
_COMPARISONS = {operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.gt: ">"}

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Lanes]] = intrinsic


def lane_table(rows: int) -> Ints32:
    """Return zeros, in rows of LANES that start on cache lines."""
    words = rows * LANES // 2  # a word holds two lanes
    return aligned_zeros(words).view(np.int32).reshape(rows, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    """Numba's type for lanes."""


_LANES_TYPE = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Return the arguments of a call, each as a vector."""
    return [_as_vector(context, builder, value, kind) for value, kind in zip(args, signature.args, strict=True)]


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Return lanes as they are, and a plain number copied to every lane."""
    if kind == _LANES_TYPE:
        return value
    return broadcast(builder, context.cast(builder, value, kind, types.int32), LANES)


def _row_address(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    fields = context.make_array(table_type)(context, builder, table)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(fields.shape, 0))
    return builder.gep(builder.bitcast(fields.data, _VECTOR.as_pointer()), [row])


def _call_llvm(builder: Any, name: str, result_type: Any, arguments: Any) -> Any:
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


@_intrinsic
def get(_: Any, table: Any, row: Any) -> Any:
    """get(table, row) returns the lanes of table[row]."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, index = args
        return builder.load(_row_address(context, builder, table, array, index), align=_LANE_BYTES)

    return _LANES_TYPE(table, types.int64), build


@_intrinsic
def put(_: Any, table: Any, row: Any, value: Any) -> Any:
    """put(table, row, value) sets table[row] to the value."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, index, lanes = args
        vector = _as_vector(context, builder, lanes, value)
        builder.store(vector, _row_address(context, builder, table, array, index), align=_LANE_BYTES)

    return types.void(table, types.int64, value), build


@_intrinsic
def in_all_lanes(_: Any, value: Any) -> Any:
    """in_all_lanes(value) returns a plain number as lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (vector,) = _vectors(context, builder, signature, args)
        return vector

    return _LANES_TYPE(value), build


@_intrinsic
def where(_: Any, condition: Any, one: Any, other: Any) -> Any:
    """where(condition, one, other) takes `one` in the lanes where the condition holds, and `other` elsewhere."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        holds, if_true, if_false = _vectors(context, builder, signature, args)
        return builder.select(builder.icmp_signed("<", holds, _ZEROS), if_true, if_false)

    return _LANES_TYPE(condition, one, other), build


@_intrinsic
def lesser(_: Any, one: Any, other: Any) -> Any:
    """lesser(one, other) returns the minimum in each lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = _vectors(context, builder, signature, args)
        return builder.select(builder.icmp_signed("<", left, right), left, right)

    return _LANES_TYPE(one, other), build


@_intrinsic
def lanes_with(_: Any, condition: Any) -> Any:
    """lanes_with(condition) returns a plain number whose bit i says whether the condition holds in lane i."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (holds,) = args
        bits = builder.bitcast(builder.icmp_signed("<", holds, _ZEROS), ir.IntType(LANES))
        return builder.zext(bits, _WORD)

    return types.int64(condition), build


@_intrinsic
def greatest(_: Any, lanes: Any) -> Any:
    """greatest(lanes) returns the highest of them, as a plain number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        highest = _call_llvm(builder, f"llvm.vector.reduce.smax.v{LANES}i32", _INT, args)
        return builder.sext(highest, _WORD)

    return types.int64(lanes), build


@_intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    """gather(array, indices) returns array[indices], for an array of 32-bit numbers. No index may be negative."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, positions = args
        fields = context.make_array(array)(context, builder, values)
        if context.enable_boundscheck:
            for lane in range(LANES):
                index = builder.zext(builder.extract_element(positions, _INT(lane)), fields.nitems.type)
                cgutils.do_boundscheck(context, builder, index, fields.nitems)
        addresses = builder.gep(fields.data, [positions], source_etype=_INT)
        addresses.type = ir.VectorType(fields.data.type, LANES)  # llvmlite takes every index for a single number
        every_lane = ir.VectorType(ir.IntType(1), LANES)([1] * LANES)
        alignment = _INT(_LANE_BYTES)
        name = f"llvm.masked.gather.v{LANES}i32.v{LANES}p0"
        return _call_llvm(builder, name, _VECTOR, [addresses, alignment, every_lane, _ZEROS])

    return _LANES_TYPE(array, indices), build


def _define_operator(operation: Any) -> None:
    """Teach numba an operator with lanes on its left, and lanes or a plain number on its right."""

    def result_type(one: Any, other: Any) -> Any:
        return _LANES_TYPE if one == _LANES_TYPE else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = _vectors(context, builder, signature, args)
        if operation in _COMPARISONS:
            return builder.sext(builder.icmp_signed(_COMPARISONS[operation], left, right), _VECTOR)
        return getattr(builder, _ARITHMETIC[operation])(left, right)

    type_callable(operation)(lambda _: result_type)
    for other in (_LanesType, types.Integer):
        lower_builtin(operation, _LanesType, other)(build)


for _operation in (*_ARITHMETIC, *_COMPARISONS):
    _define_operator(_operation)
