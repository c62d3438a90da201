import numpy as np

from . import ALL, COMPLEX, INTEGER, ORDERED, REAL, case, each, layouts, sample, special


def awkward(dtype):
    """Every special value twice; for a complex type, every pair of them as the parts."""
    if dtype not in COMPLEX:
        return np.concatenate([special(dtype)[::-1], special(dtype)])
    values = np.empty((7, 7), dtype)
    values.real, values.imag = special()[::-1, None], special()
    return values.ravel()


def with_nans(dtype="float64"):
    """Rows with none, some and only NaNs."""
    x = sample(dtype, (4, 6))
    x[1, 2] = x[2, ::2] = x[3] = np.nan
    return x


def descending_order(x, axis=-1):
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


AWKWARD = [awkward(dtype) for dtype in REAL + COMPLEX]
ROWS = [*each(ALL, (3, 20)), *layouts(), *AWKWARD, sample("float32", (8000,)), sample("int8", (4, 1))]
DESCENDING = "kiln_sort_options down = {sizeof down, true}; "

for name, descending in (
    ("argsort", descending_order),
    ("sort", lambda x: np.take_along_axis(x, descending_order(x), -1)),
):
    case(name, c=f"kiln_{name}(x, -1)", reference=f"{name}(x, stable=True)", x=ROWS, tolerance=0)
    down = DESCENDING + f"kiln_{name}_ex(x, -1, &down)"
    case(name, f"{name}(x, descending=True)", down, reference=descending, x=ROWS, tolerance=0)
    for axis in (0, 1):
        text = f"{name}(x, axis={axis}, stable=True)"
        case(name, text, f"kiln_{name}(x, {axis})", x=layouts("int16", (4, 9, 3)), tolerance=0)
    flattened = f"kiln_{name}(kiln_reshape(x, KILN_SHAPE(-1)), 0)"
    case(name, f"{name}(x, axis=None)", flattened, x=sample(), tolerance=0)
    case(name, f"{name}(x, axis=2)", f"kiln_{name}(x, 2)", x=sample(), raises=IndexError)


def top(x, k, axis=-1, largest=True):
    order = descending_order(x, axis) if largest else np.argsort(x, axis, stable=True)
    positions = np.take(order, range(k), axis)
    return np.take_along_axis(x, positions, axis), positions


TOPK = "kiln_array *v, *i; CHECK(kiln_topk(x, k, -1, &v, &i)); v, i"
case("topk", c=TOPK, reference=top, x=[*each(ALL, (3, 20)), *layouts(), *AWKWARD], k=4, tolerance=0)
case("topk", c=TOPK, reference=top, x=sample(), k=[0, 5], tolerance=0)
case("topk", c=TOPK, x=sample(), k=[-1, 6], raises=ValueError)
case(
    "topk",
    "topk(x, 2, axis=0, largest=False, sorted=False)",
    "kiln_array *v, *i; kiln_topk_options least = {sizeof least, true};"
    "CHECK(kiln_topk_ex(x, 2, 0, &least, &v, &i)); v, i",
    reference=lambda x: top(x, 2, 0, largest=False),
    x=sample("int8", (9, 3), 0, 3),
)


def sprinkled(dtype):
    """Long rows that are mostly NaN, or have a few, with zeros of both signs among the extremes."""
    x = np.abs(sample(dtype, (3, 3001)))
    x[0, ::400], x[0, 5::700], x[0, 9::500] = np.nan, -0.0, 0.0
    x[1, 3:-2] = np.nan
    x[2] = -x[0, ::-1]
    return x


