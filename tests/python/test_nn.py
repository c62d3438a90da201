"""Convolution and pooling over their settings, and the derivatives of layers. cases/nn.py has the rest."""

import nn_references
import numpy as np
import pytest
from cases import REAL, sample
from conftest import Command
from derivatives import check_derivatives, check_second_derivatives
from device_memory import start_counting_bytes
from optional_libraries import require_library, run_without_libraries

# The shapes of the input and the weight, and the settings.
CONVOLUTIONS = [
    ((2, 3, 11), (4, 3, 3), {"stride": 2, "padding": 4}),
    ((1, 2, 9), (2, 2, 2), {"stride": 3, "dilation": 2}),
    ((2, 2, 3), (3, 2, 3), {"stride": 5}),
    ((2, 4, 9, 10), (12, 4, 3, 3), {"padding": 1}),
    ((2, 4, 7, 6), (6, 2, 2, 3), {"stride": (2, 3), "padding": (0, 2), "groups": 2}),
    ((1, 3, 7, 7), (6, 1, 3, 3), {"stride": 2, "dilation": (2, 1), "padding": 1, "groups": 3}),
    ((2, 5, 4, 6), (7, 5, 1, 1), {"stride": 2}),
    ((1, 2, 6, 7), (2, 2, 5, 2), {"padding": "same", "dilation": (1, 3)}),
    ((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), {"stride": (1, 2, 2), "padding": (1, 0, 1)}),
]
TRANSPOSES = [
    ((2, 4, 5), (4, 3, 3), {"stride": 3, "padding": 1, "output_padding": 2}),
    ((1, 4, 3, 4), (4, 1, 2, 3), {"stride": (2, 1), "dilation": 2, "groups": 2, "output_padding": (1, 0)}),
    ((1, 2, 1, 2, 3), (2, 2, 2, 2, 2), {"stride": 2}),
]
POOLS = [
    ((2, 2, 7, 6), 2, {}),
    ((1, 2, 8, 9), 3, {"stride": 2, "padding": 1}),
    ((1, 2, 8, 9), (3, 2), {"stride": (2, 3), "padding": 1, "ceil_mode": True}),
    ((2, 2, 5, 5), 5, {}),
    ((2, 1, 11), 2, {"stride": 4}),
    ((1, 1, 4, 5, 6), 2, {"stride": 1}),
]
LAYERS = [
    *(("conv", [x, w], [], options) for x, w, options in CONVOLUTIONS),
    *(("conv_transpose", [x, w], [], options) for x, w, options in TRANSPOSES),
    *((name, [x], [window], options) for name in ("max_pool", "avg_pool") for x, window, options in POOLS),
    ("max_pool", [(1, 2, 9, 9)], [2], {"stride": 2, "dilation": 3}),
    (
        "avg_pool",
        [(1, 2, 6, 6)],
        [3],
        {"stride": 2, "padding": 1, "count_include_pad": False, "ceil_mode": True},
    ),
]
each_layer = pytest.mark.parametrize(("name", "shapes", "window", "options"), LAYERS)


def samples(shapes, dtype="float64"):
    return [sample(dtype, shape, -1, 1, seed) for seed, shape in enumerate(shapes)]


def assert_close(got, expected, tolerance=1e-12):
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    expected = expected.astype("float64")
    np.testing.assert_allclose(got.astype("float64"), expected, rtol=0, atol=tolerance * abs(expected).max())


@each_layer
def test_a_layer_and_its_derivatives_are_right(xp, name, shapes, window, options):
    def layer(*arrays):
        return getattr(xp.nn, name)(*arrays, *window, **options)

    inputs = samples(shapes)
    assert_close(layer(*map(xp.asarray, inputs)), getattr(nn_references, name)(*inputs, *window, **options))
    assert check_derivatives(layer, inputs) > 0


