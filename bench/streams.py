"""Replays, overlapped copies and the profiler's accuracy, from the program that streams.c builds."""

import json
import subprocess
import tempfile
from pathlib import Path


def measure_streams(program: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        printed = subprocess.run([program, trace], stdout=subprocess.PIPE, text=True, check=True).stdout
        spans = json.loads(trace.read_text())["traceEvents"]
    seconds = {name: float(number) for name, number in map(str.split, printed.splitlines())}
    seconds["by_profile"] = sum(span["dur"] for span in spans if span.get("cat") == "kernel") * 1e-6
    seconds["slowest_stage"] = max(seconds[stage] for stage in ("upload", "compute", "download"))
    return seconds
