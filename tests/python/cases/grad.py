import numpy as np
import scipy

from . import ALL, case, each, layouts, no_derivative, sample


def is_a_draw_of_six(x):
    assert x.shape == (6,)
    assert len(set(x)) > 1


case("stop_gradient", reference="x", x=each(ALL) + layouts(scalar=True), tolerance=0)

# Inputs at which these are smooth, which their families' cases lack.
case("astype", "astype(x, complex128)", "kiln_astype(x, KILN_C128)", x=sample("float64"))
case("erfinv", reference=scipy.special.erfinv, x=sample("float64", low=-0.99, high=0.99))
VALUE = sample("float64", ())
case("full", "full((2, 3), v, dtype=float64)", "kiln_full(KILN_SHAPE(2, 3), v, KILN_F64)", v=VALUE)
case("full_like", "full_like(x, v)", "kiln_full_like(x, v, KILN_DEFAULT_DTYPE)", x=sample("float64"), v=VALUE)

DISTINCT = {"x": sample("float64", 7), "tolerance": 0}
case("unique_values", reference=np.unique, **DISTINCT)
for name, count in [("unique_all", 4), ("unique_counts", 2), ("unique_inverse", 2)]:
    others = ", NULL" * (count - 1)
    case(
        name,
        f"{name}(x)[0]",
        f"kiln_array *v; CHECK(kiln_{name}(x, &v{others})); v",
        reference=np.unique,
        **DISTINCT,
    )

POSITIVE = sample("float64", 6, 1, 2)
for name, text, c in [
    ("uniform", "-x, x", "uniform_with(&rng, kiln_negative(x), x, KILN_SCALAR_SHAPE, KILN_F64)"),
    ("normal", "x, x", "normal_with(&rng, x, x, KILN_SCALAR_SHAPE, KILN_F64)"),
    ("exponential", "x", "exponential(&rng, x, KILN_SCALAR_SHAPE, KILN_F64)"),
    ("random_gamma", "2.5, x", "gamma(&rng, 2.5, x, KILN_SCALAR_SHAPE, KILN_F64)"),
    ("permutation", "x", "permutation(&rng, x, 0)"),
    ("choice", "x, 6", "choice(&rng, x, KILN_SHAPE(6))"),
]:
    c = f"kiln_rng rng = kiln_rng_seed(7); kiln_random_{c}"
    case(name, f"seed(7); {name}({text})", c, x=POSITIVE, check=is_a_draw_of_six)

no_derivative(
    "its result is an integer or a truth value",
    """all allclose any argmax argmin argsort array_equal bitwise_and bitwise_invert bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor count_nonzero equal flatnonzero greater greater_equal isclose isfinite isin
    isinf isnan less less_equal logical_and logical_not logical_or logical_xor nanargmax nanargmin nonzero
    not_equal poisson randint searchsorted signbit""",
)
no_derivative("it is flat between its jumps", "ceil floor floor_divide round trunc")
no_derivative(
    "it reads no array's elements",
    """arange broadcast_shapes can_cast device dtype eye fft.fftfreq fft.rfftfreq finfo iinfo isdtype len ndim
    ones ones_like rand randn result_type seed set_tf32 shape size zeros zeros_like""",
)
no_derivative("it gives numbers or text to the host, not an array", "item print")
