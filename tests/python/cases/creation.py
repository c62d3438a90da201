import numpy as np

from . import ALL, INTEGER, ORDERED, REAL, case, each, layouts, sample

SHAPES = layouts(scalar=True)

for name in ("ones", "zeros"):
    case(
        name,
        f"{name}((2, 3), dtype=x.dtype)",
        f"kiln_{name}(KILN_SHAPE(2, 3), kiln_dtype_of(x))",
        x=each(ALL),
    )
    case(name, f"{name}(x.shape)", f"kiln_{name}(kiln_shape_of(x), KILN_DEFAULT_DTYPE)", x=SHAPES)
    case(name, f"{name}(-1)", f"kiln_{name}(KILN_SHAPE(-1), KILN_F32)", raises=ValueError)
case(
    "empty",
    "y = empty(x.shape, dtype=x.dtype); y[...] = x; y",
    "kiln_array *y = kiln_empty(kiln_shape_of(x), kiln_dtype_of(x)); CHECK(kiln_assign(y, x)); y",
    x=each(ALL) + SHAPES,
)
case("full", "full(4, 7, dtype=x.dtype)", "kiln_full(KILN_SHAPE(4), 7, kiln_dtype_of(x))", x=each(ALL))
case("full", "full((2, 2), v)", "kiln_full(KILN_SHAPE(2, 2), v, KILN_DEFAULT_DTYPE)", v=[True, -3, 0.1, 2j])

case(
    "arange",
    "arange(1, 90, 7, dtype=x.dtype)",
    "kiln_arange(1, 90, 7, kiln_dtype_of(x))",
    x=each(INTEGER + REAL),
)
case(
    "arange",
    c="kiln_arange(a, b, s, KILN_DEFAULT_DTYPE)",
    a=[0, 5, 0.5, 3],
    b=[4, -5, 2, 1],
    s=[1, -3, 0.25, 1],
)

case("asarray", c="kiln_asarray(x, KILN_DEFAULT_DTYPE)", x=[*each(ALL), *SHAPES, True, 3, 0.5, 1j])
case("array", c="kiln_copy(kiln_asarray(x, KILN_DEFAULT_DTYPE))", x=[*each(ALL), *SHAPES, 3])
case(
    "array",
    "array([[1, 2], [3, v]])",
    "kiln_from_host((double[]){1, 2, 3, v}, KILN_SHAPE(2, 2), KILN_F64)",
    v=0.5,
)
case(
    "astype",
    "astype(x, like.dtype)",
    "kiln_astype(x, kiln_dtype_of(like))",
    reference="x.astype(like.dtype)",
    x=[sample(source, low=0) for source in ORDERED for _ in ALL],
    like=[np.zeros(0, target) for _ in ORDERED for target in ALL],
    tolerance=0,
    widen=False,
)
case(
    "copy",
    "y = copy(x); y[...] = 1; x, y",
    "kiln_array *y = kiln_copy(x); CHECK(kiln_assign(y, 1)); x, y",
    x=each(ALL) + SHAPES,
)
