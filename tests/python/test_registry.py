"""Walks the registry: every function agrees with NumPy or SciPy from C, from text and from Python."""

import collections

import cases
import numpy as np
import pytest
import routes

import kiln_array
from kiln_array._dtypes import find_dtype
from kiln_array._registry import ROW_BY_NAME, ROWS

CASES = cases.all_cases()


def case_names():
    seen = collections.Counter()
    for case in CASES:
        seen[case.function] += 1
        yield f"{case.family}-{case.function}-{seen[case.function]}"


def to_host(value):
    if value is None or isinstance(value, str):
        return value
    return find_dtype(value) or np.asarray(value)


def assert_close(got, expected, tolerance, scale):
    limits = (cases.ml_dtypes or np).finfo(expected.dtype)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    got, expected = got.astype(wide), expected.astype(wide)
    with np.errstate(all="ignore"):
        size = np.maximum(abs(expected), max(scale, float(limits.smallest_normal)))
        is_close = np.isfinite(expected) & (abs(got - expected) <= tolerance * float(limits.eps) * size)
    for part in (np.real, np.imag):
        a, b = part(got), part(expected)
        is_same = (a == b) & ((np.signbit(a) == np.signbit(b)) | (tolerance > 0)) | np.isnan(a) & np.isnan(b)
        wrong = ~(is_same | is_close & (tolerance > 0))
        assert not wrong.any(), (
            f"at {np.argwhere(wrong)[:5].tolist()}: {got[wrong][:5]} != {expected[wrong][:5]}"
        )


def assert_match(results, wanted, tolerance, scale):
    assert len(results) == len(wanted)
    for got, expected in zip(map(to_host, results), map(to_host, wanted), strict=True):
        if not isinstance(expected, np.ndarray):
            assert got == expected
            continue
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(got, expected)
        else:
            assert_close(got, expected, tolerance, scale)


def assert_refused(case, inputs):
    runs = (routes.from_c, routes.from_text, lambda *given: routes.as_list(routes.from_python(*given)))
    for run in runs:
        with pytest.raises(case.raises):
            list(map(to_host, run(case, inputs)))


def assert_agreement(case, inputs):
    value = routes.from_python(case, inputs)
    found = {"Python": routes.as_list(value), "text": routes.from_text(case, inputs, value)}
    found["C"] = routes.from_c(case, inputs)
    if case.check:
        case.check(*map(to_host, found["C"]))
    wanted = found["C"] if case.check else routes.from_numpy(case, inputs)
    for route, results in found.items():
        try:
            assert_match(results, wanted, 0 if case.check else case.tolerance, case.scale)
        except AssertionError as error:
            raise AssertionError(f"from {route}: {error}") from None


def describe(value):
    if not isinstance(value, np.ndarray):
        return repr(value)
    return f"{value.dtype}{list(value.shape)}{'' if value.flags.c_contiguous else ' strided'}"


@pytest.mark.parametrize("case", CASES, ids=list(case_names()))
def test_a_function_agrees_with_its_reference(xp, case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures = []
    for inputs in case.variants:
        try:
            (assert_refused if case.raises else assert_agreement)(case, inputs)
        except (Exception, pytest.fail.Exception) as error:  # noqa: BLE001 - each variant is reported
            described = ", ".join(f"{name}={describe(value)}" for name, value in inputs.items())
            failures.append(f"{case.text} with {described}: {type(error).__name__}: {error}")
    if failures:
        pytest.fail("\n".join(failures[:8]), pytrace=False)


def test_every_function_has_a_case():
    covered = {ROW_BY_NAME[case.function].name for case in CASES if not case.raises}
    assert not [row.name for row in ROWS if row.name not in covered]


def test_bfloat16_is_among_the_types_compared():
    pytest.importorskip(
        "ml_dtypes", reason="NumPy needs ml_dtypes for bfloat16, so those inputs are left out"
    )
    assert kiln_array.bfloat16 in cases.ALL


@pytest.mark.parametrize(
    ("got", "expected", "tolerance"),
    [
        (np.float32([1.00001]), np.float32([1]), 8),
        (np.float32([0]), np.float32([-0.0]), 0),
        (np.float32([np.nan]), np.float32([1]), 8),
        (np.float32([1]), np.float32([np.inf]), 8),
        (np.complex64([1 + 1j]), np.complex64([1 - 1j]), 8),
        (np.int64([2**62 + 1]), np.int64([2**62]), 8),
        (np.float32([1]), np.float64([1]), 8),
        (np.float32([1]), np.float32(1), 8),
    ],
)
def test_the_comparison_rejects_a_wrong_result(got, expected, tolerance):
    with pytest.raises(AssertionError):
        assert_match([got], [expected], tolerance, 0)
