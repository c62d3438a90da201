"""What matters only on a CPU: the gain from a second core, and how soon a whole process gives a small result."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure
import numpy as np
from report import Row
from workloads import WORKLOADS, for_cpu

SCALED = ("chain", "black_scholes")
REPEATS = 15
WITH_NUMPY = "import numpy as np; np.save('numpy.npy', np.sin(np.load('a.npy')))"


def kiln_seconds(build: Path, threads: int) -> dict[str, float]:
    """A process reads KILN_THREADS once, so each count has its own."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--parts", "workloads", "--only", f"^({'|'.join(SCALED)})$", "--peers", "^$"]
        subprocess.run(
            [
                sys.executable,
                Path(__file__).with_name("run.py"),
                "--build",
                build,
                "--output",
                folder,
                *options,
            ],
            env={**os.environ, "KILN_DEVICE": "cpu", "KILN_THREADS": str(threads)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        rows = json.loads(Path(folder, "results.json").read_text())["workloads"]
    return {row["name"]: row["seconds"]["Kiln"] for row in rows}


def measure_scaling(build: Path) -> list[Row]:
    """The last row is a plain copy, whose gain and rate are what memory allows."""
    runs = [kiln_seconds(build, threads) for threads in (1, 2)]
    rows = [
        {
            "name": each.name,
            "seconds": [run[each.name] for run in runs],
            "bytes": each.passes * measure.input_bytes(each),
        }
        for each in map(for_cpu, WORKLOADS)
        if each.name in SCALED
    ]
    size = 2**28
    seconds = [size / measure.host_bandwidth(threads) for threads in (1, 2)]
    return [*rows, {"name": "`memcpy`, for 256 MiB of traffic", "seconds": seconds, "bytes": size}]


def process_seconds(words: list[str], folder: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        settings = {**os.environ, "KILN_DEVICE": "cpu", "KILN_CACHE_DIR": cache}
        start = time.perf_counter()
        subprocess.run(words, cwd=folder, env=settings, check=True)
        return time.perf_counter() - start


def measure_start(build: Path) -> dict[str, float]:
    commands = {
        "kiln": [str(build.resolve() / "kiln"), "eval", "sin(a)", "a=a.npy", "-o", "kiln.npy"],
        "numpy": [sys.executable, "-c", WITH_NUMPY],
    }
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "a.npy"), np.random.default_rng(0).random((32, 32), dtype=np.float32))
        turns = [
            {name: process_seconds(words, folder) for name, words in commands.items()} for _ in range(REPEATS)
        ]
        np.testing.assert_allclose(np.load(f"{folder}/kiln.npy"), np.load(f"{folder}/numpy.npy"), rtol=1e-6)
    return {name: statistics.median(turn[name] for turn in turns) for name in commands}
