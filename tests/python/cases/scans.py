import numpy as np

from . import ALL, FLOATING, ORDERED, case, each, layouts, sample, special


def accumulated(function):
    """NumPy rounds float16 at every step, where Kiln accumulates in float32."""

    def reference(x, axis):
        result = function(x.astype("float32") if x.dtype == "float16" else x, axis=axis)
        return result.astype(x.dtype) if x.dtype == "float16" else result

    return reference


for name, short in (("cumulative_sum", "cumsum"), ("cumulative_prod", "cumprod")):
    reference = accumulated(getattr(np, name))
    along = {"text": f"{name}(x, axis=axis)", "c": f"kiln_{name}(x, axis)", "reference": reference}
    exact = 0 if name == "cumulative_sum" else 16
    for axis in (0, -1):
        case(name, **along, x=each(ALL, (4, 5), -2, 2) + layouts(), axis=axis, tolerance=exact)
    case(name, **along, x=each(FLOATING, (2, 16, 35), -1.5, 1.5), axis=1, tolerance=exact)
    case(name, **along, x=each(["int8", "uint32", "bool"], (3, 70, 5)), axis=1)
    case(name, c=f"kiln_{name}(x, 0)", x=[special(), sample(shape=()), sample(shape=(0,))], tolerance=0)
    case(name, c=f"kiln_{name}(x, 0)", x=sample("float64", (3000,), 0.9, 1.1), tolerance=200)
    for dtype, macro in (("float64", "KILN_F64"), ("bool", "KILN_BOOL"), ("int8", "KILN_I8")):
        case(
            name,
            f"{name}(x, axis=1, dtype='{dtype}', include_initial=True)",
            f"kiln_cumulative_options options = {{sizeof options, {macro}, true}}; kiln_{name}_ex(x, 1, &options)",
            x=[sample("int8"), sample("int8", (2, 0)), sample("int8", (2, 1, 3))],
        )
    case(name, f"{name}(x, axis=2)", f"kiln_{name}(x, 2)", x=sample(), raises=IndexError)
    case(short, c=f"kiln_{name}(kiln_reshape(x, KILN_SHAPE(-1)), 0)", x=layouts(scalar=True))
    case(short, f"{short}(x, 1)", f"kiln_{name}(x, 1)", x=sample("int16"))

for name, function in (("cumulative_max", np.maximum), ("cumulative_min", np.minimum)):
    along = {"text": f"{name}(x, axis=axis)", "c": f"kiln_{name}(x, axis)", "reference": function.accumulate}
    case(name, **along, x=each(ORDERED, (3, 40)) + layouts(), axis=1)
    case(name, **along, x=[np.array([4, np.nan, 9]), sample("int32", (50, 40), -999, 999)], axis=0)
    case(name, c=f"kiln_{name}(x, 0)", x=sample("complex64", (3,)), raises=TypeError)

SPARSE = [x * sample("bool") for x in each(ALL)]
OTHERS = [*layouts(), special(), np.zeros((2, 3)), np.array([0, 1j]), sample("bool", (7, 30, 45))]

case("count_nonzero", c="kiln_count_nonzero(x, KILN_ALL_AXES)", x=SPARSE + OTHERS)
case(
    "count_nonzero",
    "count_nonzero(x, axis=1, keepdims=True)",
    "kiln_count_nonzero(x, KILN_AXES_KEPT(1))",
    x=SPARSE,
)
case("flatnonzero", x=[*SPARSE, *OTHERS, sample(shape=())])
case("nonzero", c="kiln_array *at[2]; CHECK(kiln_nonzero(x, 2, at)); at[0], at[1]", x=SPARSE + layouts())
case("nonzero", c="kiln_array *at[3]; CHECK(kiln_nonzero(x, 3, at)); at[0], at[1], at[2]", x=OTHERS[-1])
case("nonzero", c="CHECK(kiln_nonzero(x, 0, NULL)); x", x=sample(shape=()), raises=ValueError)
