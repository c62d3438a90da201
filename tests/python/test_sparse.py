"""Sparse matrices against SciPy and PyTorch, with the device's library and without it."""

import pickle
import threading

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from conftest import SCALE
from derivatives import check_derivatives, check_second_derivatives
from device_memory import start_counting_bytes
from optional_libraries import require_library, run_without_libraries

FLOATING = ["float32", "float64", "complex64", "complex128"]


def small_integers(shape, dtype="float32", seed=0):
    """Every order of summing their products is exact."""
    real, imaginary = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def with_rows(lengths, width, dtype="float32", index="int32", seed=0):
    random = np.random.default_rng(seed)
    columns = np.concatenate([np.sort(random.choice(width, length, replace=False)) for length in lengths])
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    parts = small_integers(columns.shape, dtype, seed), columns.astype(index), offsets.astype(index)
    return scipy.sparse.csr_array(parts, shape=(len(lengths), width))


def scattered(rows, columns, dtype="float32", seed=0):
    lengths = np.random.default_rng(seed).integers(0, min(columns, 6) + 1, rows)
    return with_rows(lengths, columns, dtype, seed=seed)


def assert_same(got, expected):
    np.testing.assert_array_equal(np.asarray(got), expected, strict=True)


def assert_same_entries(got, expected):
    got, expected = got.to_scipy(), scipy.sparse.csr_array(expected)
    expected.sum_duplicates()
    assert got.shape == expected.shape
    np.testing.assert_array_equal(got.indptr, expected.indptr)
    np.testing.assert_array_equal(got.indices, expected.indices)
    assert_same(got.data, expected.data)


# ---- Making and converting ----


@pytest.mark.parametrize("form", ["csr", "coo", "csc", "dia", "lil"])
def test_a_matrix_goes_from_and_to_scipy(xp, form):
    host = scattered(20, 30).asformat(form)
    matrix = xp.sparse.from_scipy(host)
    assert (matrix.shape, matrix.dtype, matrix.device) == ((20, 30), xp.float32, xp.current_device())
    assert matrix.to_scipy(form).format == form
    assert_same(matrix.to_scipy(form).toarray(), host.toarray())
    assert_same(pickle.loads(pickle.dumps(matrix)).to_dense(), host.toarray())


@pytest.mark.parametrize(
    ("given", "kept"), [("int32", "int32"), ("uint16", "int32"), ("uint32", "int64"), ("int64", "int64")]
)
def test_entries_are_sorted_and_duplicates_added(xp, given, kept):
    rows, columns = np.random.default_rng(0).integers(0, 30, (2, 3000)).astype(given)
    values = small_integers((3000,))
    matrix = xp.sparse.from_coo(rows, columns, values, (30, 40))
    assert_same_entries(matrix, scipy.sparse.coo_array((values, (rows, columns)), shape=(30, 40)))
    assert {np.asarray(part).dtype.name for part in (*matrix.to_csr()[:2], *matrix.T.to_coo()[:2])} == {kept}


def test_a_vast_shape_costs_only_its_entries(xp):
    before, last = start_counting_bytes(), 10**15 - 1
    matrix = xp.sparse.from_coo([last, 0, last], [5, last, 5], [1.0, 2, 3], (last + 1, last + 1))
    square = matrix @ matrix + matrix.T
    assert [part.tolist() for part in square.to_coo()] == [[0, 5, last], [5, last, 0], [8, 4, 2]]
    assert xp.stats()["bytes_in_use"] < before + 1000
    with pytest.raises((MemoryError, ValueError), match="memory|too large"):
        matrix.to_csr()
    with pytest.raises(ValueError, match="too large"):
        matrix.to_dense()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (2, 3)], ids=str)
def test_a_matrix_without_entries_works_like_any_other(xp, shape):
    dense = np.zeros(shape)
    for matrix in (
        xp.sparse.from_coo([], [], [], shape),
        xp.sparse.from_csr([0] * (shape[0] + 1), [], [], shape),
    ):
        assert matrix.nnz == 0
        assert_same((matrix + xp.sparse.from_dense(dense) * matrix * 2).T.to_dense(), dense.T)
        assert_same((matrix @ matrix.T).to_dense(), dense @ dense.T)
        assert_same(matrix @ xp.ones(shape[1]), np.zeros(shape[0]))
        assert_same(matrix.sum(0), dense.sum(0))
        assert_same(matrix.sum(), dense.sum())
        assert_same(matrix.diagonal(), dense.diagonal())


