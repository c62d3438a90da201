"""The routes draw the same numbers from one seed. test_random.py tests the distributions in depth."""

import numpy as np
from scipy import stats

from . import INTEGER, case, sample

SIZE = 2000


def draw(name, text, c, before="", **rest):
    c = f"kiln_rng rng = kiln_rng_seed(7); {before} kiln_random_{c}"
    return {"text": f"seed(7); {name}({text})", "c": c, **rest}


def follows(distribution):
    def check(x):
        assert stats.kstest(x.ravel(), distribution.cdf).pvalue > 1e-4

    return check


def holds(condition):
    def check(x):
        assert condition(x), x

    return check


MANY = f"KILN_SHAPE({SIZE})"
for name, text, c, distribution in [
    ("rand", f"{SIZE}", f"uniform(&rng, {MANY}, KILN_F64)", stats.uniform()),
    ("randn", f"{SIZE}, dtype=float32", f"normal(&rng, {MANY}, KILN_F32)", stats.norm()),
    ("uniform", f"-2, 3, {SIZE}", f"uniform_with(&rng, -2, 3, {MANY}, KILN_F64)", stats.uniform(-2, 5)),
    ("normal", f"5, 0.5, {SIZE}", f"normal_with(&rng, 5, 0.5, {MANY}, KILN_F64)", stats.norm(5, 0.5)),
    ("exponential", f"3, {SIZE}", f"exponential(&rng, 3, {MANY}, KILN_F64)", stats.expon(scale=3)),
    ("random_gamma", f"2.5, 3, {SIZE}", f"gamma(&rng, 2.5, 3, {MANY}, KILN_F64)", stats.gamma(2.5, scale=3)),
]:
    case(name, **draw(name, text, c, check=follows(distribution)))

case("seed", **draw("rand", SIZE, f"uniform(&rng, {MANY}, KILN_F64)", check=follows(stats.uniform())))
case(
    "poisson",
    **draw("poisson", "lam", "poisson(&rng, lam, KILN_SCALAR_SHAPE)", lam=np.array([0, 1e6])),
    check=holds(lambda x: x[0] == 0 and abs(x[1] - 1e6) < 5000),
)
case(
    "randint",
    **draw("randint", "3, 6, 99, x.dtype", "integers(&rng, 3, 6, KILN_SHAPE(99), kiln_dtype_of(x))"),
    x=[sample(dtype) for dtype in INTEGER],
    check=holds(lambda x: set(x.tolist()) == {3, 4, 5}),
)
case(
    "permutation",
    **draw("permutation", "x, axis=1", "permutation(&rng, x, 1)", x=np.arange(60).reshape(2, 30)),
    check=holds(lambda x: sorted(x[0]) == list(range(30)) != list(x[0]) and (x[1] == x[0] + 30).all()),
)
case(
    "choice",
    **draw(
        "choice",
        "4, 2, replace=False, p=p",
        "choice_ex(&rng, 4, KILN_SHAPE(2), &o)",
        "kiln_random_choice_options o = {sizeof o, p, .without_replacement = true};",
    ),
    p=np.array([0, 0.5, 0, 0.5]),
    check=holds(lambda x: sorted(x) == [1, 3]),
)
