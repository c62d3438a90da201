"""Functions that take an index, in which a list and a tuple mean different things."""

from __future__ import annotations

from . import _calls
from ._array import Array, _subscripts


def add_at(x: Array, /, indices: object, values: object) -> None:
    """x[indices] += values, with duplicates all counting."""
    index = _subscripts(indices)
    # To Kiln both are tuples, but one with an ellipsis can only be a tuple of subscripts.
    whole = index if any(subscript is Ellipsis for subscript in index) else (*index, ...)
    _calls.call(b"add_at", (x, whole, values))
