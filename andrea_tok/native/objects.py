"""Python's own `bytes`, `str` and `list` objects in kernels, for work that has too many small texts for a Python loop.

An object is passed as its address, which is what `id` gives. The caller keeps it alive. Only a `kernel_with_gil` may
call the intrinsics that take one.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic
from numpy._core._multiarray_umath import _ARRAY_API  # type: ignore[import-not-found]

_WORD = ir.IntType(64)
_STR_FIELDS = 4  # that `str_contents` returns
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _c_function(name: str, arguments: int, result: Any = types.int64) -> Callable[..., int]:
    """Declare a function of Python's C API, with this many arguments, all addresses or sizes."""
    return types.ExternalFunction(name, result(*[types.int64] * arguments))  # type: ignore[no-any-return]


def _numpy_function(name: str, index: int, arguments: int, result: Any = types.int64) -> Callable[..., int]:
    """Declare a function of numpy's C API, by its index in numpy's table of them.

    Every compiled extension relies on those indices, so they never change.
    """
    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    capsule_pointer = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    table = capsule_pointer(_ARRAY_API, None)
    binding.add_symbol(f"andrea_tok_{name}", table[index])
    return _c_function(f"andrea_tok_{name}", arguments, result)


bytes_address = _c_function("PyBytes_AsString", arguments=1)
bytes_size = _c_function("PyBytes_Size", arguments=1)
tuple_item = _c_function("PyTuple_GetItem", arguments=2)
add_reference = _c_function("Py_IncRef", arguments=1, result=types.void)
set_list_item = _c_function("PyList_SetItem", arguments=3, result=types.int32)
new_array = _numpy_function("PyArray_NewFromDescr", index=94, arguments=8)
set_array_base = _numpy_function("PyArray_SetBaseObject", index=282, arguments=2, result=types.int32)


@_intrinsic
def type_of(_: Any, address: Any) -> Any:
    """type_of(address) returns the address of an object's type."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        kind = python.object_type(builder.inttoptr(args[0], python.pyobj))
        python.decref(kind)
        return builder.ptrtoint(kind, _WORD)

    return types.int64(types.int64), build


@_intrinsic
def str_contents(_: Any, address: Any) -> Any:
    """str_contents(address) returns the characters' address, their number, their width, and whether all are ASCII.

    Unlike `PyUnicode_AsUTF8`, it leaves no second copy of the text in the user's object.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        text = builder.inttoptr(args[0], python.pyobj)
        _is_ok, data, length, width, is_ascii, _hash = python.string_as_string_size_and_kind(text)
        words = [builder.ptrtoint(data, _WORD)]
        words += [builder.zext(value, _WORD) for value in (length, width, is_ascii)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, _STR_FIELDS)(types.int64), build


@_intrinsic
def array_at(_: Any, address: Any, length: Any, dtype: Any) -> Any:
    """array_at(address, length, np.uint16) returns some memory as a read-only array."""
    array_type = types.Array(dtype.instance_type, 1, "C", readonly=True)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(array_type)(context, builder)
        size = _WORD(array_type.dtype.bitwidth // 8)
        start, count, _ = args
        data = builder.inttoptr(start, array.data.type)
        context.populate_array(array, data=data, shape=[count], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()  # noqa: SLF001

    return array_type(types.int64, types.int64, dtype), build