# Rows this long are narrowed down before they are sorted.
LONG = [*each(["bool", "int8", "uint64", "complex64"], (2, 3001)), sprinkled("float16"), sprinkled("float64")]
LONG += [np.arange(4096.0), sample("float32", (300000,))]
for axis, inputs in ((-1, LONG), (1, sample("int16", (2, 2500, 3), -300, 300))):
    for largest in (True, False):
        case(
            "topk",
            f"topk(x, 12, axis={axis}, largest={largest})",
            f"kiln_array *v, *i; kiln_topk_options o = {{sizeof o, {int(not largest)}}};"
            f"CHECK(kiln_topk_ex(x, 12, {axis}, &o, &v, &i)); v, i",
            reference=lambda x, axis=axis, largest=largest: top(x, 12, axis, largest),
            x=inputs,
            tolerance=0,
        )

SEARCHED = [
    *each(ALL, (23,)),
    *AWKWARD,
    np.zeros(0),
    sample("int8", (1,)),
    sample("int8", (8,)),
    np.arange(3.0),
]
SOUGHT = [*each(ALL, seed=1), *AWKWARD, sample(), sample("uint8"), sample("float32", ()), np.zeros((0, 2))]
for side in ("left", "right"):
    options = f"kiln_searchsorted_options o = {{sizeof o, {int(side == 'right')}, %s}}; "
    search = "kiln_searchsorted_ex(x, v, &o)"
    text = f"searchsorted(x, v, side='{side}')"
    in_order = [x[np.argsort(x.astype(complex))] for x in SEARCHED]
    case("searchsorted", text, options % "NULL" + search, x=in_order, v=SOUGHT)
    x = sample("int32", (30,))
    text = f"searchsorted(x, v, side='{side}', sorter=i)"
    case(
        "searchsorted", text, options % "i" + search, x=x, v=sample("int32"), i=np.argsort(x).astype("uint8")
    )
case("searchsorted", x=np.uint8([1, 3, 3, 250]), v=[3, 2.5, -1, 300])
case(
    "searchsorted",
    "searchsorted(exp(x), v)",
    "kiln_searchsorted(kiln_exp(x), v)",
    x=np.linspace(0, 2, 40),
    v=sample("float64", (50,)),
)
case("searchsorted", x=sample(), v=1.0, raises=ValueError)
for sorter, error in (([0, 1], ValueError), ([0, 3, 1], IndexError), ([0.0, 1.0, 2.0], TypeError)):
    case(
        "searchsorted",
        "searchsorted(x, 1, sorter=i)",
        "kiln_searchsorted_options o = {sizeof o, false, i}; kiln_searchsorted_ex(x, 1, &o)",
        x=np.arange(3),
        i=np.array(sorter),
        raises=error,
    )

case("isin", x=each(ALL) + AWKWARD, y=[x.ravel()[::2] for x in each(ALL) + AWKWARD])
case("isin", x=[*layouts("int8", scalar=True), 3, 300], y=sample("int8", (4, 4), 1, 5))
SIGNED_IDS, UNSIGNED_IDS = np.int64([-1, 2**62, 2**62 + 1]), np.uint64([2**64 - 1, 2**62 + 1, 7])
case("isin", x=[SIGNED_IDS, UNSIGNED_IDS, -1], y=[UNSIGNED_IDS, SIGNED_IDS, UNSIGNED_IDS])
case("isin", x=sample("uint8", (40,)), y=[np.zeros(0, int), np.int64([-2, 4, 260]), 3, -1, 2.5])
case(
    "isin",
    "isin(x, y, invert=True)",
    "kiln_isin_options o = {sizeof o, true}; kiln_isin_ex(x, y, &o)",
    x=each(INTEGER),
    y=each(INTEGER, (6,), seed=1),
)


def distinct(x):
    """Values, indices, inverse and counts. Asking for the indices makes NumPy's sort stable."""
    return np.unique(x, return_index=True, return_inverse=True, return_counts=True, equal_nan=False)


