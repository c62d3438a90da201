"""Copies between arrays and host memory. NumPy is imported only when it is asked for."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Sequence
from typing import Any

from . import _array
from ._devices import on_device
from ._dtypes import BY_NAME, DType
from ._errors import check
from ._library import kiln_from_host, kiln_to_host, make_shape

# The format letters of the buffer protocol, by the name of their kind.
_KINDS = {"bhilqn": "int", "BHILQNc": "uint", "efd": "float"}
# For each kind of type, the widest one and the format of its parts.
_WIDEST = {
    "b": ("bool", "?"),
    "i": ("int64", "q"),
    "u": ("uint64", "Q"),
    "f": ("float64", "d"),
    "c": ("complex128", "d"),
}


def is_numpy_scalar(value: object) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].generic)


def is_numpys_own(ufunc: Any) -> bool:
    """A user's ufunc may have the same name as one of NumPy's."""
    return getattr(sys.modules["numpy"], ufunc.__name__, None) is ufunc


def is_masked(value: object) -> bool:
    return "numpy.ma" in sys.modules and isinstance(value, sys.modules["numpy.ma"].MaskedArray)


def is_plain_numpy(value: Any) -> bool:
    """Whether it is an array or a scalar of NumPy's that an upload loses nothing of."""
    numpy = sys.modules["numpy"]
    return (
        isinstance(value, (numpy.ndarray, numpy.generic))
        and not is_masked(value)
        and value.dtype.name in BY_NAME
    )


# Pickles name this function, so it keeps its module, name and arguments.
def from_memory(data: object, shape: Sequence[int], dtype: DType, device: str | None = None) -> _array.Array:
    """Copies row-major elements from bytes or an address."""
    with on_device(device):
        return _array.checked(kiln_from_host(data, make_shape(shape), dtype._code))


def _refuse_type(name: object) -> TypeError:
    return TypeError(f"Kiln has no element type for {name}\nConvert the data to one of {', '.join(BY_NAME)}.")


def _from_numpy(value: Any, device: str | None) -> _array.Array:
    numpy = sys.modules["numpy"]
    if "numpy.ma" in sys.modules and numpy.ma.is_masked(value):
        raise TypeError("Kiln has no masked arrays\nGive the masked elements a value, as with x.filled(nan).")
    value = numpy.asarray(value)
    if value.dtype.name not in BY_NAME:
        raise _refuse_type(f"NumPy's {value.dtype}")
    dense = numpy.asarray(value, value.dtype.newbyteorder("="), order="C")
    return from_memory(dense.ctypes.data, dense.shape, BY_NAME[dense.dtype.name], device)


def _from_buffer(view: memoryview, device: str | None) -> _array.Array:
    letters = view.format.lstrip("@=<")
    kind = next((kind for group, kind in _KINDS.items() if len(letters) == 1 and letters in group), None)
    name = "bool" if letters == "?" else f"{'complex' if letters[:1] == 'Z' else kind}{8 * view.itemsize}"
    if name not in BY_NAME:
        raise _refuse_type(f"a buffer of format '{view.format}'")
    return from_memory(view.tobytes(), view.shape or (), BY_NAME[name], device)


def upload(value: Any, device: str | None) -> _array.Array | None:
    """A copy of anything with a buffer or NumPy's __array__; None for other objects."""
    if "numpy" in sys.modules and hasattr(type(value), "__array__"):
        return _from_numpy(value, device)
    try:
        view = memoryview(value)
    except TypeError:
        return None
    with view:
        return _from_buffer(view, device)


def to_bytes(x: _array.Array, dtype: DType) -> bytes:
    memory = ctypes.create_string_buffer(x.size * dtype.itemsize)
    check(kiln_to_host(x._handle, dtype._code, memory, len(memory)))
    return memory.raw


def to_numpy(x: _array.Array) -> Any:
    import numpy

    copy = numpy.empty(x.shape, x.dtype.__numpy_dtype__)
    check(kiln_to_host(x._handle, x.dtype._code, copy.ctypes.data, copy.nbytes))
    return copy


def _nest(numbers: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return numbers if shape else numbers[0]
    step = len(numbers) // max(shape[0], 1)
    return [_nest(numbers[i * step : (i + 1) * step], shape[1:]) for i in range(shape[0])]


def to_list(x: _array.Array) -> Any:
    name, letter = _WIDEST[x.dtype.kind]
    data = to_bytes(x, BY_NAME[name])
    numbers = list(struct.unpack(f"{len(data) // struct.calcsize(letter)}{letter}", data))
    if x.dtype.kind == "c":
        numbers = list(map(complex, numbers[::2], numbers[1::2]))
    return _nest(numbers, x.shape)
