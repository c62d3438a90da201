"""The array: a handle that Python owns."""

from __future__ import annotations

import ctypes
import math
import operator
import sys
from collections.abc import Callable, Iterator
from struct import Struct
from typing import Any

from . import _calls, _host, _interop, _library, _values
from ._dtypes import BY_CODE, DType
from ._errors import check
from ._registry import make_method

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_STYLE_STR, _STYLE_REPR = 0, 1
_EQUALITIES = {b"equal": "__eq__", b"not_equal": "__ne__"}
# For each ufunc behind one of NumPy's operators, the method of its right operand.
_REFLECTED_UFUNCS = {
    "add": "__radd__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "divide": "__rtruediv__",
    "divmod": "__rdivmod__",
    "equal": "__eq__",
    "floor_divide": "__rfloordiv__",
    "greater": "__lt__",
    "greater_equal": "__le__",
    "left_shift": "__rlshift__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "matmul": "__rmatmul__",
    "multiply": "__rmul__",
    "not_equal": "__ne__",
    "power": "__rpow__",
    "remainder": "__rmod__",
    "right_shift": "__rrshift__",
    "subtract": "__rsub__",
}
_unpack_handle = Struct("8xQ8x").unpack
_new = object.__new__

Operator = Callable[["Array", object], "Array"]


def _on_host(value: Any) -> Any:
    return value.__array__() if type(value) is Array else value


def _is_foreign_gpu_array(value: object) -> bool:
    """Its own library can read a Kiln array where it is, and would refuse a copy on the host."""
    kind = type(value)
    return (
        kind is not Array and hasattr(kind, "__array_ufunc__") and hasattr(kind, "__cuda_array_interface__")
    )


def _unary(function: bytes) -> Callable[[Array], Array]:
    def apply(self: Array, /) -> Any:
        return _calls.call_encoded(function, 1, self._arg)

    return apply


def _binary(function: bytes, is_reflected: bool = False) -> Operator:
    call_encoded = _calls.call_encoded
    pack_integer, pack_real = _values.SIGNED_ARG.pack, _values.REAL_ARG.pack
    integer, real, largest = _values.INTEGER, _values.REAL, _values.INT64_MAX

    def apply(self: Array, other: Any, /) -> Any:
        kind = type(other)
        if kind is Array:
            arg = other._arg
        elif kind is float:
            arg = pack_real(real, 0, other)
        elif kind is int and -largest <= other <= largest:
            arg = pack_integer(integer, 0, other)
        else:
            return _apply_slowly(function, self, other, is_reflected)
        return call_encoded(function, 2, arg + self._arg if is_reflected else self._arg + arg)

    return apply


def _apply_slowly(function: bytes, x: Array, other: object, is_reflected: bool) -> Any:
    if other is None or other is Ellipsis or isinstance(other, (str, slice, type, DType)):
        return _all_unequal(function, x)
    # This is how a type, such as a sparse matrix, asks NumPy's operators to leave the work to its own.
    if getattr(other, "__array_ufunc__", True) is None:
        return NotImplemented
    other = _beside(x, other)
    try:
        return _calls.call(function, (other, x) if is_reflected else (x, other), are_operands=True)
    except _values.NotAValueError:
        method = _EQUALITIES.get(function)
    answer = getattr(type(other), method)(other, x) if method else NotImplemented
    return _all_unequal(function, x) if answer is NotImplemented else answer


def _all_unequal(function: bytes, x: Array) -> Any:
    """With what is not a number. Left to Python, == would go by identity and give one bool."""
    if function not in _EQUALITIES:
        return NotImplemented
    return _calls.call(b"full_like", (x, function == b"not_equal"), {"dtype": bool})


def _operators(function: bytes, spelling: bytes) -> tuple[Operator, Operator, Operator]:
    """An operator, its reflection and its in-place form."""
    statement = b"x " + spelling + b"= y"

    def update(self: Array, other: object, /) -> Array:
        _calls.execute(statement, function, self, _beside(self, other))
        return self

    return _binary(function), _binary(function, is_reflected=True), update


def _beside(x: Array, value: object, dtype: DType | None = None) -> object:
    """A sequence as an array on the device of `x`; any other value as it is."""
    if not isinstance(value, (list, tuple, range)):
        return value
    return _calls.call(b"asarray", (value, dtype), {"device": x.device}, are_operands=True)


def _subscripts(key: object) -> tuple[object, ...]:
    """Only a tuple spans axes. A list is one subscript."""
    return key if isinstance(key, tuple) else (key,)


