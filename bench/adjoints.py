"""Kernels against their derivatives, from the program that adjoints.c builds."""

import subprocess
from pathlib import Path

SHRINK_FOR_CPU = 8


def measure_adjoints(program: Path, on_gpu: bool) -> dict[str, list[float]]:
    """For each kernel, its seconds and those of its forward and reverse derivatives."""
    command = [str(program), str(1 if on_gpu else SHRINK_FOR_CPU)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: list(map(float, seconds)) for name, *seconds in map(str.split, printed.splitlines())}
