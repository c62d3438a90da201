"""Linear algebra against NumPy, SciPy and PyTorch, by values and by residuals, with and without the libraries."""

import os

import numpy as np
import pytest
import scipy.linalg
from conftest import IS_THOROUGH
from derivatives import check_derivatives, check_second_derivatives
from device_memory import start_counting_bytes
from optional_libraries import require_library, run_without_libraries
from routes import as_list

import kiln_array
from kiln_array import linalg

DTYPES = ["float32", "float64", "complex64", "complex128"]
floating = pytest.mark.parametrize("kind", DTYPES)
HAS_LAPACK = os.environ.get("KILN_WITHOUT") != "all"
needs_lapack = pytest.mark.skipif(not HAS_LAPACK, reason="Kiln has no kernels of its own for this")


def drawn(shape, dtype="float64", seed=0):
    random = np.random.default_rng([seed, *shape])
    values = random.standard_normal(shape) + 1j * random.standard_normal(shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def adjoint(x):
    return x.conj().mT


def definite(shape, dtype="float64"):
    x = drawn(shape, dtype)
    return (x @ adjoint(x) / max(shape[-1], 1) + np.eye(shape[-1])).astype(dtype)


def wide(x):
    return np.asarray(x).astype(np.result_type(np.asarray(x).dtype, "float64"))


def assert_near(got, expected, dtype, growth=1.0, size=None):
    """Within what a backward stable method gives: some rounding errors of the largest term."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert got.shape == expected.shape
    size = np.abs(expected).max(initial=0) if size is None else size
    allowed = 16 * np.finfo(dtype).eps * growth * max(expected.shape[-2:], default=1) ** 0.5 * size
    assert np.abs(wide(got) - expected).max(initial=0) <= allowed


def assert_solves(a, x, b):
    assert np.asarray(x).dtype == a.dtype
    terms = (np.abs(a) @ np.abs(wide(x))).max(initial=0)
    assert_near(wide(a) @ wide(x), np.broadcast_to(b, x.shape), a.dtype, size=terms)


def assert_orthonormal(columns, dtype):
    products = adjoint(wide(columns)) @ wide(columns)
    assert_near(products, np.broadcast_to(np.eye(products.shape[-1]), products.shape), dtype, 2)


def shapes_for(xp, kind, *shapes, on_gpu=()):
    """A vendor has a routine for each type. Elsewhere, two types do for the shapes past one panel."""
    device = xp.current_device()
    is_gpu = device not in ("cpu", "sim")
    if is_gpu or (IS_THOROUGH and device != "sim"):
        shapes = (*shapes, *on_gpu)
    if IS_THOROUGH or (is_gpu and HAS_LAPACK) or kind in ("float32", "complex128"):
        return list(shapes)
    return [shape for shape in shapes if max(shape) <= 32]


def squares_for(xp, kind):
    larger = [(600, 600), (3, 200, 200), (40, 100, 100), (40000, 2, 2)]
    return shapes_for(xp, kind, (1, 1), (2, 3, 5, 5), (9, 17, 17), (2, 33, 33), (70, 70), on_gpu=larger)


def oblongs_for(xp, kind):
    larger = [(500, 300), (2, 140, 260), (40, 70, 60), (40000, 3, 2)]
    return shapes_for(
        xp, kind, (1, 4), (4, 1), (9, 12, 7), (2, 7, 12), (2, 20, 45), (135, 40), (34, 37), on_gpu=larger
    )


@floating
def test_solutions_and_inverses_leave_small_residuals(xp, kind):
    for shape in squares_for(xp, kind):
        a, b = drawn(shape, kind), drawn((*shape[:-1], 3), kind, 1)
        assert_solves(a, linalg.solve(xp.asarray(a), xp.asarray(b)), b)
        vector = b.reshape(-1, *b.shape[-2:])[0, :, 0]
        assert_solves(a, linalg.solve(xp.asarray(a), xp.asarray(vector))[..., None], vector[:, None])
        assert_solves(a, linalg.inv(xp.asarray(a)), np.eye(shape[-1]))


@floating
def test_determinants_are_numpys(xp, kind):
    for shape in squares_for(xp, kind):
        a = np.roll(definite(shape, kind), 1, -1) * np.asarray(
            -0.75 + 0.25j if "complex" in kind else -0.75, kind
        )
        sign, logarithm = linalg.slogdet(xp.asarray(a))
        expected = np.linalg.slogdet(wide(a))
        assert_near(sign, expected.sign, kind, shape[-1])
        assert_near(logarithm, expected.logabsdet, kind, shape[-1], 1)
        if shape[-1] <= 100:
            assert_near(linalg.det(xp.asarray(a)), np.linalg.det(wide(a)), kind, shape[-1])


def test_a_determinant_in_range_survives_partial_products_that_are_not(xp):
    for sizes in ([1e30, 1e30, 1e-30, -1e-30], [1e-30, 1e-30, 1e30, -1e30], [1e-22, 1e-22, 1e22, -1e22]):
        assert float(linalg.det(xp.asarray(np.diag(np.float32(sizes))))) == pytest.approx(-1, 1e-4)
    assert float(linalg.det(xp.asarray([[2, 1], [4, 8]]))) == 12


@floating
def test_lu_factors_multiply_back_and_have_scipys_pivots(xp, kind):
    for shape in oblongs_for(xp, kind):
        a, k = drawn(shape, kind), min(shape[-2:])
        packed, pivots = (np.asarray(x) for x in linalg.lu_factor(xp.asarray(a)))
        for index in list(np.ndindex(shape[:-2]))[-3:]:
            rows = a[index].copy()
            for i, other in enumerate(pivots[index]):
                rows[[i, other]] = rows[[other, i]]
            lower = np.tril(packed[index], -1)[:, :k] + np.eye(shape[-2], k)
            assert_near(lower @ np.triu(packed[index])[:k], rows, kind, 4)
            if kind == "float64":
                np.testing.assert_array_equal(pivots[index], scipy.linalg.lu_factor(a[index])[1])


@pytest.mark.parametrize("trans", ["N", "T", "C"])
def test_factors_solve_transposed_systems_and_broadcast(xp, trans):
    turn = {"N": lambda x: x, "T": np.matrix_transpose, "C": adjoint}[trans]
    for a_shape, b_shape in [((37, 37), (2, 37, 2)), ((2, 1, 5, 5), (3, 5, 2)), ((9, 4, 4), (4, 1))]:
        a, b = drawn(a_shape, "complex128"), drawn(b_shape, "complex128", 1)
        assert_solves(turn(a), linalg.lu_solve(linalg.lu_factor(xp.asarray(a)), xp.asarray(b), trans), b)
        a += 8 * np.eye(a_shape[-1])
        for lower, part in ((True, np.tril), (False, np.triu)):
            spoilt = xp.asarray(np.where(part(np.ones(a_shape)), a, np.nan))
            assert_solves(turn(part(a)), linalg.solve_triangular(spoilt, xp.asarray(b), trans, lower), b)


def test_triangles_may_have_any_strides(xp):
    whole, b = drawn((2, 24, 24)) + 8 * np.eye(24), drawn((2, 12, 2))
    x = xp.asarray(whole)
    for view in (lambda a: a[:, :12, :12], lambda a: a.mT[::-1, 5:17, 5:17], lambda a: a[:, ::-2, ::-2]):
        assert_solves(np.triu(view(whole)), linalg.solve_triangular(view(x), xp.asarray(b)), b)


def test_a_transposed_triangle_is_not_copied(xp):
    a, b = xp.asarray(definite((160, 160))), xp.ones(160)
    xp.eval(a, b)
    before = start_counting_bytes()
    linalg.solve_triangular(a.T, b)
    assert xp.stats()["peak_bytes"] - before < 160 * 160 * 8 / 2


@floating
def test_cholesky_factors_are_numpys_and_read_one_triangle(xp, kind):
    for shape in squares_for(xp, kind):
        a, b = definite(shape, kind), drawn((*shape[:-1], 2), kind)
        factor = linalg.cholesky(xp.asarray(np.where(np.tri(shape[-1]), a, np.nan).astype(kind)))
        assert_near(factor, np.linalg.cholesky(wide(a)), kind)
        assert_solves(a, linalg.cho_solve((factor, True), xp.asarray(b)), b)


@floating
def test_qr_factors_are_orthonormal_and_triangular(xp, kind):
    for shape in oblongs_for(xp, kind):
        a = drawn(shape, kind)
        is_slow = xp.current_device() == "sim" and shape[-2] > 100
        for mode in ("reduced",) if is_slow else ("reduced", "complete"):
            found, expected = linalg.qr(xp.asarray(a), mode=mode), np.linalg.qr(wide(a), mode)
            assert found.Q.shape == expected.Q.shape
            assert_orthonormal(found.Q, kind)
            assert_near(wide(found.Q) @ wide(found.R), a, kind)
            assert not np.tril(found.R, -1).any()
            assert_near(np.abs(found.R), np.abs(expected.R), kind, 64)


def test_qr_takes_dependent_columns_and_extreme_sizes(xp):
    a = drawn((12, 8), "float32")
    a[:, 2], a[:, 4] = 0, a[:, 1]
    for scale in (1, 1e30, 1e-30):
        q, r = linalg.qr(xp.asarray(a * np.float32(scale)))
        assert_orthonormal(q, "float32")
        assert_near(wide(q) @ wide(r) / scale, a, "float32")


@pytest.mark.parametrize("kind", ["float32", "complex64"])
def test_qr_stays_orthonormal_when_equal_columns_leave_subnormal_remainders(xp, kind):
    a = np.ones((4, 30, 30), kind) * drawn((4, 1, 1), kind)
    q, r = linalg.qr(xp.asarray(a))
    assert_orthonormal(q, kind)
    assert_near(wide(q) @ wide(r), a, kind, 4)


@needs_lapack
@floating
def test_hermitian_eigensystems_are_numpys(xp, kind):
    for shape in squares_for(xp, kind):
        a = drawn(shape, kind)
        a += adjoint(a)
        expected = np.linalg.eigvalsh(wide(a))
        values, vectors = linalg.eigh(xp.asarray(np.where(np.tri(shape[-1]), a, np.nan).astype(kind)))
        assert_near(values, expected, kind, 2)
        assert_near(linalg.eigvalsh(xp.asarray(a)), expected, kind, 2)
        assert_orthonormal(vectors, kind)
        assert_near(wide(vectors) * wide(values)[..., None, :] @ adjoint(wide(vectors)), a, kind, 4)


@needs_lapack
@floating
def test_general_eigensystems_have_small_residuals(xp, kind):
    for shape in shapes_for(xp, kind, (1, 1), (2, 3, 6, 6), (40, 40), on_gpu=[(200, 200)]):
        a = drawn(shape, kind)
        values, vectors = map(wide, linalg.eig(xp.asarray(a)))
        assert_near(a @ vectors, vectors * values[..., None, :], kind, 8)
        assert_near(np.linalg.norm(vectors, axis=-2), np.ones(values.shape), kind)
        for found in (values, wide(linalg.eigvals(xp.asarray(a)))):
            distances = np.abs(found[..., None] - np.linalg.eigvals(wide(a))[..., None, :]).min(-2)
            assert_near(distances, np.zeros(values.shape), kind, 64, np.abs(values).max())


def assert_decomposes(a, found, full_matrices):
    u, s, vh = map(wide, found)
    k, expected = min(a.shape[-2:]), np.linalg.svd(wide(a), full_matrices)
    assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
    assert_near(s, expected.S, a.dtype, 2)
    assert_orthonormal(u, a.dtype)
    assert_orthonormal(adjoint(vh), a.dtype)
    assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, a.dtype, 4)


@needs_lapack
@floating
def test_singular_systems_are_numpys(xp, kind):
    for shape in oblongs_for(xp, kind):
        if xp.current_device().startswith("hip") and len(shape) > 2:
            shape = (min(shape[0], 40), *shape[1:])  # hipSOLVER is called once for each matrix.
        a = drawn(shape, kind)
        for full_matrices in (False, True):
            assert_decomposes(a, linalg.svd(xp.asarray(a), full_matrices=full_matrices), full_matrices)
        assert_near(linalg.svdvals(xp.asarray(a)), np.linalg.svdvals(wide(a)), kind, 2)


@needs_lapack
@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("n", [10, 40, 140])
def test_svd_stays_accurate_on_deficient_graded_and_extreme_matrices(xp, kind, n):
    u, v = (np.linalg.qr(drawn((n + extra, n))).Q for extra in (5, 0))
    limits = np.finfo(kind)
    deficient = np.arange(n) < 3
    for values in (
        deficient,
        np.logspace(0, -20, n),
        np.zeros(n),
        deficient * limits.max / 64,
        deficient * limits.tiny * 2**30,
    ):
        a = (u * values @ v).astype(kind)
        assert_decomposes(a, linalg.svd(xp.asarray(a), full_matrices=False), False)
    a = xp.asarray((u * deficient @ v).astype(kind))
    assert int(linalg.matrix_rank(a)) == 3
    assert_near(linalg.pinv(a), (u * deficient @ v).T, kind, 8)


@needs_lapack
def test_least_squares_are_numpys_for_each_matrix_of_a_batch(xp):
    a, b = drawn((2, 30, 6)), drawn((30, 2), seed=1)
    for is_deficient in (False, True):
        a[1, :, 5] = a[1, :, 0] if is_deficient else a[1, :, 5]
        x, residuals, rank, values = map(np.asarray, linalg.lstsq(xp.asarray(a), xp.asarray(b)))
        assert residuals.shape == ((0,) if is_deficient else (2, 2))
        for i, expected in enumerate(np.linalg.lstsq(matrix, b) for matrix in a):
            np.testing.assert_allclose(x[i], expected[0], 1e-11)
            assert is_deficient or np.allclose(residuals[i], expected[1], 1e-12)
            assert rank[i] == expected[2]
            assert_near(values[i], expected[3], "float64")


@needs_lapack
def test_a_negative_tolerance_means_the_precision_of_the_machine(xp):
    a, b = np.diag([2.0, 1e-20, 0]), np.ones(3)
    x, _, rank, _ = linalg.lstsq(xp.asarray(a), xp.asarray(b), rcond=-1)
    expected = np.linalg.lstsq(a, b, rcond=-1)
    assert_near(x, expected[0], "float64")
    assert int(rank) == expected[2]


def assert_keeps_type_and_is_near(got, expected, kind, growth):
    assert np.asarray(got).dtype == kind
    assert_near(got, expected, kind, growth)


def shifted(x, exponent):
    """Times a power of two that need not be in range itself."""
    x = wide(x)
    return np.ldexp(x.real, exponent) + (1j * np.ldexp(x.imag, exponent) if x.dtype.kind == "c" else 0)


class End:
    """An end of a type's range. NumPy gives the expected values for the same numbers, moved to its middle."""

    def __init__(self, xp, kind, is_top):
        self.xp, self.kind, self.limits, self.is_top = xp, kind, np.finfo(kind), is_top
        self.exponent = self.limits.maxexp if is_top else self.limits.minexp - 10

    def place(self, x, largest=0.95):
        """An array there, and its twin in the middle."""
        x = wide(x) * largest / np.maximum(np.abs(x.real), np.abs(x.imag)).max()
        there = shifted(x, self.exponent).astype(self.kind)
        return self.xp.asarray(there), shifted(there, -self.exponent)

    def check(self, got, expected, degree, growth=1):
        """The result grows as that power of the elements. One that is subnormal has fewer digits."""
        assert np.finfo(np.asarray(got).dtype).bits == self.limits.bits
        exponent = int(degree * self.exponent)
        size = max(np.abs(expected).max(), shifted(self.limits.tiny, -exponent))
        assert_near(shifted(got, -exponent), expected, self.kind, growth, size)


@pytest.fixture(params=[True, False], ids=["top", "subnormal"])
def end(request, xp, kind):
    return End(xp, kind, request.param)


def sizes_at_the_ends(xp):
    """A GPU leaves only the larger to its library."""
    return (5, 40) if IS_THOROUGH or xp.current_device() not in ("cpu", "sim") else (5,)


@floating
def test_systems_are_solved_at_the_ends_of_the_range(xp, end):
    for n in sizes_at_the_ends(xp):
        (a, a_twin), (b, b_twin) = end.place(drawn((n, n), end.kind)), end.place(drawn((n,)))
        growth = np.linalg.cond(a_twin)
        end.check(linalg.solve(a, b), np.linalg.solve(a_twin, b_twin), 0, growth)
        if end.is_top:
            end.check(linalg.inv(a), np.linalg.inv(a_twin), -1, growth)

        upper, twin = end.place(np.triu(drawn((n, n), end.kind) + 2 * n**0.5 * np.eye(n)))
        expected = scipy.linalg.solve_triangular(twin, b_twin)
        end.check(linalg.solve_triangular(upper, b), expected, 0, 4)
        end.check(linalg.solve_triangular(upper.T, b, "T", lower=True), expected, 0, 4)
        halves = np.eye(n, k=-1, dtype=end.kind) / 2
        expected = scipy.linalg.lu_solve((twin + halves, np.arange(n)), b_twin)
        end.check(linalg.lu_solve((upper + xp.asarray(halves), xp.arange(n)), b), expected, 0, 4)
        if end.is_top:
            end.check(
                linalg.cho_solve((upper, False), b), scipy.linalg.cho_solve((twin, False), b_twin), -1, 8
            )


@floating
def test_matrices_are_factorised_at_the_ends_of_the_range(xp, end):
    for n in sizes_at_the_ends(xp):
        a, twin = end.place(drawn((n, n), end.kind))
        growth, (sign, logarithm) = np.linalg.cond(twin), np.linalg.slogdet(twin)
        end.check(linalg.slogdet(a).sign, sign, 0, growth)
        end.check(linalg.slogdet(a).logabsdet, logarithm + n * end.exponent * np.log(2), 0)
        assert abs(complex(linalg.det(a))) == (np.inf if end.is_top else 0)

        # The first column is as large as it can be while R and U are in range, and the rest are smaller.
        values = drawn((n, n), end.kind) / (4 * n)
        values[:, 0] = 0.6 / n**0.5
        values[0, 0] = 0.5 + 0.5j if "complex" in end.kind else 0.7
        a, twin = end.place(values, values[0, 0].real)
        growth = np.linalg.cond(twin)
        for degree, got, expected in zip((0, 1), linalg.qr(a), np.linalg.qr(twin), strict=True):
            end.check(got, expected, degree, growth)
        packed, expected = linalg.lu_factor(a)[0], scipy.linalg.lu_factor(twin)[0]
        end.check(xp.tril(packed, k=-1), np.tril(expected, -1), 0, growth)
        end.check(xp.triu(packed), np.triu(expected), 1, growth)

        a, twin = end.place(definite((n, n), end.kind))
        end.check(linalg.cholesky(a), np.linalg.cholesky(twin), 0.5, 2)


@needs_lapack
@floating
def test_ranks_are_decided_at_the_ends_of_the_range(xp, end):
    (a, a_twin), (b, b_twin) = end.place(drawn((12, 7), end.kind)), end.place(drawn((12,)))
    assert int(linalg.matrix_rank(a)) == 7
    assert int(linalg.matrix_rank(end.place(np.ones((12, 7)))[0])) == 1
    end.check(linalg.lstsq(a, b)[0], np.linalg.lstsq(a_twin, b_twin)[0], 0, 4)
    if end.is_top:
        end.check(linalg.pinv(a), np.linalg.pinv(a_twin), -1, 4)
    else:
        end.check(linalg.lstsq(a, b)[3], np.linalg.svdvals(a_twin), 1, 2)


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_a_determinant_feels_rows_and_columns_at_both_ends_of_the_range(xp, kind):
    large, small = 2.0 ** (np.finfo(kind).maxexp - 1), float(np.finfo(kind).tiny)
    a = np.array([[large, large], [small, 3 * small]], kind)
    for matrix in (a, a.T):  # ad - bc is 2 large small, which is 4.
        assert float(linalg.det(xp.asarray(matrix))) == pytest.approx(4, 256 * float(np.finfo(kind).eps))


@pytest.mark.parametrize(
    "function", [linalg.det, linalg.slogdet, linalg.qr, lambda x: linalg.lu_factor(x)[0], linalg.cholesky]
)
def test_derivatives_are_right_where_rows_and_columns_are_scaled(xp, function):
    sizes = np.array([2.0**-30, 1, 2.0**-70])
    # Rows so unequal would leave the small elements of Q and R to rounding.
    outer = xp.asarray(sizes if function is linalg.qr else sizes * sizes[:, None])

    def in_units(x):
        """Finite differences need results of ordinary sizes."""
        found = function(x * outer)
        return [
            part / xp.asarray(np.abs(unit) + (unit == 0))
            for part, unit in zip(as_list(found), units, strict=True)
        ]

    a = definite((3, 3))
    units = [np.asarray(part) for part in as_list(function(xp.asarray(a) * outer))]
    assert check_derivatives(in_units, [a]) > 0


def test_a_solution_in_range_survives_a_substitution_that_is_not(xp):
    a, b = np.float32([[4, 4], [-4, 4]]), np.float32([3e38, 3e38])
    assert np.asarray(linalg.solve(xp.asarray(a), xp.asarray(b))).tolist() == [0, b[0] / 4]
    for size in (1, 3e38, 1e-42):
        with pytest.raises(linalg.LinAlgError, match="singular"):
            linalg.inv(xp.full((2, 2), size, dtype=xp.float32) * xp.asarray([1, 0], dtype=xp.float32))


def test_making_room_never_spoils_a_solution_that_was_in_range(xp):
    a, b = np.array([[1e-305, 0], [1e10, 1]]), np.array([1e-305, 0])
    matrix, side = xp.asarray(a), xp.asarray(b)
    for found in (
        linalg.solve_triangular(matrix, side, lower=True),
        linalg.lu_solve(linalg.lu_factor(matrix), side),
        linalg.solve(matrix, side),
    ):
        np.testing.assert_allclose(np.asarray(found), scipy.linalg.solve_triangular(a, b, lower=True), 1e-8)
    # The NaN sends the whole batch round again.
    factor, sides = xp.asarray(np.diag([1, 1e-160])), xp.asarray([[[1e-100]] * 2, [[np.nan]] * 2])
    np.testing.assert_allclose(np.asarray(linalg.cho_solve((factor, True), sides))[0, :, 0], [1e-100, 1e220])


@needs_lapack
@pytest.mark.parametrize("kind", ["float32", "complex64"])
def test_eigenvalues_feel_elements_at_both_ends_of_the_range(xp, kind):
    values = np.asarray(linalg.eig(xp.asarray(np.array([[0, 2.0**120], [2.0**-120, 0]], kind))).eigenvalues)
    assert_keeps_type_and_is_near(np.sort(values), np.array([-1.0, 1]), "complex64", 1)


def test_16_bit_floats_are_computed_in_float32(xp):
    a = definite((5, 5)).astype("float16")
    found = linalg.inv(xp.asarray(a))
    assert found.dtype == xp.float16
    np.testing.assert_allclose(np.asarray(found), np.linalg.inv(wide(a)), 1e-3, 1e-6)


def test_inputs_are_left_as_they_were(xp):
    a = np.asfortranarray(definite((4, 4)))
    x = xp.asarray(a.T).T
    for function in (linalg.inv, linalg.cholesky, linalg.qr, linalg.det, lambda x: linalg.solve(x, x)):
        function(x)
        np.testing.assert_array_equal(np.asarray(x), a)


def test_powers_of_any_size_end(xp):
    turn = xp.asarray([[0.0, -1], [1, 0]])
    for n in (2**63 - 1, -(2**63), -5):
        expected = np.linalg.matrix_power(np.asarray(turn), n % 4)
        np.testing.assert_array_equal(np.asarray(linalg.matrix_power(turn, n)), expected)


@pytest.mark.parametrize("n", [2, 8])
def test_a_chain_of_small_products_takes_no_exponential_time(xp, n):
    turn = np.linalg.qr(drawn((n, n))).Q
    x = product = xp.asarray(turn)
    for _ in range(49):
        product = product @ x
    assert_near(product, np.linalg.matrix_power(turn, 50), "float64", 50)


# ---- Bad input ----


@pytest.mark.parametrize("n", [3, 40])
def test_a_singular_or_indefinite_matrix_is_named(xp, n):
    a = definite((2, 3, n, n))
    a[1, 1:, n - 2], a[1, 1:, :, n - 2] = 0, 0
    x, b = xp.asarray(a), xp.ones(n)
    solves = [linalg.solve, linalg.solve_triangular, lambda x, b: linalg.lu_solve(linalg.lu_factor(x), b)]
    for solve in [*solves, lambda x, b: linalg.inv(x), lambda x, b: linalg.cho_solve((x, True), b)]:
        with pytest.raises(
            linalg.LinAlgError, match=rf"matrix \(1, 1\) of the batch is singular.*column {n - 2} "
        ):
            solve(x, b)
    with pytest.raises(
        linalg.LinAlgError, match=rf"matrix 1 of the batch is not positive definite.*column {n - 2} "
    ):
        linalg.cholesky(x[1])
    with pytest.raises(linalg.LinAlgError, match="the matrix is not positive definite.*column 0 "):
        linalg.cholesky(-x[0, 0])
    assert np.asarray(linalg.det(x))[1, 1:].tolist() == [0, 0]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("shape", [(2, 4, 4), (2, 40, 40)])
def test_nan_spreads_or_is_named_and_hangs_nothing(xp, bad, shape):
    a = definite(shape)
    a[1, 2:, 1] = bad
    x = xp.asarray(a)
    for function in (linalg.inv, linalg.det, lambda x: linalg.qr(x).R):
        found = np.asarray(function(x))
        assert np.isfinite(found[0]).all()
        assert np.isnan(found[1]).any() or np.isinf(bad)
    for function in [linalg.cholesky, *[linalg.eigh, linalg.eig, linalg.svd, linalg.pinv] * HAS_LAPACK]:
        with pytest.raises(linalg.LinAlgError, match="matrix 1 of the batch .*NaN"):
            function(x)


def test_misfit_arguments_are_explained(xp):
    a, b = xp.eye(3), xp.ones(3)
    refusals = [
        (
            ValueError,
            r"shape \(4, 3\) does not fit matrices of shape \(3, 3\)",
            linalg.solve,
            a,
            xp.ones((4, 3)),
        ),
        (ValueError, "do not broadcast", linalg.solve, xp.ones((2, 3, 3)), xp.ones((4, 3, 1))),
        (IndexError, "the pivot 3 is out of range", linalg.lu_solve, (a, xp.asarray([1, 2, 3])), b),
        (ValueError, r"need pivots of shape \(3,\)", linalg.lu_solve, (a, xp.asarray([1])), b),
        (TypeError, "must be a pair", linalg.cho_solve, a, b),
        (ValueError, "'trans' is not one", linalg.solve_triangular, a, b, 3),
        (ValueError, "'reduced' or 'complete'", linalg.qr, a, "raw"),
    ]
    for error, words, function, *arguments in refusals:
        with pytest.raises(error, match=words):
            function(*arguments)


def test_a_missing_library_is_named_and_a_detour_is_announced_once(host):
    host.environment["KILN_WITHOUT"] = "all"
    assert "OpenBLAS is needed" in host.error("eval", "linalg.svdvals(eye(2))")
    host.environment["KILN_WITHOUT"] = "OpenBLAS"
    assert host.output("eval", "linalg.svdvals(2 * eye(2))") == "[2. 2.]\n"
    del host.environment["KILN_WITHOUT"]
    done = host.run("eval", "linalg.svdvals(eye(2)) + linalg.eigvalsh(eye(2))", "--device", "sim")
    assert (done.stdout, done.stderr.count("runs on the CPU's LAPACK")) == ("[2. 2.]\n", 1)


def test_a_library_does_a_large_factorisation_in_one_call(xp):
    require_library(xp, cpu="OpenBLAS", cuda="cuSOLVER", hip="hipSOLVER")
    a = xp.asarray(definite((300, 300)))
    before = xp.stats()["launches"]
    linalg.lu_factor(a)
    assert xp.stats()["launches"] - before <= 4  # The columns' scales, a copy, and the library.


# ---- Derivatives, beyond those that test_registry_derivatives.py checks ----


def polar_factor(x, la=linalg):
    u, _, vh = la.svd(x, full_matrices=False)
    return u @ vh


def matrix_exponential(x):
    values, vectors = linalg.eigh(x)
    return vectors * kiln_array.exp(values) @ adjoint(vectors)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (linalg.inv, (3, 3)),
        (linalg.det, (3, 3)),
        (linalg.slogdet, (3, 3)),
        (linalg.cholesky, (3, 3)),
        (linalg.qr, (3, 2)),
        pytest.param(matrix_exponential, (3, 3), marks=needs_lapack),
        pytest.param(polar_factor, (3, 2), marks=needs_lapack),
        pytest.param(linalg.svdvals, (2, 3), marks=needs_lapack),
        pytest.param(linalg.pinv, (2, 3), marks=needs_lapack),
    ],
)
def test_rules_can_be_differentiated_again(xp, function, shape):
    if not IS_THOROUGH and not (HAS_LAPACK and xp.current_device() in ("cpu", "sim")):
        pytest.skip("the rules are the same everywhere and make 440 kernels; KILN_TEST_SCALE=2 runs them")
    check_second_derivatives(function, [drawn(shape, "complex128") / 2 + 3 * np.eye(*shape)])


