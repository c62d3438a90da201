"""Writes random array programs, as lines of Python, each step from a seed of its own.

Each line is run at once by NumPy and by Kiln, unfused. The two must agree, and where rounding may differ NumPy
then takes Kiln's bits. So every value is known exactly, and a fused run must repeat it bit for bit.
"""

import functools
import math
import random

import ml_dtypes
import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"] + ["float32"] * 5 + ["int32"] * 2
SHORT_REDUCTION = 16

# How often each kind of step is taken.
STEPS = {"new": 1, "index": 3, "permute": 3, "reshape": 3, "broadcast": 2, "share": 1}
STEPS |= {"cast": 2, "unary": 3, "binary": 6, "number": 2, "where": 1, "stencil": 2}
STEPS |= {"reduce": 7, "pairwise": 1, "scan": 1, "gather": 2, "concatenate": 2, "roll": 1}
STEPS |= {"mask": 1, "product": 1, "sort": 0.5, "pad": 1}
STEPS |= {"write": 5, "scatter": 1, "read": 1, "evaluate": 1, "drop": 3}

# By the kinds of type that take them. The inexact ones are within a few ulp of NumPy.
UNARY = {
    "-{}": "iufc",
    "~{}": "biu",
    "abs({})": "iuf",
    "xp.floor({})": "f",
    "xp.sqrt({})": "f",
    "xp.square({})": "iuf",
    "xp.sign({})": "iuf",
    "xp.isnan({})": "fc",
    "xp.conj({})": "c",
    "xp.imag({}).copy()": "c",
    "{}.copy()": "biufc",
}
INEXACT_UNARY = {"xp.sin({})": "f", "xp.exp({})": "f", "xp.tanh({})": "f", "xp.log1p({})": "f"}
IN_PLACE = {"+": "biufc", "-": "iufc", "*": "biuf", "/": "f", "//": "iu", "%": "iu", "^": "biu", "&": "biu"}
BINARY = {f"{{}} {operator} {{}}": kinds for operator, kinds in IN_PLACE.items()} | {
    "{} < {}": "biuf",
    "{} != {}": "biufc",
    "{} >> {}": "iu",
    "xp.maximum({}, {})": "iuf",
    "{0} + {1} + {0}": "iufc",
    "{0} * {1} - {1}": "iuf",
}


def kind_of(dtype):
    return "f" if dtype.name == "bfloat16" else dtype.kind


def widened(x):
    return x.astype({"f": np.float64, "c": np.complex128}.get(kind_of(x.dtype), x.dtype))


def data(seed, shape, dtype, are_whole):
    """Small whole numbers, whose sums are exact in any order, or values from all over the type."""
    source, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "c":
        real, imaginary = (data(seed + part, shape, "float64", are_whole) for part in range(2))
        return np.stack([real, imaginary], -1).view(complex).reshape(shape).astype(dtype)
    if dtype.kind == "b" or are_whole:
        return np.array(source.integers(0 if dtype.kind in "bu" else -3, 4, shape)).astype(dtype)
    if dtype.kind in "iu":
        return np.array(
            source.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        )
    values = np.array(source.normal(0, 4, shape))
    if seed % 4 == 0 and values.size:
        values.flat[source.integers(0, values.size, 4)] = [np.nan, np.inf, -0.0, 1e-40]
    return values.astype(dtype)


def indices(seed, shape, extent):
    return np.array(np.random.default_rng(seed).integers(-extent, extent, shape))


class Reference:
    """NumPy, but with Kiln's rules where NumPy has none or is less accurate."""

    def __getattr__(self, name):
        return getattr(np, name)

    def astype(self, x, dtype):
        if kind_of(x.dtype) != "f" or np.dtype(dtype).kind not in "iu":
            return x.astype(dtype)
        least, most, wide = np.iinfo(dtype).min, np.iinfo(dtype).max, widened(x)
        inside = np.where((wide > least) & (wide < most), wide, 0).astype(dtype)
        return np.where(wide >= most, most, np.where(wide <= least, least, inside))

    def _total(self, function, x, **options):
        if kind_of(x.dtype) not in "fc":
            return function(x, **options)
        longest = np.promote_types(widened(x).dtype, np.longdouble)
        return (
            np.asarray(function(widened(x).astype(longest), **options))
            .astype(widened(x).dtype)
            .astype(x.dtype)
        )

    def sum(self, x, **options):
        return self._total(np.sum, x, **options)

    def mean(self, x, **options):
        return self._total(np.mean, x, **options)

    def from_dlpack(self, x, **_):
        return x[...]