@pytest.mark.parametrize(
    ("form", "rows", "columns", "shape", "error", "words"),
    [
        ("coo", [0, 2], [0, 1], (2, 2), IndexError, r"entry 1 is in row 2, which is outside shape \(2, 2\)"),
        ("coo", [0, 1], [-1, 1], (2, 2), IndexError, "entry 0 is in column -1"),
        ("coo", [0, 1], [0, 2**32], (2, 2), IndexError, "entry 1 is in column 4294967296"),
        ("coo", [0, 1], np.uint64([0, 2**64 - 1]), (2, 2), IndexError, "column 18446744073709551615,"),
        ("csr", np.uint64([0, 2**63, 2]), [0, 1], (2, 2), ValueError, "offset 1 is 9223372036854775808"),
        ("coo", [0], [0, 1], (2, 2), ValueError, "there are 1 rows, where 2 are needed"),
        ("coo", [0, 1.0], [0, 1], (2, 2), TypeError, "the rows are of type float64"),
        ("coo", [[0, 1]], [0, 1], (2, 2), ValueError, r"the rows have shape \(1, 2\)"),
        ("coo", [0, 1], [0, 1], (2, -2), ValueError, r"cannot have shape \(2, -2\)"),
        ("coo", [0, 1], [0, 1], (2, 2, 2), ValueError, "cannot have shape"),
        ("csr", [1, 2, 3], [0, 1], (2, 2), ValueError, "offset 0 is 1"),
        ("csr", [0, 3, 2], [0, 1], (2, 2), ValueError, "offset 2 is 2"),
        ("csr", [0, -1, 2], [0, 1], (2, 2), ValueError, "offset 1 is -1"),
        ("csr", [0, 1, 1], [0, 1], (2, 2), ValueError, "offset 2 is 1"),
        ("csr", [0, 2], [0, 1], (2, 2), ValueError, "there are 2 offsets, where 3 are needed"),
        ("csr", [0, 1, 2], [0, 2], (2, 2), IndexError, "entry 1 is in column 2"),
    ],
)
def test_a_bad_index_is_named(xp, form, rows, columns, shape, error, words):
    with pytest.raises(error, match=words):
        getattr(xp.sparse, f"from_{form}")(rows, columns, [1.0, 2.0], shape)


def test_only_its_own_values_change_a_matrix(xp):
    offsets, columns, values = xp.asarray([0, 1, 2]), xp.asarray([1, 0]), xp.asarray([1.0, 2.0])
    matrix = xp.sparse.from_csr(offsets, columns, values, (2, 2))
    earlier, transposed = matrix @ [1, 10], matrix.T
    for part in (offsets, columns, values, *matrix.to_csr(), *matrix.to_coo()):
        part[...] = 99
    matrix.values()[0] = 5
    assert [(matrix @ [1, 10]).tolist(), earlier.tolist()] == [[50, 2], [10, 2]]
    assert transposed.to_dense().tolist() == [[0, 2], [1, 0]]


def test_a_matrix_moves_between_devices(xp):
    host = scattered(9, 7)
    other = "sim" if xp.current_device() == "cpu" else "cpu"
    for form in ("csr", "coo"):
        moved = xp.sparse.from_scipy(host.asformat(form)).to_device(other)
        assert moved.device == other
        assert_same_entries(moved, host)
    with pytest.raises(xp.DeviceError, match="different devices"):
        moved @ xp.ones(7)


def test_a_matrix_prints_its_first_entries(xp):
    matrix = xp.sparse.from_dense(xp.asarray([[0, 0.1], [2, 0]], dtype=xp.float32))
    assert repr(matrix) == "<sparse float32 matrix of shape (2, 2) with 2 entries>"
    assert str(matrix) == f"{matrix!r}\n  (0, 1)  0.1\n  (1, 0)  2.0"
    assert str(xp.sparse.from_dense(xp.eye(50) * 1j)).endswith("(19, 19)  1j\n  ...")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a == a.T", "cannot be compared"),
        ("0 != a", "cannot be compared"),
        ("not a", "no truth value"),
        ("xp.matmul(a, xp.ones(2))", "functions of kiln_array.sparse"),
    ],
)
def test_what_only_a_dense_array_can_do_is_refused(xp, text, words):
    with pytest.raises(TypeError, match=words):
        eval(text, {"xp": xp, "a": xp.sparse.from_dense(xp.eye(2))})


# ---- Products ----

ROW_LENGTHS = {
    "short": [0, 1, 2, 3] * 50,
    "even": [40] * 450,
    "uneven": [0] * 300 + [4100, 3, 2048, 0, 2047, 700, 6000, 512, 511] + [2] * 700 + [2500],
}


