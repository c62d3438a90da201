"""Python values as kiln_arg, and back.

A kiln_arg is held as its 24 bytes, so a list of them is a concatenation that ctypes passes as a pointer.
That is several times faster than ctypes' own structures.
"""

from __future__ import annotations

import ctypes
import math
import operator
import os
from collections.abc import Sequence
from struct import Struct
from typing import Any

from . import _array, _host
from ._dtypes import BY_CODE, DType, find_dtype
from ._library import Arg

NONE, ARRAY, BOOL, INTEGER, UNSIGNED, REAL, COMPLEX, DTYPE, TEXT, TUPLE, SLICE, ELLIPSIS = range(12)
DEEPEST_TUPLE = 32
INT64_MAX = 2**63 - 1

# The kind, the count, and the members of the union.
SIGNED_ARG = Struct("iiq8x")
UNSIGNED_ARG = Struct("iiQ8x")
REAL_ARG = Struct("iid8x")
COMPLEX_ARG = Struct("iidd")
ARG_SIZE = SIGNED_ARG.size

_COMPARISONS = {b"equal", b"not_equal", b"less", b"less_equal", b"greater", b"greater_equal"}


class NotAValueError(TypeError):
    """Kiln has no counterpart of a Python object."""


class Encoder:
    """Encodes the arguments of one call, and keeps alive whatever they point to.

    A NumPy integer is an operand with a type of its own if `are_operands`; otherwise it is a plain number,
    so that an axis or an extent makes no trip to the device.
    """

    __slots__ = ("_alive", "_are_operands", "_arguments", "_function")

    def __init__(self, function: bytes, arguments: Sequence[object], are_operands: bool = False) -> None:
        self._function = function
        self._arguments = arguments
        self._are_operands = are_operands
        self._alive: list[object] = []

    def encode_all(self, values: Sequence[object], depth: int = 0) -> bytes:
        return b"".join([self.encode(value, depth) for value in values])

    def by_value(self, value: object) -> Arg:
        return Arg.from_buffer_copy(self.encode(value))

    def encode(self, value: Any, depth: int = 0) -> bytes:
        kind = type(value)
        if isinstance(value, _array.Array):
            return value._arg
        if kind is int:
            return self._integer(value)
        if kind is float:
            return REAL_ARG.pack(REAL, 0, value)
        if kind is bool:
            return SIGNED_ARG.pack(BOOL, 0, value)
        if value is None or value is Ellipsis:
            return SIGNED_ARG.pack(NONE if value is None else ELLIPSIS, 0, 0)
        if kind is DType:
            return SIGNED_ARG.pack(DTYPE, 0, value._code)
        if kind is slice:
            return self._items(SLICE, [saturated(b) for b in (value.start, value.stop, value.step)], depth)
        if isinstance(value, (tuple, list, range)):
            return self._items(TUPLE, value, depth)
        if kind is complex:
            return COMPLEX_ARG.pack(COMPLEX, 0, value.real, value.imag)
        return self._rare(value, depth)

    def _pointing_to(self, kind: int, count: int, content: bytes) -> bytes:
        memory = ctypes.c_char_p(content)
        self._alive.append(memory)
        return UNSIGNED_ARG.pack(kind, count, int.from_bytes(memory, "little"))

    def _items(self, kind: int, items: Sequence[object], depth: int) -> bytes:
        if depth == DEEPEST_TUPLE:
            raise ValueError(f"a sequence is nested more than {DEEPEST_TUPLE} deep, or contains itself")
        return self._pointing_to(kind, len(items), self.encode_all(items, depth + 1))

    def _integer(self, value: int) -> bytes:
        if -INT64_MAX - 1 <= value <= INT64_MAX:
            return SIGNED_ARG.pack(INTEGER, 0, value)
        if 0 < value < 2**64:
            return UNSIGNED_ARG.pack(UNSIGNED, 0, value)
        if self._function == b"index":
            raise IndexError(f"the index {value} is out of range")
        if self._function == b"divide" or any(map(_is_floating, self._arguments)):
            return REAL_ARG.pack(REAL, 0, float(value))
        if self._function in _COMPARISONS:
            return REAL_ARG.pack(REAL, 0, math.inf if value > 0 else -math.inf)
        raise OverflowError(
            f"{self._function.decode()}: an integer of {value.bit_length()} bits fits no integer type\n"
            "Pass one from -2**63 to 2**64 - 1, or a float."
        )

    def _rare(self, value: Any, depth: int) -> bytes:
        if isinstance(value, (str, os.PathLike)):
            text = os.fsencode(value)
            if b"\0" in text:
                raise ValueError(f"the string {value!r} has a null character in it")
            return self._pointing_to(TEXT, 0, text)
        if dtype := find_dtype(value):
            return self.encode(dtype)
        if _host.is_numpy_scalar(value) and value.dtype.kind in "biu" and not self._are_operands:
            return self.encode(value.item())
        arrays = (argument for argument in self._arguments if isinstance(argument, _array.Array))
        uploaded = _host.upload(value, next((array.device for array in arrays), None))
        if uploaded is not None:
            self._alive.append(uploaded)
            return uploaded._arg
        for method, plain in (("__index__", int), ("__float__", float), ("__complex__", complex)):
            if hasattr(type(value), method):
                return self.encode(plain(value), depth)
        raise NotAValueError(
            f"{self._function.decode()}: an argument is of type {type(value).__name__}\n"
            "Pass an array, a number, a sequence of them, or an object with a buffer."
        )


def saturated(bound: Any) -> int | None:
    """For an integer whose every value past 64 bits means the same, such as the bound of a slice."""
    return None if bound is None else max(-INT64_MAX, min(operator.index(bound), INT64_MAX))


def _is_floating(value: object) -> bool:
    dtype = value.dtype if isinstance(value, _array.Array) else find_dtype(value)
    return dtype is not None and dtype.kind in "fc"


def decode(arg: bytes) -> Any:
    """The value of a result. Its arrays become Python's to free."""
    kind, count, bits = UNSIGNED_ARG.unpack(arg)
    if kind == ARRAY:
        return _array.adopt(bits)
    if kind == TUPLE:
        return tuple(decode(ctypes.string_at(bits + i * ARG_SIZE, ARG_SIZE)) for i in range(count))
    if kind == INTEGER:
        return SIGNED_ARG.unpack(arg)[2]
    if kind == REAL:
        return REAL_ARG.unpack(arg)[2]
    if kind == COMPLEX:
        return complex(*COMPLEX_ARG.unpack(arg)[2:])
    if kind == DTYPE:
        return BY_CODE[bits]
    if kind == TEXT:
        return os.fsdecode(ctypes.string_at(bits))
    if kind == BOOL:
        return bool(bits)
    return bits if kind == UNSIGNED else None
