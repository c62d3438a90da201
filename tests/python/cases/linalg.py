"""test_linalg.py tries larger and harder matrices. Vectors are compared in forms that hide their free phases."""

import numpy as np
import scipy.linalg

from . import ALL, NUMERIC, case, each, no_derivative, sample, strided

SOLVED = ["float32", "float64", "complex64", "complex128"]
CLOSE = {"tolerance": 64, "scale": 1}


def matrices(*shapes, dtypes=SOLVED, seed=0):
    return [sample(dtype, shape, -1, 1, seed) for shape in shapes for dtype in dtypes]


def regular(*shapes):
    return [x + 4 * np.eye(*x.shape[-2:], dtype=x.dtype) for x in matrices(*shapes)]


def function(name, arguments="x", c=None, **more):
    text = f"linalg.{name}({arguments})"
    case(
        f"linalg.{name}", more.pop("text", text), c or f"kiln_linalg_{name}({arguments})", **{**CLOSE, **more}
    )


def several(name, results, arguments="x", options=""):
    """The C that calls a function with these out-parameters."""
    names = results.split()
    declared, passed = ", *".join(names), ", &".join(names)
    return f"{options}kiln_array *{declared}; CHECK(kiln_linalg_{name}({arguments}, &{passed})); "


SQUARES = regular((2, 3, 3)) + [strided(regular((4, 4))[1]), np.array([[2, 1], [1, 3]])]
EMPTY = [np.zeros((0, 2, 2)), np.zeros((2, 0, 0))]
OBLONGS = matrices((2, 4, 3), (3, 4))
SINGULAR = np.array([[1.0, 2], [2, 4]])

function("solve", "a, b", a=regular((2, 1, 3, 3), (3, 3)), b=matrices((3, 3, 2), (3,), seed=1))
function("solve", "a, b", a=np.eye(2, dtype="float32"), b=[np.array([1, 2]), np.ones((3, 2, 0), "complex64")])
function(
    "solve", "a, b", a=[SINGULAR, np.ones((2, 3)), np.eye(3), np.ones(2)], b=np.ones(2), raises=ValueError
)
function("inv", x=SQUARES + EMPTY)
function("inv", x=[SINGULAR, np.ones((2, 3))], raises=ValueError)
function("det", x=SQUARES + EMPTY + [SINGULAR.astype(int), np.eye(3)[::-1].copy()])
function("slogdet", c=several("slogdet", "s l") + "s, l", x=matrices((2, 3, 3)) + EMPTY + [SINGULAR])

function(
    "lu_factor",
    c=several("lu_factor", "lu p") + "lu, p",
    reference=scipy.linalg.lu_factor,
    x=matrices((4, 4), (4, 2), (2, 4)),
)
for trans in range(3):
    function(
        "lu_solve",
        text=f"linalg.lu_solve((lu, p), b, trans={trans})",
        c=f"kiln_linalg_lu_solve(lu, p, b, {trans})",
        reference=f"scipy.linalg.lu_solve((lu, p), b, trans={trans})",
        lu=regular((3, 3)),
        p=np.int32([2, 2, 2]),
        b=matrices((3, 2), seed=1),
    )
    function(
        "solve_triangular",
        f"a, b, trans={trans}, lower=True, unit_diagonal={trans == 1}",
        f"kiln_triangular_options options = {{sizeof options, {trans}, {int(trans == 1)}}};"
        "kiln_linalg_solve_triangular_ex(a, b, true, &options)",
        reference=f"scipy.linalg.solve_triangular(a, b, {trans}, True, {trans == 1})",
        a=regular((3, 3)),
        b=matrices((3, 2), seed=1),
    )
function(
    "solve_triangular",
    "a, b",
    "kiln_linalg_solve_triangular(a, b, false)",
    reference=scipy.linalg.solve_triangular,
    a=regular((3, 3)),
    b=matrices((3,), seed=1),
)

