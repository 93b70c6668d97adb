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

LANES = 32
Lanes: TypeAlias = Any
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_INT, LANES)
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
    """Zeros, in rows of LANES that start on cache lines."""
    return aligned_zeros(rows * LANES // 2).view(np.int32).reshape(rows, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES_TYPE = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each plain number copied to every lane."""

    def vector(value: Any, kind: Any) -> Any:
        if kind == _LANES_TYPE:
            return value
        first = builder.insert_element(_VECTOR(ir.Undefined), context.cast(builder, value, kind, types.int32), _INT(0))
        return builder.shuffle_vector(first, first, _VECTOR(None))

    return list(map(vector, args, signature.args))


def _row_address(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    fields = context.make_array(table_type)(context, builder, table)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(fields.shape, 0))
    return builder.gep(builder.bitcast(fields.data, _VECTOR.as_pointer()), [row])


@_intrinsic
def get(_: Any, table: Any, row: Any) -> Any:
    """get(table, row): the lanes of table[row]."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, table, args[0], args[1]), align=4)

    return _LANES_TYPE(table, types.int64), build


@_intrinsic
def put(_: Any, table: Any, row: Any, value: Any) -> Any:
    """put(table, row, value): table[row] = value."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        (vector,) = _vectors(context, builder, types.void(value), args[2:])
        builder.store(vector, _row_address(context, builder, table, args[0], args[1]), align=4)

    return types.void(table, types.int64, value), build


@_intrinsic
def in_all_lanes(_: Any, value: Any) -> Any:
    """in_all_lanes(value): a plain number as lanes."""
    return _LANES_TYPE(value), lambda *call: _vectors(*call)[0]


@_intrinsic
def where(_: Any, condition: Any, one: Any, other: Any) -> Any:
    """where(condition, one, other): as numpy's."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        holds, *choices = _vectors(context, builder, signature, args)
        return builder.select(builder.icmp_signed("<", holds, _VECTOR(None)), *choices)

    return _LANES_TYPE(condition, one, other), build


@_intrinsic
def lesser(_: Any, one: Any, other: Any) -> Any:
    """lesser(one, other): the minimum in each lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = _vectors(context, builder, signature, args)
        return builder.select(builder.icmp_signed("<", *both), *both)

    return _LANES_TYPE(one, other), build


@_intrinsic
def lanes_with(_: Any, condition: Any) -> Any:
    """lanes_with(condition): a plain number whose bit i says whether the condition holds in lane i."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("<", args[0], _VECTOR(None)), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(condition), build


@_intrinsic
def greatest(_: Any, lanes: Any) -> Any:
    """greatest(lanes): the highest of them, as a plain number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(_INT, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.vector.reduce.smax.v{LANES}i32")
        return builder.sext(builder.call(function, args), ir.IntType(64))

    return types.int64(lanes), build


@_intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    """gather(array, indices): array[indices], for an array of 32-bit numbers. No index may be negative."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fields = context.make_array(array)(context, builder, args[0])
        if context.enable_boundscheck:
            for lane in range(LANES):
                index = builder.zext(builder.extract_element(args[1], _INT(lane)), fields.nitems.type)
                cgutils.do_boundscheck(context, builder, index, fields.nitems)
        addresses = builder.gep(fields.data, [args[1]], source_etype=_INT)
        addresses.type = ir.VectorType(fields.data.type, LANES)  # llvmlite takes every index for a single number
        every_lane = ir.VectorType(ir.IntType(1), LANES)([1] * LANES)
        arguments = [addresses, _INT(4), every_lane, _VECTOR(None)]  # the second is the alignment
        shape = ir.FunctionType(_VECTOR, [argument.type for argument in arguments])
        name = f"llvm.masked.gather.v{LANES}i32.v{LANES}p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)

    return _LANES_TYPE(array, indices), build


def _define(operation: Any) -> None:
    def result_type(one: Any, other: Any) -> Any:
        return _LANES_TYPE if one == _LANES_TYPE else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = _vectors(context, builder, signature, args)
        if operation in _COMPARISONS:
            return builder.sext(builder.icmp_signed(_COMPARISONS[operation], *both), _VECTOR)
        return getattr(builder, _ARITHMETIC[operation])(*both)

    type_callable(operation)(lambda _: result_type)
    for other in (_LanesType, types.Integer):
        lower_builtin(operation, _LanesType, other)(build)


for _operation in (*_ARITHMETIC, *_COMPARISONS):
    _define(_operation)
