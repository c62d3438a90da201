from . import ALL, case, each, layouts, sample

SHAPES = layouts(scalar=True)

case("dtype", c="DTYPE(kiln_dtype_of(x))", reference="x.dtype", x=each(ALL), widen=False)
case("ndim", x=SHAPES)
case("size", x=SHAPES)
case("shape", c="kiln_shape_of(x).extents[0], kiln_shape_of(x).extents[1]", x=layouts())
case("len", c="kiln_extent(x, 0)", x=layouts())
case("item", reference="x.item()", x=each(["float16", "float32", "float64"], (1, 1)), tolerance=0)
case(
    "item",
    c="int64_t value; CHECK(kiln_get_i64(x, &value)); value",
    reference="x.item()",
    x=sample("int8", ()),
)
case(
    "eval",
    "y = x + 1; eval(y); y",
    "kiln_array *y = kiln_add(x, 1); CHECK(kiln_eval(y)); y",
    reference="x + 1",
    x=SHAPES,
)
case("synchronize", "synchronize(); x", "CHECK(kiln_synchronize()); x", reference="x", x=sample())
case("to_device", "to_device(x, 'cpu')", 'kiln_to_device(x, "cpu")', reference="x", x=each(ALL) + SHAPES)
case(
    "device",
    "device(to_device(x, 'cpu'))",
    'TEXT(kiln_device_of(kiln_to_device(x, "cpu")))',
    reference="x.device",
    x=sample(),
)
