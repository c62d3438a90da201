"""Kiln and its peers behind one interface. A library that is not installed raises ImportError."""

import importlib
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

SHARED_NAMES = ["sin", "sqrt", "exp", "log", "sum", "max", "mean", "argmin", "sort", "float16", "float32"]


def namespace(module: Any, **own: Any) -> Any:
    return SimpleNamespace(**{**{name: getattr(module, name) for name in SHARED_NAMES}, **own})


class Library:
    name = ""
    xp: Any

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu

    def take(self, array: Any) -> Any:
        """The library's own view or copy of a Kiln array."""
        raise NotImplementedError

    def to_host(self, array: Any) -> Any:
        return np.asarray(array)

    def prepare(self, formula: Callable[..., Any]) -> Callable[..., Any]:
        """A function of the inputs that starts all of the formula's work."""
        xp = self.xp
        return lambda *inputs: formula(xp, *inputs)

    def wait(self, result: Any) -> None:
        """Waits for all the work started so far, of which `result` is the last."""

    def release_memory(self) -> None:
        """Empties the library's pool, so that the next library has room."""


class Kiln(Library):
    name = "Kiln"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        kiln = self.kiln = importlib.import_module("kiln_array")
        generator = kiln.random.default_rng(1)
        own = {
            name: getattr(kiln, name) for name in ("erf", "rsqrt", "cumulative_sum", "copy", "astype", "grad")
        }
        self.xp = namespace(
            kiln, **own, normal_like=lambda a: generator.standard_normal(a.shape, dtype=a.dtype)
        )

    def take(self, array: Any) -> Any:
        return array

    def prepare(self, formula: Callable[..., Any]) -> Callable[..., Any]:
        xp, evaluate = self.xp, self.kiln.eval

        def run(*inputs: Any) -> Any:
            result = formula(xp, *inputs)
            if type(result) is tuple:
                evaluate(*result)
            else:
                evaluate(result)
            return result

        return run

    def wait(self, result: Any) -> None:
        self.kiln.synchronize()


class NumPy(Library):
    name = "NumPy"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        self.xp = self.numpy_like(np, importlib.import_module("scipy.special"))

    @staticmethod
    def numpy_like(module: Any, special: Any) -> Any:
        generator = module.random.default_rng(1)
        return namespace(
            module,
            erf=special.erf,
            rsqrt=lambda x: 1 / module.sqrt(x),
            cumulative_sum=module.cumsum,
            grad=None,
            copy=module.ascontiguousarray,
            normal_like=lambda a: generator.standard_normal(a.shape, dtype=a.dtype),
        )

    def take(self, array: Any) -> Any:
        return np.asarray(array)


class CuPy(Library):
    name = "CuPy"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        cupy = self.cupy = importlib.import_module("cupy")
        self.xp = NumPy.numpy_like(cupy, importlib.import_module("cupyx.scipy.special"))
        self.xp.normal_like = lambda a: cupy.random.standard_normal(a.shape, dtype=a.dtype)

    def take(self, array: Any) -> Any:
        return self.cupy.from_dlpack(array)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def wait(self, result: Any) -> None:
        self.cupy.cuda.Device().synchronize()

    def release_memory(self) -> None:
        self.cupy.get_default_memory_pool().free_all_blocks()


class PyTorch(Library):
    name = "PyTorch"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        torch = self.torch = importlib.import_module("torch")
        torch.backends.cuda.matmul.allow_tf32 = False
        self.xp = namespace(
            torch,
            max=torch.amax,
            erf=torch.erf,
            rsqrt=torch.rsqrt,
            cumulative_sum=lambda a: torch.cumsum(a, 0),
            sort=lambda a: torch.sort(a).values,
            copy=lambda a: a.contiguous(),
            normal_like=torch.randn_like,
            grad=torch.func.grad,
        )

    def take(self, array: Any) -> Any:
        return self.torch.from_dlpack(array)

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def wait(self, result: Any) -> None:
        if self.on_gpu:
            self.torch.cuda.synchronize()

    def release_memory(self) -> None:
        if self.on_gpu:
            self.torch.cuda.empty_cache()


class TorchCompile(PyTorch):
    name = "torch.compile"

    def prepare(self, formula: Callable[..., Any]) -> Callable[..., Any]:
        self.torch.compiler.reset()
        compiled: Callable[..., Any] = self.torch.compile(super().prepare(formula), dynamic=False)
        return compiled


class Jax(Library):
    name = "JAX"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        os.environ.setdefault("JAX_PLATFORMS", "cuda" if on_gpu else "cpu")
        jax = self.jax = importlib.import_module("jax")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.xp = namespace(
            jax.numpy,
            erf=jax.lax.erf,
            rsqrt=jax.lax.rsqrt,
            cumulative_sum=jax.numpy.cumsum,
            copy=jax.numpy.copy,
            grad=jax.grad,
            # A key that depends on the input keeps the compiler from drawing the numbers once and for all.
            normal_like=lambda a: jax.random.normal(jax.random.key(a[0].astype("int32")), a.shape, a.dtype),
        )

    def take(self, array: Any) -> Any:
        return self.jax.numpy.from_dlpack(array)

    def prepare(self, formula: Callable[..., Any]) -> Callable[..., Any]:
        compiled: Callable[..., Any] = self.jax.jit(super().prepare(formula))
        return compiled

    def wait(self, result: Any) -> None:
        self.jax.block_until_ready(result)


GPU_PEERS = (CuPy, PyTorch, TorchCompile, Jax)
CPU_PEERS = (NumPy, TorchCompile, Jax)
