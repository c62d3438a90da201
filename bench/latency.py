"""Start-up, compilation, call and transfer times, from the program that latency.c builds."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

REPEATS = 7


def run(program: Path, mode: str, **settings: str) -> list[float]:
    done = subprocess.run([program, mode], env={**os.environ, **settings}, stdout=subprocess.PIPE, check=True)
    return [float(word) for word in done.stdout.split()]


def seconds_from_start(program: Path, mode: str) -> float:
    start = time.clock_gettime(time.CLOCK_MONOTONIC)
    return run(program, mode)[0] - start


def new_kernel_seconds(program: Path) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return run(program, "new-kernel", KILN_CACHE_DIR=empty, CUDA_CACHE_DISABLE="1")[0]


def measure_latencies(program: Path) -> dict[str, float]:
    run(program, "first-result")
    # The driver's start-up drifts, so the two are taken in turns.
    starts = [
        [seconds_from_start(program, mode) for mode in ("driver", "first-result")] for _ in range(REPEATS)
    ]
    transfers = ("driver_upload", "driver_download", "upload", "download")
    return {
        "driver_start": statistics.median(pair[0] for pair in starts),
        "first_result": statistics.median(pair[1] for pair in starts),
        "new_kernel": statistics.median(new_kernel_seconds(program) for _ in range(3)),
        **dict(zip(transfers, run(program, "transfers"), strict=True)),
    }
