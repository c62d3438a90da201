"""Devices, which are named by strings such as "cuda:0" and "cpu", and counters of the work done on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_uint64, c_void_p

from . import _library
from ._errors import check, last_error

_device_uuid = _library.declare("kiln_device_uuid", c_char_p, c_int)
_get_memory_stats = _library.declare("kiln_get_memory_stats", c_int, c_char_p, c_void_p)
_trim_memory = _library.declare("kiln_trim_memory", c_int, c_char_p)
_MEMORY_COUNTERS = ("bytes_in_use", "peak_bytes", "bytes_held", "limit_bytes", "total_bytes")


def encode_device(device: str) -> bytes:
    if not isinstance(device, str):
        raise TypeError(f"a device is a string such as 'cuda:0' or 'cpu', not {device!r}")
    return device.encode()


def devices() -> tuple[str, ...]:
    """The devices present, GPUs first."""
    return tuple(_library.kiln_device_name(i).decode() for i in range(_library.kiln_device_count()))


def device_uuids() -> dict[str, str]:
    """The UUID of each GPU, which also serves as its name."""
    return {name: uuid.decode() for i, name in enumerate(devices()) if (uuid := _device_uuid(i))}


def current_device() -> str:
    """The device on which this thread creates arrays."""
    name: bytes | None = _library.kiln_current_device()
    if name is None:
        raise last_error()
    return name.decode()


def set_device(device: str, /) -> None:
    """Chooses the device on which this thread creates arrays."""
    check(_library.kiln_set_device(encode_device(device)))


@contextmanager
def on_device(device: str | None, /) -> Iterator[None]:
    """Creates this thread's arrays on a device until the end of a with block. None changes nothing."""
    if device is None:
        yield
        return
    previous = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(previous)


def stats() -> dict[str, int]:
    """Totals over every device and thread: launches, compilations, copies, bytes_in_use and peak_bytes."""
    totals = _library.kiln_get_stats()
    return {name: getattr(totals, name) for name in _library.COUNTERS}


def reset_peak_bytes() -> None:
    """Starts peak_bytes again from bytes_in_use."""
    _library.kiln_reset_peak_bytes()


def memory_stats(device: str | None = None) -> dict[str, int]:
    """Of one device's pool: bytes_in_use, peak_bytes, bytes_held, limit_bytes and total_bytes."""
    words = (c_uint64 * 16)()
    check(_get_memory_stats(None if device is None else encode_device(device), byref(words)))
    return dict(zip(_MEMORY_COUNTERS, words, strict=False))


def trim_memory(device: str | None = None) -> None:
    """Gives the memory that the pool keeps for reuse back to the device."""
    check(_trim_memory(None if device is None else encode_device(device)))