def assert_same_bits(actual, expected):
    """The sign and payload of NaN aside."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.tobytes() == expected.tobytes():
        return
    actual, expected = widened(actual), widened(expected)
    for part in (np.real, np.imag):
        np.testing.assert_array_equal(part(actual), part(expected))
        signs_differ = np.signbit(part(actual)) != np.signbit(part(expected))
        assert not (signs_differ & (part(expected) == 0)).any(), "a zero has the other sign"


def assert_close(actual, expected, ulps, magnitude=0.0):
    """Within `ulps` roundings of the larger of each value and `magnitude`."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.tobytes() == expected.tobytes():
        return
    if not ulps or kind_of(expected.dtype) not in "fc":
        np.testing.assert_array_equal(widened(actual), widened(expected))
        return
    limits = ml_dtypes.finfo(expected.dtype)
    actual, expected = widened(actual), widened(expected)
    scale = np.maximum(np.maximum(abs(expected), magnitude), float(limits.tiny))
    is_close = (abs(actual - expected) <= ulps * float(limits.eps) * scale) | (actual == expected)
    may_overflow = (scale > float(limits.max) / 2) & ~np.isinf(expected)
    is_close |= may_overflow | (~np.isfinite(actual) & ~np.isfinite(expected))
    assert is_close.all(), f"{actual[~is_close][:5]} should be {expected[~is_close][:5]}"


def namespace(xp):
    return {"xp": xp, "data": data, "indices": indices}


def run_line(line, names):
    exec(line, names)  # noqa: S102 - the lines are this file's own, and a failure prints them as a script.


def subscript(entries):
    def spell(entry):
        if not isinstance(entry, slice):
            return "..." if entry is Ellipsis else str(entry)
        return ":".join("" if part is None else str(part) for part in (entry.start, entry.stop, entry.step))

    return "[" + ", ".join(map(spell, entries)) + "]"


