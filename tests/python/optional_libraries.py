"""For tests of work that a vendor's library does where it is installed, and Kiln's own kernels otherwise."""

import functools
import json
import os
import subprocess
import sys

import pytest
from conftest import BUILD


@functools.cache
def usable_libraries():
    report = subprocess.run([BUILD / "kiln", "info", "--json"], capture_output=True, check=True).stdout
    return {each["name"] for each in json.loads(report)["libraries"] if each["path"] and not each["problem"]}


def require_library(xp, **by_back_end):
    device = xp.current_device()
    name = by_back_end.get(device.partition(":")[0])
    if "KILN_WITHOUT" in os.environ or name not in usable_libraries():
        pytest.skip(f"{name or 'a library'} is not in use on {device}")


def run_without_libraries(xp, test_file, only=""):
    """In a new process, since a library that has been opened stays in use. `only` is for pytest's -k."""
    device = xp.current_device()
    if "KILN_WITHOUT" in os.environ or device == "sim":
        pytest.skip("this run is already without libraries")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", only, test_file],
        env={**os.environ, "KILN_WITHOUT": "all", "KILN_TEST_DEVICES": device},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
    assert " passed" in done.stdout
