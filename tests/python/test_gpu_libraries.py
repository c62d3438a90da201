"""Sharing arrays with PyTorch, CuPy and JAX on the GPU.

A test of order holds one stream back with slow work. Its kernels are run once beforehand, because loading a
kernel or allocating memory may wait for the whole device, which would hide a missing event.
"""

import contextlib
import os
import weakref

import numpy as np
import pytest
from conftest import DEVICES

import kiln_array as xp

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

COUNT = 1 << 16
SPIN_CYCLES = 200_000_000
SPIN_SOURCE = """
extern "C" __global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@pytest.fixture(autouse=True)
def on_gpu():
    if not {"cuda", "cuda:0"} & set(DEVICES):
        pytest.skip("cuda:0 is not among the devices tested")
    with xp.on_device("cuda:0"):
        yield


class Torch:
    def __init__(self):
        self.library = torch = pytest.importorskip("torch")
        self.take, self.address = torch.from_dlpack, torch.Tensor.data_ptr
        self.wait = torch.cuda.synchronize

    def array(self, values):
        return self.library.as_tensor(values, device="cuda")

    def view(self, x):
        return self.library.as_tensor(x, device="cuda")

    def stream(self, kind):
        if kind == "per-thread":
            pytest.skip("PyTorch does not export on the per-thread default stream")
        return (
            self.library.cuda.stream(self.library.cuda.Stream())
            if kind == "own"
            else contextlib.nullcontext()
        )

    def spin(self):
        self.library.cuda._sleep(SPIN_CYCLES)


class CuPy:
    def __init__(self):
        self.library = cupy = pytest.importorskip("cupy")
        self.take, self.array, self.view = cupy.from_dlpack, cupy.asarray, cupy.asarray
        self.wait = cupy.cuda.runtime.deviceSynchronize
        self.kernel = cupy.RawKernel(SPIN_SOURCE, "spin")

    def address(self, x):
        return x.data.ptr

    def stream(self, kind):
        streams = self.library.cuda.Stream
        return {"own": streams(non_blocking=True), "per-thread": streams.ptds, "legacy": streams.null}[kind]

    def spin(self):
        self.kernel((1,), (1,), (np.int64(SPIN_CYCLES),))


class OnlyInterface:
    """Hides DLPack, so that the CUDA array interface is used."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@pytest.fixture(params=[Torch, CuPy])
def peer(request):
    return request.param()


@pytest.fixture
def cupy():
    return CuPy()


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def address_of(x):
    return x.__cuda_array_interface__["data"][0]


def slowly_set(x, ballast, value):
    """Queues tens of milliseconds of Kiln's work, and a write after it."""
    for _ in range(100):
        ballast += 1
    x[...] = value


@pytest.fixture
def ballast():
    return xp.zeros(1 << 27, dtype=xp.float32)


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_every_type_keeps_its_address_and_strides_both_ways(peer, dtype, protocol):
    values = np.arange(12).astype(dtype).reshape(3, 4)
    theirs, ours = peer.array(values).T[1:], xp.asarray(values).T[1:]
    copies = xp.stats()["copies"]
    imported = xp.from_dlpack(theirs) if protocol == "dlpack" else xp.asarray(OnlyInterface(theirs))
    exported = peer.take(ours) if protocol == "dlpack" else peer.view(OnlyInterface(ours))
    assert (address_of(imported), peer.address(exported)) == (peer.address(theirs), address_of(ours))
    assert xp.stats()["copies"] == copies
    np.testing.assert_array_equal(np.asarray(imported), values.T[1:], strict=True)
    assert exported.tolist() == values.T[1:].tolist()


def test_bfloat16_passes_to_pytorch_and_back():
    theirs = Torch().take(xp.asarray([1.5, -3.0]).astype(xp.bfloat16))
    assert (str(theirs.dtype), xp.from_dlpack(theirs * 2).tolist()) == ("torch.bfloat16", [3, -6])


@pytest.mark.parametrize("kind", ["own", "legacy", "per-thread"])
@pytest.mark.parametrize("take", [xp.from_dlpack, xp.asarray], ids=["dlpack", "interface"])
def test_an_import_waits_for_the_producers_stream(peer, kind, take):
    theirs = peer.array(np.zeros(COUNT, np.float32))
    peer.wait()
    with peer.stream(kind):
        for turn in (1, 2, 3):
            peer.spin()
            theirs += 1
            assert float(xp.min(take(theirs))) == turn