class Writer:
    """Grows a program. `checks` has, for a line's number, what to read after it and how to judge that."""

    def __init__(self, xp, largest, seed):
        self.xp, self.seed, self.random = xp, seed, random.Random(seed)
        # A program with a few favourite steps and types goes deeper than one that mixes them all evenly.
        self.largest = largest if self.chance(0.7) else self.random.choice([20, 200, 2000])
        self.weights = {step: weight * self.random.choice([0.1, 1, 1, 4]) for step, weight in STEPS.items()}
        self.dtypes = self.random.sample(DTYPES, self.random.choice([1, 2, 4, len(DTYPES)]))
        self.lines, self.checks, self.live = [], {}, []
        self.reference, self.unfused = namespace(Reference()), namespace(xp)

    # ---- Running lines ----

    def run(self, line):
        self.lines.append(line)
        run_line(line, self.reference)
        run_line(line, self.unfused)

    def define(self, expression, *, is_view=False, ulps=0, magnitude=0.0):
        name = f"v{len(self.lines)}"
        self.run(f"{name} = {expression}")
        self.xp.eval(self.unfused[name])
        actual = np.asarray(self.unfused[name])
        assert_close(actual, np.asarray(self.reference[name]), ulps, magnitude)
        if not is_view:
            self.reference[name] = actual
        self.live.append(name)
        return name

    def write(self, line, target):
        self.run(line)
        assert_same_bits(np.asarray(self.unfused[target]), self.value(target))

    def read(self, name):
        expected = self.value(name).copy()
        assert_same_bits(np.asarray(self.unfused[name]), expected)
        self.check(name, lambda actual: assert_same_bits(actual, expected))

    def check(self, name, judge):
        self.checks[len(self.lines)] = name, judge
        self.lines.append(f"# read {name}")

    def drop(self, name):
        self.live.remove(name)
        self.run(f"del {name}")

    # ---- Choosing ----

    def value(self, name):
        return self.reference[name]

    def kind(self, name):
        return kind_of(self.value(name).dtype)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, is_fit=lambda x: True):
        """A live array, most often a recent one; or a new one, which is writable and has elements and axes."""
        fit = [name for name in self.live if is_fit(self.value(name))]
        if not fit:
            return self.new_array(self.new_shape())
        return fit[-1] if self.chance(0.5) else self.random.choice(fit)

    def pick_with_axis(self, is_fit=lambda x: True):
        name = self.pick(lambda x: x.size and x.ndim and is_fit(x))
        return name, self.random.randrange(self.value(name).ndim)

    def new_shape(self):
        least = self.largest / 10 if self.chance(0.6) else 1
        left = math.exp(self.random.uniform(math.log(least), math.log(self.largest)))
        shape = []
        for axes_left in range(self.random.choice([1, 2, 2, 2, 3, 3, 4]), 0, -1):
            extent = left ** (1 / axes_left)
            if axes_left > 1 and self.chance(0.6):
                extent = self.random.choice([1, 2, 3, 4, 5, 8, 16, 17, 33, 64, 100])
            multiple = self.random.choice([1, 1, 4, 16])
            shape.append(max(1, int(extent) // multiple * multiple or int(extent)))
            left /= shape[-1]
        self.random.shuffle(shape)
        return tuple(shape)

    def new_array(self, shape, dtype=None):
        """Often a view of something larger, to have offsets, gaps and another order of axes."""
        dtype, rank = dtype or self.random.choice(self.dtypes), len(shape)
        order = self.random.sample(range(rank), rank) if self.chance(0.3) else list(range(rank))
        stored, index = [], []
        for extent in (shape[axis] for axis in order):
            start, step = self.random.choice([(0, 1)] * 8 + [(1, 1), (3, 1), (4, 1), (0, 2)])
            stored.append(start + extent * step)
            index.append(slice(start, None, step))
        source = (
            f"xp.asarray(data({self.random.randrange(1000)}, {tuple(stored)}, '{dtype}', {self.chance(0.6)}))"
        )
        if self.chance(0.1):
            source = f"xp.astype(xp.arange({math.prod(stored)}) % 7, '{dtype}').reshape({tuple(stored)})"
        back = tuple(order.index(axis) for axis in range(rank))
        return self.define(f"xp.permute_dims({source}{subscript([*index, ...])}, {back})", is_view=True)

    def new_slice(self, extent, count=None):
        if count is None:
            count = self.random.choice(
                [extent, extent - 1, extent - 2, extent // 2, self.random.randint(0, extent)]
            )
            count = max(count, 0 if self.chance(0.1) else min(extent, 1))
        if count == 0:
            return slice(0, 0)
        step = self.random.choice([step for step in (1, 1, 1, 2, 3) if (count - 1) * step < extent])
        first = self.random.randrange(extent - (count - 1) * step)
        last = first + (count - 1) * step
        return (
            slice(last, first - 1 if first else None, -step)
            if self.chance(0.2)
            else slice(first, last + 1, step)
        )

    def windows(self, name, count):
        """Views of one shape, which may overlap."""
        shape, is_small = self.value(name).shape, self.chance(0.3)
        sizes = [
            len(range(extent)[self.new_slice(extent)]) if self.chance(0.7) else extent for extent in shape
        ]
        sizes = [(size + 3) // 4 if is_small else size for size in sizes]
        indexes = ([*map(self.new_slice, shape, sizes), ...] for _ in range(count))
        return [self.define(name + subscript(index), is_view=True) for index in indexes]

    def alias(self, name):
        """A second array over the same memory."""
        return self.define(f"xp.from_dlpack({name}, is_not_written_outside={self.chance(0.7)})", is_view=True)

    def cast(self, name, dtype):
        if self.value(name).dtype == dtype:
            return name
        if self.kind(name) == "c" and np.dtype(dtype).kind not in "bc":
            name = self.define(f"xp.real({name}).copy()")
        # ml_dtypes rounds twice on the way to bfloat16.
        return self.define(f"xp.astype({name}, '{dtype}')", ulps=int(dtype == "bfloat16"))

    def partner(self, shape, other_than=None):
        """An array that broadcasts to the shape."""

        def fits(x):
            extents = zip(x.shape[::-1], shape[::-1], strict=False)
            return x.ndim <= len(shape) and all(own in (1, other) for own, other in extents)

        fit = [name for name in self.live if name != other_than and fits(self.value(name))]
        if fit and self.chance(0.75):
            return fit[-1] if self.chance(0.5) else self.random.choice(fit)
        shape = shape[self.random.choice([0, 0, self.random.randint(0, len(shape))]) :]
        return self.new_array(tuple(1 if self.chance(0.2) else extent for extent in shape))

    def of_kinds(self, table, kind):
        return self.random.choice([entry for entry, kinds in table.items() if kind in kinds])

    def combine(self, x, y):
        dtypes = self.value(x).dtype, self.value(y).dtype
        if self.chance(0.5) or "bfloat16" in dtypes or set(map(kind_of, dtypes)) == {"i", "u"}:
            y = self.cast(y, dtypes[0].name)
        common = np.result_type(self.value(x), self.value(y))
        operands = self.random.sample([x, y], 2)
        form = self.of_kinds(BINARY, kind_of(common))
        return self.define(form.format(*operands))

    # ---- Steps ----

    def step_new(self):
        self.new_array(self.new_shape())

    def step_index(self):
        name, entries = self.pick(), []
        for extent in self.value(name).shape:
            if self.chance(0.05) and self.value(name).ndim < 5:
                entries.append(None)
            is_integer = extent and self.chance(0.15)
            entries.append(self.random.randrange(-extent, extent) if is_integer else self.new_slice(extent))
        self.define(name + subscript([*entries, ...]), is_view=True)

    def step_permute(self):
        name = self.pick()
        rank = self.value(name).ndim
        self.define(f"xp.permute_dims({name}, {tuple(self.random.sample(range(rank), rank))})", is_view=True)

    def step_reshape(self):
        name, _ = self.pick_with_axis()
        left, shape = self.value(name).size, []
        for _ in range(self.random.randrange(4)):
            shape.append(self.random.choice([d for d in range(1, 130) if left % d == 0]))
            left //= shape[-1]
        shape.insert(self.random.randint(0, len(shape)), left)
        self.define(f"xp.reshape({name}, {tuple(shape)})", is_view=True)

    def step_broadcast(self):
        name = self.pick(lambda x: x.ndim < 5)
        shape = list(self.value(name).shape)
        axis = self.random.randint(0, len(shape))
        room = max(2, self.largest // max(1, self.value(name).size))
        shape.insert(axis, min(room, self.random.choice([2, 3, 4, 17, 40, 300])))
        if math.prod(shape) > 2 * self.largest:
            return
        index = subscript([slice(None)] * axis + [None])
        wide = self.define(f"xp.broadcast_to({name}{index}, {tuple(shape)})", is_view=True)
        if self.chance(0.7):
            self.combine(wide, self.partner(tuple(shape), wide))

    def step_cast(self):
        self.cast(self.pick(), self.random.choice(self.dtypes))

    def step_unary(self):
        name = self.pick()
        if self.kind(name) == "f" and self.chance(0.3):
            self.define(self.of_kinds(INEXACT_UNARY, "f").format(name), ulps=6)
        else:
            self.define(self.of_kinds(UNARY, self.kind(name)).format(name))

    def step_binary(self):
        name = self.pick()
        self.combine(name, self.partner(self.value(name).shape, name))

    def step_number(self):
        name = self.pick()
        if self.value(name).dtype != "bfloat16":
            number = self.random.choice([0, 1, 2, 3, 7] + [0.1, -2.5] * (self.kind(name) in "fc"))
            self.define(f"{name} {self.random.choice('+-*' if self.kind(name) != 'c' else '+-')} {number}")

    def step_where(self):
        name = self.pick()
        shape, dtype = self.value(name).shape, self.value(name).dtype.name
        condition = self.cast(self.partner(shape), "bool")
        self.define(f"xp.where({condition}, {name}, {self.cast(self.partner(shape, name), dtype)})")

    def step_stencil(self):
        functools.reduce(self.combine, self.windows(self.pick(), self.random.randint(2, 5)))

    def step_reduce(self):
        name, axis = self.pick_with_axis()
        axes = tuple(other for other in range(self.value(name).ndim) if other == axis or self.chance(0.3))
        # Going round again gives stages over the same rows, as in softmax.
        while (result := self.reduce(name, axes, keeps := self.chance(0.7))) and keeps and self.chance(0.7):
            name = self.combine(name, result)
            if self.chance(0.5):
                break

    def step_pairwise(self):
        """Reductions, one inside the other, of a cube that is larger than what it is made from."""
        count = self.random.choice([2, 3, 8, 16, 17, 20, 64])
        rows = self.random.choice([3, 10, 40, 130])
        x = self.new_array((max(1, self.random.randint(0, 4 * self.largest) // rows // count), 1, count))
        cube = self.combine(x, self.new_array((rows, count)))
        totals = [self.reduce(cube, (2,), False) for _ in range(self.random.randint(1, 2))]
        self.drop(cube)
        if all(totals):
            self.reduce(self.combine(totals[0], totals[-1]), (self.random.randrange(2),), self.chance(0.5))

    def reduce(self, name, axes, keeps):
        functions = ["sum", "sum", "sum", "mean", "any", "all"]
        functions += ["max", "min", "argmax", "argmin"] * (self.kind(name) != "c")
        functions += ["prod"] * (self.kind(name) in "iu")
        function = self.random.choice(functions)
        if function == "mean" or (function == "sum" and self.kind(name) in "fc"):
            return self.floating_total(function, name, axes, keeps)
        if function.startswith("arg"):
            axes = None if len(axes) == self.value(name).ndim else axes[-1]
        return self.define(f"xp.{function}({name}, axis={axes}, keepdims={keeps})")

    def floating_total(self, function, name, axes, keeps):
        """A total that depends on the order of a long sum may differ when fused, so it is read and dropped."""
        x = self.value(name)
        x = widened(x) if self.kind(name) in "fc" else x.astype(np.float64)
        is_short = math.prod(x.shape[axis] for axis in axes) <= SHORT_REDUCTION
        is_exact = (x == np.round(x)).all() and abs(x).sum(axes).max() < 2**24
        magnitude = 0.0 if is_exact else getattr(abs(x), function)(axes, keepdims=keeps)
        result = self.define(
            f"xp.{function}({name}, axis={axes}, keepdims={keeps})", ulps=16, magnitude=magnitude
        )
        if is_short or is_exact:
            return result
        expected = self.value(result)
        self.live.remove(result)
        self.check(result, lambda actual: assert_close(actual, expected, 32, magnitude))
        return None

    def step_gather(self):
        name, axis = self.pick_with_axis()
        x = self.value(name)
        count = self.random.choice([1, 3, x.shape[axis] // 2 + 1, x.shape[axis] + 1])
        if x.size // x.shape[axis] * count > 2 * self.largest:
            return
        picked = f"xp.asarray(indices({self.random.randrange(1000)}, ({count},), {x.shape[axis]}))"
        self.define(f"xp.take({name}, {picked}, axis={axis})")

    def step_concatenate(self):
        name, axis = self.pick_with_axis(lambda x: x.size <= self.largest)
        x, parts = self.value(name), [name]
        for _ in range(self.random.randint(1, 2)):
            index = subscript([slice(None)] * axis + [self.new_slice(x.shape[axis])])
            parts.append(self.define(name + index, is_view=True))
            if self.chance(0.5):
                parts[-1] = self.new_array(self.value(parts[-1]).shape, x.dtype.name)
        self.random.shuffle(parts)
        self.define(f"xp.concat([{', '.join(parts)}], axis={axis})")

    def step_roll(self):
        name, axis = self.pick_with_axis()
        self.define(f"xp.roll({name}, {self.random.randint(-5, 5)}, axis={self.random.choice([axis, None])})")

    def step_scan(self):
        name, axis = self.pick_with_axis()
        name = name if self.kind(name) in "iu" else self.cast(name, "int32")
        self.define(f"xp.cumulative_sum({name}, axis={axis})")

    def step_pad(self):
        name, _ = self.pick_with_axis(lambda x: x.size <= self.largest)
        widths = tuple((self.random.randrange(3), self.random.randrange(3)) for _ in self.value(name).shape)
        mode = self.random.choice(["constant", "constant", "edge", "reflect", "wrap"])
        if math.prod(extent + 4 for extent in self.value(name).shape) <= 4 * self.largest:
            self.define(f"xp.pad({name}, {widths}, mode='{mode}')")

    def step_sort(self):
        name, axis = self.pick_with_axis()
        name = name if self.kind(name) in "iu" else self.cast(name, "int16")
        self.define(f"xp.{self.random.choice(['sort', 'argsort'])}({name}, axis={axis}, stable=True)")

    def step_product(self):
        """Of integers, which wrap to the same value in any order."""
        name, _ = self.pick_with_axis()
        name = name if self.kind(name) in "iu" else self.cast(name, "int32")
        x, columns = self.value(name), self.random.choice([1, 2, 5, 20])
        if max(x.size // x.shape[-1], x.shape[-1]) * columns <= 2 * self.largest:
            self.define(f"{name} @ {self.new_array((x.shape[-1], columns), x.dtype.name)}")

    def step_mask(self):
        name, _ = self.pick_with_axis()
        x = self.value(name)
        mask = f"xp.broadcast_to({self.cast(self.partner(x.shape), 'bool')}, {x.shape}).copy()"
        if x.flags.writeable and self.chance(0.5):
            self.write(f"{name}[{mask}] = 1", name)
        else:
            self.define(f"{name}[{mask}]")

    def step_scatter(self):
        name, axis = self.pick_with_axis(lambda x: x.flags.writeable)
        x = self.value(name)
        shape = list(x.shape)
        shape[axis] = self.random.choice([1, 3, x.shape[axis]])
        if math.prod(shape) > 2 * self.largest:
            return
        source = self.cast(self.partner(tuple(shape)), x.dtype.name)
        picked = f"xp.asarray(indices({self.random.randrange(1000)}, ({shape[axis]},), {x.shape[axis]}))"
        self.store(f"{name}[{':, ' * axis}{picked}] = {source}", name, source)

    def store(self, line, target, source):
        """NumPy misses some overlaps between a target and its source, so it is given a copy."""
        original = self.reference[source]
        if source != target:
            self.reference[source] = original.copy()
        self.write(line, target)
        self.reference[source] = original

    def step_write(self):
        name = self.pick(lambda x: x.flags.writeable)
        x = self.value(name)
        if self.chance(0.6):
            target, source = self.windows(name, 2)
            if self.chance(0.2):
                source = self.alias(source)
            if self.chance(0.5):
                source = self.combine(
                    source, target if self.chance(0.5) else self.partner(self.value(target).shape)
                )
        else:
            target, source = name, self.partner(x.shape, name)
        source = self.cast(source, x.dtype.name)
        operator = self.of_kinds(IN_PLACE, self.kind(name)) if self.chance(0.4) else ""
        self.store(f"{target}{'' if operator else '[...]'} {operator}= {source}", target, source)

    def step_share(self):
        self.alias(self.pick())
        if self.chance(0.3):
            self.drop(self.live[-1])

    def step_read(self):
        self.read(self.pick())

    def step_evaluate(self):
        names = {self.pick() for _ in range(self.random.randint(1, 4))}
        self.lines.append(f"xp.eval({', '.join(sorted(names))})")

    def step_drop(self):
        for name in self.live[:-1]:
            if self.chance(0.4):
                self.drop(name)

    def step(self, seed):
        self.random.seed(f"{self.seed} {seed} {len(self.lines)}")
        (step,) = self.random.choices(list(self.weights), list(self.weights.values()))
        getattr(self, "step_" + step)()

    def finish(self):
        """Reads whatever is left: the newest first, so that it fuses with all the rest, or in any order."""
        if self.live and self.chance(0.3):
            self.step_evaluate()
        order = self.random.sample(self.live, len(self.live)) if self.chance(0.4) else self.live[::-1]
        for name in order:
            self.read(name)
            if self.chance(0.5):
                self.drop(name)