def test_a_singular_matrix_has_a_determinant_with_a_derivative(xp):
    for a in ([[1.0, 2, 3], [2, 4, 6], [1, 0, 1]], [[0.0, 1, 2], [0, 3, 1], [0, 1, 1]], [[0.0]]):
        assert check_derivatives(linalg.det, [np.array(a)]) > 0
    # The gradient of ad - bc is [[d, -c], [-b, a]]. Its own derivative keeps half the digits here.
    change = xp.jvp(xp.grad(linalg.det), [xp.asarray([[1.0, 2], [2, 4]])], [xp.asarray([[1.0, 2], [3, 5]])])[
        1
    ]
    np.testing.assert_allclose(np.asarray(change), [[5, -3], [-2, 1]], 1e-6)


@pytest.mark.parametrize(("kind", "large", "small"), [("float32", 1e4, 1e-3), ("float64", 1e10, 1e-5)])
def test_the_gradient_of_a_singular_determinant_feels_its_small_pivots(xp, kind, large, small):
    gradient = xp.grad(linalg.det)(xp.asarray(np.diag([large, small, 0]).astype(kind)))
    assert_near(gradient, np.diag([0, 0, large * small]), kind, 1)  # The cofactors.


def test_a_matrix_of_zeros_has_cofactors_of_zero(xp):
    assert xp.grad(linalg.det)(xp.zeros((2, 2), dtype=xp.float32)).tolist() == [[0, 0], [0, 0]]


