"""Arrays from Python objects."""

from __future__ import annotations

import array as packed
from typing import Any

from . import _calls, _host, _interop, _values
from ._array import Array
from ._dtypes import BY_NAME, find_dtype
from ._library import MAX_RANK


def _from_plain_lists(obj: object, dtype: object, device: str | None) -> Array | None:
    """Bulk data as it usually comes, even lists of floats or of integers, is packed at C's speed."""
    shape: list[int] = []
    level: list[Any] = [obj]
    while (kinds := set(map(type, level))) and kinds <= {list, tuple, range} and len(shape) <= MAX_RANK:
        lengths = set(map(len, level))
        if len(lengths) > 1:
            return None
        shape.append(lengths.pop())
        level = [item for row in level for item in row]
    wanted = find_dtype(dtype)
    if kinds == {int} and (dtype is None or wanted is BY_NAME["int64"]):
        letter, name = "q", "int64"
    elif kinds == {float} and (dtype is None or (wanted and wanted.kind in "fc")):
        letter, name = "d", "float64"
    else:
        return None
    try:
        data = packed.array(letter, level)
    except OverflowError:
        return None
    return _host.from_memory(data.buffer_info()[0], shape, BY_NAME[name], device)


def asarray(
    obj: object, /, dtype: object = None, *, device: str | None = None, copy: bool | None = None
) -> Array:
    """An array from a number, nested sequences, a buffer or a NumPy array. An Array is shared if it can be."""
    if isinstance(obj, Array):
        if not copy and dtype in (None, obj.dtype) and device in (None, obj.device):
            return obj
    elif (shared := _interop.share_cuda_array(obj)) is not None:
        return asarray(shared, dtype, device=device, copy=copy)
    elif copy is False:
        raise ValueError("asarray: copy=False, but host data has to be copied\nUse from_dlpack to share it.")
    else:
        is_sequence = isinstance(obj, (list, tuple, range))
        uploaded = _from_plain_lists(obj, dtype, device) if is_sequence else _host.upload(obj, device)
        if uploaded is not None:
            return asarray(uploaded, dtype)
    named = {"dtype": dtype, "copy": copy, "device": device}
    result: Array = _calls.call(b"asarray", (obj,), named, are_operands=True)
    return result


def array(
    obj: object, /, dtype: object = None, *, device: str | None = None, copy: bool | None = True
) -> Array:
    """As asarray, but by default the result shares nothing with `obj`."""
    return asarray(obj, dtype, device=device, copy=copy)


def eye(
    n_rows: int, n_cols: int | None = None, /, k: int = 0, dtype: object = None, *, device: str | None = None
) -> Array:
    """Ones on the diagonal that is `k` above the main one, and zeros elsewhere."""
    result: Array = _calls.call(b"eye", (n_rows, n_cols, _values.saturated(k), dtype), {"device": device})
    return result