@each_layer
def test_a_layer_and_its_gradients_are_those_of_pytorch(xp, name, shapes, window, options):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    # Whole numbers make maxima tie.
    inputs = [np.round(2 * x) for x in samples(shapes)]
    tensors = [torch.tensor(x, requires_grad=True) for x in inputs]
    expected = getattr(torch.nn.functional, f"{name}{len(shapes[0]) - 2}d")(*tensors, *window, **options)
    (expected**2).sum().backward()

    def layer(*arrays):
        return getattr(xp.nn, name)(*arrays, *window, **options)

    arrays = list(map(xp.asarray, inputs))
    assert_close(layer(*arrays), expected.detach())
    gradients = xp.grad(lambda arrays: xp.sum(layer(*arrays) ** 2))(arrays)
    for got, tensor in zip(gradients, tensors, strict=True):
        assert_close(got, tensor.grad)


def test_the_other_references_are_those_of_pytorch():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    x, w, b = host = samples([(3, 4, 4), (4,), (4,)])
    (tx, tw, tb), theirs, ours = map(torch.tensor, host), torch.nn.functional, nn_references
    mask = np.tri(4, k=-1, dtype=bool)
    for got, expected in [
        (ours.layer_norm(x, w, b), theirs.layer_norm(tx, (4,), tw, tb)),
        (ours.rms_norm(x, w), theirs.rms_norm(tx, (4,), tw, 1e-5)),
        (ours.batch_norm(x, w, b), theirs.batch_norm(tx, None, None, tw, tb, True)),
        (ours.group_norm(x, 2, w, b), theirs.group_norm(tx, 2, tw, tb)),
        (ours.gelu_tanh(x), theirs.gelu(tx, approximate="tanh")),
        (
            ours.attention(x, x, x, is_causal=True),
            theirs.scaled_dot_product_attention(tx, tx, tx, is_causal=True),
        ),
        (
            ours.attention(x, x, x, mask=mask),
            theirs.scaled_dot_product_attention(tx, tx, tx, torch.tensor(mask)),
        ),
        *(
            (getattr(ours, name)(x), getattr(theirs, name)(tx))
            for name in ("elu", "gelu", "silu", "leaky_relu")
        ),
    ]:
        assert_close(got, expected)


def test_a_network_has_second_derivatives(xp):
    def network(x, w):
        hidden = xp.nn.silu(xp.nn.conv(x, w, stride=2, padding=1))
        return xp.nn.log_softmax(xp.nn.max_pool(hidden, 2, stride=1) * xp.nn.avg_pool(hidden, 2, stride=1), 1)

    check_second_derivatives(network, samples([(1, 2, 5, 5), (3, 2, 3, 3)]))


SLOPES = {
    "relu": [0, 0, 1],
    "elu": [0, 1, 1],
    "sigmoid": [0, 0.25, 0],
    "log_sigmoid": [1, 0.5, 0],
    **{name: [0, 0.5, 1] for name in ("gelu", "gelu_tanh", "silu", "softplus")},
}


@pytest.mark.parametrize("name", SLOPES)
def test_an_activation_has_its_slope_at_zero_and_far_from_it(xp, name):
    slopes = xp.grad(lambda x: xp.sum(getattr(xp.nn, name)(x)))(xp.asarray([-1e4, 0, 1e4], dtype=xp.float32))
    assert_close(slopes, np.float32(SLOPES[name]), 1e-6)


def test_a_query_that_sees_nothing_has_finite_gradients(xp):
    x, mask = xp.asarray(sample(shape=(3, 2))), xp.asarray(np.tri(3, k=-1, dtype=bool))
    assert np.isfinite(np.asarray(xp.grad(lambda x: xp.sum(xp.nn.attention(x, x, x, mask)))(x))).all()


def test_16_bit_scores_neither_overflow_nor_lose_their_differences(xp):
    query, key, value = (xp.asarray(np.float16(x)) for x in ([[300, 1]], [[300, 0], [300, 1]], [[0], [1]]))
    found = np.asarray(xp.nn.attention(query, key, value, scale=1))
    assert found.dtype == np.float16
    np.testing.assert_allclose(found, [[1 / (1 + np.exp(-1))]], 1e-3)


