"""Checks of a function's derivatives against finite differences, and of each mode against the other."""

import numpy as np

import kiln_array as xp
from kiln_array._trees import leaves_of

STEP = 2.0**-20


class NotSmoothError(Exception):
    """Finite differences say nothing here: the function jumps, has a corner, or is not finite or precise."""


def floating_results(value):
    return [leaf for leaf in leaves_of(value) if isinstance(leaf, xp.Array) and leaf.dtype.kind in "fc"]


def random_like(random, array):
    drawn = random.uniform(-1, 1, array.shape) + 1j * random.uniform(-1, 1, array.shape)
    return np.asarray(drawn if np.iscomplexobj(array) else drawn.real)


def on_host(arrays):
    return [np.asarray(array) for array in arrays]


def inner_product(xs, ys):
    return sum(np.vdot(x, y).real for x, y in zip(xs, ys, strict=True))


def size_of(arrays):
    return max((np.abs(array).max(initial=0) for array in arrays), default=0)


def finite_differences(function, inputs, directions, upload):
    """Central differences, and the error to allow them."""

    def at(step):
        moved = [upload(np.asarray(x + step * d)) for x, d in zip(inputs, directions, strict=True)]
        return on_host(function(*moved))

    try:
        before, centre, after = at(-STEP), at(0), at(STEP)
    except (ValueError, TypeError) as error:
        raise NotSmoothError from error  # It needs its inputs' exact types or values.
    for near in zip(before, centre, after, strict=False):
        if len({x.shape for x in near}) > 1 or not np.isfinite(near).all() or near[0].real.itemsize < 8:
            raise NotSmoothError
    slopes = [(a - b) / (2 * STEP) for a, b in zip(after, before, strict=True)]
    bend = size_of([(a - 2 * c + b) / STEP for a, b, c in zip(after, before, centre, strict=True)])
    allowed = 2e-6 * size_of(slopes) + 1e-8 * size_of(centre) + 1e-9
    if bend > 200 * allowed:
        raise NotSmoothError
    return slopes, allowed


def check_derivatives(function, inputs, upload=xp.asarray, seed=0):
    """For a function of float64 or complex128 arrays. Gives the size of the derivative that it compared."""
    random = np.random.default_rng(seed)
    # Steps along these are exact, however large the inputs are.
    directions = [np.asarray((x + STEP * random_like(random, x) - x) / STEP) for x in inputs]

    def results(*arguments):
        return floating_results(function(*arguments))

    with np.errstate(all="ignore"):
        expected, allowed = finite_differences(results, inputs, directions, upload)
    if not expected:
        return 0
    values, tangents = map(on_host, xp.jvp(results, [*map(upload, inputs)], [*map(upload, directions)]))
    for number, (got, slope) in enumerate(zip(tangents, expected, strict=True)):
        assert (got.shape, got.dtype) == (slope.shape, values[number].dtype)
        np.testing.assert_allclose(got, slope, 0, allowed, err_msg=f"forward mode, result {number}")

    weights = [random_like(random, value) for value in values]
    again, pull_back = xp.vjp(results, *map(upload, inputs))
    gradients = on_host(
        pull_back([upload(w).to_device(x.device) for w, x in zip(weights, again, strict=True)])
    )
    assert [(x.shape, x.dtype) for x in gradients] == [(x.shape, x.dtype) for x in inputs]
    for value, other in zip(values, on_host(again), strict=True):
        np.testing.assert_allclose(other, value, 1e-12, 1e-12 * size_of(values), err_msg="the modes' values")
    forward, reverse = inner_product(weights, tangents), inner_product(gradients, directions)
    terms = inner_product(map(abs, weights + directions), map(abs, tangents + gradients))
    assert abs(forward - reverse) <= 1e-11 * terms + 1e-14 * size_of(values), (
        f"forward mode gives {forward}, reverse mode {reverse}"
    )
    return size_of(expected)


def check_second_derivatives(function, inputs, upload=xp.asarray, seed=0):
    """Both modes over each mode, so that what the rules are made of is differentiated too."""

    def results(*arguments):
        return floating_results(function(*arguments))

    def forward(*arguments):
        random = np.random.default_rng(seed + 1)
        return xp.jvp(
            results,
            arguments,
            [upload(random_like(random, x)) * xp.sum(y) for x, y in zip(inputs, arguments, strict=True)],
        )[1]

    def reverse(*arguments):
        values, pull_back = xp.vjp(results, *arguments)
        return pull_back([xp.cos(value.real) + value for value in values])

    for derivative in (forward, reverse):
        check_derivatives(derivative, inputs, upload, seed)
