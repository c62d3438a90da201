"""Programs long enough to be planned, joined or differentiated in other ways than short ones."""

import numpy as np
import pytest
from device_memory import start_counting_bytes
from numpy.testing import assert_array_equal

STEPS = {
    "transposes": lambda xp, x: x.T + 2 * x,
    "joins": lambda xp, x: xp.concat([x[1:], x[:1]]) + 1,
    "reductions": lambda xp, x: x - xp.max(x, axis=0) + 3 * xp.min(x, axis=1),
    "stages": lambda xp, x: 3 * x + xp.sum(x, axis=1, keepdims=True),
    "totals": lambda xp, x: 3 * x + xp.sum(x),
    "slices": lambda xp, x: x[::-1, ...] * 3 + x[0, ...],
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_chain_that_needs_many_kernels_has_numpys_value(xp, step):
    expected = np.arange(400).reshape(20, 20) ** 2
    x = xp.asarray(expected)
    for _ in range(60):
        x, expected = step(xp, x), step(np, expected)
    assert_array_equal(x, expected)


@pytest.mark.parametrize("count", [65, 130])
def test_a_join_of_many_parts_is_differentiated(xp, count):
    def join(x):
        # The constant's type is the result's, though most groups of parts do not hold it.
        return xp.concat([x * k for k in range(count - 1)] + [xp.ones(1, dtype=xp.float64)])

    x, weights = xp.ones(2, dtype=xp.float32), np.arange(2.0 * count - 1)
    value, tangent = xp.jvp(join, (x,), (x,))
    assert_array_equal(value, np.append(np.repeat(np.arange(count - 1.0), 2), 1), strict=True)
    assert_array_equal(tangent, np.append(np.repeat(np.arange(count - 1.0), 2), 0))
    gradient = xp.grad(lambda x: xp.sum(join(x) * xp.asarray(weights)))(x)
    assert_array_equal(gradient, np.arange(count - 1) @ weights[:-1].reshape(-1, 2))


def test_a_list_of_many_arrays_among_numbers_is_differentiated(xp):
    def rows(x):
        return [[7, 8]] + [[x[0] * k, k] if k % 3 else x * k for k in range(70)] + [[x[1], 9]]

    x = np.array([2.0, 5.0])
    assert_array_equal(xp.asarray(rows(xp.asarray(x))), np.array(rows(x)))
    slopes = [np.sum(np.array(rows(x + step)) - np.array(rows(x))) for step in np.eye(2)]
    assert_array_equal(xp.grad(lambda x: xp.sum(xp.asarray(rows(x))))(x), slopes)


def log_and_evaluate(xp, u, log):
    log.append(u[5])
    if xp is not np:
        xp.eval(u)


def log_and_look(xp, u, log):
    log.append((u * u).sum())
    float(abs(u).max())


def log_look_and_write(xp, u, log):
    log_and_look(xp, u, log)
    xp.zeros(2)[0] = 1


def add_up_and_evaluate(xp, u, log):
    log[:] = [sum(log) + u]
    log_and_evaluate(xp, u, [])


LOOPS_THAT_LOG = {
    "evaluated": (lambda xp, u: u * 0.5 + 1, log_and_evaluate),
    "looked": (lambda xp, u: u * 0.5 + 1, log_and_look),
    "written": (lambda xp, u: u * 0.5 + 1, log_look_and_write),
    "added": (lambda xp, u: u * 0.5 + 1, add_up_and_evaluate),
    "transformed": (lambda xp, u: xp.fft.ifft(xp.fft.fft(u)).real, log_and_look),
    "multiplied": (lambda xp, u: (u.reshape(-1, 32) @ xp.eye(32)).reshape(-1), log_and_look),
}


@pytest.mark.parametrize(("step", "note"), LOOPS_THAT_LOG.values(), ids=LOOPS_THAT_LOG)
def test_a_loop_that_logs_each_value_without_reading_it_keeps_only_a_few(xp, step, note):
    def log_of(xp):
        u, log = xp.arange(2.0**16), []
        for _ in range(40):
            u = step(xp, u)
            note(xp, u, log)
        return log

    before = start_counting_bytes()
    log = log_of(xp)
    assert xp.stats()["peak_bytes"] - before < 20 * 2**16 * 8
    np.testing.assert_allclose(np.asarray(xp.stack(log)), log_of(np), 1e-12)


def test_small_fields_that_are_replaced_together_are_computed_together(xp):
    fields = [xp.asarray(np.ones(256)) for _ in range(20)]
    fields = [xp.sin(field) for field in fields]
    before = xp.stats()["launches"]
    float(fields[0].sum())
    xp.eval(*fields)
    assert xp.stats()["launches"] - before == 2
