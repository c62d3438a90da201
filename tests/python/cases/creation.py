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

for name in ("ones_like", "zeros_like"):
    case(name, c=f"kiln_{name}(x, KILN_DEFAULT_DTYPE)", x=each(ALL) + SHAPES)
    case(name, f"{name}(x, dtype=int8)", f"kiln_{name}(x, KILN_I8)", x=sample())
case(
    "empty_like",
    "y = empty_like(x); y[...] = x; y",
    "kiln_array *y = kiln_empty_like(x, KILN_DEFAULT_DTYPE); CHECK(kiln_assign(y, x)); y",
    x=SHAPES,
)
case("full_like", c="kiln_full_like(x, v, KILN_DEFAULT_DTYPE)", x=each(ALL) + SHAPES, v=2.5)

case(
    "linspace",
    c="kiln_linspace(a, b, n, KILN_DEFAULT_DTYPE)",
    a=[0, 0.1, 3, 2, 2, 0.0, sample("float64", 3), sample("float32", (2, 1))],
    b=[1, -7.3, 3, 5, 5, 5e-324, 4, sample("float32", 3)],
    n=[11, 40, 3, 1, 0, 5, 4, 5],
    tolerance=0,
)
case("linspace", c="kiln_linspace(a, b, n, KILN_DEFAULT_DTYPE)", a=1j, b=2.5, n=7)
case(
    "linspace",
    "linspace(-5, 4, 7, endpoint=False, dtype=x.dtype)",
    "kiln_linspace_ex(-5, 4, 7, kiln_dtype_of(x), &(kiln_linspace_options){sizeof(kiln_linspace_options), true})",
    x=each(["int8", "float16", "float32", "complex64"]),
)
case("linspace", "linspace(0, 1, -1)", "kiln_linspace(0, 1, -1, KILN_F32)", raises=ValueError)

GRIDS = 'kiln_array *p[] = {{x, y, z}}; CHECK(kiln_meshgrid(3, p, "{}", p)); p[0], p[1], p[2]'
LINES = {"x": sample(shape=2), "y": [sample("int8", 3), sample(shape=0)], "z": sample(shape=4)}
for order in ("xy", "ij"):
    case("meshgrid", f"meshgrid(x, y, z, indexing='{order}')", GRIDS.format(order), **LINES)
case("meshgrid", "meshgrid(x, y, z, indexing='yx')", GRIDS.format("yx"), **LINES, raises=ValueError)

case("eye", "eye(3, dtype=x.dtype)", "kiln_eye(3, 3, 0, kiln_dtype_of(x))", x=each(ALL))
case("eye", c="kiln_eye(n, m, k, KILN_DEFAULT_DTYPE)", n=[3, 4, 0, 2], m=[5, 2, 3, 2], k=[1, -2, 0, 7])
for name in ("tril", "triu"):
    case(name, c=f"kiln_{name}(x, 0)", x=each(ALL) + layouts(shape=(2, 3, 4)))
    case(name, x=sample(), k=[1, -1, 9, -9])
    case(name, x=sample(shape=()), k=0, raises=ValueError)
case("diag", x=each(ALL, 3) + layouts(shape=(3,)), k=1)
case("diag", x=[sample(shape=3), sample(shape=1), sample(), sample()], k=[-2, 0, 1, -1])
case("diag", x=sample(shape=(2, 2, 2)), k=0, raises=ValueError)
