"""NumPy-style arrays on the GPU: an array API namespace over libkiln."""

from math import e, inf, nan, pi

from . import _dtypes
from ._array import Array
from ._devices import current_device, devices, on_device, reset_peak_bytes, set_device, stats
from ._dtypes import DType
from ._errors import AxisError, DeviceError
from ._functions import *

# isort: split
from . import random
from ._creation import array, asarray

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

newaxis = None

globals().update(_dtypes.BY_NAME)
