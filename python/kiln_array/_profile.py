"""Profiles, and the ranges that show in them and in Nsight."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int

from ._errors import check, last_error
from ._library import declare

_begin_profile = declare("kiln_begin_profile", c_int)
_end_profile = declare("kiln_end_profile", c_int, c_char_p)
_push_range = declare("kiln_push_range", None, c_char_p)
_pop_range = declare("kiln_pop_range", None)


@contextmanager
def profile(path: str | os.PathLike[str] | None = None, /) -> Iterator[None]:
    """Profiles a with block: to a trace if the path ends in .json, else to a table, by default on stderr."""
    destination = None if path is None else os.fsencode(path)
    check(_begin_profile())
    try:
        yield
    finally:
        if _end_profile(destination):
            failure = last_error()
            _end_profile(None)
            raise failure


@contextmanager
def profile_range(name: str, /) -> Iterator[None]:
    """Names a with block, or a function that it decorates."""
    _push_range(name.encode())
    try:
        yield
    finally:
        _pop_range()
