import numpy as np

from . import ALL, NUMERIC, case, each, sample, strided


def operands(*shapes, dtype="float32"):
    """`shapes` are those of x1 and x2 in turn."""
    return {
        "x1": [sample(dtype, shape, -2, 2) for shape in shapes[::2]],
        "x2": [sample(dtype, shape, -2, 2, seed=1) for shape in shapes[1::2]],
        "scale": 20,
    }


def every_type(first, second):
    return {"x1": each(ALL, first, -3, 3), "x2": each(ALL, second, -3, 3, seed=1), "scale": 20}


case("matmul", **every_type((2, 3), (3, 4)))
case("matmul", "x1 @ x2", **every_type((19, 21), (21, 35)))
case("matmul", **operands((5,), (5,), (5,), (2, 5, 3), (2, 3, 5), (5,), (2, 1, 12, 9), (3, 9, 11)))
case("matmul", **operands((12, 0), (0, 11), (0, 9), (9, 11), (0, 12, 9), (9, 11), (0, 12, 9), (0, 9, 11)))
case("matmul", **operands((4, 5, 20), (20, 24), (24, 20), (3, 20, 8), (10, 1100), (1100, 12), dtype="int32"))
case("matmul", x1=strided(sample("int8", (13, 18))), x2=strided(sample("float64", (18, 14))), scale=500)
for left, right in (("x1.T", "x2"), ("x1", "x2.T"), ("x1.T", "x2.T")):
    in_c = [f"kiln_matrix_transpose({x[:2]})" if x.endswith("T") else x for x in (left, right)]
    case("matmul", f"{left} @ {right}", f"kiln_matmul({', '.join(in_c)})", **operands((37, 37), (37, 37)))
case("matmul", **operands((2, 3), (4, 2), (), (3,), (2, 3, 3), (4, 3, 3)), raises=ValueError)

INTO = (
    "matmul_into(out, x1, x2, alpha=2, beta=3); out",
    "CHECK(kiln_matmul_into(out, x1, x2, 2, 3)); out",
)
for rows, inner, columns in ((2, 3, 4), (33, 40, 35)):
    case(
        "matmul_into",
        *INTO,
        reference="2 * (x1 @ x2) + 3 * out",
        out=each(NUMERIC, (rows, columns), -3, 3),
        x1=each(NUMERIC, (rows, inner), -3, 3, seed=1),
        x2=each(NUMERIC, (inner, columns), -3, 3, seed=2),
        scale=100,
    )
case("matmul_into", *INTO, out=np.ones((2, 2)), x1=np.ones((2, 3)), x2=np.ones((3, 3)), raises=ValueError)
case("matmul_into", *INTO, out=np.ones((2, 2), int), x1=np.eye(2), x2=np.eye(2), raises=TypeError)
case(
    "set_tf32",
    "set_tf32(True); set_tf32(False)",
    "kiln_set_tf32(true); kiln_set_tf32(false)",
    reference="True",
)

case("dot", **every_type((2, 3, 4), (5, 4, 2)))
case("dot", **every_type((), (3,)))
case("dot", **operands((40,), (40,), (3, 4), (4,), (4,), (4, 3), (3, 0), (0, 2)))
case("dot", **operands((2, 3), (2, 3)), raises=ValueError)

case("outer", **every_type((3,), (4,)))
case("outer", **operands((2, 3), (), (0,), (2, 2)))

case(
    "tensordot",
    c="kiln_tensordot(x1, x2, KILN_AXES(-2, -1), KILN_AXES(0, 1))",
    **every_type((2, 3, 4), (3, 4, 5)),
)
case(
    "tensordot",
    "tensordot(x1, x2, axes=((2, 0), (1, 2)))",
    "kiln_tensordot(x1, x2, KILN_AXES(2, 0), KILN_AXES(1, 2))",
    **operands((3, 14, 4), (11, 4, 3, 2), (0, 2, 4), (1, 4, 0)),
)
case(
    "tensordot",
    "tensordot(x1, x2, axes=0)",
    "kiln_axes none = {0}; kiln_tensordot(x1, x2, none, none)",
    **operands((2, 3), (4,), (), ()),
)
case(
    "tensordot",
    "tensordot(x1, x2, axes=((0, 1), 0))",
    "kiln_tensordot(x1, x2, KILN_AXES(0, 1), KILN_AXES(0))",
    **operands((3, 3), (3, 3)),
    raises=ValueError,
)

case("vecdot", c="kiln_vecdot(x1, x2, -1)", **every_type((2, 1, 5), (3, 5)))
case(
    "vecdot",
    "vecdot(x1, x2, axis=-2)",
    "kiln_vecdot(x1, x2, -2)",
    **operands((2, 40, 3), (40, 1), (0, 3), (0, 3)),
)
case("vecdot", c="kiln_vecdot(x1, x2, -1)", x1=np.ones(3), x2=np.ones(1), raises=ValueError)


def einsum(subscripts, **more):
    names = [name for name in more if name not in ("scale", "raises")]
    arguments = ", ".join([f'"{subscripts}"', *names])
    case("einsum", f"einsum({arguments})", f"kiln_einsum({arguments})", **more)


einsum("bij,kjb->kbi", **every_type((2, 3, 4), (5, 4, 2)))
einsum("...ii", x=each(ALL, (2, 3, 3), -3, 3), scale=20)
einsum("i...j,...j", **operands((2, 3, 4), (5, 1, 4), (2, 1), (3,), (0, 3), (3,), (2, 0), (0,)))
einsum("ij,jk,lk->il", **operands((2, 3), (3, 4)), x3=strided(sample(shape=(5, 4), low=-1, high=1)))
einsum("ij,jk", **operands((2, 3), (4, 2), (3,), (3, 3)), raises=ValueError)
