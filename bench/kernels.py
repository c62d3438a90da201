"""The kernels of examples/ against the same kernels in CUDA C."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")


def measure_kernels(program: Path, nvcc: str) -> list[dict[str, Any]]:
    source = Path(__file__).with_suffix(".cu")
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "kernels.cubin"
        subprocess.run(
            [nvcc, "-O3", "-fmad=false", "-arch=native", "-cubin", "-o", cubin, source], check=True
        )
        printed = subprocess.run([program, cubin], check=True, stdout=subprocess.PIPE, text=True).stdout
    return [
        {
            "name": name,
            "nvcc": float(cuda),
            "unchecked": float(off),
            "checked": float(on),
            "differing": int(wrong),
        }
        for name, cuda, off, on, wrong in map(str.split, printed.splitlines())
    ]
