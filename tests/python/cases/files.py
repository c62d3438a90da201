"""These run in a scratch folder. test_files.py and test_printing.py compare the bytes written with NumPy's."""

from . import ALL, BFLOAT16, case, each, layouts, sample

for name in ("load", "save"):
    case(
        name,
        "save('x.npy', x); load('x.npy')",
        'CHECK(kiln_save(x, "x.npy")); kiln_load("x.npy")',
        x=each([dtype for dtype in ALL if dtype not in BFLOAT16]) + layouts(scalar=True),
    )
case("load", "load('absent.npy')", 'kiln_load("absent.npy")', raises=OSError)
case("print", c="CHECK(kiln_print(x, stdout)); NOTHING", x=sample())
