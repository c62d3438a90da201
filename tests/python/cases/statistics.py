import warnings

import numpy as np

from . import (
    ALL,
    COMPLEX,
    EXACT,
    FLOATING,
    INTEGER,
    ORDERED,
    REAL,
    case,
    each,
    layouts,
    sample,
    special,
    strided,
)

NO_HALF = [dtype for dtype in ALL if "float16" not in dtype]


def options(kind, **fields):
    listed = "".join(f", .{name} = {value}" for name, value in fields.items())
    return f"kiln_{kind}_options o = {{.size = sizeof o{listed}}};"


def quietly(text):
    """NumPy warns about slices that are all NaN."""

    def reference(x):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return eval(text, vars(np), {"x": x})

    return reference


def with_nan(x, rows=()):
    x = x.copy()
    if x.dtype.name in FLOATING:
        x.flat[1::4] = x[list(rows)] = np.nan
    return x


# ---- Spread ----

for name in ("var", "std", "nanvar", "nanstd"):
    prepare = with_nan if "nan" in name else np.asarray
    case(name, f"{name}(x, axis=1)", f"kiln_{name}(x, KILN_AXES(1))", x=[prepare(x) for x in each(ALL)])
    whole = [*layouts(scalar=True), special(), 1e9 + sample("float64", (700,))]
    case(name, c=f"kiln_{name}(x, KILN_ALL_AXES)", x=whole, reference=quietly(f"{name}(x)"), tolerance=64)
    for keyword in ("correction", "ddof"):
        case(
            name,
            f"{name}(x, axis=(0, 2), dtype=float64, {keyword}=1.5, keepdims=True)",
            f"{options('variance', correction=1.5, dtype='KILN_F64')} kiln_{name}_ex(x, KILN_AXES_KEPT(0, 2), &o)",
            x=prepare(sample("float64", (2, 3, 4))),
        )
    case(
        name,
        f"{name}(x, correction=3)",
        f"{options('variance', correction=3)} kiln_{name}_ex(x, KILN_ALL_AXES, &o)",
        x=sample(shape=(3,)),
        reference="float32(nan)",
    )
    case(name, f"{name}(x, axis=2)", f"kiln_{name}(x, KILN_AXES(2))", x=sample(), raises=IndexError)

case("var", c="kiln_var(x, KILN_ALL_AXES)", x=np.float16([200, -200] * 900), reference="float16(40000)")

# ---- NaN ----

for name in ("nansum", "nanprod", "nanmean", "nanmin", "nanmax", "nanargmin", "nanargmax"):
    is_total = name in ("nansum", "nanprod", "nanmean")
    close = {"scale": 9, "tolerance": 16 * is_total}
    holed = [with_nan(x, rows=[] if "arg" in name else [2]) for x in each(ALL if is_total else ORDERED)]
    text = f"{name}(x, axis=1)"
    case(name, text, f"kiln_{name}(x, KILN_AXES(1))", x=holed, reference=quietly(text), **close)
    whole = [*layouts(empty=is_total, scalar=True), special(), with_nan(sample("float64", (700,), 0.5, 1.5))]
    text = f"{name}(x, keepdims=True)"
    case(name, text, f"kiln_{name}(x, KILN_ALL_AXES_KEPT)", x=whole, reference=quietly(text), **close)
    if is_total:
        c = f"{options('reduction', dtype='KILN_F64')} kiln_{name}_ex(x, KILN_ALL_AXES, &o)"
        case(name, f"{name}(x, dtype=float64)", c, x=with_nan(sample()), **close)
    else:
        case(name, c=f"kiln_{name}(x, KILN_ALL_AXES)", x=np.zeros(0), raises=ValueError)
    if "arg" in name:
        c = f"kiln_{name}(x, KILN_AXES(1))"
        case(name, f"{name}(x, axis=1)", c, x=with_nan(sample(), rows=[1]), raises=ValueError)

NOT_FINITE = [*map(special, ["float16", "float32", "float64"]), np.array([complex(np.nan, -np.inf), 1j])]
case("nan_to_num", x=NOT_FINITE + each(EXACT) + layouts(scalar=True), tolerance=0)
case(
    "nan_to_num",
    "nan_to_num(x, nan=2, posinf=3.5, neginf=0)",
    options("nan_to_num", nan="KILN_ARG(2)", posinf="KILN_ARG(3.5)", neginf="KILN_ARG(0)")
    + "kiln_nan_to_num_ex(x, &o)",
    x=NOT_FINITE,
    tolerance=0,
)

# ---- Elementwise ----

case("angle", x=[*each(INTEGER + FLOATING), *layouts(scalar=True), special()])
for name in ("fmax", "fmin", "fmod"):
    case(name, x1=each(ORDERED), x2=each(ORDERED, seed=1))
    case(name, x1=special()[:, None], x2=special(), tolerance=0 if name == "fmod" else 1)