class Array:
    """An array on a device. Make one with asarray, zeros, arange and the like."""

    __slots__ = ("__weakref__", "_arg", "_handle")
    _arg: bytes  # The handle as a kiln_arg.
    _handle: int

    # Makes the operators of SciPy's sparse matrices and the like leave `theirs + Array` to this class.
    __array_priority__ = 100.0

    def __new__(cls, *args: object, **keywords: object) -> Array:  # noqa: PYI034
        raise TypeError("an Array is not made directly\nUse kiln_array.asarray, zeros or empty.")

    # The default keeps kiln_free within reach while the interpreter empties modules at exit.
    def __del__(self, free: Callable[[int], None] = _library.kiln_free) -> None:
        free(self._handle)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"array API version {api_version!r} is not one of {', '.join(API_VERSIONS)}")
        return sys.modules["kiln_array"]

    # ---- Attributes ----

    @property
    def dtype(self) -> DType:
        return BY_CODE[_library.kiln_dtype_of(self._handle)]

    @property
    def shape(self) -> tuple[int, ...]:
        shape = _library.kiln_shape_of(self._handle)
        return tuple(shape.extents[: shape.rank])

    @property
    def device(self) -> str:
        name: bytes = _library.kiln_device_of(self._handle)
        return name.decode()

    @property
    def ndim(self) -> int:
        rank: int = _library.kiln_ndim(self._handle)
        return rank

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def mT(self) -> Array:
        return adopted(b"matrix_transpose", self)

    @property
    def real(self) -> Array:
        return adopted(b"real", self)

    @real.setter
    def real(self, value: object) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        return adopted(b"imag", self)

    @imag.setter
    def imag(self, value: object) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set\nConvert it with astype.")
        self.imag[...] = value

    # ---- Operators ----

    __abs__ = _unary(b"abs")
    __invert__ = _unary(b"bitwise_invert")
    __neg__ = _unary(b"negative")
    __pos__ = _unary(b"positive")

    __add__, __radd__, __iadd__ = _operators(b"add", b"+")
    __and__, __rand__, __iand__ = _operators(b"bitwise_and", b"&")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(b"floor_divide", b"//")
    __lshift__, __rlshift__, __ilshift__ = _operators(b"bitwise_left_shift", b"<<")
    __matmul__, __rmatmul__, __imatmul__ = _operators(b"matmul", b"@")
    __mod__, __rmod__, __imod__ = _operators(b"remainder", b"%")
    __mul__, __rmul__, __imul__ = _operators(b"multiply", b"*")
    __or__, __ror__, __ior__ = _operators(b"bitwise_or", b"|")
    __pow__, __rpow__, __ipow__ = _operators(b"pow", b"**")
    __rshift__, __rrshift__, __irshift__ = _operators(b"bitwise_right_shift", b">>")
    __sub__, __rsub__, __isub__ = _operators(b"subtract", b"-")
    __truediv__, __rtruediv__, __itruediv__ = _operators(b"divide", b"/")
    __xor__, __rxor__, __ixor__ = _operators(b"bitwise_xor", b"^")

    __eq__ = _binary(b"equal")  # type: ignore[assignment]
    __ne__ = _binary(b"not_equal")  # type: ignore[assignment]
    __ge__ = _binary(b"greater_equal")
    __gt__ = _binary(b"greater")
    __le__ = _binary(b"less_equal")
    __lt__ = _binary(b"less")
    __hash__ = None  # type: ignore[assignment]

    def __divmod__(self, other: object, /) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: object, /) -> tuple[Array, Array]:
        return other // self, other % self

    # ---- As a container ----

    def __getitem__(self, key: object, /) -> Array:
        index = _subscripts(key)
        encoder = _values.Encoder(b"index", (self,))
        view = checked(_library.kiln_index(self._handle, encoder.by_value(index)))
        # One element is a copy, as NumPy's scalars are, so that x[0], x[1] = x[1], x[0] swaps.
        is_element = _library.kiln_ndim(view._handle) == 0 and not any(e is Ellipsis for e in index)
        return view.copy() if is_element else view

    def __setitem__(self, key: object, value: object, /) -> None:
        index, source = _subscripts(key), _beside(self, value, self.dtype)
        encoders = _values.Encoder(b"index", (self,)), _values.Encoder(b"assignment", (self,))
        check(
            _library.kiln_set_index(self._handle, encoders[0].by_value(index), encoders[1].by_value(source))
        )

    def __len__(self) -> int:
        shape = self.shape
        if not shape:
            raise TypeError("a 0-d array has no length and cannot be iterated over")
        return shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object, /) -> bool:
        matches = self == value
        return isinstance(matches, Array) and bool(matches.any())

    # ---- Reading. Each of these waits. ----

    def item(self, *index: int) -> Any:
        """One element as a Python number: the only one, or that at a flat position or an index."""
        if not index:
            return _calls.call_encoded(b"item", 1, self._arg)
        return (self.reshape(-1) if len(index) == 1 else self)[index].item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return _host.to_list(self)

    def tobytes(self) -> bytes:
        """The elements in row-major order."""
        return _host.to_bytes(self, self.dtype)

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"an array of shape {self.shape} is not a number\nIndex it, or use item().")
        return self.item()

    def _constant_number(self) -> Any:
        """The math module and NumPy's scalars convert unasked, which would drop a derivative unnoticed."""
        if _library.kiln_is_differentiated(self._handle):
            raise ValueError(
                "a Python number has no derivative, and is made of an array that is being differentiated\n"
                "Use kiln_array's functions rather than math's, or read it as a constant with item()."
            )
        return self._number()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth of an array of {self.size} elements is ambiguous\nUse any or all.")
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._constant_number())

    def __complex__(self) -> complex:
        return complex(self._constant_number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"an array of {self.dtype} cannot serve as an integer\nUse int(x) or astype.")
        return operator.index(self._number())

    def __round__(self, digits: int | None = None, /) -> Any:
        return round(self._number(), digits)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("NumPy gets a copy of a Kiln array, but copy is False\nUse numpy.from_dlpack.")
        if _library.kiln_is_differentiated(self._handle):
            raise ValueError(
                "NumPy has no derivative, and is given an array that is being differentiated\n"
                "Use kiln_array's functions, or pass the array through stop_gradient."
            )
        host = _host.to_numpy(self)
        return host if dtype is None else host.astype(dtype, copy=False)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        """`ndarray + x` is Kiln's work. NumPy does any other on copies, so that `ndarray += x` writes in place."""
        reflected = _REFLECTED_UFUNCS.get(ufunc.__name__) if method == "__call__" and not keywords else None
        if reflected and _host.is_numpys_own(ufunc) and _host.is_plain_numpy(inputs[0]):
            return getattr(self, reflected)(inputs[0])
        written = inputs[:1] if method == "at" else keywords.get("out", ())
        if any(type(each) is Array for each in written) or any(map(_is_foreign_gpu_array, inputs)):
            return NotImplemented
        keywords = {name: _on_host(each) for name, each in keywords.items()}
        return getattr(ufunc, method)(*map(_on_host, inputs), **keywords)

    def _text(self, style: int) -> str:
        text = ctypes.c_char_p()
        check(_library.kiln_to_string(self._handle, style, text))
        try:
            return (text.value or b"").decode()
        finally:
            _library.free(text)

    def __repr__(self) -> str:
        return self._text(_STYLE_REPR)

    def __str__(self) -> str:
        return self._text(_STYLE_STR)

    def __format__(self, specification: str, /) -> str:
        return format(self._number(), specification) if specification else str(self)

    # ---- Sharing ----

    __dlpack__ = _interop.to_dlpack
    __dlpack_device__ = _interop.dlpack_device
    __cuda_array_interface__ = property(_interop.cuda_array_interface)

    # ---- Copying ----

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object, /) -> Array:
        return self.copy()

    # The device is left out, so that a pickle loads on any machine.
    def __reduce__(self) -> tuple[Any, ...]:
        return _host.from_memory, (self.tobytes(), self.shape, self.dtype)

    def to_device(self, device: str, /, *, stream: None = None) -> Array:
        """The array on another device."""
        if stream is not None:
            raise ValueError(f"to_device: stream is {stream!r}\nLeave it out: the thread's stream is used.")
        return adopted(b"to_device", self, device)

    # ---- NumPy's methods ----

    def fill(self, value: object, /) -> None:
        """Sets every element."""
        self[...] = value

    def nonzero(self) -> tuple[Array, ...]:
        """For each axis, the indices of the nonzero elements."""
        return tuple(_calls.call(b"nonzero", (self,)))

    def put(self, indices: object, values: object) -> None:
        """Writes values at flat positions."""
        _calls.call(b"put", (self, _beside(self, indices), _beside(self, values, self.dtype)))

    def sort(self, axis: int = -1, *, descending: bool = False) -> None:
        """Sorts in place."""
        _calls.call(b".sort", (self,), {"axis": axis, "descending": descending})

    all = make_method("all")
    any = make_method("any")
    argmax = make_method("argmax")
    argmin = make_method("argmin")
    argsort = make_method("argsort")
    astype = make_method("astype")
    clip = make_method("clip")
    conj = make_method("conj")
    conjugate = make_method("conjugate")
    copy = make_method("copy")
    cumprod = make_method("cumprod")
    cumsum = make_method("cumsum")
    diagonal = make_method("diagonal")
    dot = make_method("dot")
    flatten = make_method("flatten")
    max = make_method("max")
    mean = make_method("mean")
    min = make_method("min")
    prod = make_method("prod")
    ravel = make_method("ravel")
    repeat = make_method("repeat")
    reshape = make_method("reshape")
    round = make_method("round")
    searchsorted = make_method("searchsorted")
    squeeze = make_method("squeeze")
    std = make_method("std")
    sum = make_method("sum")
    swapaxes = make_method("swapaxes")
    take = make_method("take")
    trace = make_method("trace")
    transpose = make_method("transpose")
    var = make_method("var")
    view = make_method("view")


def adopt_arg(arg: bytes) -> Array:
    """An Array that owns the sound handle in a kiln_arg."""
    array = _new(Array)
    (array._handle,) = _unpack_handle(arg)
    array._arg = arg
    return array


def adopt(handle: int) -> Array:
    return adopt_arg(_values.UNSIGNED_ARG.pack(_values.ARRAY, 0, handle))


def checked(handle: int) -> Array:
    """An Array that owns a handle that a C function returned, or else the error that it carries."""
    array = adopt(handle)
    check(_library.kiln_check(handle))
    return array


def adopted(function: bytes, *arguments: object) -> Array:
    """The result of a registry function that gives one array."""
    result: Array = _calls.call(function, arguments)
    return result
