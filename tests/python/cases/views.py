from . import ALL, case, each, layouts, sample

CUBES = each(ALL, (2, 3, 4)) + layouts(shape=(2, 3, 4))

case(
    "broadcast_to",
    "broadcast_to(x, (2, 3, 5))",
    "kiln_broadcast_to(x, KILN_SHAPE(2, 3, 5))",
    x=each(ALL, (3, 1)) + layouts(empty=False, scalar=True),
)
case("matrix_transpose", x=CUBES)
case("permute_dims", "permute_dims(x, (2, 0, 1))", "kiln_permute_dims(x, KILN_AXES(2, 0, 1))", x=CUBES)
case("reshape", "reshape(x, (-1, 6))", "kiln_reshape(x, KILN_SHAPE(-1, 6))", x=CUBES)
case("reshape", "reshape(x, (4, 4))", "kiln_reshape(x, KILN_SHAPE(4, 4))", x=sample(), raises=ValueError)
case(".reshape", "x.reshape(4, -1)", "kiln_reshape(x, KILN_SHAPE(4, -1))", x=CUBES)
case("transpose", c="kiln_permute_dims(x, KILN_AXES(2, 1, 0))", x=CUBES)
case(".transpose", "x.transpose(1, 0, 2)", "kiln_permute_dims(x, KILN_AXES(1, 0, 2))", x=CUBES)