@pytest.mark.parametrize(
    ("window", "options", "expected"),
    [
        (3, {"stride": 2, "padding": 1}, [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0]]),
        (2, {"stride": 1, "padding": 1, "dilation": (2, 1)}, [[2, 1, 1, 1], [4, 2, 2, 2], [0, 0, 0, 0]]),
    ],
)
def test_a_window_of_minus_infinity_gives_its_gradient_to_its_first_element(xp, window, options, expected):
    gradient = xp.grad(lambda x: xp.sum(xp.nn.max_pool(x, (window, window), **options)))
    assert np.asarray(gradient(xp.full((1, 1, 3, 4), -np.inf)))[0, 0].tolist() == expected


@pytest.mark.parametrize("text", ["nn.softmax(x)", "nn.layer_norm(x)", "nn.gelu(nn.max_pool(x + 1, 2))"])
def test_a_layer_is_one_kernel(xp, text):
    x = xp.asarray(sample(shape=(64, 4, 6, 20)))
    before = xp.stats()["launches"]
    xp.eval(eval(text, {"nn": xp.nn, "x": x}))
    assert xp.stats()["launches"] - before == 1


# Large enough for cuDNN.
LARGE = [
    ((8, 32, 33, 30), (48, 32, 3, 3), {"padding": 1}),
    ((8, 64, 45, 40), (96, 32, 3, 2), {"stride": 2, "dilation": (2, 1), "padding": (2, 0), "groups": 2}),
    ((8, 3, 100, 100), (64, 3, 7, 7), {"stride": 2, "padding": 3}),
    ((8, 64, 900), (64, 64, 5), {"stride": 2, "padding": 1}),
    ((4, 16, 14, 15, 16), (32, 16, 3, 3, 3), {"padding": (1, 0, 1)}),
]


def convolve_and_pull_back(xp, x, w, options):
    y, pull_back = xp.vjp(lambda x, w: xp.nn.conv(x, w, **options), x, w)
    cotangent = sample("float16", y.shape, -1, 1)
    return y, cotangent.astype("float64"), *pull_back(xp.astype(xp.asarray(cotangent), y.dtype))


@pytest.mark.parametrize("dtype", [*REAL, "channels last"])
@pytest.mark.parametrize(("x_shape", "w_shape", "options"), LARGE)
def test_a_large_convolution_and_its_gradients_are_right(xp, dtype, x_shape, w_shape, options):
    if xp.current_device() in ("cpu", "sim"):
        pytest.skip("it takes minutes without a GPU")
    x, w = samples([x_shape, w_shape], dtype if dtype in REAL else "float32")
    on_device = (
        xp.asarray(x) if dtype in REAL else xp.moveaxis(xp.asarray(np.moveaxis(x, 1, -1).copy()), -1, 1)
    )
    y, cotangent, dx, dw = convolve_and_pull_back(xp, on_device, xp.asarray(w), options)
    # In f32 that is far less than TF32 would lose.
    tolerance = {"float16": 2e-3, "bfloat16": 2e-2, "float64": 1e-12}.get(dtype, 3e-5)
    wide_x, wide_w = x.astype("float64"), w.astype("float64")
    assert_close(y, nn_references.conv(wide_x, wide_w, **options).astype(x.dtype), tolerance)
    # An adjoint is right if it gives the same inner product in a random direction.
    for gradient, (other_x, other_w) in ((dx, (wide_x[::-1], wide_w)), (dw, (wide_x, wide_w[::-1]))):
        terms = np.asarray(gradient).astype("float64") * (other_x if gradient is dx else other_w)
        expected = (nn_references.conv(other_x, other_w, **options) * cotangent).sum()
        assert abs(terms.sum() - expected) < 5 * tolerance * np.linalg.norm(terms)