def test_the_gradient_of_a_singular_determinant_is_in_range_where_its_cofactors_are(xp):
    for a, place, cofactor in [
        (np.diag([1, 1e-33, 0]), (2, 2), 1e-33),
        ([[1e-6, 1e9, 0], [0, 1e-6, 1e9], [0, 0, 0]], (2, 0), 1e18),
    ]:
        gradient = xp.grad(linalg.det)(xp.asarray(np.float32(a)))
        assert float(gradient[place]) / cofactor == pytest.approx(1, 1e-4)


@needs_lapack
def test_ties_spoil_only_the_derivatives_that_they_make_undefined(xp):
    a = np.diag([1.0, 1, 3])
    assert check_derivatives(lambda x: linalg.eigh(x).eigenvectors[:, 2] ** 2 + x[0], [a]) > 0
    assert check_derivatives(linalg.pinv, [a]) > 0
    weights = xp.asarray(drawn((3, 3)))
    gradient = xp.grad(lambda x: xp.sum(linalg.eigh(x).eigenvectors * weights))(xp.asarray(a))
    assert not np.isfinite(np.asarray(gradient)).all()


@needs_lapack
def test_values_and_gradients_are_pytorchs(xp):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    losses = [
        lambda la, x: la.solve(x, x.mT),
        lambda la, x: la.slogdet(x)[1] + la.det(x),
        lambda la, x: la.cholesky(x @ x.mT.conj()),
        lambda la, x: la.qr(x)[0] + la.qr(x)[1],
        lambda la, x: abs(la.eigh(x + x.mT.conj())[1]),
        lambda la, x: polar_factor(x[..., :4], la),
        lambda la, x: la.pinv(x[..., :4]),
    ]
    a = drawn((2, 6, 6), "complex128")
    for loss in losses:
        theirs = torch.tensor(a, requires_grad=True)
        expected = (loss(torch.linalg, theirs).real ** 3).sum()
        expected.backward()
        value, gradient = xp.value_and_grad(lambda x, loss=loss: xp.sum(loss(linalg, x).real ** 3))(
            xp.asarray(a)
        )
        assert float(value) == pytest.approx(expected.item(), 1e-10)
        assert_near(gradient, theirs.grad.resolve_conj().numpy(), "float64", 1000)


def test_all_holds_without_the_libraries(xp):
    run_without_libraries(xp, __file__)
