"""The derivatives of seeded random programs, which write through views, agree with finite differences.

KILN_TEST_PROGRAMS is how many programs each test runs, and KILN_TEST_SEEDS a range with a test for each seed.
"""

import contextlib
import math
import os
import random

import numpy as np
import pytest
from derivatives import NotSmoothError, check_derivatives, check_second_derivatives

PROGRAMS = int(os.environ.get("KILN_TEST_PROGRAMS", "40")) // 2
SEEDS = range(*map(int, os.environ.get("KILN_TEST_SEEDS", "0:4").split(":")))
LARGEST = 400

# Each keeps values near 1, so that finite differences stay accurate.
UNARY = [
    "xp.sin({0} / 2)",
    "-{0}",
    "{0}.copy()",
    "xp.conj({0})",
    "{0} / (2 + abs({0}) ** 2)",
    "xp.exp({0} / 4)",
]
REAL_UNARY = [
    "xp.tanh({0})",
    "xp.maximum({0}, 0.123)",
    "{0} * (0.6 + 0.8j)",
    "xp.where({0} > 0.1, xp.sqrt({0}), {0})",
]
BINARY = ["{} + {}", "{} - {} / 2", "{} * {}", "{} / (1 + abs({}) ** 2)"]
ALONG = [
    "xp.mean({}, axis={})",
    "xp.sum({}, axis={}, keepdims=True) / 3",
    "xp.cumulative_sum({}, axis={}) / 3",
]
ALONG += ["xp.prod(1 + {} / 8, axis={})", "xp.cumulative_prod(1 + {} / 8, axis={})", "xp.roll({}, 2, {})"]
ALONG += ["xp.repeat({}, 2, {})", "xp.var({}, axis={})", "xp.fft.fft({}, axis={}, norm='ortho')"]
REAL_ALONG = ["xp.max({}, axis={})", "xp.sort({}, axis={})", "xp.cumulative_min({}, axis={})"]


