"""Devices, which are named by strings such as "cuda:0" and "cpu", and counters of the work done on them."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _library
from ._errors import check, last_error


def devices() -> tuple[str, ...]:
    """The devices present, GPUs first."""
    return tuple(_library.kiln_device_name(i).decode() for i in range(_library.kiln_device_count()))


def current_device() -> str:
    """The device on which this thread creates arrays."""
    name: bytes | None = _library.kiln_current_device()
    if name is None:
        raise last_error()
    return name.decode()


def set_device(device: str, /) -> None:
    """Chooses the device on which this thread creates arrays."""
    if not isinstance(device, str):
        raise TypeError(f"a device is a string such as 'cuda:0' or 'cpu', not {device!r}")
    check(_library.kiln_set_device(device.encode()))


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
