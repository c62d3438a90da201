"""Each distribution fits SciPy's, and a stream depends on neither the device nor the way it is evaluated."""

import itertools

import numpy as np
import pytest
from conftest import DEVICES
from scipy import stats

import kiln_array

SIZE = 20_000
# The seeds are fixed, so a test that passes once passes always.
SIGNIFICANCE = 1e-4


@pytest.fixture
def random(xp):
    xp.random.seed(2)
    return xp.random


def assert_fits(drawn, distribution):
    """Equally likely bins, with narrow ones in the tails."""
    chances = np.r_[0, 0.001, np.linspace(0.01, 0.99, 50), 0.999, 1]
    counts, _ = np.histogram(distribution.cdf(np.asarray(drawn, np.float64)), chances)
    assert stats.chisquare(counts, np.diff(chances) * drawn.size).pvalue > SIGNIFICANCE


def assert_frequencies(drawn, chances):
    """`chances` has every outcome that is possible."""
    outcomes = [tuple(row) if isinstance(row, list) else row for row in np.asarray(drawn).tolist()]
    counts = [outcomes.count(outcome) for outcome in chances]
    assert sum(counts) == len(outcomes)
    assert stats.chisquare(counts, np.array([*chances.values()]) * len(outcomes)).pvalue > SIGNIFICANCE


def equal_chances(outcomes):
    outcomes = list(outcomes)
    return dict.fromkeys(outcomes, 1 / len(outcomes))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "parameters", "distribution"),
    [
        ("uniform", (-3, 4.5), stats.uniform(-3, 7.5)),
        ("normal", (-3, 4.5), stats.norm(-3, 4.5)),
        ("exponential", (0.25,), stats.expon(scale=0.25)),
        *[("gamma", (k, 2), stats.gamma(k, scale=2)) for k in (0.2, 1, 3.5, 1e5)],
    ],
)
def test_a_real_distribution_fits(random, name, parameters, distribution, dtype):
    drawn = getattr(random, name)(*parameters, SIZE, dtype=dtype)
    assert drawn.dtype == dtype
    assert_fits(drawn, distribution)


@pytest.mark.parametrize("mean", [0.3, 9.9, 10, 250, 1e12])
def test_poisson_counts_fit(random, mean):
    drawn, distribution = np.asarray(random.poisson(mean, SIZE)), stats.poisson(mean)
    limits = np.unique(np.floor(mean + np.sqrt(mean) * np.linspace(-2.5, 3, 30)).clip(0))
    counts = np.bincount(np.searchsorted(limits, drawn), minlength=len(limits) + 1)
    assert (
        stats.chisquare(counts, np.diff(np.r_[0, distribution.cdf(limits), 1]) * SIZE).pvalue > SIGNIFICANCE
    )


