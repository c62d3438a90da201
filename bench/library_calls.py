"""Times the rows of library_rows.py, and checks Kiln's results against the peers'."""

import importlib
import math
import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import measure
import numpy as np
import report
from libraries import Kiln, Library
from library_rows import ROWS, Form, LibraryRow

MODULES = {"Kiln": "kiln_array", "NumPy": "numpy", "CuPy": "cupy", "PyTorch": "torch"}


def make_inputs(row: LibraryRow, on_gpu: bool) -> tuple[Any, ...]:
    xp = importlib.import_module("kiln_array")
    generator, dtype = xp.random.default_rng(0), getattr(xp, row.dtype)
    shapes = row.gpu_shapes if on_gpu else row.cpu_shapes
    inputs = tuple(row.inputs(xp, *(xp.astype(generator.random(shape) - 0.5, dtype) for shape in shapes)))
    xp.eval(*inputs)
    return inputs


def form_for(row: LibraryRow, library: Library) -> Form | None:
    return {"Kiln": row.kiln, "NumPy": row.numpy, "CuPy": row.numpy, "PyTorch": row.torch}.get(library.name)


def sample(library: Library, results: Any) -> Any:
    flats = [result.reshape(-1) for result in results]
    picks = [library.to_host(flat[:: flat.shape[0] // measure.SAMPLED_ELEMENTS | 1]) for flat in flats]
    return np.concatenate(picks).astype(np.complex128)


def time_form(library: Library, form: Form, row: LibraryRow, inputs: tuple[Any, ...]) -> tuple[float, Any]:
    """The seconds of a call, and a sample of its results."""
    module = importlib.import_module(MODULES[library.name])
    if library.name == "PyTorch":
        module.backends.cudnn.allow_tf32 = False
    arguments = row.arguments(module, *map(library.take, inputs))

    def formula(_: Any) -> Any:
        result = form(module, *arguments)
        return tuple(result) if isinstance(result, (tuple, list)) else (result,)

    call = library.prepare(formula)
    sampled = sample(library, row.compared(module, *call()))
    seconds = measure.median_seconds(call, library.wait)
    library.release_memory()
    return seconds, sampled


def time_without_libraries(number: int, on_gpu: bool) -> tuple[float, Any]:
    os.environ["KILN_WITHOUT"] = "all"
    row = ROWS[number]
    return time_form(Kiln(on_gpu), row.kiln, row, make_inputs(row, on_gpu))


def time_row(library: Library, form: Form, row: LibraryRow, inputs: Any, on_gpu: bool) -> tuple[float, Any]:
    if library.name != "Kiln" or not row.own_kernels:
        return time_form(library, form, row, inputs)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_without_libraries, ROWS.index(row), on_gpu).result()


def run_row(row: LibraryRow, libraries: list[Library], on_gpu: bool, wrong: list[str]) -> report.Row:
    inputs, seconds, samples = make_inputs(row, on_gpu), {"Kiln": math.nan}, {}
    notes: list[str] = []
    for library in libraries:
        if not (form := form_for(row, library)):
            continue
        try:
            seconds[library.name], samples[library.name] = time_row(library, form, row, inputs, on_gpu)
        except Exception as reason:  # noqa: BLE001 - A peer may fail in any way.
            message = f"{row.name}: {library.name} failed: {str(reason).splitlines()[0]}"
            (wrong if library.name == "Kiln" else notes).append(message)
    got = samples.pop("Kiln", None)
    errors = [
        np.linalg.norm(got - peer) / np.linalg.norm(peer) if got.shape == peer.shape else math.inf
        for peer in samples.values()
        if got is not None
    ]
    error = float(min(errors, default=math.nan))
    if errors and not error <= row.tolerance:
        wrong.append(f"{row.name}: Kiln's result is {error:.3g} from the nearest peer's")
    target = row.gpu_target if on_gpu else row.cpu_target
    return {"name": row.name, "seconds": seconds, "target": target, "error": error, "notes": notes}


def measure_libraries(
    libraries: list[Library], on_gpu: bool, pattern: str, wrong: list[str], note: Callable[[str], None]
) -> list[report.Row]:
    results = []
    for row in ROWS:
        if re.search(pattern, row.name) and (on_gpu or row.cpu_shapes):
            results.append(run_row(row, libraries, on_gpu, wrong))
            times = (f"{name} {report.milliseconds(each)}" for name, each in results[-1]["seconds"].items())
            note("\n".join([f"{row.name}: {', '.join(times)}", *results[-1]["notes"]]))
    return results
