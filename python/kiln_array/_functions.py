"""Every function of the registry, under each of its names. _functions.pyi has their types."""

from ._registry import functions_in

# These need more of Python than a row can give, so other modules define them.
_BY_HAND = (
    "add_at",
    "array",
    "asarray",
    "eval",
    "eye",
    "stop_gradient",
    "load",
    "load_all",
    "save",
    "save_all",
)
# Python's own serve, and `import *` must not replace them.
_BUILT_IN = ("len", "print")

globals().update({name: made for name, made in functions_in("").items() if name not in _BY_HAND + _BUILT_IN})
del functions_in