def test_array_parameters_apply_to_their_own_elements(xp, random):
    first, second = xp.asarray([0.5, 30.0]), xp.asarray([2, 40])
    for name, family in [
        ("uniform", lambda a, b: stats.uniform(a, b - a)),
        ("normal", stats.norm),
        ("gamma", lambda k, scale: stats.gamma(k, scale=scale)),
    ]:
        assert getattr(random, name)(first, second[:, None] * 20).shape == (2, 2)
        drawn = getattr(random, name)(first, second, (SIZE // 4, 2))
        assert_fits(drawn[:, 0], family(0.5, 2))
        assert_fits(drawn[:, 1], family(30, 40))


@pytest.mark.parametrize(("dtype", "low"), [("float16", 2**10), ("float32", 2**23), ("float64", 2**52)])
def test_rounding_never_gives_the_upper_bound(random, dtype, low):
    assert set(np.asarray(random.uniform(low, low + 2, 200, dtype)).tolist()) == {low, low + 1}


@pytest.mark.parametrize("dtype", [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)])
@pytest.mark.parametrize("as_array", [False, True])
def test_integers_reach_both_ends_of_their_type(xp, random, dtype, as_array):
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    bound = (lambda n: xp.asarray(np.asarray(n))) if as_array else int
    drawn = random.integers(bound(least), bound(least + 3), 600, dtype)
    assert_frequencies(drawn, equal_chances(range(least, least + 3)))
    drawn = random.integers(bound(most - 2), bound(most), 600, dtype, endpoint=True)
    assert_frequencies(drawn, equal_chances(range(most - 2, most + 1)))
    whole = np.asarray(random.integers(bound(least), bound(most), 600, dtype, endpoint=True))
    assert_frequencies(whole.view(np.uint8) >> 5, equal_chances(range(8)))
    for low, high in [(least - 1, 5), (5, most + 2), (5, 5), (least, least)]:
        if low >= -(2**63) and high < 2**64:
            with pytest.raises(ValueError, match="range"):
                np.asarray(random.integers(bound(low), bound(high), 3, dtype))


def test_integers_below_a_huge_bound_have_no_bias(random):
    """A remainder would favour the lowest third, and a product without rejection the multiples of 3."""
    drawn = np.asarray(random.integers(0, 3 << 62, 3000, "uint64"))
    assert_frequencies(drawn >> 62, equal_chances(range(3)))
    assert_frequencies(drawn % 3, equal_chances(range(3)))


def repeated(draw, times=240):
    return [np.asarray(draw()) for _ in range(times)]


def test_every_permutation_is_as_likely(random):
    assert_frequencies(
        repeated(lambda: random.permutation(4)), equal_chances(itertools.permutations(range(4)))
    )


def test_a_long_permutation_has_no_trend(random):
    drawn = np.asarray(random.permutation(5000))
    np.testing.assert_array_equal(np.sort(drawn), np.arange(5000))
    assert stats.spearmanr(drawn, np.arange(5000)).pvalue > SIGNIFICANCE
    assert stats.spearmanr(drawn[1:], drawn[:-1]).pvalue > SIGNIFICANCE
    assert [random.permutation(n).shape for n in (0, 1)] == [(0,), (1,)]


def test_a_choice_follows_its_probabilities(xp, random):
    members = xp.asarray([10, 20, 30, 40, 50])
    assert_frequencies(random.choice(members, SIZE), equal_chances(range(10, 60, 10)))
    drawn = random.choice(members, SIZE, p=xp.asarray([0, 0.7, 0.01, 0.29, 0], dtype="float32"))
    assert_frequencies(drawn, {20: 0.7, 30: 0.01, 40: 0.29})


def test_a_choice_without_replacement_is_like_drawing_one_by_one(xp, random):
    pairs = list(itertools.permutations(range(3), 2))
    assert_frequencies(repeated(lambda: random.choice(3, 2, replace=False)), equal_chances(pairs))
    p = [0.5, 0.3, 0.2, 0]
    drawn = repeated(lambda: random.choice(4, 2, replace=False, p=xp.asarray(p)))
    assert_frequencies(drawn, {(a, b): p[a] * p[b] / (1 - p[a]) for a, b in pairs})


@pytest.mark.parametrize("population", [20_000, 2**63 - 1])
def test_a_few_distinct_picks_from_many_are_even_and_unordered(random, population):
    drawn = np.asarray(random.choice(population, 1000, replace=False))
    assert len(set(drawn.tolist())) == 1000
    assert stats.kstest(drawn / population, "uniform").pvalue > SIGNIFICANCE
    assert stats.spearmanr(drawn, np.arange(1000)).pvalue > SIGNIFICANCE


def test_a_choice_takes_whole_slices_along_an_axis(xp, random):
    members = np.arange(24).reshape(2, 3, 4)
    drawn = np.asarray(random.choice(xp.asarray(members), (5, 2), axis=1))
    np.testing.assert_array_equal(drawn, members[:, drawn[0, :, :, 0] // 4], strict=True)
    assert random.choice(5).shape == () and random.choice(0, (0, 2)).shape == (0, 2)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda r, a: r.normal(0, -1.5), "standard deviation cannot be -1.5"),
        (lambda r, a: r.normal(0, a([1, -1])), "entry 1 of the standard deviation"),
        (lambda r, a: r.normal(a([1, 2]), 1, 3), r"\(2,\) does not broadcast to shape \(3,\)"),
        (lambda r, a: r.uniform(2, 1), "from 2 to 1"),
        (lambda r, a: r.uniform(-1e308, 1e308), "difference is finite"),
        (lambda r, a: r.uniform(0, a([1, 2, np.inf])), "entry 2 of the bounds"),
        (lambda r, a: r.exponential(np.nan), "scale cannot be nan"),
        (lambda r, a: r.gamma(a([-2.0]), 1, (4, 5)), "entry 0 of the shape parameter"),
        (lambda r, a: r.poisson(1e19), "mean cannot be 1e"),
        (lambda r, a: r.poisson(a([[1, 2], [3, np.nan]])), "entry 3 of the mean"),
        (lambda r, a: r.integers(-3, -3), r"\[-3, -3\) is empty"),
        (lambda r, a: r.integers(0, 3, dtype="bool"), "does not fit in bool"),
        (lambda r, a: r.permutation(-1), "-1 members"),
        (lambda r, a: r.choice(0), "1 from a population of 0"),
        (lambda r, a: r.choice(3, 4, replace=False), "4 from a population of 3"),
        (lambda r, a: r.choice(3, p=a([0.5, 0.5])), "has 3 members"),
        (lambda r, a: r.choice(2, p=a([0.5, 0.4])), "900000000 billionths"),
        (lambda r, a: r.choice(2, p=a([1.5, -0.5])), "probability 1 of"),
        (lambda r, a: r.choice(3, 2, replace=False, p=a([0, 1, 0])), "2 members, but only 1"),
    ],
)
def test_a_bad_parameter_is_named(xp, random, draw, words):
    with pytest.raises(ValueError, match=words):
        np.asarray(draw(random, xp.asarray))


