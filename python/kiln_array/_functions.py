"""Every function of the registry, under each of its names. _functions.pyi has their types."""

from ._registry import functions_in

_FUNCTIONS = functions_in("")
__all__ = [*_FUNCTIONS]  # noqa: PLE0604
globals().update(_FUNCTIONS)