REPEATING = [np.repeat(x, [1, 3, 2], axis=0) for x in each(ALL)]
REPEATING += [*layouts("int8", scalar=True), *AWKWARD, sample("int32", (8000,), -2000, 2000), np.ones(5)]
for name, parts in (("all", (0, 1, 2, 3)), ("counts", (0, 3)), ("inverse", (0, 2))):
    results = ", ".join(f"r[{part}]" for part in parts)
    case(
        f"unique_{name}",
        c=f"kiln_array *r[4]; CHECK(kiln_unique_{name}(x, {results.replace('r', '&r')})); {results}",
        reference=lambda x, parts=parts: tuple(distinct(x)[part] for part in parts),
        x=REPEATING,
        tolerance=0,
    )
case("unique_values", reference=lambda x: distinct(x)[0], x=REPEATING, tolerance=0)

NANS = [with_nans(dtype) for dtype in ("float16", "float32", "float64")]
for name in ("median", "nanmedian"):
    whole = [*layouts(scalar=True), np.float32([1, np.inf, np.inf]), np.float32([3e38])]
    case(name, c=f"kiln_{name}(x, KILN_ALL_AXES)", x=whole)
    case(name, f"{name}(x, axis=1)", f"kiln_{name}(x, KILN_AXES(1))", x=each(ALL, (3, 6)) + NANS, scale=9)
    kept = f"kiln_{name}(x, KILN_AXES_KEPT(2, 0))"
    case(name, f"{name}(x, axis=(2, 0), keepdims=True)", kept, x=each(["int8", "float32"], (3, 4, 5)))
    case(name, f"{name}(x, axis=2)", f"kiln_{name}(x, KILN_AXES(2))", x=sample(), raises=IndexError)

PICKING = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
BLENDING = ["linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen", "weibull"]
BLENDING += ["median_unbiased", "normal_unbiased"]
for name in ("quantile", "nanquantile"):
    whole = f"kiln_{name}(x, q, KILN_ALL_AXES)"
    case(name, c=whole, x=layouts(empty=False, scalar=True), q=0.3, scale=9)
    case(name, c=whole, x=sample("float64"), q=[0, 1, np.array(0.5), np.array([[0.1], [0.9]])], scale=9)
    case(
        name,
        c=whole,
        x=[sample("int8"), sample("float32"), np.int64([3, 2**62 + 1])],
        q=[np.array([0, 1]), np.array([1, 0]), 1],
    )
    rows = f"kiln_{name}(x, 0.3, KILN_AXES(1))"
    case(name, f"{name}(x, 0.3, axis=1)", rows, x=each(ORDERED[1:]) + NANS, scale=9)
    case(
        name,
        f"{name}(x, q, axis=(0, -1), keepdims=True)",
        f"kiln_{name}(x, q, KILN_AXES_KEPT(0, -1))",
        x=sample("float32", (3, 4, 5)),
        q=np.array([0.25, 0.6]),
        scale=1e9,  # NumPy subtracts neighbours in float32.
    )
    for method in [*PICKING, *BLENDING, "cubic"]:
        case(
            name,
            f"{name}(x, q, axis=1, method='{method}')",
            f'kiln_quantile_options o = {{sizeof o, "{method}"}}; kiln_{name}_ex(x, q, KILN_AXES(1), &o)',
            x=[sample("int16", (2, 8), -99, 99), sample("float64", (2, 5)), with_nans()],
            q=np.concatenate([np.linspace(0, 1, 17), np.linspace(0, 1, 11)]),
            scale=99,
            raises=ValueError if method == "cubic" else None,
        )
    case(name, c=whole, x=sample(), q=[-0.1, 50, np.nan, np.array([0.5, 1.5])], raises=ValueError)
    case(name, c=whole, x=sample("complex64"), q=0.5, raises=TypeError)
case("quantile", c="kiln_quantile(x, q, KILN_ALL_AXES)", x=np.zeros(0), q=0.5, raises=ValueError)
case("nanquantile", c="kiln_nanquantile(x, q, KILN_ALL_AXES)", x=np.zeros(0), q=0.5)

case(".sort", "x.sort(0); x", "CHECK(kiln_assign(x, kiln_sort(x, 0))); x", x=sample(), tolerance=0)
