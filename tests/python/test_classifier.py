"""examples/classifier.c learns, and its loss follows PyTorch's."""

import importlib
import os
import re
import subprocess

import pytest
from conftest import ROOT


@pytest.fixture
def device(xp):
    if xp.current_device() == "sim":
        pytest.skip("interpreting a training run takes minutes")
    return xp.current_device()


def test_the_classifier_learns_to_tell_new_images_apart(build, device):
    command, environment = [build / "example_classifier", "24", "16"], {**os.environ, "KILN_DEVICE": device}
    printed = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout
    assert float(re.search(r"([\d.]+)% of new images", printed)[1]) > 80


def test_the_classifiers_loss_follows_pytorchs_from_the_same_weights(build, device, monkeypatch):
    pytest.importorskip("torch", reason="PyTorch is the reference, and is not installed")
    monkeypatch.syspath_prepend(ROOT / "bench")
    classifier = importlib.import_module("classifier")
    own, peer = classifier.train_in_both(build / "example_classifier", device, 30, 16)
    assert peer.losses[-1] < peer.losses[0] / 2
    assert classifier.difference_of(own, peer) <= classifier.TOLERANCE