@pytest.mark.parametrize("width", [None, 3, 21])
@pytest.mark.parametrize("lengths", ROW_LENGTHS)
def test_rows_of_any_length_are_multiplied(xp, lengths, width):
    host = with_rows(ROW_LENGTHS[lengths], 6000)
    x = small_integers((6000,) if width is None else (6000, width))
    assert_same(xp.sparse.from_scipy(host) @ xp.asarray(x), host @ x)


@pytest.mark.parametrize("index", ["int32", "int64"])
@pytest.mark.parametrize("dtype", [*FLOATING, "int64"])
def test_every_type_is_multiplied_from_either_side(xp, dtype, index):
    host = with_rows([130] * 129, 140, dtype, index)
    matrix = xp.sparse.from_scipy(host)
    for x in (small_integers((140,), dtype), small_integers((140, 2), dtype)):
        # The result may be given the memory that this leaves.
        xp.eval(xp.full((129, *x.shape[1:]), 7 if dtype == "int64" else np.nan, dtype=matrix.dtype))
        assert_same(matrix @ x, host @ x)
        assert_same(x[:129].T @ matrix, x[:129].T @ host)


VIEWS = {
    "transposed": lambda x: x[:5, :140].T,
    "corner": lambda x: x[1:141, 1:6],
    "stepped": lambda x: x[:140, :10:2],
    "reversed": lambda x: x[139::-1, :3],
    "column": lambda x: x[:140, 3],
    "row": lambda x: x[3, 1:141],
    "pending": lambda x: x[:3, :140].T * 2,
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_dense_operand_may_be_any_view(xp, view):
    host, x = with_rows([130] * 129, 140), small_integers((150, 150))
    assert_same(xp.sparse.from_scipy(host) @ VIEWS[view](xp.asarray(x)), host @ VIEWS[view](x))


def test_a_pending_product_is_not_upset_by_where_its_operand_is_stored(xp):
    host, x = scattered(9, 7), small_integers((7, 2))
    doubled, target = xp.asarray(x) * 2, xp.asarray(np.zeros((14, 2), "float32"))
    product = xp.sparse.from_scipy(host) @ doubled
    target[::2] = doubled
    assert_same(product, host @ x * 2)


def test_a_nan_reaches_only_the_rows_that_read_it(xp):
    host, x = with_rows([100] * 170, 400), small_integers((400,))
    x[[0, 399]] = np.nan
    assert_same(xp.sparse.from_scipy(host) @ x, host @ x)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_two_sparse_matrices_combine_as_in_scipy(xp, dtype):
    a, b = scattered(60, 50, dtype), scattered(60, 50, "float32", seed=1)
    x, y = xp.sparse.from_scipy(a), xp.sparse.from_scipy(b)
    assert_same_entries(x.T, a.T)
    assert_same_entries(x.T.T.T.T, a)
    for got, expected in [(x + y, a + b), (x - y, a - b), (x * y, a * b), (x @ y.T, a @ b.T)]:
        assert got.to_scipy().has_canonical_format
        assert_same(got.to_dense(), expected.toarray())


FORMULAS = [
    lambda a, b, x: (a - b) @ x,
    lambda a, b, x: x.T @ (a * b).T,
    lambda a, b, x: a.T @ b,
    lambda a, b, x: (a * x[:, 0]).sum(0) + b @ x[:, 0] @ a,
    lambda a, b, x: (a + b).diagonal(),
]


def test_random_small_matrices_agree_with_their_dense_forms(xp):
    for seed in range(round(6 * SCALE)):
        random = np.random.default_rng(seed)
        rows, columns, width = random.choice([1, 1, 2, 5, 17, 33], 3)
        dtype, index = random.choice([*FLOATING, "int8", "int32"]), random.choice(["int32", "int64"])
        dense, matrices = np.zeros((2, rows, columns), dtype), []
        for each in dense:
            places = random.integers(0, (rows, columns), (random.choice([0, 1, 2, 40]), 2)).T.astype(index)
            values = small_integers(places[0].shape, dtype, seed)
            np.add.at(each, tuple(places), values)
            matrices.append(xp.sparse.from_coo(*places, values, each.shape))
        x = small_integers((columns, width), dtype)
        for formula in FORMULAS:
            got = formula(*matrices, xp.asarray(x))
            assert_same(got.to_dense() if xp.sparse.is_sparse(got) else got, formula(*dense, x))


def test_pytorch_agrees_on_a_product_and_its_gradients(xp):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    host, x = with_rows([130] * 129, 140, "complex128"), small_integers((140, 3), "complex128")
    theirs = [torch.tensor(each, requires_grad=True) for each in (host.data, x)]
    places = torch.tensor(np.array(host.tocoo().coords))
    loss = (
        torch.sparse.mm(
            torch.sparse_coo_tensor(places, theirs[0], host.shape, check_invariants=True), theirs[1]
        )
        ** 2
    ).real.sum()
    loss.backward()
    matrix = xp.sparse.from_scipy(host)
    ours = xp.value_and_grad(lambda v, x: xp.sum(xp.real((matrix.with_values(v) @ x) ** 2)), argnums=(0, 1))
    value, gradients = ours(matrix.values(), xp.asarray(x))
    np.testing.assert_allclose(float(value), loss.item(), rtol=1e-12)
    for got, expected in zip(gradients, theirs, strict=True):
        np.testing.assert_allclose(np.asarray(got), expected.grad.resolve_conj().numpy(), atol=1e-9)


@pytest.mark.parametrize(("rows", "width"), [(4, 2), (129, 1), (129, 2)])
def test_a_product_is_differentiated_in_both_operands(xp, rows, width):
    host = with_rows([rows] * rows, rows + 3, "complex128")
    matrix, inputs = xp.sparse.from_scipy(host), [host.data, small_integers((rows + 3, width), "complex128")]

    def product(values, x):
        return matrix.with_values(values) @ x / rows**2

    assert check_derivatives(product, inputs) > 0
    if rows < 10:
        check_second_derivatives(product, inputs)


def test_a_repeated_product_is_one_launch_with_no_wait_and_no_new_kernel(xp):
    matrix = xp.sparse.from_scipy(with_rows([130] * 140, 140)).T
    x = xp.asarray(small_integers((140,)))
    start_counting_bytes()
    for _ in range(3):
        before = xp.stats()
        xp.eval(matrix @ x)
    changes = {name: count - before[name] for name, count in xp.stats().items()}
    assert [changes[name] for name in ("launches", "copies", "compilations", "bytes_in_use")] == [1, 0, 0, 0]


def test_a_large_product_goes_to_the_library(xp):
    require_library(xp, cuda="cuSPARSE")
    matrix, x = xp.sparse.from_scipy(with_rows([130] * 140, 140)), xp.ones(140, dtype=xp.float32)
    xp.eval(x)
    before = xp.stats()["launches"]
    matrix @ x  # Kiln's own kernel would wait until the result is needed.
    assert xp.stats()["launches"] == before + 1


def test_threads_share_a_matrix_while_its_indices_are_being_found(xp):
    host, device, results = scattered(50, 50), xp.current_device(), []
    matrix = xp.sparse.from_scipy(host.tocoo())

    def work():
        with xp.on_device(device):
            results.append(np.asarray((matrix.T @ matrix + matrix).to_dense()))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert_same(results, np.stack([(host.T @ host + host).toarray()] * 4))


# ---- Conjugate gradients ----


def uneven_laplacian(side, dtype="float64"):
    """Scaled on both sides, so that a preconditioner matters."""
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    scales = np.geomspace(1, 8, side**2) * (np.exp(1j * np.arange(side**2)) if "complex" in dtype else 1)
    sides = scipy.sparse.diags_array(scales)
    return (sides.conj() @ scipy.sparse.kronsum(line, line) @ sides).tocsr().astype(dtype)


@pytest.mark.parametrize("dtype", FLOATING)
def test_conjugate_gradients_take_as_many_iterations_as_scipy_s(xp, dtype):
    a, b, steps = uneven_laplacian(8, dtype), small_integers((64,), dtype), []
    scipy.sparse.linalg.cg(a, b, M=scipy.sparse.diags_array(1 / a.diagonal()), callback=steps.append)
    x, iterations, residual = xp.sparse.cg(xp.sparse.from_scipy(a), xp.asarray(b), full_output=True)
    assert (x.dtype, abs(iterations - len(steps)) <= 1) == (getattr(xp, dtype), True)
    assert residual <= 1e-5 * np.linalg.norm(b)
    assert np.linalg.norm(a @ np.asarray(x) - b) <= 2e-5 * np.linalg.norm(b)


def test_a_derivative_that_runs_out_of_iterations_is_a_warning_with_full_output(xp, capfd):
    a, b = uneven_laplacian(8), np.ones(64)
    matrix, start = xp.sparse.from_scipy(a), xp.asarray(np.linalg.solve(a.toarray(), b))
    for most, is_short in ((2, True), (500, False)):
        gradient = xp.grad(
            lambda b, most: xp.sparse.cg(matrix, b, x0=start, maxiter=most, full_output=True)[0][3]
        )
        gradient(xp.asarray(b), most)
        assert ("the derivative of sparse.cg took all" in capfd.readouterr().err) == is_short


def test_a_start_and_any_kind_of_preconditioner_are_used(xp):
    a, b = uneven_laplacian(5), small_integers((25,), "float64")
    matrix, inverse = xp.sparse.from_scipy(a), np.linalg.inv(a.toarray())

    def iterations(**keywords):
        x, count, _ = xp.sparse.cg(matrix, b, rtol=0, atol=1e-9, full_output=True, **keywords)
        np.testing.assert_allclose(np.asarray(x), inverse @ b, atol=1e-8)
        return count

    assert iterations(M=1) > iterations() == iterations(M=1 / a.diagonal()) > 1
    assert iterations(M=inverse) == iterations(M=xp.sparse.from_dense(inverse)) == 1
    assert iterations(x0=inverse @ b) == 0


@pytest.mark.parametrize("scale", [0, 1e-30, 1e30])
def test_a_right_side_of_any_size_is_solved_for(xp, scale):
    matrix = xp.sparse.from_dense(xp.asarray([[2, 1], [1, 3]], dtype=xp.float32))
    x = xp.sparse.cg(matrix, np.float32([3 * scale, 4 * scale]))
    np.testing.assert_allclose(np.asarray(x), [scale, scale], rtol=1e-4)


@pytest.mark.parametrize(
    ("a", "b", "keywords", "words"),
    [
        ([[1, 0], [0, -2]], [1, 1], {}, "element 1 of its diagonal is -2"),
        ([[0, 1], [1, 1]], [1, 1], {}, "element 0 of its diagonal is 0"),
        ([[1, 3], [3, 1]], [1, -1], {}, "the matrix is not positive definite, as iteration 1 shows"),
        ([[1, -1], [-1, 1]], [1, 1], {}, "the matrix is not positive definite"),
        ([[1, np.nan], [0, 1]], [1, 1], {}, "not finite"),
        ([[1, 0], [0, 1]], [1, np.nan], {}, "b has an element of size -?nan"),
        ([[1, 0], [0, 1]], [1, 1], {"M": -1}, "the preconditioner is not positive definite"),
        ([[2, 1], [1, 9]], [1, 1], {"maxiter": 1}, "did not converge: after 1 iterations"),
        ([[1, 1], [-1, 1]], [1, 2], {}, "did not converge: after 20 iterations"),
        ([[1, 0], [0, 1]], [1, 1], {"rtol": np.nan}, "rtol is nan"),
        ([[1, 0], [0, 1]], [1, 1], {"maxiter": 0}, "'maxiter' is 0"),
        ([[1, 0], [0, 1]], [1, 1, 1], {}, r"b has shape \(3,\), but the matrix has 2 rows"),
        ([[1, 0, 0], [0, 1, 0]], [1, 1], {}, r"the matrix has shape \(2, 3\)"),
    ],
)
def test_a_system_that_cannot_be_solved_is_named(xp, a, b, keywords, words):
    with pytest.raises(ValueError, match=words):
        xp.sparse.cg(xp.sparse.from_dense(a), b, **keywords)


@pytest.mark.parametrize(("keyword", "name"), [("x0", "x0"), ("M", "the preconditioner")])
def test_a_complex_part_of_a_real_system_is_named(xp, keyword, name):
    with pytest.raises(TypeError, match=f"{name} is complex, but the matrix and b are real"):
        xp.sparse.cg(xp.sparse.from_dense([[1, 0], [0, 1]]), [1, 1], **{keyword: xp.asarray([1j, 1])})


def test_iterating_takes_no_more_memory_and_no_more_kernels(xp):
    matrix, b = xp.sparse.from_scipy(uneven_laplacian(12)), xp.ones(144)

    def cost(iterations):
        start_counting_bytes()
        assert xp.sparse.cg(matrix, b, rtol=0, maxiter=iterations, full_output=True)[1] == iterations
        return [xp.stats()[name] for name in ("peak_bytes", "compilations")]

    assert [cost(4), cost(4)][1] == cost(25)


def test_products_hold_without_the_library(xp):
    require_library(xp, cuda="cuSPARSE")
    run_without_libraries(xp, __file__, "multiplied or product or any_view")