for flag in (False, True):
    in_c = str(flag).lower()
    options = f"kiln_hermitian_options options = {{sizeof options, {in_c}}};"
    function(
        "cho_solve",
        f"(f, {flag}), b",
        f"kiln_linalg_cho_solve(f, b, {in_c})",
        reference=f"scipy.linalg.cho_solve((f, {flag}), b)",
        f=regular((3, 3)),
        b=matrices((3, 2), seed=1),
    )
    function(
        "cholesky", f"x, upper={flag}", options + "kiln_linalg_cholesky_ex(x, &options)", x=SQUARES + EMPTY
    )
    function(
        "eigvalsh", f"x, UPLO='{'LU'[flag]}'", options + "kiln_linalg_eigvalsh_ex(x, &options)", x=SQUARES
    )
function("cholesky", x=-np.eye(2), raises=ValueError)
function("eigvalsh", x=EMPTY)
function(
    "eigh",
    text="r = linalg.eigh(x); r[0], r[1] * conj(r[1][..., :1, :])",
    c=several("eigh", "w v") + 'w, kiln_expr("v * conj(v[..., :1, :])", v)',
    x=matrices((2, 3, 3)),
)

# Their real parts are far apart, which fixes an order.
SPREAD = [x + np.diag([0, 5, 10]).astype(x.dtype) for x in matrices((2, 3, 3))]
function("eigvals", text="sort(linalg.eigvals(x) + 0j)", c="kiln_sort(kiln_linalg_eigvals(x), -1)", x=SPREAD)
function(
    "eig",
    text="r = linalg.eig(x); v = r[1] + 0j; (v * r[0][..., None, :]) @ conj(v).mT",
    c=several("eig", "w v") + 'kiln_expr("(v * w[..., None, :]) @ conj(v).mT", v, w)',
    x=SPREAD + matrices((4, 4)),
)

function("qr", c=several("qr", "q r") + "q, r", x=OBLONGS + EMPTY + [np.zeros((3, 0))])
function(
    "qr",
    text="f = linalg.qr(x, mode='complete'); q = f[0][..., 2:]; f[0][..., :2], q @ conj(q).mT, f[1]",
    c=several("qr_ex", "q r", "x, &options", "kiln_qr_options options = {sizeof options, true};")
    + 'kiln_expr("q[..., :2]", q), kiln_expr("q[..., 2:] @ conj(q[..., 2:]).mT", q), r',
    x=matrices((4, 2)),
)
function(
    "svd",
    text="r = linalg.svd(x, full_matrices=False); r[1], r[0] * r[2][..., None, :, 0], abs(r[2])",
    c=several("svd", "u s v", "x, false") + 's, kiln_expr("u * v[..., None, :, 0]", u, v), kiln_abs(v)',
    x=OBLONGS,
    tolerance=256,
)
function(
    "svd",
    text="r = linalg.svd(x); abs(r[0]), r[1], abs(r[2])",
    c=several("svd", "u s v", "x, true") + "kiln_abs(u), s, kiln_abs(v)",
    x=OBLONGS + [np.zeros((2, 0))],
    tolerance=256,
)
function("svdvals", x=OBLONGS + EMPTY)
function("svdvals", x=np.array([[1, np.nan]]), raises=ValueError)

function("pinv", x=regular((2, 4, 3), (3, 4)) + [np.eye(3), np.zeros((0, 2))])
function("matrix_rank", x=OBLONGS + [SINGULAR])
no_derivative("it counts", "linalg.matrix_rank")
RANK_OPTIONS = "kiln_rank_options options = {sizeof options, KILN_ARG(t)};"
function(
    "matrix_rank",
    "x, rtol=t",
    RANK_OPTIONS + "kiln_linalg_matrix_rank_ex(x, &options)",
    x=np.stack([np.diag([1, 0.1, 0.01])] * 2),
    t=[0.05, np.array([0.5, 0.001])],
)
function(
    "pinv",
    "x, rtol=t",
    RANK_OPTIONS + "kiln_linalg_pinv_ex(x, &options)",
    x=np.array([[1.0, 2, 0], [2, 4, 0], [0, 0, 3]]),
    t=0.01,
)
function(
    "lstsq",
    "a, b",
    several("lstsq_ex", "x r k s", "a, b, NULL") + "x, r, k, s",
    a=regular((5, 3), (3, 5), (4, 2)),
    b=matrices((5, 2), (3, 1), (4,), seed=1),
)
function(
    "lstsq", text="linalg.lstsq(a, b)[0]", c="kiln_linalg_lstsq(a, b)", a=regular((4, 3))[1], b=np.arange(4)
)

