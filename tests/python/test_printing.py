"""Arrays print exactly as NumPy prints them."""

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.3.0",
    reason="NumPy before 2.3 prints float32 and float16 otherwise",
)

SHAPES = [(), (1,), (7,), (40,), (3, 4), (2, 25), (2, 1, 3), (2, 2, 2, 2)]
LONG_SHAPES = [
    (1000,),
    (1001,),
    (6, 200),
    (200, 7),
    (7, 2, 80),
    (7, 7, 7, 7),
    (1, 1002, 1),
    (1,) * 15 + (1001,),
]
EMPTY_SHAPES = [(0,), (0, 3), (2000, 0)]


def random_floats(rng, shape, dtype):
    """A mixture of scales, of short and long decimals, and of special values."""
    low = rng.choice([-320, -40, -8, -4, -1, 0, 2, 5, 7, 15, 100])
    values = rng.uniform(1, 10, shape).round(rng.choice([0, 1, 3, 17])) * rng.choice([1, 1, -1], shape)
    values = values * 10.0 ** rng.integers(low, low + rng.choice([1, 2, 4, 30]), shape)
    specials = rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf, 1e-4, 1000], shape)
    with np.errstate(over="ignore"):
        return np.where(rng.random(shape) < rng.choice([0, 0, 0.2, 1]), specials, values).astype(dtype)


def random_array(rng, shape, dtype):
    if dtype.kind == "f":
        return random_floats(rng, shape, dtype)
    if dtype.kind == "c":
        return random_floats(rng, (*shape, 2), np.finfo(dtype).dtype).view(dtype)[..., 0]
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < rng.choice([0.5, 1]))
    limits = np.iinfo(dtype)
    return np.asarray(
        rng.integers(limits.min, limits.max, shape, dtype, endpoint=True) >> int(rng.integers(limits.bits))
    )


def check_printing(command, arrays):
    command.save(**{f"a{i}": array for i, array in enumerate(arrays)})
    printed = command.script(
        f"a = load('a{i}.npy'); print(a); print((a,)); print('#')" for i in range(len(arrays))
    )
    for array, found in zip(arrays, printed.split("#\n")[:-1], strict=True):
        assert found == f"{array!s}\n({array!r},)\n"


def test_short_arrays_print_as_in_numpy(host, dtype):
    rng = np.random.default_rng(dtype.num)
    shapes = SHAPES * (40 if dtype.kind in "fc" else 3) + EMPTY_SHAPES
    check_printing(host, [random_array(rng, shape, dtype) for shape in shapes])


def test_long_arrays_are_summarised_as_in_numpy(kiln, dtype):
    rng = np.random.default_rng(dtype.num)
    check_printing(kiln, [random_array(rng, shape, dtype) for shape in LONG_SHAPES])


@pytest.mark.parametrize("name", ["float16", "float32", "float64"])
def test_powers_of_two_print_with_the_fewest_digits(host, name):
    limits = np.finfo(name)
    values = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp)).astype(name)
    host.save(a=values)
    printed = host.script(["a = load('a.npy')"] + [f"a[{i}, ...]" for i in range(len(values))])
    assert printed.split() == [str(value) for value in values]


def test_only_the_elements_shown_decide_the_format(kiln):
    array = np.ones(2000)
    array[1000] = -1e30
    check_printing(kiln, [array])
