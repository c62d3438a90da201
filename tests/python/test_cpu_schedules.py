"""Each of the CPU's schedules gives NumPy's values, and the same bits whether it is interpreted on one thread or
compiled and run on several."""

import os
import shutil

import numpy as np
import pytest
from conftest import DEVICES, Command

SOFTMAX = "e = exp(a - max(a, axis={0}, keepdims=True)); e / sum(e, axis={0}, keepdims=True)"
PAIRS = "a[:, None, :] - a[None, :37, :]"
SCATTER = "v = {}; x = zeros(7, dtype=float32); add_at(x, reshape(arange(size(v)) // 5 % 7, shape(v)), v); x"

# The expression, and the shape and type of `a`.
CASES = {
    "dense": ("a * a + 2 * sin(a * 1e5)", (70_001,), np.float32),
    "halves": ("a * a + a", (9_001,), np.float16),
    "complex": ("a * a[::-1]", (9_001,), np.complex64),
    "stencil": ("a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, 2:]", (70, 261), np.float64),
    "short rows": ("a + a[0]", (3_001, 3), np.float32),
    "shared neighbours": ("exp(repeat(a, 4)) + 1", (3_001,), np.float32),
    "tiles": ("a + a.T", (331, 331), np.float32),
    "thin tiles": ("permute_dims(a, (2, 0, 1)) + 1", (5, 301, 9), np.int16),
    "split sum": ("sum(a)", (300_007,), np.float32),
    "split columns": ("sum(a, axis=0)", (1_031, 270), np.float32),
    "narrow columns": ("sum(a, axis=0)", (100_003, 3), np.float32),
    "middle axis": ("argmax(a, axis=1)", (7, 301, 45), np.float32),
    "outer axes": ("max(a, axis=(0, 2))", (23, 9, 101), np.float64),
    "kept rows": (SOFTMAX.format(1), (301, 50), np.float32),
    "long rows": (SOFTMAX.format(1), (9, 3_001), np.float32),
    "stages along rows": (SOFTMAX.format(0), (45, 1_001), np.float32),
    "scattered sums": (SCATTER.format("sqrt(exp(repeat(a, 4)))"), (3_001,), np.float32),
    "scattered short sums": (SCATTER.format("reshape(sum(a, axis=0), (-1, 3))"), (40, 301, 3), np.float32),
    "all pairs": (f"d = {PAIRS}; argmin(sum(d * d, axis=2), axis=1)", (1_001, 3), np.float32),
}


def numpy_value(expression, a):
    names = {**vars(np), "add_at": np.add.at, "a": a}
    *statements, last = expression.split("; ")
    for statement in statements:
        exec(statement, names)  # noqa: S102
    return eval(last, names)


@pytest.mark.parametrize("case", CASES)
def test_native_code_on_threads_gives_the_interpreters_bits_and_numpys_values(case, tmp_path):
    if "cpu" not in DEVICES:
        pytest.skip("the cpu is not among the devices tested")
    if not shutil.which(os.environ.get("KILN_CC", "cc").split()[0]):
        pytest.skip("there is no C compiler")
    expression, shape, dtype = CASES[case]
    real, imaginary = np.random.default_rng(0).uniform(1, 9, (2, *shape))
    a = (real + 1j * imaginary if dtype == np.complex64 else real).astype(dtype)
    np.save(tmp_path / "a.npy", a)

    command, results = Command(tmp_path, "cpu"), []
    for policy, threads in (("never", "1"), ("always", "3")):
        command.environment.update(KILN_NATIVE=policy, KILN_THREADS=threads)
        command.output("eval", expression, "a=a.npy", "-o", f"{policy}.npy")
        results.append(np.load(tmp_path / f"{policy}.npy"))
    assert results[0].tobytes() == results[1].tobytes()
    # NumPy adds along an outer axis in order, so its long sums are only good to this.
    np.testing.assert_allclose(
        results[1], numpy_value(expression, a), rtol=3e-5, atol=3e-6 * (case == "dense")
    )
