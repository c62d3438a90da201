import numpy as np

from . import ALL, INTEGER, case, each, layouts, sample

EVERY = each(ALL) + layouts(empty=False)
VALUES = each(ALL, 5, seed=1) + layouts(shape=(5,), empty=False)
ROWS = np.array([2, -1, 0, 2])
PLACES = sample("int64", (3, 5), -5, 4)

case("take", x=EVERY, i=ROWS, a=0)
case("take", x=sample(), i=[*each(INTEGER, (2, 2), -5, 4), np.zeros(0, int), np.array(1), -2], a=-1)
case("take", "take(x, i)", "kiln_take(kiln_ravel(x), i, 0)", x=sample(), i=np.array([14, -15]))
case(
    "take",
    x=sample(),
    i=[3, np.array([0, -4]), np.uint64([2**64 - 1]), np.array([0.0])],
    a=0,
    raises=IndexError,
)
case("take", x=sample(shape=(0, 2)), i=ROWS, a=0, raises=IndexError)

case("take_along_axis", x=EVERY, i=PLACES, a=1)
case("take_along_axis", x=sample(), i=[ROWS[:, None], ROWS[None], np.zeros((0, 5), int)], a=[0, -1, 0])
case("take_along_axis", x=sample(), i=ROWS, a=0, raises=ValueError)
case("take_along_axis", x=sample(), i=PLACES, a=0, raises=IndexError)

PUT = {"text": "put(x, i, v); x", "c": "CHECK(kiln_put(x, i, v)); x"}
case("put", **PUT, x=EVERY, i=np.array([14, 3, -1, 3, 0, 7, 8]), v=VALUES)
case("put", **PUT, x=sample(), i=[ROWS, ROWS, 4], v=[7, sample(), sample(shape=0)])
case("put", **PUT, x=sample(shape=()), i=np.array([0, -1]), v=sample(shape=2))
case("put", **PUT, x=sample(), i=[15, np.array([-16])], v=1, raises=IndexError)

ALONG = {"text": "put_along_axis(x, i, v, 1); x", "c": "CHECK(kiln_put_along_axis(x, i, v, 1)); x"}
case("put_along_axis", **ALONG, x=EVERY, i=PLACES, v=VALUES)
case("put_along_axis", **ALONG, x=sample(), i=PLACES, v=sample(shape=4), raises=ValueError)

ADD = {"text": "add_at(x, i, v); x", "c": "CHECK(kiln_add_at(x, i, v)); x", "scale": 30}
ADDED = "np.add.at(x, i, v); x"
case("add_at", **ADD, reference=ADDED, x=EVERY, i=ROWS, v=VALUES)
case("add_at", **ADD, reference=ADDED, x=sample("int8"), i=[1, sample("bool"), np.zeros(0, int)], v=100)
case("add_at", **ADD, x=each(["int8", "float32", "complex64"]), i=np.array([3]), v=1, raises=IndexError)
case(
    "add_at",
    "add_at(x, [1, 1, 0], 2); x",
    'CHECK(kiln_add_at(x, kiln_expr("[1, 1, 0]"), 2)); x',
    reference="np.add.at(x, [1, 1, 0], 2); x",
    x=sample(),
)
