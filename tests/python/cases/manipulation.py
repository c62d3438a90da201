import numpy as np

from . import ALL, case, each, layouts, sample

SOME = layouts(scalar=True)
EVERY = each(ALL) + layouts()

for name in ("concat", "stack"):
    TEXT, C = f"{name}([x, y, x], axis=a)", f"kiln_{name}(3, (kiln_array *[]){{x, y, x}}, a)"
    case(name, TEXT, C, x=EVERY, y=each(ALL, seed=1) + layouts("int32"), a=-1)
    case(name, TEXT, C, x=sample("uint8"), y=sample("int8"), a=[0, 1, -2])
    case(name, TEXT, C, x=sample(), y=[sample(shape=(2, 4)), sample(shape=5)], a=0, raises=ValueError)
    case(name, TEXT, C, x=sample(), y=sample(), a=3, raises=IndexError)
    case(name, f"{name}([])", f"kiln_{name}(0, NULL, 0)", raises=ValueError)
    PARTS = ", ".join(["x, y"] * 6)
    case(
        name,
        f"{name}([{PARTS}], 1)",
        f"kiln_{name}(12, (kiln_array *[]){{{PARTS}}}, 1)",
        x=layouts(),
        y=layouts("int8"),
    )
case(
    "concat",
    "concat([x, y], axis=None)",
    "kiln_concat(2, (kiln_array *[]){kiln_ravel(x), kiln_ravel(y)}, 0)",
    x=SOME,
    y=sample(shape=(2, 2)),
)

case("repeat", x=EVERY, n=2, a=1)
case(
    "repeat", x=sample(), n=[0, 1, 3, np.array(2), np.array([2]), np.uint8([2, 0, 3]), np.zeros(3, int)], a=0
)
case("repeat", "repeat(x, 2)", "kiln_repeat(kiln_ravel(x), 2, 0)", x=SOME)
case("repeat", x=sample(), n=[-1, np.array([1, -1, 1]), np.array([1, 2]), 2**62], a=0, raises=ValueError)
case("repeat", x=sample(), n=1.5, a=0, raises=TypeError)

case("tile", "tile(x, (2, 3))", "kiln_tile(x, KILN_SHAPE(2, 3))", x=each(ALL) + SOME)
case("tile", "tile(x, n)", "kiln_tile(x, KILN_SHAPE(n))", x=sample(), n=[0, 1, 2])
case("tile", "tile(x, -1)", "kiln_tile(x, KILN_SHAPE(-1))", x=sample(), raises=ValueError)
case("kron", x=each(ALL, (2, 3)), y=each(ALL, (3, 2), seed=1), scale=10)
case("kron", x=SOME, y=[sample("int8", 2), sample(), sample(shape=(2, 1, 2))])

case("roll", x=EVERY, n=2, a=1)
case("roll", x=sample(), n=[0, -1, 7, -(2**62)], a=0)
case("roll", "roll(x, 4)", "kiln_reshape(kiln_roll(kiln_ravel(x), 4, 0), kiln_shape_of(x))", x=SOME)
case("roll", "roll(x, (1, -2), (0, 1))", "kiln_roll(kiln_roll(x, 1, 0), -2, 1)", x=sample())

for mode in ("constant", "edge", "reflect", "symmetric", "wrap"):
    case(
        "pad",
        f"pad(x, ((1, 0), (7, 12)), '{mode}')",
        f"kiln_pad(x, KILN_SHAPE(1, 7), KILN_SHAPE(0, 12), KILN_PAD_{mode.upper()})",
        x=[*each(["bool", "float16", "complex64"]), *layouts(empty=False), sample(shape=(1, 2))],
    )
PAD = "kiln_pad_ex(x, KILN_SHAPE(2), KILN_SHAPE(1), KILN_PAD_CONSTANT, &(kiln_pad_options){sizeof(kiln_pad_options), KILN_ARG(v)})"
case("pad", "pad(x, (2, 1), constant_values=v)", PAD, x=EVERY, v=7)
case("pad", "pad(x, (2, 1), constant_values=v)", PAD, x=sample(), v=[sample(shape=2), sample(shape=(2, 2))])
case(
    "pad",
    "pad(x, n, 'edge')",
    "kiln_pad(x, KILN_SHAPE(n), KILN_SHAPE(n), KILN_PAD_EDGE)",
    x=[sample(), sample(shape=0), sample()],
    n=[-1, 1, 2**62],
    raises=ValueError,
)
