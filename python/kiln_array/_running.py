"""Starting work. Loops call this at every turn, so it goes straight to the C function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _calls
from ._array import Array
from ._errors import last_error
from ._library import kiln_eval_n


def eval(*arrays: Array | Sequence[Array]) -> None:
    """Starts computing the arrays, together, and returns without waiting."""
    handles = b""
    array: Any
    for array in arrays:
        if type(array) is not Array:
            _calls.call(b"eval", arrays)
            return
        handles += array._arg[8:16]
    if kiln_eval_n(len(arrays), handles):
        raise last_error()