class Program:
    """Grows lines of Python, and runs each at once to learn the shapes that the next may use."""

    def __init__(self, xp, seed):
        self.xp, self.random = xp, random.Random(seed)
        source = np.random.default_rng(self.random.randrange(2**32))
        self.inputs = [source.uniform(-1, 1, self.new_shape()) for _ in range(2)]
        self.lines, self.live, self.read_only = [], ["a", "b"], set()
        self.names = self.namespace(*map(xp.asarray, self.inputs))
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        weights = [self.random.choice([0.2, 1, 4]) for _ in steps]
        for step in self.random.choices(steps, weights, k=self.random.randint(5, 16)):
            step(self.random.choice([self.live[-1], self.random.choice(self.live)]))

    def namespace(self, a, b):
        return {"xp": self.xp, "a": a, "b": b}

    def __call__(self, a, b):
        names = self.namespace(a, b)
        exec("\n".join(self.lines), names)  # noqa: S102 - the lines are this file's own
        return [names[name] for name in self.live]

    def run(self, line):
        self.lines.append(line)
        exec(line, self.names)  # noqa: S102

    def define(self, expression, viewed=None):
        name = f"v{len(self.lines)}"
        self.run(f"{name} = {expression}")
        if self.names[name].size <= LARGEST:
            self.live.append(name)
        if viewed in self.read_only:
            self.read_only.add(name)
        return name

    def new_shape(self):
        return tuple(
            self.random.choice([1, 2, 3, 4, 5, 19][: 7 - rank]) for rank in range(self.random.randint(1, 3))
        )

    def shape(self, name):
        return self.names[name].shape

    def is_real(self, name):
        return self.names[name].dtype.kind == "f"

    def slices(self, name):
        def one(extent):
            ends = sorted(self.random.randrange(extent) for _ in range(2))
            step = self.random.choice([1, 1, 2, -1])
            return f"{ends[0]}:{ends[1] + 1}:{step}" if step > 0 else f"{ends[1]}::-1"

        return ", ".join([*(self.random.choice([":", one(extent)]) for extent in self.shape(name)), "..."])

    def positions(self, name):
        return [self.random.randrange(self.shape(name)[0]) for _ in range(self.random.randint(1, 4))]

    def fitting(self, shape, is_real):
        """Something made of a live array, or constant, that broadcasts to the shape."""
        name = self.random.choice(self.live)
        shape = tuple(extent if self.random.random() < 0.8 else 1 for extent in shape)
        source, size = f"{name}.real" if is_real else name, math.prod(shape)
        if self.random.random() < 0.1:
            return "0.25"
        if self.shape(name) == shape:
            return source
        copies = -(-size // self.names[name].size)
        return f"xp.concat([{source}.reshape(-1)] * {copies})[:{size}].reshape({shape})"

    # ---- Steps ----

    def step_elementwise(self, x):
        self.define(self.random.choice(UNARY + REAL_UNARY * self.is_real(x)).format(x))

    def step_combine(self, x):
        self.define(self.random.choice(BINARY).format(x, self.fitting(self.shape(x), False)))

    def step_slice(self, x):
        self.define(f"{x}[{self.slices(x)}]", x)

    def step_rearrange(self, x):
        order = self.random.sample(range(len(self.shape(x))), len(self.shape(x)))
        forms = [f"xp.permute_dims({x}, {order})", f"{x}.reshape({self.shape(x)[::-1]})", f"{x}.real"]
        self.define(self.random.choice(forms + [f"{x}.imag"] * (not self.is_real(x))), x)

    def step_repeat_elements(self, x):
        forms = [f"xp.broadcast_to({x}, {(2, *self.shape(x))})"] + [f"xp.diagonal({x})"] * (
            len(self.shape(x)) > 1
        )
        self.read_only.add(self.define(self.random.choice(forms)))

    def step_along_axis(self, x):
        if self.shape(x):
            form = self.random.choice(ALONG + REAL_ALONG * self.is_real(x))
            self.define(form.format(x, self.random.randrange(len(self.shape(x)))))

    def step_gather(self, x):
        if self.shape(x):
            self.define(f"{x}[{self.positions(x)}]")

    def step_product(self, x):
        if self.shape(x):
            self.define(
                f"{x} @ xp.broadcast_to(xp.asarray({self.fitting((self.shape(x)[-1], 2), False)}), {(self.shape(x)[-1], 2)}) / 3"
            )

    def step_write(self, x):
        if x not in self.read_only:
            forms = [self.slices(x), "...", *([str(self.positions(x))] if self.shape(x) else [])]
            target = f"{x}[{self.random.choice(forms)}]"
            source = self.fitting(eval(target, self.names).shape, self.is_real(x))
            self.run(f"{target} {self.random.choice(['=', '=', '+=', '*='])} {source}")

    def step_scatter(self, x):
        if x not in self.read_only and self.shape(x):
            source = self.fitting((), self.is_real(x))
            masked = f"{x}[abs({x}) > 0.567] = {source}"
            self.run(self.random.choice([f"xp.add_at({x}, {self.positions(x)}, {source})", masked]))

    def step_checkpoint(self, x):
        self.define(
            f"xp.checkpoint(lambda p, q: xp.sin(p / 2) * xp.mean(q))({x}, {self.random.choice(self.live)})"
        )

    def step_evaluate(self, x):
        self.run(f"xp.eval({x})")

    def step_drop(self, x):
        if len(self.live) > 1:
            self.live.remove(x)
            self.run(f"del {x}")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_has_derivatives_that_agree_with_finite_differences(xp, seed):
    # A program is about 20 kernels, which a GPU's compiler takes far longer over than `cpu` and `sim` do.
    count = PROGRAMS if xp.current_device() in ("cpu", "sim") else -(-PROGRAMS // 5)
    rough = 0
    for number in range(count):
        program = Program(xp, f"{seed} {number}")
        try:
            check_derivatives(program, program.inputs)
            if number % 10 == 0:
                with contextlib.suppress(NotSmoothError):
                    check_second_derivatives(program, program.inputs)
        except NotSmoothError:
            rough += 1
        except (AssertionError, ValueError, RuntimeError) as error:
            shapes = [x.shape for x in program.inputs]
            pytest.fail(
                "\n".join([f"program {number}, of {shapes}:", *program.lines, str(error)]), pytrace=False
            )
    assert rough <= 0.2 * count
