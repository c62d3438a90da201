"""test_fft.py tries many more lengths and layouts."""

import numpy as np

from . import COMPLEX, case, each, layouts, sample

REALS = ["bool", "int8", "float32", "float64"]

for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    takes_real = name in ("rfft", "ihfft")
    dtypes = REALS if takes_real else ["int32", "float32", *COMPLEX]
    case(f"fft.{name}", c=f"kiln_fft_{name}(x, -1)", x=each(dtypes) + layouts(), scale=45)
    case(
        f"fft.{name}",
        f"fft.{name}(x, n=4, axis=0, norm='ortho')",
        "kiln_fft_options options = {sizeof options, 4, KILN_FFT_ORTHO};"
        f"kiln_fft_{name}_ex(x, 0, &options)",
        x=sample("float32" if takes_real else "complex64"),
        scale=20,
    )

for name in ("fft", "ifft", "rfft", "irfft"):
    x = sample("float64" if name == "rfft" else "complex128", (2, 3, 4))
    case(f"fft.{name}n", c=f"kiln_fft_{name}n(x, KILN_ALL_AXES)", x=x, scale=100)
    case(f"fft.{name}2", c=f"kiln_fft_{name}n(x, KILN_AXES(-2, -1))", x=x, scale=100)
    case(
        f"fft.{name}n",
        f"fft.{name}n(x, s=(3, -1), axes=(2, 0), norm='forward')",
        "kiln_fftn_options options = {sizeof options, KILN_SHAPE(3, -1), KILN_FFT_FORWARD};"
        f"kiln_fft_{name}n_ex(x, KILN_AXES(2, 0), &options)",
        x=x,
        scale=100,
    )

case("fft.rfft", c="kiln_fft_rfft(x, -1)", x=sample("float16"), scale=45)

case("fft.fft", c="kiln_fft_fft(x, -1)", x=[np.zeros((2, 0)), sample(shape=())], raises=ValueError)
case("fft.irfft", c="kiln_fft_irfft(x, -1)", x=sample("complex64", (3, 1)), raises=ValueError)
case("fft.rfft", c="kiln_fft_rfft(x, -1)", x=sample("complex64"), raises=TypeError)
case(
    "fft.fftn",
    "fft.fftn(x, axes=(1, -1))",
    "kiln_fft_fftn(x, KILN_AXES(1, -1))",
    x=sample(),
    raises=ValueError,
)

for name in ("fftfreq", "rfftfreq"):
    in_c = f"kiln_fft_{name}(n, d, KILN_DEFAULT_DTYPE)"
    case(f"fft.{name}", c=in_c, n=[1, 8, 9], d=[1.0, 0.1, -3.0], tolerance=0)
    case(f"fft.{name}", c=in_c, n=[0, 4], d=[1.0, 0.0], raises=ValueError)

for name in ("fftshift", "ifftshift"):
    case(
        f"fft.{name}",
        c=f"kiln_fft_{name}(x, KILN_ALL_AXES)",
        x=each(["int8", "complex64"], (4, 5)) + layouts(),
    )
    case(f"fft.{name}", f"fft.{name}(x, axes=1)", f"kiln_fft_{name}(x, KILN_AXES(1))", x=sample())
