"""Kiln's errors, as the exceptions that NumPy would raise."""

from ._library import kiln_last_error


class AxisError(ValueError, IndexError):
    """An axis is out of range."""


class DeviceError(RuntimeError, ValueError):
    """A device is absent, unusable or not the operands' own."""


class LinAlgError(ValueError):
    """A matrix is singular or indefinite, or a solver did not converge."""


# By the values of kiln_status. The others are RuntimeError.
_EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: TypeError,
    3: IndexError,
    4: AxisError,
    5: ValueError,
    6: OverflowError,
    7: ReferenceError,
    8: MemoryError,
    9: DeviceError,
    10: SyntaxError,
    11: NameError,
    12: OSError,
    13: ValueError,
    14: ValueError,
    15: AssertionError,
    17: LinAlgError,
}


def last_error() -> Exception:
    """This thread's latest failure, with its cause and remedy."""
    error = kiln_last_error().contents
    message = b"\n".join(part for part in (error.cause, error.remedy) if part)
    return _EXCEPTIONS.get(error.code, RuntimeError)(message.decode(errors="replace"))


def check(status: int) -> None:
    if status:
        raise last_error()
