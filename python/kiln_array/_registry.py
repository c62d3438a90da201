"""Python functions made from the rows of Kiln's registry."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import _array, _calls
from ._dtypes import DType
from ._library import kiln_function_at


class Row(NamedTuple):
    name: str
    aliases: str
    signature: str
    summary: str

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases.split()]


def _read_rows() -> Iterator[Row]:
    for info in itertools.takewhile(bool, map(kiln_function_at, itertools.count())):
        yield Row(*(getattr(info.contents, field).decode() for field in Row._fields))


ROWS = tuple(_read_rows())
ROW_BY_NAME = {name: row for row in ROWS for name in row.names}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


class UniqueAllResult(NamedTuple):
    values: _array.Array
    indices: _array.Array
    inverse_indices: _array.Array
    counts: _array.Array


class UniqueCountsResult(NamedTuple):
    values: _array.Array
    counts: _array.Array


class UniqueInverseResult(NamedTuple):
    values: _array.Array
    inverse_indices: _array.Array


class EigResult(NamedTuple):
    eigenvalues: _array.Array
    eigenvectors: _array.Array


class EighResult(NamedTuple):
    eigenvalues: _array.Array
    eigenvectors: _array.Array


class QRResult(NamedTuple):
    Q: _array.Array
    R: _array.Array


class SlogdetResult(NamedTuple):
    sign: _array.Array
    logabsdet: _array.Array


class SVDResult(NamedTuple):
    U: _array.Array
    S: _array.Array
    Vh: _array.Array


# The results whose parts the standard names.
NAMED_RESULTS: dict[str, Any] = {
    "finfo": FloatInfo,
    "iinfo": IntegerInfo,
    "linalg.eig": EigResult,
    "linalg.eigh": EighResult,
    "linalg.qr": QRResult,
    "linalg.slogdet": SlogdetResult,
    "linalg.svd": SVDResult,
    "unique_all": UniqueAllResult,
    "unique_counts": UniqueCountsResult,
    "unique_inverse": UniqueInverseResult,
}


def _caller(name: str, signature: str) -> Callable[..., Any]:
    """Calls on arrays alone are most of a program's, so they skip the encoder."""
    encoded, call, call_encoded = name.encode(), _calls.call, _calls.call_encoded
    has_only_operands = signature.endswith("x1, x2, /")

    def of_one(x: object, /) -> Any:
        if type(x) is _array.Array:
            return call_encoded(encoded, 1, x._arg)
        return call(encoded, (x,), None, True)

    def of_two(x1: object, x2: object, /) -> Any:
        if type(x1) is _array.Array and type(x2) is _array.Array:
            return call_encoded(encoded, 2, x1._arg + x2._arg)
        return call(encoded, (x1, x2), None, True)

    def of_any(*positional: object, **named: object) -> Any:
        # numpy.sum(x) and its kin call the method of that name with out=None.
        if named.get("out", 0) is None:
            del named["out"]
        return call(encoded, positional, named, has_only_operands)

    def with_named_result(*positional: object, **named: object) -> Any:
        return NAMED_RESULTS[name](*call(encoded, positional, named))

    if name in NAMED_RESULTS:
        return with_named_result
    return of_one if signature == "x, /" else of_two if signature == "x1, x2, /" else of_any


def make_function(row: Row, name: str, folder: str = "") -> Callable[..., Any]:
    function: Any = _caller(row.name, row.signature)
    function.__name__ = function.__qualname__ = name
    # Where pickle will look for it.
    function.__module__ = f"{__package__}.{folder}".rstrip(".")
    function.__doc__ = row.summary
    # inspect and help take the signature from here. The text is the library's own.
    function.__wrapped__ = eval(f"lambda {row.signature}: None", {"inf": float("inf")})
    return function  # type: ignore[no-any-return]


def make_method(name: str) -> Callable[..., _array.Array]:
    """A method that is a registry function of its array. A row named ".name" goes before one named "name"."""
    return make_function(ROW_BY_NAME.get(f".{name}") or ROW_BY_NAME[name], name)


def functions_in(folder: str) -> dict[str, Callable[..., Any]]:
    """The functions whose names are `folder`, such as "random." or "", and then a plain name."""
    rows = {name.removeprefix(folder): row for name, row in ROW_BY_NAME.items() if name.startswith(folder)}
    return {name: make_function(row, name, folder) for name, row in rows.items() if "." not in name}
