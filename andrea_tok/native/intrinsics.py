"""Machine operations that numba does not offer, as portable LLVM instructions.

Only kernels can call these. Those that touch memory take an array and an index in its own elements,
and are checked like any other access under NUMBA_BOUNDSCHECK=1.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BLOCK = ir.VectorType(_BYTE, 64)

_intrinsic: Callable[[Callable[..., Any]], Callable[..., int]] = intrinsic


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, size: int) -> Any:
    """The address of `size` bytes that start at array[index]."""
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        last = builder.add(index, _WORD(size * 8 // array_type.dtype.bitwidth - 1))
        for end in (index, last):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


@_intrinsic
def load_word(_: Any, data: Any, at: Any) -> Any:
    """load_word(data, at): eight bytes as a little-endian integer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load(builder, _address(context, builder, data, args[0], args[1], 8), _WORD)

    return types.int64(data, types.int64), build


@_intrinsic
def store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    """store_word(data, at, word): the reverse of `load_word`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, data, args[0], args[1], 8)
        builder.store(args[2], builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.void(data, types.int64, types.int64), build


@_intrinsic
def copy_16(_: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """copy_16(target, to, source, at): copy 16 bytes in one move."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(_BYTE, 16)
        value = _load(builder, _address(context, builder, source, args[2], args[3], 16), kind)
        address = _address(context, builder, target, args[0], args[1], 16)
        builder.store(value, builder.bitcast(address, kind.as_pointer()), align=1)

    return types.void(target, types.int64, source, types.int64), build


@_intrinsic
def copy_if_ascii(_: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """copy_if_ascii(target, to, source, at): write 16 code points as bytes. False, and junk, if one is not ASCII."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(source.dtype.bitwidth), 16)
        narrow = ir.VectorType(_BYTE, 16)
        numbers = _load(builder, _address(context, builder, source, args[2], args[3], 2 * wide.element.width), wide)
        address = _address(context, builder, target, args[0], args[1], 16)
        builder.store(builder.trunc(numbers, narrow), builder.bitcast(address, narrow.as_pointer()), align=1)
        others = builder.bitcast(builder.icmp_unsigned(">", numbers, wide([0x7F] * 16)), ir.IntType(16))
        return builder.icmp_unsigned("==", others, others.type(0))

    return types.boolean(target, types.int64, source, types.int64), build


@_intrinsic
def bytes_between(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """bytes_between(data, at, low, high): bit i says whether low <= data[at + i] <= high, for 64 bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def spread(value: Any) -> Any:
            first = builder.insert_element(_BLOCK(ir.Undefined), value, _INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INT, 64)([0] * 64))

        block = _load(builder, _address(context, builder, data, args[0], args[1], 64), _BLOCK)
        above = builder.sub(block, spread(args[2]))
        inside = builder.icmp_unsigned("<=", above, spread(builder.sub(args[3], args[2])))
        return builder.bitcast(inside, _WORD)

    return types.int64(data, types.int64, types.uint8, types.uint8), build


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """prefetch(array, at): start to fetch array[at] into the processor's cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, array, args[0], args[1], array.dtype.bitwidth // 8), _BYTE.as_pointer()
        )
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, keep close, as data

    return types.void(array, types.int64), build


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """lowest_bit(bits): the position of the lowest set bit, or 64."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.cttz(args[0], cgutils.false_bit)


@_intrinsic
def highest_bit(_: Any, bits: Any) -> Any:
    """highest_bit(bits): the position of the highest set bit, or -1."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_WORD(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), build


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """count_bits(bits): how many bits are set."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.ctpop(args[0])


@_intrinsic
def likely(_: Any, condition: Any) -> Any:
    """likely(condition): the same, telling the compiler to keep its registers for the case that it holds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(args[0].type, [args[0].type] * 2)
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.expect.i1")
        return builder.call(function, [args[0], cgutils.true_bit])

    return types.boolean(types.boolean), build
