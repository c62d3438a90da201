import numpy as np

from . import ALL, NUMERIC, case, each, layouts, sample

CUBES = each(ALL, (2, 3, 4)) + layouts(shape=(2, 3, 4))
SOME = CUBES[-3:]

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

case(
    "reshape",
    "reshape(x.T, -1, copy=False)",
    "kiln_reshape_ex(kiln_matrix_transpose(x), KILN_SHAPE(-1), &(kiln_reshape_options){sizeof(kiln_reshape_options), true})",
    x=sample(),
    raises=ValueError,
)
case(
    "reshape",
    "y = reshape(x, -1, copy=True); y[0] = 77; x, y",
    "kiln_array *y = kiln_copy(kiln_ravel(x)); CHECK(kiln_set_index(y, 0, 77)); x, y",
    x=sample(),
)
case("ravel", x=CUBES + [sample(shape=())])
case(".flatten", "x.flatten()", "kiln_copy(kiln_ravel(x))", x=SOME)
case(
    "expand_dims",
    "expand_dims(x, (0, -1))",
    "kiln_expand_dims(x, KILN_AXES(0, -1))",
    x=SOME + [sample(shape=())],
)
case("expand_dims", "expand_dims(x, 3)", "kiln_expand_dims(x, KILN_AXES(3))", x=sample(), raises=IndexError)
case(
    "squeeze", c="kiln_squeeze(x, KILN_ALL_AXES)", x=[sample(shape=s) for s in [(1, 3, 1), (1,), (), (0, 1)]]
)
case("squeeze", "squeeze(x, -1)", "kiln_squeeze(x, KILN_AXES(-1))", x=sample(shape=(1, 3, 1)))
case("squeeze", "squeeze(x, 1)", "kiln_squeeze(x, KILN_AXES(1))", x=sample(), raises=ValueError)
case("moveaxis", "moveaxis(x, 0, -1)", "kiln_moveaxis(x, KILN_AXES(0), KILN_AXES(-1))", x=SOME)
case("moveaxis", "moveaxis(x, (2, 0), (0, 1))", "kiln_moveaxis(x, KILN_AXES(2, 0), KILN_AXES(0, 1))", x=SOME)
case(
    "moveaxis",
    "moveaxis(x, (0, 1), 0)",
    "kiln_moveaxis(x, KILN_AXES(0, 1), KILN_AXES(0))",
    x=sample(),
    raises=ValueError,
)
case("swapaxes", x=sample(shape=(2, 3, 4)), a=[0, -1, 1], b=[2, 1, -2])
case("flip", c="kiln_flip(x, KILN_ALL_AXES)", x=CUBES)
case(
    "flip",
    "y = flip(x, -1); y[0, 0] = 77; x",
    'CHECK(kiln_assign(kiln_slice(kiln_flip(x, KILN_AXES(-1)), "0, 0"), 77)); x',
    x=sample(),
)

THREE = "kiln_array *p[3]; CHECK({}); p[0], p[1], p[2]"
case("unstack", "unstack(x, axis=1)", THREE.format("kiln_unstack(x, 1, 3, p)"), x=SOME)
case("unstack", "unstack(x)", THREE.format("kiln_unstack(x, 0, 3, p)"), x=sample(shape=()), raises=ValueError)
case("split", "split(x, 3, axis=1)", THREE.format("kiln_split(x, 3, NULL, 1, p)"), x=SOME)
case(
    "split",
    "split(x, [a, b], -1)",
    THREE.format("kiln_split(x, 3, (int64_t[]){a, b}, -1, p)"),
    x=sample(),
    a=[1, 4, -2, 0],
    b=[3, 2, 9, -9],
)
case("split", "split(x, 3, 1)", THREE.format("kiln_split(x, 3, NULL, 1, p)"), x=sample(), raises=ValueError)

DIAGONALS = {
    "x": sample(shape=(3, 4, 5)),
    "k": [0, 2, -1, 9, -9],
    "a": [0, -1, 2, 0, 1],
    "b": [1, 0, 1, 2, 2],
}
case("diagonal", **DIAGONALS)
case("diagonal", x=sample(), k=0, a=1, b=-1, raises=ValueError)
case("trace", **DIAGONALS, scale=10)
case("trace", c="kiln_trace(x, 0, 0, 1)", x=each(ALL), scale=10)
case(
    "trace",
    "trace(x, dtype=float32)",
    "kiln_astype(kiln_trace(x, 0, 0, 1), KILN_F32)",
    x=sample("int8"),
)

PAIR = "kiln_array *p[] = {x, y}; CHECK(kiln_broadcast_arrays(2, p, p)); p[0], p[1]"
case("broadcast_arrays", c=PAIR, x=sample("int8", (3, 1)), y=layouts(empty=False, scalar=True))
case("broadcast_arrays", c=PAIR, x=sample(shape=2), y=sample(), raises=ValueError)
case(
    "broadcast_shapes",
    "broadcast_shapes((3, 1), 5, ())",
    "kiln_shape s; CHECK(kiln_broadcast_shapes(2, (kiln_shape[]){KILN_SHAPE(3, 1), KILN_SHAPE(5)}, &s));"
    "s.extents[0], s.extents[1]",
)

# Bytes from 1 to 63 make no NaN in any type.
BYTES = sample("uint8", (2, 32), 1, 63)
SEEN = [
    (a, b) for a in ("uint8", "float16", "int32", "float64", "complex64", "complex128") for b in NUMERIC[3::2]
]
VIEW = {
    "text": "x.view(like.dtype)",
    "c": "kiln_view(x, kiln_dtype_of(like))",
    "tolerance": 0,
    "widen": False,
}
case("view", **VIEW, x=[BYTES.view(a) for a, _ in SEEN], like=[np.zeros(0, b) for _, b in SEEN])
case("view", **VIEW, x=[sample("bool", 4), sample(shape=()), sample(shape=(0, 4))], like=np.zeros(0, "int32"))
case("view", **VIEW, x=sample("uint8", low=0, high=1), like=np.zeros(0, "bool"))
case("view", **VIEW, x=[sample("uint8"), sample("float64", ())], like=np.zeros(0, "int32"), raises=ValueError)
