import nn_references
import numpy as np

from . import REAL, case, each, layouts, sample, special


def layer(name, arguments, c, **more):
    text = f"nn.{name}({arguments})"
    inputs = [key for key in more if key not in ("scale", "raises", "tolerance")]

    def reference(*values):
        return eval(text, {"nn": nn_references, **dict(zip(inputs, values, strict=True))})

    case(f"nn.{name}", text, c, reference=reference, **{"scale": 4, **more})


def arrays(dtypes=("float32",), **shapes):
    return {name: each(dtypes, shape, -1, 1, seed) for seed, (name, shape) in enumerate(shapes.items())}


def with_options(kind, fields, call):
    return f"kiln_nn_{kind}_options o = {{sizeof o, {fields}}}; {call}"


for name in ("conv", "conv_transpose"):
    layer(name, "x, w, b", f"kiln_nn_{name}(x, w, b)", **arrays(REAL, x=(2, 3, 5, 6), w=(3, 3, 3, 2), b=(3,)))
    layer(
        name,
        "x, w",
        f"kiln_nn_{name}(x, w, NULL)",
        x=layouts(shape=(2, 3, 7)),
        w=sample(shape=(3, 3, 2)),
        scale=200,
    )
    layer(
        name,
        "x, w, stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2",
        with_options("conv", "{2, 1}, {1, 2}, {1, 2}, .groups = 2", f"kiln_nn_{name}_ex(x, w, NULL, &o)"),
        **arrays(x=(2, 4, 6, 5), w=(4, 2, 3, 2)),
    )
    layer(name, "x, w", f"kiln_nn_{name}(x, w, NULL)", **arrays(x=(2, 4, 6), w=(3, 3, 2)), raises=ValueError)

for name in ("max_pool", "avg_pool"):
    inputs = each([*REAL, "int16"], (2, 2, 5, 6)) + layouts(shape=(2, 2, 5, 6))
    layer(name, "x, 2", f"kiln_nn_{name}(x, KILN_SHAPE(2, 2))", x=inputs)
    layer(
        name,
        "x, (3,), stride=2, padding=1, ceil_mode=True",
        with_options("pool", "{2}, {1}, .ceil_mode = true", f"kiln_nn_{name}_ex(x, KILN_SHAPE(3), &o)"),
        x=sample(shape=(3, 8)),
    )
    layer(name, "x, (4, 4)", f"kiln_nn_{name}(x, KILN_SHAPE(4, 4))", x=sample(), raises=ValueError)

for name in ("softmax", "log_softmax"):
    layer(name, "x", f"kiln_nn_{name}(x, -1)", x=each(REAL, (3, 20)) + layouts(), scale=1)
    layer(name, "x, axis=0", f"kiln_nn_{name}(x, 0)", x=np.array([[1000, -np.inf], [999, 3]]), scale=1)

NORMS = arrays(REAL, x=(3, 4, 20), w=(20,), b=(20,))
layer("layer_norm", "x, w, b", "kiln_nn_layer_norm(x, w, b, KILN_AXES(-1), 1e-5)", **NORMS)
layer(
    "layer_norm",
    "x, axis=(0, 2), eps=0.5",
    "kiln_nn_layer_norm(x, NULL, NULL, KILN_AXES(0, 2), 0.5)",
    x=NORMS["x"],
)
layer("rms_norm", "x, w", "kiln_nn_rms_norm(x, w, KILN_AXES(-1), 1e-5)", x=NORMS["x"], w=NORMS["w"])
CHANNELS = arrays(REAL, x=(3, 4, 2, 5), w=(4,), b=(4,))
layer("batch_norm", "x, w, b", "kiln_nn_batch_norm(x, w, b, NULL, NULL, 1e-5)", **CHANNELS)
layer(
    "batch_norm",
    "x, w, b, m, v",
    "kiln_nn_batch_norm(x, w, b, m, v, 1e-5)",
    **CHANNELS,
    m=each(REAL, (4,)),
    v=each(REAL, (4,), 1, 2),
)
layer("group_norm", "x, 2, w, b", "kiln_nn_group_norm(x, 2, w, b, 1e-5)", **CHANNELS)
layer("group_norm", "x, 3, w, b", "kiln_nn_group_norm(x, 3, w, b, 1e-5)", **CHANNELS, raises=ValueError)

HEADS = {"q": (2, 2, 5, 4), "k": (2, 1, 6, 4), "v": (2, 1, 6, 3)}
layer("attention", "q, k, v", "kiln_nn_attention(q, k, v)", **arrays(REAL, **HEADS))
for mask in (np.arange(30).reshape(5, 6) % 7 > 0, sample(shape=(6,))):
    layer(
        "attention",
        "q, k, v, mask=m, is_causal=True, scale=2",
        with_options("attention", "m, KILN_ARG(2), true", "kiln_nn_attention_ex(q, k, v, &o)"),
        **arrays(**HEADS),
        m=mask,
    )

VALUES = [*each([*REAL, "int16"]), np.float32([-200, 200, np.nan])]
for name in ("relu", "gelu", "gelu_tanh", "sigmoid", "log_sigmoid", "silu", "softplus"):
    layer(name, "x", f"kiln_nn_{name}(x)", x=VALUES, scale=name.startswith("gelu"))
for name in ("relu", "sigmoid", "softplus", "log_sigmoid"):
    layer(name, "x", f"kiln_nn_{name}(x)", x=special())
for name in ("leaky_relu", "elu"):
    layer(name, "x, 0.25", f"kiln_nn_{name}(x, 0.25)", x=VALUES, scale=0)
layer("relu", "x", "kiln_nn_relu(x)", x=sample("complex64"), raises=TypeError)