def test_the_same_import_without_its_stream_is_too_early(cupy):
    """This shows that the tests of order can fail."""
    theirs, seen = cupy.array(np.zeros(COUNT, np.float32)), []
    cupy.wait()
    with cupy.stream("own"):
        for _ in range(3):
            cupy.spin()
            theirs += 1
            seen.append(float(xp.min(xp.asarray(OnlyInterface(theirs, stream=None)))))
            cupy.wait()
    assert seen[-1] == 2


@pytest.mark.parametrize("kind", ["own", "legacy", "per-thread"])
def test_a_consumers_stream_waits_for_an_export(peer, kind, ballast):
    ours = xp.zeros(COUNT, dtype=xp.float32)
    with peer.stream(kind):
        for turn in (1, 2, 3):
            slowly_set(ours, ballast, turn)
            assert float(peer.take(ours).min()) == turn


def test_the_cuda_array_interface_names_a_stream_that_waits(cupy, ballast):
    ours = xp.zeros(COUNT, dtype=xp.float32)
    with cupy.stream("own"):
        for turn in (1, 2, 3):
            slowly_set(ours, ballast, turn)
            assert float(cupy.view(ours).min()) == turn


def test_shared_memory_stays_in_order_with_the_default_stream(peer, ballast):
    theirs = peer.array(np.zeros(COUNT, np.float32))
    ours = xp.from_dlpack(theirs)
    for turn in (10, 20, 30):
        slowly_set(ours, ballast, turn)
        assert float(theirs.min()) == turn
        peer.spin()
        theirs += 1
        slowly_set(ballast[:1], ballast, 0)
        earlier = ours * 2
        theirs += 1
        assert float(xp.max(earlier)) == float(xp.min(earlier)) == 2 * (turn + 1)


@pytest.mark.parametrize("kind", ["own", "legacy"])
def test_exported_memory_is_not_reused_while_the_consumer_still_reads_it(peer, kind):
    result = peer.array(np.zeros(COUNT, np.float32))
    peer.wait()
    with peer.stream(kind):
        for turn in (1.0, 2.0, 3.0):
            theirs = peer.take(xp.full(COUNT, turn, dtype=xp.float32))
            peer.spin()
            result[...] = theirs
            del theirs
            xp.eval(*[xp.full(COUNT, -1.0, dtype=xp.float32) for _ in range(4)])
            assert float(result.min()) == turn


def test_the_owner_of_an_interface_lives_as_long_as_the_array(cupy):
    owner = OnlyInterface(cupy.array([1, 2])[::-1])
    is_alive, ours = weakref.ref(owner), xp.asarray(owner)
    del owner
    assert is_alive() is not None
    assert ours.tolist() == [2, 1]
    del ours
    assert is_alive() is None


@pytest.mark.parametrize(
    ("changes", "words"), [({"typestr": ">i8"}, "no element type"), ({"strides": (3,)}, "whole elements")]
)
def test_an_interface_that_kiln_cannot_follow_is_refused(cupy, changes, words):
    with pytest.raises((TypeError, ValueError), match=words):
        xp.asarray(OnlyInterface(cupy.array([1, 2]), **changes))


def test_host_memory_that_claims_to_be_on_the_gpu_is_refused(cupy):
    host = np.ones(2, np.int64)
    with pytest.raises(ValueError, match="not in memory that CUDA allocated"):
        xp.asarray(OnlyInterface(cupy.array([1, 2]), data=(host.ctypes.data, False)))


def test_an_import_waits_for_jax_and_keeps_the_address(jax):
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 200, lambda _, y: jax.numpy.flip(y) + 1, x))
    theirs = jax.numpy.zeros(1 << 26, "float32")
    for turn in (1, 2, 3):
        theirs = slow(theirs)
        ours = xp.from_dlpack(theirs)
        assert float(xp.min(ours)) == 200 * turn
        assert address_of(ours) == theirs.unsafe_buffer_pointer()


def test_jax_waits_for_an_export_and_keeps_the_address(jax, ballast):
    ours = xp.zeros(COUNT, dtype=xp.float32)
    for turn in (1, 2, 3):
        slowly_set(ours, ballast, turn)
        theirs = jax.numpy.from_dlpack(ours)
        assert float(theirs.min()) == turn
        assert theirs.unsafe_buffer_pointer() == address_of(ours)


def test_numpys_ufuncs_leave_a_cupy_array_to_cupy(cupy):
    assert np.add(xp.arange(3), cupy.array(np.arange(3))).tolist() == [0, 2, 4]
