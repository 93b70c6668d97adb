"""Machine operations that numba does not offer, as portable LLVM instructions.

Only kernels can call these. Those that touch memory take an array and an index in its own elements,
and are checked like any other access under NUMBA_BOUNDSCHECK=1.

As numba requires, each function here is given the *types* of its arguments. It returns a signature, and a function
`build` that is given their values and emits the instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WORD_BYTES = 8
WORD_BITS = 64
COPY_BYTES = 16  # what `copy_16` moves
MASK_BYTES = 64  # what `bytes_between` looks at: one byte for each bit of a word
ASCII_BLOCK = 16  # the code points that `copy_if_ascii` takes

_BYTE = ir.IntType(8)
_INT = ir.IntType(32)
_WORD = ir.IntType(WORD_BITS)
_LAST_ASCII = 0x7F
# The options of llvm.prefetch.
_FOR_READING = 0
_KEEP_CLOSEST = 3
_AS_DATA = 1

_intrinsic: Callable[[Callable[..., Any]], Callable[..., int]] = intrinsic


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, size: int) -> Any:
    """Return the address of `size` bytes that start at array[index]."""
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        elements = size // _item_size(array_type)
        last = builder.add(index, _WORD(elements - 1))
        for end in (index, last):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


def _item_size(array_type: Any) -> int:
    return int(array_type.dtype.bitwidth // _BYTE.width)


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def broadcast(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector of `count` copies of a value. This is for other intrinsics, not for kernels."""
    vector = ir.VectorType(value.type, count)(ir.Undefined)
    vector = builder.insert_element(vector, value, _INT(0))
    always_the_first = ir.VectorType(_INT, count)([0] * count)
    return builder.shuffle_vector(vector, vector, always_the_first)


@_intrinsic
def load_word(_: Any, data: Any, at: Any) -> Any:
    """load_word(data, at) reads eight bytes as a little-endian integer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, index = args
        address = _address(context, builder, data, array, index, WORD_BYTES)
        return _load(builder, address, _WORD)

    return types.int64(data, types.int64), build


@_intrinsic
def store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    """store_word(data, at, word) writes an integer as eight little-endian bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, index, value = args
        address = _address(context, builder, data, array, index, WORD_BYTES)
        _store(builder, address, value)

    return types.void(data, types.int64, types.int64), build


@_intrinsic
def copy_16(_: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """copy_16(target, to, source, at) copies 16 bytes in one move."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target_array, target_index, source_array, source_index = args
        source_address = _address(context, builder, source, source_array, source_index, COPY_BYTES)
        target_address = _address(context, builder, target, target_array, target_index, COPY_BYTES)
        block = _load(builder, source_address, ir.VectorType(_BYTE, COPY_BYTES))
        _store(builder, target_address, block)

    return types.void(target, types.int64, source, types.int64), build


@_intrinsic
def copy_if_ascii(_: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """copy_if_ascii(target, to, source, at) writes 16 code points as bytes, and returns whether all were ASCII.

    If one was not, what it wrote is junk.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target_array, target_index, source_array, source_index = args
        source_size = ASCII_BLOCK * _item_size(source)
        source_address = _address(context, builder, source, source_array, source_index, source_size)
        target_address = _address(context, builder, target, target_array, target_index, ASCII_BLOCK)
        codes_type = ir.VectorType(ir.IntType(source.dtype.bitwidth), ASCII_BLOCK)
        codes = _load(builder, source_address, codes_type)
        _store(builder, target_address, builder.trunc(codes, ir.VectorType(_BYTE, ASCII_BLOCK)))

        is_above = builder.icmp_unsigned(">", codes, codes_type([_LAST_ASCII] * ASCII_BLOCK))
        non_ascii = builder.bitcast(is_above, ir.IntType(ASCII_BLOCK))
        return builder.icmp_unsigned("==", non_ascii, non_ascii.type(0))

    return types.boolean(target, types.int64, source, types.int64), build


@_intrinsic
def bytes_between(_: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """bytes_between(data, at, low, high) returns a mask of 64 bytes: bit i says whether low <= data[at + i] <= high."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, index, lowest, highest = args
        address = _address(context, builder, data, array, index, MASK_BYTES)
        block = _load(builder, address, ir.VectorType(_BYTE, MASK_BYTES))
        # A byte below the range wraps around to a large distance, so one comparison tests both ends.
        distances = builder.sub(block, broadcast(builder, lowest, MASK_BYTES))
        width = broadcast(builder, builder.sub(highest, lowest), MASK_BYTES)
        return builder.bitcast(builder.icmp_unsigned("<=", distances, width), _WORD)

    return types.int64(data, types.int64, types.uint8, types.uint8), build


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """prefetch(array, at) starts to fetch array[at] into the processor's cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values, index = args
        address = _address(context, builder, array, values, index, _item_size(array))
        address = builder.bitcast(address, _BYTE.as_pointer())
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(_FOR_READING), _INT(_KEEP_CLOSEST), _INT(_AS_DATA)])

    return types.void(array, types.int64), build


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """lowest_bit(bits) returns the position of the lowest set bit, or 64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        return builder.cttz(value, cgutils.false_bit)  # false: 0 is a legal argument

    return types.int64(types.int64), build


@_intrinsic
def highest_bit(_: Any, bits: Any) -> Any:
    """highest_bit(bits) returns the position of the highest set bit, or -1."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        leading_zeros = builder.ctlz(value, cgutils.false_bit)  # false: 0 is a legal argument
        return builder.sub(_WORD(WORD_BITS - 1), leading_zeros)

    return types.int64(types.int64), build


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """count_bits(bits) returns how many bits are set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        return builder.ctpop(value)

    return types.int64(types.int64), build


@_intrinsic
def likely(_: Any, condition: Any) -> Any:
    """likely(condition) returns the condition, and tells the compiler to keep its registers for when it holds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (holds,) = args
        function_type = ir.FunctionType(holds.type, [holds.type, holds.type])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.expect.i1")
        return builder.call(function, [holds, cgutils.true_bit])

    return types.boolean(types.boolean), build