case("fmod", x1=np.int32([-(2**31), 7, -7, 7]), x2=np.int32([-1, 0, 2, -2]))

# ---- Closeness ----

for name in ("isclose", "allclose"):
    case(name, a=each(ALL, low=0, high=1), b=each(ALL, low=0, high=1))
    case(name, a=[*layouts(scalar=True), np.int8([-128, 1])], b=[1.0, 1, 2.5, np.int8([127, 1])])
    case(name, a=np.array([1 + 9e-6, 1 + 2e-5, 9e-9, 2e-8]), b=np.array([1.0, 1, 0, 0]))
    case(name, a=special()[:, None], b=special())
    case(
        name,
        f"{name}(a, b, rtol=0.25, atol=0, equal_nan=True)",
        options("closeness", rtol="KILN_ARG(0.25)", atol="KILN_ARG(0)", equal_nan="true")
        + f"kiln_{name}_ex(a, b, &o)",
        a=[special(), np.array([3.0, 4, 1e-9]), sample("complex64")],
        b=[special(), np.array([4.0, 3, 0]), sample("complex64") * np.float32(1.2)],
    )
    case(name, a=np.zeros(2), b=np.zeros(3), raises=ValueError)

case("array_equal", a1=each(ALL) + layouts(scalar=True), a2=each(ALL) + layouts(scalar=True))
case(
    "array_equal",
    a1=[sample(), np.ones(3), special(), np.int64([2**63 - 1])],
    a2=[sample(seed=1), np.ones((1, 3)), special(), np.uint64([2**63])],
)
case(
    "array_equal",
    "array_equal(a1, a2, equal_nan=True)",
    f"{options('array_equal', equal_nan='true')} kiln_array_equal_ex(a1, a2, &o)",
    a1=special(),
    a2=[special("float64"), special()[::-1].copy()],
)

# ---- Differences and interpolation ----

case("diff", c="kiln_diff(x, -1, 1)", x=each(ALL) + layouts(), tolerance=0)
case("diff", "diff(x, n, axis=0)", "kiln_diff(x, 0, n)", x=sample("int32", (21, 2)), n=[0, 2, 19, 21, 999])
case(
    "diff",
    "diff(x, n=2, axis=0, prepend=p, append=a)",
    f"{options('diff', prepend='KILN_ARG(p)', append='KILN_ARG(a)')} kiln_diff_ex(x, 0, 2, &o)",
    x=sample("int64"),
    p=[3, 0.5, sample("int64", (2, 5))],
    a=sample("int8", (1, 5)),
)
case("diff", "diff(x, -1)", "kiln_diff(x, -1, -1)", x=sample(), raises=ValueError)
case("diff", c="kiln_diff(x, -1, 1)", x=sample(shape=()), raises=IndexError)

KNOTS = np.array([-4.0, -1, 0, 0, 2.5, 7])
case(
    "interp",
    x=[*each(ORDERED), *layouts(scalar=True), special(), KNOTS, 0.5],
    xp=KNOTS,
    fp=KNOTS**2 + range(6),
)
case("interp", x=sample(), xp=strided(KNOTS), fp=each(["int8", "float32", *COMPLEX], (6,)), scale=9)
case("interp", x=np.arange(-5.0, 8, 0.5), xp=KNOTS, fp=np.array([np.inf, np.inf, 1, np.nan, 2, -np.inf]))
case(
    "interp",
    "interp(x, xp, fp, left=-1, right=0.5)",
    f"{options('interp', left='KILN_ARG(-1)', right='KILN_ARG(0.5)')} kiln_interp_ex(x, xp, fp, &o)",
    x=np.array([-9, -4, 0, 1, 7, 8, np.nan]),
    xp=[KNOTS, KNOTS[2:3]],
    fp=[KNOTS + 20, np.ones(1)],
)
PERIODIC = (
    "interp(x, xp, fp, period=p)",
    options("interp", period="KILN_ARG(p)") + "kiln_interp_ex(x, xp, fp, &o)",
)
case("interp", *PERIODIC, x=sample(), xp=sample(shape=(6,)), fp=KNOTS, p=[5, -2.5], scale=9)
case("interp", *PERIODIC, x=sample(), xp=KNOTS, fp=KNOTS, p=0, raises=ValueError)
case("interp", x=1.0, xp=[KNOTS, KNOTS[:0], sample()], fp=[KNOTS[1:], KNOTS[:0], sample()], raises=ValueError)

# ---- Covariance ----

