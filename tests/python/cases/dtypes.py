import numpy as np

from . import ALL, BFLOAT16, FLOATING, INTEGER, case, each, ml_dtypes

NUMPY = [name for name in ALL if name not in BFLOAT16]
PAIRS = {
    "x": [np.zeros(0, a) for a in NUMPY for _ in NUMPY],
    "y": [np.zeros(0, b) for _ in NUMPY for b in NUMPY],
}

case(
    "result_type",
    "result_type(x, y.dtype)",
    "DTYPE(kiln_result_type(kiln_dtype_of(x), kiln_dtype_of(y)))",
    **PAIRS,
)
for number in (True, 1, 0.5, 1j):
    case(
        "result_type",
        c="DTYPE(kiln_result_type_n(2, (kiln_arg[]){KILN_ARG(x), KILN_ARG(v)}))",
        x=each(NUMPY),
        v=number,
    )
case("can_cast", "can_cast(x, y.dtype)", "kiln_can_cast(kiln_dtype_of(x), kiln_dtype_of(y))", **PAIRS)

for kind in (
    "bool",
    "signed integer",
    "unsigned integer",
    "integral",
    "real floating",
    "complex floating",
    "numeric",
):
    flag = f"KILN_KIND_{kind.upper().replace(' ', '_')}"
    case("isdtype", f"isdtype(x.dtype, '{kind}')", f"kiln_isdtype(kiln_dtype_of(x), {flag})", x=each(ALL))
case(
    "isdtype",
    "isdtype(x.dtype, ('integral', float64))",
    "(bool)(kiln_isdtype(kiln_dtype_of(x), KILN_KIND_INTEGRAL) || kiln_dtype_of(x) == KILN_F64)",
    x=each(ALL),
)


def float_limits(x):
    info = (ml_dtypes or np).finfo(x.dtype)
    return info.bits, *map(float, (info.eps, info.max, info.min, info.smallest_normal)), info.dtype


def integer_limits(x):
    info = np.iinfo(x.dtype)
    return info.bits, info.max, info.min, info.dtype


FINFO = (
    "kiln_float_info i; CHECK(kiln_finfo(kiln_dtype_of(x), &i));"
    "i.bits, i.eps, i.max, i.min, i.smallest_normal, DTYPE(i.dtype)"
)
IINFO = "kiln_integer_info i; CHECK(kiln_iinfo(kiln_dtype_of(x), &i)); i.bits, i.max, i.min, DTYPE(i.dtype)"
case("finfo", c=FINFO, reference=float_limits, x=each(FLOATING), tolerance=0, widen=False)
case("iinfo", c=IINFO, reference=integer_limits, x=each(INTEGER))
case("finfo", c=FINFO, x=each(["bool", "int8"]), raises=ValueError)
case("iinfo", c=IINFO, x=each(["bool", "float32"]), raises=ValueError)
