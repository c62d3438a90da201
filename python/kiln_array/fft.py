"""Fourier transforms: the array API's extension, and NumPy's fft2 and its kin. fft.pyi has their types."""

from ._registry import functions_in

globals().update(functions_in("fft."))
del functions_in
