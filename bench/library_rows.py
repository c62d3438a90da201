"""Work that a vendor's library does, as Kiln, CuPy, PyTorch and NumPy each ask for it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Shapes = tuple[tuple[int, ...], ...]
Form = Callable[..., Any]


def unchanged(module: Any, *inputs: Any) -> tuple[Any, ...]:
    return inputs


@dataclass(frozen=True)
class LibraryRow:
    """A form takes the library's module and the inputs, and gives an array or a tuple of them."""

    name: str
    gpu_shapes: Shapes
    cpu_shapes: Shapes  # Empty if the row is for a GPU alone.
    kiln: Form
    # For CuPy too. A peer without a form is left out.
    numpy: Form | None
    torch: Form | None
    dtype: str = "float32"
    # Makes the inputs, in Kiln, from arrays of those shapes that are uniform in [-0.5, 0.5).
    inputs: Form = unchanged
    # Turns the inputs into the form's arguments in each library, such as a sparse matrix. It is not timed.
    arguments: Form = unchanged
    # Turns the form's results into what is compared, if they are not unique. It is not timed.
    compared: Form = unchanged
    tolerance: float = 1e-4
    # The least speed-up over the fastest peer.
    gpu_target: float = 0.97
    cpu_target: float = 0
    # Kiln runs in a process of its own, with KILN_WITHOUT=all.
    own_kernels: bool = False


def matmul(module: Any, a: Any, b: Any) -> Any:
    return a @ b


def product(name: str, gpu_shapes: Shapes, cpu_shapes: Shapes, **more: Any) -> LibraryRow:
    return LibraryRow(name, gpu_shapes, cpu_shapes, matmul, matmul, matmul, **more)


def squares(extent: int) -> Shapes:
    return ((extent, extent),) * 2


def convolution(name: str, **more: Any) -> LibraryRow:
    return LibraryRow(
        name,
        ((64, 64, 56, 56), (64, 64, 3, 3)),
        (),
        lambda xp, x, w: xp.nn.conv(x, w, padding=1),
        None,
        lambda torch, x, w: torch.nn.functional.conv2d(x, w, padding=1),
        **more,
    )


def contraction(module: Any, a: Any, b: Any) -> Any:
    return module.einsum("aebf,dfce->abcd", a, b)


def fftn(module: Any, x: Any) -> Any:
    return module.fft.fftn(x)


def transform(name: str, **more: Any) -> LibraryRow:
    return LibraryRow(name, ((256,) * 3,), ((128,) * 3,), fftn, fftn, fftn, "complex64", **more)


def scattered_rows(xp: Any, places: Any, values: Any, x: Any) -> tuple[Any, ...]:
    """CSR whose rows have an entry at random in each of several equal bands of the columns."""
    rows, length = values.shape
    band = rows // length
    columns = xp.clip(xp.astype((places + 0.5) * band, xp.int32), 0, band - 1)
    columns = columns + band * xp.arange(length, dtype=xp.int32)
    return length * xp.arange(rows + 1, dtype=xp.int32), columns.reshape(-1), values.reshape(-1), x


def as_sparse(module: Any, offsets: Any, columns: Any, values: Any, x: Any) -> tuple[Any, ...]:
    shape = (x.shape[0],) * 2
    if module.__name__ == "kiln_array":
        return module.sparse.from_csr(offsets, columns, values, shape), x
    if module.__name__ == "torch":
        return module.sparse_csr_tensor(offsets, columns, values, shape), x
    sparse = importlib.import_module("scipy.sparse" if module.__name__ == "numpy" else "cupyx.scipy.sparse")
    return sparse.csr_matrix((values, columns, offsets), shape), x


def sparse_product(name: str, *width: int, **more: Any) -> LibraryRow:
    on_gpu, on_cpu = (((rows, 10), (rows, 10), (rows, *width)) for rows in (10**6, 10**5))
    return product(name, on_gpu, on_cpu, inputs=scattered_rows, arguments=as_sparse, **more)


def solver(name: str, gpu_shapes: Shapes, cpu_shapes: Shapes, form: Form, **more: Any) -> LibraryRow:
    return LibraryRow(name, gpu_shapes, cpu_shapes, form, form, form, **more)


def solve(module: Any, a: Any, b: Any) -> Any:
    return module.linalg.solve(a, b)


def well_conditioned(xp: Any, a: Any, b: Any) -> tuple[Any, ...]:
    """Its rows are reversed, so that it still needs pivoting."""
    return xp.flip(a + a.shape[-1] ** 0.5 * xp.eye(a.shape[-1], dtype=a.dtype), axis=-2).copy(), b


def svd(module: Any, a: Any) -> Any:
    return module.linalg.svd(a, full_matrices=False)


def multiplied_back(module: Any, u: Any, s: Any, vh: Any) -> tuple[Any, ...]:
    return s, (u * s) @ vh


ROWS = [
    product("matmul f32", squares(8192), squares(2048), cpu_target=0.9),
    product("matmul f16", squares(8192), (), dtype="float16", tolerance=2e-3),
    product("matmul f32, own kernel", squares(4096), (), gpu_target=0.6, own_kernels=True),
    product("matmul f32, batched", ((512, 256, 256),) * 2, ((64, 128, 128),) * 2, cpu_target=0.9),
    convolution("convolution 3 x 3, f32"),
    convolution("convolution 3 x 3, f16", dtype="float16", tolerance=2e-3, gpu_target=0),
    convolution("convolution 3 x 3, f32, own kernel", gpu_target=0, own_kernels=True),
    LibraryRow("einsum", ((64,) * 4,) * 2, ((32,) * 4,) * 2, contraction, None, contraction, gpu_target=0),
    product("matrix times vector", ((16384, 16384), (16384,)), ((4096, 4096), (4096,)), cpu_target=0.9),
    transform("fft"),
    transform("fft, own kernel", gpu_target=0, own_kernels=True),
    sparse_product("sparse times vector"),
    sparse_product("sparse times vector, own kernel", gpu_target=0, own_kernels=True),
    sparse_product("sparse times 16 columns", 16),
    sparse_product("sparse times 16 columns, own kernel", 16, gpu_target=0, own_kernels=True),
    solver("solve", ((4096, 4096), (4096,)), ((1024, 1024), (1024,)), solve, inputs=well_conditioned),
    solver("solve, 4096 right-hand sides", squares(4096), (), solve, inputs=well_conditioned),
    solver(
        "solve, batched", ((4096, 32, 32), (4096, 32, 4)), (), solve, inputs=well_conditioned, gpu_target=0
    ),
    solver(
        "solve, own kernels",
        squares(4096),
        (),
        solve,
        inputs=well_conditioned,
        gpu_target=0,
        own_kernels=True,
    ),
    solver("svd", ((2048, 2048),), ((512, 512),), svd, compared=multiplied_back),
]
