"""What the namespace can do, in the form that the standard asks for."""

from __future__ import annotations

from . import _calls, _devices
from ._dtypes import BY_NAME, DType
from ._library import MAX_RANK

_BEYOND_THE_STANDARD = ("float16", "bfloat16")
_DEFAULTS = {
    "real floating": "float64",
    "complex floating": "complex128",
    "integral": "int64",
    "indexing": "int64",
}


class Info:
    """Every device has the same types."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        return _devices.current_device()

    def devices(self) -> tuple[str, ...]:
        return _devices.devices()

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        with _devices.on_device(device):
            return {role: BY_NAME[name] for role, name in _DEFAULTS.items()}

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        with _devices.on_device(device):
            return {
                name: dtype
                for name, dtype in BY_NAME.items()
                if name not in _BEYOND_THE_STANDARD
                and (kind is None or _calls.call(b"isdtype", (dtype, kind)))
            }


def __array_namespace_info__() -> Info:
    """The namespace's capabilities, devices and types."""
    return Info()
