"""Cases that compare every registry function with NumPy or SciPy, from C, from text and from Python.

A file in this folder calls `case` for each row of its family. To run one family:

    ninja -C build libkiln.so && pytest tests/python/test_registry.py -k reductions-

The shortest case names a row and its inputs. The text is then "sin(x)", the C is "kiln_sin(x)", and the
reference is the text in NumPy's namespace:

    case("sin", x=each(FLOATING))
    case("sum", "sum(x, axis=1)", "kiln_sum(x, KILN_AXES(1))", x=each(ALL, (3, 5)) + layouts(), scale=10)
    case("erf", reference=scipy.special.erf, x=each(["float32", "float64"]))
    case("unique_counts", c="kiln_array *v, *n; CHECK(kiln_unique_counts(x, &v, &n)); v, n", x=each(INTEGER))
    case("put", "put(x, i, 7); x", "CHECK(kiln_put(x, i, 7)); x", x=sample(), i=np.array([0, 2]))
    case("max", "max(x)", "kiln_max(x, KILN_ALL_AXES)", x=np.zeros(0), raises=ValueError)

text       Statements that end in an expression, valid both in Kiln's language and in Python. A tuple is
           several results.
c          An expression; or statements, a semicolon, and the results separated by commas. An array input is a
           `kiln_array *`, and a number an int64_t, a double or a bool. CHECK(status) passes on a failure. A
           result is an array, a number, DTYPE(kiln_dtype), TEXT(string) or NOTHING.
inputs     Each is a NumPy array, a Python number, or a list of them. Lists are zipped, and the case runs once
           for each place. A NumPy array that is not contiguous becomes a strided view in Kiln too.
reference  Other text for NumPy's namespace, which also has `np` and `scipy`; or a function of the inputs, in
           their order. Shapes and types must match as well as values.
tolerance  For floating results, in units of epsilon * max(abs(expected), scale). 0 also compares the signs of
           zeros. Other types are always compared exactly.
scale      The size of the terms, where they may cancel.
raises     The exception that every route must raise, in place of a reference.
check      A function that asserts things of the results, as NumPy arrays, in place of a reference. The routes
           must then agree with each other exactly.
widen      Unless False, the reference gets bfloat16 as float32, and its float32 results are rounded back.

The same cases check derivatives against finite differences. A function that has none says why:

    no_derivative("its result is an integer", "argmax argmin")
"""

import importlib
import pkgutil
import sys
import zlib
from dataclasses import dataclass

import numpy as np

try:
    import ml_dtypes
except ImportError:
    ml_dtypes = None

BOOL = ["bool"]
SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGER = SIGNED + UNSIGNED
BFLOAT16 = ["bfloat16"] if ml_dtypes else []
REAL = ["float16", *BFLOAT16, "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
FLOATING = REAL + COMPLEX
EXACT = BOOL + INTEGER
ORDERED = EXACT + REAL
NUMERIC = INTEGER + FLOATING
ALL = BOOL + NUMERIC


def sample(dtype="float32", shape=(3, 5), low=-9, high=9, seed=0):
    """Repeatable random values between the bounds; unsigned ones start at 0. Vary `seed` for another array."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng([seed, zlib.crc32(dtype.name.encode())])
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        least = max(np.ceil(low), np.iinfo(dtype).min)
        return np.asarray(random.integers(int(least), int(high), shape, dtype, endpoint=True))
    real, imaginary = random.uniform(low, high, shape), random.uniform(low, high, shape)
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def each(dtypes, shape=(3, 5), low=-9, high=9, seed=0):
    """A sample of each type."""
    return [sample(dtype, shape, low, high, seed) for dtype in dtypes]


def strided(array):
    """The same values, not contiguous."""
    return np.repeat(array, 2, axis=-1)[..., ::2]


def layouts(dtype="float32", shape=(3, 5), low=-9, high=9, seed=0, *, empty=True, scalar=False):
    """A strided sample; an empty one, whose first extent is 0; and, if asked for, a 0-d one."""
    made = [strided(sample(dtype, shape, low, high, seed))]
    made += [sample(dtype, (0, *shape[1:]))] if empty else []
    return made + ([sample(dtype, (), low, high, seed)] if scalar else [])


def special(dtype="float32"):
    """Zeros of both signs, ones, infinities and NaN."""
    return np.array([0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan], dtype)


@dataclass
class Case:
    family: str
    function: str
    text: str
    c: str
    variants: list
    reference: object
    tolerance: float
    scale: float
    raises: object
    check: object
    widen: bool


_cases = []


def case(
    function,
    /,
    text=None,
    c=None,
    *,
    reference=None,
    tolerance=8,
    scale=0,
    raises=None,
    check=None,
    widen=True,
    **inputs,
):
    lengths = {len(value) for value in inputs.values() if isinstance(value, list)} or {1}
    if len(lengths) > 1:
        raise ValueError(f"the lists of inputs to {function} differ in length: {sorted(lengths)}")
    variants = [
        {name: value[i] if isinstance(value, list) else value for name, value in inputs.items()}
        for i in range(lengths.pop())
    ]
    call = f"{function}({', '.join(inputs)})"
    text, c = text or call, c or f"kiln_{call}"
    family = sys._getframe(1).f_globals["__name__"].rpartition(".")[2]
    _cases.append(
        Case(family, function, text, c, variants, reference or text, tolerance, scale, raises, check, widen)
    )


REASONS = {}


def no_derivative(reason, names):
    """Excuses the functions in a string of names from test_registry_derivatives.py."""
    REASONS.update(dict.fromkeys(names.split(), reason))


def all_cases():
    for family in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{family.name}")
    return _cases