for name in ("cov", "corrcoef"):
    case(name, x=[*each(ALL), strided(sample()), sample(shape=(40,))], scale=30 if name == "cov" else 1)
    fields = {"y": "y", "columns_are_variables": "true", "dtype": "KILN_F32"}
    case(
        name,
        f"{name}(x, y, rowvar=False, dtype=float32)",
        f"{options('covariance', **fields)} kiln_{name}_ex(x, &o)",
        x=sample(shape=(9, 3)),
        y=[sample(shape=(9, 2)), sample(shape=(9, 1))],
        reference=f"{name}(x, y, rowvar=False).astype(float32)",
        scale=30 if name == "cov" else 1,
    )
    case(name, x=sample(shape=(2, 2, 2)), raises=ValueError)

case(
    "cov",
    "cov(x, bias=True)",
    options("covariance", correction="KILN_ARG(0)") + "kiln_cov_ex(x, &o)",
    x=sample(),
    scale=30,
)
WEIGHTED = (
    "cov(x, ddof=2, fweights=f, aweights=a)",
    options("covariance", correction="KILN_ARG(2)", fweights="f", aweights="a") + "kiln_cov_ex(x, &o)",
)
COUNTS = np.array([1, 3, 0, 2, 2])
case("cov", *WEIGHTED, x=each(["float32", "complex128"]), f=COUNTS, a=sample("float64", (5,), 1, 2), scale=50)
case(
    "cov",
    *WEIGHTED,
    x=sample(),
    f=[COUNTS[1:], COUNTS - 1, COUNTS / 2, COUNTS],
    a=[COUNTS, COUNTS, COUNTS, -COUNTS],
    raises=ValueError,
)

# ---- Histograms ----

VALUES = sample("int64", (300,), 0, 20)
case(
    "bincount",
    x=[*each([dtype for dtype in EXACT if dtype != "uint64"], (30,), 0), strided(VALUES), VALUES[:0]],
)
BINCOUNT = (
    "bincount(x, weights=w, minlength=n)",
    options("bincount", weights="w", minlength="n") + "kiln_bincount_ex(x, &o)",
)
case("bincount", *BINCOUNT, x=VALUES, w=each(["int8", "float32"], (300,)), n=[3, 40], scale=99)
case(
    "bincount",
    *BINCOUNT,
    x=[VALUES - 1, VALUES, VALUES, VALUES.reshape(3, -1), np.uint64([2**63] * 300)],
    w=[VALUES, VALUES[1:], VALUES, VALUES, VALUES],
    n=[0, 0, -1, 0, 0],
    raises=ValueError,
)
case("bincount", x=sample(shape=(3,)), raises=TypeError)


def histogram(keywords="", **fields):
    call = "kiln_array *n, *e; CHECK(kiln_histogram_ex(x, bins, &o, &n, &e)); n, e"
    return "histogram", f"histogram(x, bins{keywords})", options("histogram", **fields) + call


RANGED = histogram(", range=(a, b)", low="KILN_ARG(a)", high="KILN_ARG(b)")
ON_EDGES = np.linspace(0.1, 0.9, 41)
ON_EDGES = np.concatenate([ON_EDGES, np.nextafter(ON_EDGES, 0), np.nextafter(ON_EDGES, 1), special()])
EDGES = np.array([-5, -1, -1, 0, 2.5, 9])
plain = each(INTEGER + [dtype for dtype in REAL if dtype != "bfloat16"], (9, 11)) + layouts(scalar=True)
case(*histogram(), x=plain, bins=7, tolerance=0)
case(
    *RANGED,
    x=[ON_EDGES, np.float32(ON_EDGES), VALUES],
    bins=40,
    a=[0.1, 0.1, 3],
    b=[0.9, 0.9, 3],
    tolerance=0,
)
case(
    *histogram(),
    x=[sample("int8", (99,)), special(), EDGES, EDGES],
    bins=[EDGES, EDGES, VALUES[:1], np.arange(3)],
)
case(
    *histogram(", weights=w", weights="w"),
    x=sample(shape=(50,)),
    w=each(NO_HALF[1:], (50,), 0, 5),
    bins=4,
    scale=99,
)
case(
    *histogram(", density=True, weights=w", weights="w", density="true"),
    x=sample(shape=(50,)),
    w=sample("float64", (50,), 1, 2),
    bins=[6, np.array([-9, 0, 2, 3])],
    tolerance=32,
)
case(
    *histogram(),
    x=[special(), sample(), sample(), sample(), np.float32([1e7, 1e7 + 2])],
    bins=[3, 0, -EDGES, sample(), 9],
    raises=ValueError,
)
case(*RANGED, x=sample(), bins=3, a=[2.0, 0.0], b=[1.0, np.inf], raises=ValueError)
case(*histogram(), x=sample(), bins=2.5, raises=TypeError)
