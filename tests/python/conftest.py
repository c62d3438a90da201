"""Runs the command and the library in KILN_BUILD on each device present, or in KILN_TEST_DEVICES."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KILN_BUILD", ROOT / "build")).resolve()
SCALE = float(os.environ.get("KILN_TEST_SCALE", "1"))
IS_THOROUGH = SCALE > 1
# Lets it run as root, and with more ranks than cores.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}

os.environ.setdefault("KILN_LIBRARY", str(BUILD / "libkiln.so"))
os.environ.setdefault("KILN_CACHE_DIR", str(BUILD / "test_cache"))
os.environ["XDG_STATE_HOME"] = str(BUILD / "test_state")  # The prompt keeps its history there.
os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads this when it is first imported.
# For xdist's workers and other children. If each took every core, the references' idle threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MKL_NUM_THREADS", "1")
sys.path.insert(0, str(ROOT / "python"))


def devices_to_test():
    if listed := os.environ.get("KILN_TEST_DEVICES"):
        return listed.split(",")
    import kiln_array

    return list(kiln_array.devices())


DEVICES = devices_to_test()


class Command:
    """The kiln command, at work in a scratch folder."""

    def __init__(self, folder, device):
        self.folder = folder
        self.device = device
        self.environment = {**os.environ, "KILN_DEVICE": device, "KILN_CACHE_DIR": str(BUILD / "test_cache")}
        # A sanitizer's own status of 1 would pass for an expected failure.
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
            self.environment[name] = os.environ.get(name, "") + ":exitcode=99"

    def run(self, *words, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 300}
        if "stdin" not in options:
            defaults["input"] = ""
        return subprocess.run(
            [BUILD / "kiln", *words],
            cwd=self.folder,
            env=self.environment,
            check=False,
            **{**defaults, **options},
        )

    def output(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def error(self, *words, status=1, **options):
        done = self.run(*words, **options)
        assert done.returncode == status, done.stderr
        assert not done.stdout
        return done.stderr

    def script(self, lines):
        return self.output(input="\n".join(lines))

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def load(self, name):
        return np.load(self.folder / f"{name}.npy")


@pytest.fixture(params=DEVICES)
def kiln(request, tmp_path):
    return Command(tmp_path, request.param)


@pytest.fixture(params=DEVICES)
def xp(request):
    """The Python package, creating its arrays on each device in turn."""
    import kiln_array

    with kiln_array.on_device(request.param):
        yield kiln_array


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture
def host(tmp_path):
    """For behaviour that no device has a part in."""
    return Command(tmp_path, "cpu")


@pytest.fixture(
    params=["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
    + ["float16", "float32", "float64", "complex64", "complex128"]
)
def dtype(request):
    return np.dtype(request.param)


@pytest.fixture
def build():
    return BUILD
