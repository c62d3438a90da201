"""Seeded random kernels, smooth wherever their branches stay put, for groups of GROUP threads.

A kernel is `void k(long n, long m, const double x[n][m], const double w[m], double y[n][m], double total[m])`.
Every value stays within a few units of 0, so that finite differences are accurate.
"""

import random

GROUP = 64
VARIABLES = ("p", "q", "r")
HELPER = """static double helper(double a, double b) {
    if (a > 0.3123) return sin(a) * cos(b);
    return tanh(a - b);
}"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []
        self.loop_count = 0

    def choose(self, *makers):
        return self.random.choice(makers)()

    def column(self):
        return f"({self.random.choice([*self.counters, 'i', '1', '2'])} + {self.random.randrange(3)}) % m"

    def place(self):
        return self.choose(
            lambda: self.random.choice(VARIABLES),
            lambda: self.random.choice(VARIABLES),
            lambda: f"y[i][{self.column()}]",
            lambda: f"own[{self.column()} % 3]",
        )

    def leaf(self):
        return self.choose(
            self.place,
            self.place,
            lambda: f"x[i][{self.column()}]",
            lambda: f"x[(i + {self.random.randrange(1, 4)}) % n][{self.column()}]",
            lambda: f"w[{self.column()}]",
            lambda: f"{self.random.uniform(-1, 1):.2f}",
        )

    def value(self, depth=2):
        if not depth:
            return self.leaf()
        a, b = self.value(depth - 1), self.value(self.random.randrange(depth))
        return self.choose(
            lambda: f"({a} + {b}) / 2",
            lambda: f"sin({a} * {b})",
            lambda: f"({a} / (2 + cos({b})))",
            lambda: f"helper({a}, {b})",
            lambda: f"fmax({a}, {b} + 0.013)",
            lambda: f"({self.condition()} ? {a} : {b})",
            lambda: f"atan2({a}, 3 + tanh({b}))",
        )

    def condition(self):
        return self.choose(
            lambda: f"{self.leaf()} > {self.random.uniform(-0.5, 0.5):.5f}",
            lambda: f"{self.column()} < {self.random.randrange(1, 4)}",
        )

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + " }"

    def loop(self, end, body):
        self.loop_count += 1
        counter = f"k{self.loop_count}"
        self.counters.append(counter)
        inside = body()
        self.counters.pop()
        return f"for (long {counter} = 0; {counter} < {end}; {counter}++) {inside}"

    def statement(self, depth):
        """What threads may do apart from each other."""
        makers = [lambda: f"{self.place()} = {self.value()};"] * 3
        makers.append(lambda: f"kiln_atomic_add(&total[{self.column()}], {self.value(1)});")
        if depth:
            ends = ("m", "3", "i % 4", "m - 2")
            jump = self.random.choice(("break", "continue", "return") if self.counters else ("return",))
            makers += [
                lambda: f"if ({self.condition()}) {self.block(depth - 1)} else {self.block(depth - 1)}",
                lambda: self.loop(self.random.choice(ends), lambda: self.block(depth - 1)),
                lambda: self.loop(self.random.choice(ends), lambda: self.block(depth - 1)),
                lambda: f"if ({self.condition()} && {self.condition()}) {jump};",
            ]
        return self.choose(*makers)

    def apart(self):
        """Its breaks and continues stay within it."""
        outer, self.counters = self.counters, []
        made = self.block(2)
        self.counters = outer
        return made

    def together(self, depth=1):
        """What every thread that has not returned must do."""
        into = self.random.choice(VARIABLES)
        makers = [
            self.apart,
            self.apart,
            lambda: f"{into} = tanh(kiln_subgroup_sum({self.value(1)}) / 8);",
            lambda: (
                f"row[t] = {self.value(1)}; kiln_barrier(); "
                f"{into} = sin({into} + row[(t + {self.random.randrange(GROUP)}) % {GROUP}]); kiln_barrier();"
            ),
        ]
        if depth:
            makers.append(lambda: self.loop("m - 2", lambda: f"{{ {self.together(0)} {self.together(0)} }}"))
        return self.choose(*makers)


def random_kernel(seed):
    writer = Writer(seed)
    body = "\n    ".join(writer.together() for _ in range(3))
    return f"""{HELPER}
void k(long n, long m, const double x[n][m], const double w[m], double y[n][m], double total[m]) {{
    KILN_SHARED double row[{GROUP}];
    long i = kiln_global_id(0), t = kiln_local_id(0);
    row[t] = 0;
    kiln_barrier();
    if (i >= n) return;
    double p = x[i][0], q = y[i][1], r = w[0], own[3] = {{p, 0.5, r}};
    {body}
    y[i][0] += p * q + r * own[i % 3];
}}"""


class StencilWriter(Writer):
    def column(self):
        return f"(i + j) % {self.random.randrange(2, 6)}"

    def leaf(self):
        array, down, along = self.random.choice("uuv"), self.random.randint(-1, 3), self.random.randint(-1, 3)
        return self.random.choice([f"{array}[i + {down}][j + {along}]"] * 4 + ["y[i][j]", "rate"])


def random_stencil(seed):
    """It reads beyond its grid, which is the shape of `y`."""
    writer = StencilWriter(seed)
    return f"""{HELPER}
void k(long n, long m, const double u[n + 3][m + 3], const double v[n + 3][m + 3], double y[n][m], double rate) {{
    long i = kiln_global_id(0), j = kiln_global_id(1);
    if (i < 1 || j < 1) return;
    double then = {writer.value()}, otherwise = {writer.value(1)};
    if ({writer.condition()}) y[i][j] = then; else y[i][j] = otherwise;
}}"""
