"""Layers of neural networks, with PyTorch's layouts and meanings. nn.pyi has their types."""

from ._registry import functions_in

globals().update(functions_in("nn."))
del functions_in