def test_cudnn_takes_a_large_convolution_and_its_transpose(xp, tmp_path):
    require_library(xp, cuda="cuDNN")
    kiln = Command(tmp_path, xp.current_device())
    kiln.environment["KILN_LOG"] = "debug"
    ones = "ones((16, 32, 32, 32), float32), ones((32, 32, 3, 3), float32)"
    log = kiln.run("eval", f"sum(nn.conv({ones})) + sum(nn.conv_transpose({ones}))").stderr
    assert "cudnnConvolutionForward takes" in log
    assert "cudnnConvolutionBackwardData takes" in log


def test_a_batch_whose_columns_are_large_goes_by_in_pieces(xp):
    if xp.current_device() == "sim":
        pytest.skip("it takes minutes on sim")
    x = xp.broadcast_to(xp.reshape(xp.arange(1.0, 4), (3, 1, 1)), (3, 1, 2**17 + 63))
    before = start_counting_bytes()
    y, pull_back = xp.vjp(xp.nn.conv, x, xp.ones((16, 1, 64)))
    dx, dw = pull_back(xp.ones(y.shape))
    assert_close(y[:, 3, -1], [64.0, 128, 192])
    assert_close(dx[:, 0, [0, 1, 500]], [[16.0, 32, 1024]] * 3)
    assert_close(dw, np.full((16, 1, 64), 6.0 * 2**17))
    assert xp.stats()["peak_bytes"] - before < 3 * 2**26 + 2 * y.nbytes


REFUSALS = [
    ("conv(x, ones((2, 3, 3, 3)))", r"\(2, 4, 5, 5\) and a weight of shape \(2, 3, 3, 3\).*channels"),
    ("conv(x[0], w)", "same 3, 4 or 5 dimensions"),
    ("conv(x, ones((3, 2, 1, 1)), groups=2)", "groups do not divide"),
    ("conv(x, w, ones(3))", r"bias has shape \(3,\), but there are 2 channels"),
    ("conv(x, w, dilation=3)", "spans 7 elements, but the input has 5"),
    ("conv(x, w, stride=0)", "'stride' cannot be 0"),
    ("conv(x, w, stride=(1, 1, 1))", "3 entries for 2 spatial axes"),
    ("conv(x, w, padding=2**40)", "padding cannot be 1099511627776"),
    ("conv(x, w, padding=2**31 - 1)", "too large"),
    ("conv(x, w, padding='full')", "not 'same', 'valid' or numbers"),
    ("conv(x, w, padding='same', stride=2)", "stride of 2"),
    ("conv(x, ones((2, 4, 0, 3)))", "window cannot be 0"),
    ("conv_transpose(x, ones((4, 1, 1, 1)), padding=3)", "extent of -1"),
    ("conv_transpose(x, ones((4, 1, 1, 1)), output_padding=1)", "at a stride of 1"),
    ("max_pool(x, 2, padding=2)", "more than half"),
    ("max_pool(x, (1, 1, 1, 1))", "window of 4 dimensions"),
    ("avg_pool(x[0, 0], 2)", "window of 0 dimensions"),
    ("layer_norm(x, ones(4))", r"\(4,\) does not broadcast"),
    ("rms_norm(x, eps=-1)", "eps cannot be -1"),
    ("batch_norm(x, mean=ones(4))", "a mean but no variance"),
    ("batch_norm(ones(3))", "has no channels"),
    ("attention(x, w, w)", "do not fit together"),
    ("attention(x, x, x, ones((3, 5)))", "does not broadcast"),
]


@pytest.mark.parametrize(("text", "words"), REFUSALS)
def test_bad_input_is_refused_with_its_cause(xp, text, words):
    with pytest.raises(ValueError, match=words):
        eval(text, {**vars(xp.nn), "ones": xp.ones, "x": xp.ones((2, 4, 5, 5)), "w": xp.ones((2, 4, 3, 3))})


def test_what_is_large_enough_for_a_library_holds_without_it(xp):
    run_without_libraries(xp, __file__, "large or (conv and derivatives_are_right)")


def test_a_mask_of_integers_is_named(xp):
    x = xp.ones((3, 2))
    with pytest.raises(TypeError, match="the mask has the type int32"):
        xp.nn.attention(x, x, x, xp.ones((3, 3), dtype=xp.int32))
