import numpy as np

from . import ALL, ORDERED, case, each, layouts, sample, special

for name in ("all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "sum"):
    has_identity = name in ("all", "any", "prod", "sum")
    dtypes = ALL if has_identity or name == "mean" else ORDERED
    close = {"scale": 9 * (name in ("mean", "sum")), "tolerance": 16 * (name in ("mean", "prod", "sum"))}
    whole = [*layouts(empty=has_identity, scalar=True), special(), sample("float64", (700,), 0.5, 1.5)]
    case(name, c=f"kiln_{name}(x, KILN_ALL_AXES)", x=whole, **close)
    case(name, f"{name}(x, axis=0)", f"kiln_{name}(x, KILN_AXES(0))", x=each(dtypes), **close)
    kept = f"kiln_{name}(x, KILN_AXES_KEPT(-1))"
    case(name, f"{name}(x, axis=-1, keepdims=True)", kept, x=layouts(), **close)
    case(name, f"{name}(x, axis=2)", f"kiln_{name}(x, KILN_AXES(2))", x=sample(), raises=IndexError)

for name in ("mean", "prod", "sum"):
    case(
        name,
        f"{name}(x, axis=(0, 2), dtype=float64)",
        f"kiln_reduction_options wide = {{sizeof wide, KILN_F64}}; kiln_{name}_ex(x, KILN_AXES(0, 2), &wide)",
        x=each(["int8", "float32"], (2, 3, 4)),
        scale=9,
    )

for name in ("argmax", "argmin", "max", "min"):
    case(name, c=f"kiln_{name}(x, KILN_ALL_AXES)", x=np.zeros(0), raises=ValueError)
