"""Streams, events, asynchronous copies, and recorded steps."""

from __future__ import annotations

import threading
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_void_p
from typing import TYPE_CHECKING, NoReturn

from ._array import Array
from ._devices import current_device, encode_device
from ._errors import check, last_error
from ._library import declare

if TYPE_CHECKING:
    from typing_extensions import Self

_create_stream = declare("kiln_create_stream", c_int, c_char_p, POINTER(c_void_p))
_free_stream = declare("kiln_free_stream", None, c_void_p)
_set_stream = declare("kiln_set_stream", c_int, c_void_p)
_current_stream = declare("kiln_current_stream", c_void_p, c_char_p)
_synchronize_stream = declare("kiln_synchronize_stream", c_int, c_void_p)
_native_stream = declare("kiln_native_stream", c_int, c_void_p, POINTER(c_void_p))
_record_event = declare("kiln_record_event", c_int, c_void_p, POINTER(c_void_p))
_free_event = declare("kiln_free_event", None, c_void_p)
_wait_for_event = declare("kiln_wait_for_event", c_int, c_void_p, c_void_p)
_synchronize_event = declare("kiln_synchronize_event", c_int, c_void_p)
_query_event = declare("kiln_query_event", c_int, c_void_p, POINTER(c_bool))
_elapsed_seconds = declare("kiln_elapsed_seconds", c_int, c_void_p, c_void_p, POINTER(c_double))
_transfer = declare("kiln_transfer", c_int, c_void_p, c_void_p)
_begin_recording = declare("kiln_begin_recording", c_int)
_end_recording = declare("kiln_end_recording", c_int, POINTER(c_void_p))
_replay = declare("kiln_replay", c_int, c_void_p)
_free_recording = declare("kiln_free_recording", None, c_void_p)

Free = Callable[[c_void_p], None]


class _Entered(threading.local):
    """The streams that this thread's open with blocks will go back to."""

    def __init__(self) -> None:
        self.before: list[int] = []


_entered = _Entered()


def _handle_of_current(device: str) -> int:
    handle: int | None = _current_stream(encode_device(device))
    if handle is None:
        raise last_error()
    return handle


class _Owner:
    """Of a handle, which a copy would free a second time."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"this {type(self).__name__} cannot be copied or pickled\nShare the object itself.")


class Stream(_Owner):
    """A queue of work that overlaps with others. In a with block, it is this thread's on its device."""

    def __init__(self, device: str | None = None) -> None:
        self._handle, self._is_own = c_void_p(), True
        self.device = current_device() if device is None else device
        check(_create_stream(encode_device(self.device), byref(self._handle)))

    def __del__(self, free: Free = _free_stream) -> None:
        if self._is_own:
            free(self._handle)

    def __enter__(self) -> Self:
        before = _handle_of_current(self.device)
        check(_set_stream(self._handle))
        _entered.before.append(before)
        return self

    def __exit__(self, *failure: object) -> None:
        check(_set_stream(_entered.before.pop()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self._handle.value == other._handle.value

    def __hash__(self) -> int:
        return hash(self._handle.value)

    def synchronize(self) -> None:
        check(_synchronize_stream(self._handle))

    def wait(self, event: Event, /) -> None:
        """Makes later work on this stream wait for the event. The host does not wait."""
        check(_wait_for_event(self._handle, event._handle))

    @property
    def native(self) -> int:
        """Its cudaStream_t or hipStream_t, or 0."""
        native = c_void_p()
        check(_native_stream(self._handle, byref(native)))
        return native.value or 0


def current_stream(device: str | None = None) -> Stream:
    found = object.__new__(Stream)
    found._is_own = False
    found.device = current_device() if device is None else device
    found._handle = c_void_p(_handle_of_current(found.device))
    return found


class Event(_Owner):
    """The point after all the work that has been started on a stream, by default the current one."""

    def __init__(self, stream: Stream | None = None) -> None:
        self._handle = c_void_p()
        check(_record_event(stream._handle if stream else None, byref(self._handle)))

    def __del__(self, free: Free = _free_event) -> None:
        free(self._handle)

    def synchronize(self) -> None:
        check(_synchronize_event(self._handle))

    def is_done(self) -> bool:
        is_done = c_bool()
        check(_query_event(self._handle, byref(is_done)))
        return is_done.value

    def seconds_since(self, start: Event, /) -> float:
        """Waits for both events."""
        seconds = c_double()
        check(_elapsed_seconds(start._handle, self._handle, byref(seconds)))
        return seconds.value


def transfer(target: Array, source: Array, /) -> None:
    """target[...] = source, from any device. With a pinned array on one side, it returns at once."""
    if not isinstance(target, Array) or not isinstance(source, Array):
        raise TypeError("transfer: the target and the source must both be Kiln arrays")
    check(_transfer(target._handle, source._handle))


class Recording(_Owner):
    """The work of a with block, which runs as usual and can then be replayed on the arrays that it used."""

    def __init__(self) -> None:
        self._handle = c_void_p()

    def __del__(self, free: Free = _free_recording) -> None:
        free(self._handle)

    def __enter__(self) -> Self:
        check(_begin_recording())
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        ended = c_void_p()
        check(_end_recording(None if failure else byref(ended)))
        _free_recording(self._handle)
        self._handle = ended

    def replay(self) -> None:
        if not self._handle:
            raise ValueError(
                "replay: no step has been recorded\nRun one in `with Recording() as step:` first."
            )
        check(_replay(self._handle))
