"""Linear algebra: the array API's extension, and SciPy's solvers that reuse a factor. linalg.pyi has their types."""

from ._errors import LinAlgError  # noqa: F401 - It is exported.
from ._registry import functions_in

globals().update(functions_in("linalg."))
del functions_in
