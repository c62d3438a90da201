"""Trains examples/classifier.c, and the same network in eager PyTorch from the same weights and data."""

import importlib
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import report

# As in the example.
BATCHES, WARM_UP, RATE, MOMENTUM = 8, 10, 0.01, 0.9
PARAMETERS = ("weight1", "bias1", "weight2", "bias2", "weight3", "bias3")
# Rounding differences grow as training goes on, so only the first steps are compared.
COMPARED_STEPS, TOLERANCE = 30, 1e-3


class Training(NamedTuple):
    losses: Any
    seconds: float


def train_in_kiln(program: Path, device: str, steps: int, batch: int, folder: Path) -> Training:
    command = [str(word) for word in (program, steps, batch, folder)]
    environment = {**os.environ, "KILN_DEVICE": device}
    printed = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Training(np.load(folder / "losses.npy"), float(printed.split()[0]) / 1e3)


def train_in_pytorch(device: str, steps: int, folder: Path) -> Training:
    torch = importlib.import_module("torch")
    layers = torch.nn.functional
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True

    def load(name: str) -> Any:
        return torch.from_numpy(np.load(folder / f"{name}.npy")).to(device)

    def seconds_now() -> float:
        if device != "cpu":
            torch.cuda.synchronize()
        return time.perf_counter()

    parameters = [load(name).requires_grad_() for name in PARAMETERS]
    batches = list(zip(load("images").chunk(BATCHES), load("labels").chunk(BATCHES), strict=True))
    optimiser = torch.optim.SGD(parameters, lr=RATE, momentum=MOMENTUM)
    losses, start = [], 0.0
    for step in range(steps):
        if step == WARM_UP:
            start = seconds_now()
        x, labels = batches[step % BATCHES]
        for first in (0, 2):
            x = layers.max_pool2d(layers.relu(layers.conv2d(x, *parameters[first : first + 2], padding=1)), 2)
        loss = layers.cross_entropy(layers.linear(x.flatten(1), *parameters[4:]), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    seconds = (seconds_now() - start) / (steps - WARM_UP)
    return Training(torch.stack(losses).cpu().numpy(), seconds)


def train_in_both(program: Path, device: str, steps: int, batch: int) -> tuple[Training, Training]:
    with tempfile.TemporaryDirectory() as folder:
        own = train_in_kiln(program, device, steps, batch, Path(folder))
        return own, train_in_pytorch(device if device.startswith("cuda") else "cpu", steps, Path(folder))


def difference_of(own: Training, peer: Training) -> float:
    """The largest difference in the loss, as a share of the first loss."""
    return float(np.abs(own.losses - peer.losses)[:COMPARED_STEPS].max() / peer.losses[0])


def measure_classifier(program: Path, device: str, wrong: list[str]) -> list[report.Row]:
    steps, batches = (40, (128,)) if device == "cpu" else (300, (128, 1024))
    rows = []
    for batch in batches:
        own, peer = train_in_both(program, device, steps, batch)
        name, error = f"batch {batch}", difference_of(own, peer)
        if not error <= TOLERANCE:
            wrong.append(f"the classifier, {name}: its loss differs from PyTorch's by {error:.3g}")
        seconds = {"Kiln": own.seconds, "PyTorch": peer.seconds}
        rows.append({"name": name, "seconds": seconds, "target": 1, "error": error})
    return rows