for order in (0, 1, 2, 3.5, -1, np.inf, -np.inf):
    function(
        "vector_norm",
        "x, axis=(0, -1), keepdims=True, ord=p",
        "kiln_linalg_vector_norm(x, KILN_AXES_KEPT(0, -1), p)",
        x=matrices((2, 3, 4), dtypes=["float32", "complex128"]),
        p=order,
    )
function("vector_norm", c="kiln_linalg_vector_norm(x, KILN_ALL_AXES, 2)", x=each(["int8", "float16"]) + EMPTY)
function("matrix_norm", x=OBLONGS + EMPTY)
for order in (1, -1, 2, -2, np.inf, -np.inf):
    function(
        "matrix_norm",
        "x, ord=p, keepdims=True",
        "kiln_norm_options options = {sizeof options, KILN_ARG(p), true}; kiln_linalg_matrix_norm_ex(x, &options)",
        x=matrices((2, 4, 3), dtypes=["float32", "complex128"]),
        p=order,
    )
NORM_OPTIONS = (
    "kiln_norm_options options = {{sizeof options, {}, false}}; kiln_linalg_norm_ex(x, {}, &options)"
)
CUBES = matrices((2, 3, 4), dtypes=["float64", "complex64"])
function("norm", c="kiln_linalg_norm(x, KILN_ALL_AXES)", x=CUBES)
function("norm", "x, 1, (2, 0)", NORM_OPTIONS.format("KILN_ARG(1)", "KILN_AXES(2, 0)"), x=CUBES)
function("norm", "x, 1, 1", NORM_OPTIONS.format("KILN_ARG(1)", "KILN_AXES(1)"), x=CUBES)
function("norm", "x, 'nuc'", NORM_OPTIONS.format('TEXT("nuc")', "KILN_ALL_AXES"), x=matrices((3, 4)))
function(
    "norm",
    "x, 'nuc'",
    NORM_OPTIONS.format('TEXT("nuc")', "KILN_ALL_AXES"),
    x=[np.ones(3), CUBES[0]],
    raises=ValueError,
)
function("norm", "x, 3", NORM_OPTIONS.format("KILN_ARG(3)", "KILN_ALL_AXES"), x=np.eye(2), raises=ValueError)

for n in (0, 1, 6, -3):
    function(
        "matrix_power", "x, n", x=[x / 4 for x in regular((2, 3, 3))[::3]] + [np.array([[1, 1], [1, 0]])], n=n
    )
function(
    "cross",
    "x1, x2",
    "kiln_linalg_cross(x1, x2, -1)",
    x1=each(NUMERIC, (2, 1, 3), -2, 2),
    x2=each(NUMERIC, (4, 3), -2, 2, seed=1),
    scale=8,
    tolerance=8,
)
function(
    "cross",
    "x1, x2, axis=-2",
    "kiln_linalg_cross(x1, x2, -2)",
    x1=sample(shape=(2, 3, 4)),
    x2=np.ones((3, 1)),
)
function("cross", "x1, x2", "kiln_linalg_cross(x1, x2, -1)", x1=np.ones(2), x2=np.ones(2), raises=ValueError)
function("diagonal", "x, offset=1", "kiln_linalg_diagonal(x, 1)", x=each(ALL, (2, 3, 4)))
function("trace", "x, offset=-1", "kiln_linalg_trace(x, -1)", x=each(["uint8", *SOLVED], (2, 3, 4)), scale=20)