def test_a_refused_draw_does_not_advance_the_generator(random):
    expected = float(random.normal())
    random.seed(2)
    with pytest.raises(TypeError, match="int32"):
        random.normal(dtype="int32")
    assert float(random.normal()) == expected != float(random.normal())


SHAPE = (7, 33)
DRAWS = {
    "uniform": lambda r: r.uniform(1, 3, SHAPE, "float32"),
    "half": lambda r: r.rand(*SHAPE, dtype="float16"),
    "normal": lambda r: r.normal(kiln_array.arange(33), 2, SHAPE),
    "normal32": lambda r: r.randn(*SHAPE, dtype="float32"),
    "exponential": lambda r: r.exponential(2, SHAPE),
    "gamma": lambda r: r.gamma(kiln_array.arange(33) / 8, 2, SHAPE, "float32"),
    "poisson": lambda r: r.poisson(kiln_array.arange(33), SHAPE),
    "integers": lambda r: r.integers(-(2**62), 2**63, SHAPE),
    "permutation": lambda r: kiln_array.reshape(r.permutation(7 * 33), SHAPE),
    "choice": lambda r: r.choice(100, SHAPE, p=kiln_array.arange(100) / 4950),
    "distinct": lambda r: r.choice(300, SHAPE, replace=False, p=kiln_array.arange(300) / 44850),
}


def fresh(name):
    kiln_array.random.seed(5)
    return DRAWS[name](kiln_array.random)


@pytest.mark.parametrize("name", DRAWS)
def test_a_stream_has_the_same_bits_on_every_device_however_it_is_sliced_or_fused(name):
    with kiln_array.on_device("cpu"):
        whole = np.asarray(fresh(name))
    uses = [
        lambda x: x,
        lambda x: x.T[::-3, 2:],
        lambda x: x[5, 7],
        lambda x: x[:, 1:] - x[:, :-1],
        lambda x: x.reshape(-1)[3:200:2] * 2,
        lambda x: x - x.max(axis=0),
    ]
    for device, use in itertools.product(DEVICES, uses):
        with kiln_array.on_device(device):
            assert np.asarray(use(fresh(name))).tobytes() == use(whole).tobytes()


def test_a_loop_of_draws_is_one_kernel_and_stops_compiling(xp, random):
    def turn(k):
        xp.eval(random.normal(k, k + 0.5, 99) * random.gamma(k + 1, 2, 99) + random.integers(-k, 9, 99))

    turn(2)
    before = xp.stats()
    for k in range(3, 13):
        turn(k)
    assert (xp.stats()["launches"], xp.stats()["compilations"]) == (
        before["launches"] + 10,
        before["compilations"],
    )
