"""Random numbers."""

from ._registry import functions_in

globals().update(functions_in("random."))
