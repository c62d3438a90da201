"""Work that a vendor's library does, as Kiln, CuPy, PyTorch and NumPy each ask for it."""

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
]
