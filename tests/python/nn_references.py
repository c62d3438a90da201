"""The layers of kiln_array.nn as plain NumPy and SciPy, in float64. test_nn.py holds these against PyTorch."""

import functools
import itertools

import numpy as np
import scipy.special


def in_double(function):
    """Computes in float64, and rounds to the floating type of the arrays."""

    @functools.wraps(function)
    def rounded(*given, **options):
        arrays = [x for x in given if isinstance(x, np.ndarray)]
        wide = [x.astype("float64") if isinstance(x, np.ndarray) else x for x in given]
        return np.asarray(function(*wide, **options)).astype(np.result_type(np.float16, *arrays))

    return rounded


def per_axis(rank, *settings):
    return [np.broadcast_to(setting, rank) for setting in settings]


def places_of(tap, counts, stride, dilation):
    """Where a tap of each window lies in the padded input."""
    return (
        ...,
        *(
            slice(k * d, k * d + (n - 1) * s + 1, s)
            for k, n, s, d in zip(tap, counts, stride, dilation, strict=True)
        ),
    )


def along_channels(vector, x):
    return vector.reshape(-1, *[1] * (x.ndim - 2))


@in_double
def conv(x, weight, bias=None, *, stride=1, padding=0, dilation=1, groups=1):
    stride, dilation = per_axis(x.ndim - 2, stride, dilation)
    reach = dilation * (np.array(weight.shape[2:]) - 1)
    before, after = (
        (reach // 2, reach - reach // 2) if padding == "same" else per_axis(x.ndim - 2, padding) * 2
    )
    x = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)])
    counts = (x.shape[2:] - reach - 1) // stride + 1
    result = np.zeros((len(x), len(weight), *counts))
    for tap in np.ndindex(weight.shape[2:]):
        seen = np.split(x[places_of(tap, counts, stride, dilation)], groups, 1)
        for out, part, filters in zip(
            np.split(result, groups, 1), seen, np.split(weight[(..., *tap)], groups), strict=True
        ):
            out += np.moveaxis(np.tensordot(filters, part, (1, 1)), 0, 1)
    return result if bias is None else result + along_channels(bias, result)


@in_double
def conv_transpose(x, weight, bias=None, *, stride=1, padding=0, dilation=1, groups=1, output_padding=0):
    stride, padding, dilation, extra = per_axis(x.ndim - 2, stride, padding, dilation, output_padding)
    extents = (np.array(x.shape[2:]) - 1) * stride + dilation * (np.array(weight.shape[2:]) - 1) + 1 + extra
    result = np.zeros((len(x), weight.shape[1] * groups, *extents))
    for tap in np.ndindex(weight.shape[2:]):
        seen = np.split(result[places_of(tap, x.shape[2:], stride, dilation)], groups, 1)
        for out, part, filters in zip(
            seen, np.split(x, groups, 1), np.split(weight[(..., *tap)], groups), strict=True
        ):
            out += np.moveaxis(np.tensordot(filters, part, (0, 1)), 0, 1)
    result = result[(..., *(slice(p, n - p) for p, n in zip(padding, extents, strict=True)))]
    return result if bias is None else result + along_channels(bias, result)


def list_windows(extent, window, stride, padding, dilation, ceil_mode):
    """The positions of each window along an axis, without those past the padding."""
    overhang = stride - 1 if ceil_mode else 0
    last = min(extent + padding - dilation * (window - 1) - 1 + overhang, extent - 1)
    windows = [start + dilation * np.arange(window) for start in range(-padding, last + 1, stride)]
    return [each[each < extent + padding] for each in windows]


def pool(combine, x, window, stride=None, padding=0, dilation=1, ceil_mode=False):
    rank = len(window) if isinstance(window, tuple) else x.ndim - 2
    settings = per_axis(rank, window, stride or window, padding, dilation)
    axes = [list_windows(*each, ceil_mode) for each in zip(x.shape[-rank:], *settings, strict=True)]
    results = []
    for positions in itertools.product(*axes):
        inside = [p[(p >= 0) & (p < n)] for p, n in zip(positions, x.shape[-rank:], strict=True)]
        elements = x[(..., *np.ix_(*inside))].reshape(*x.shape[:-rank], np.prod(list(map(len, inside))))
        results.append(combine(elements, np.prod(list(map(len, positions)))))
    return np.stack(results, -1).reshape(*x.shape[:-rank], *map(len, axes))


@in_double
def max_pool(x, window, **options):
    return pool(lambda elements, _: elements.max(-1), x, window, **options)


@in_double
def avg_pool(x, window, count_include_pad=True, **options):
    return pool(
        lambda e, taps: e.sum(-1) / (taps if count_include_pad else e.shape[-1]), x, window, **options
    )


@in_double
def layer_norm(x, weight=1, bias=0, *, axis=-1, eps=1e-5):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps) * weight + bias


@in_double
def rms_norm(x, weight=1, *, axis=-1, eps=1e-5):
    return x / np.sqrt((x * x).mean(axis, keepdims=True) + eps) * weight


@in_double
def batch_norm(x, weight, bias, mean=None, variance=None, *, eps=1e-5):
    others = (0, *range(2, x.ndim))
    mean, variance = (x.mean(others), x.var(others)) if mean is None else (mean, variance)
    weight, bias, mean, variance = (along_channels(v, x) for v in (weight, bias, mean, variance))
    return (x - mean) / np.sqrt(variance + eps) * weight + bias


@in_double
def group_norm(x, groups, weight, bias, *, eps=1e-5):
    plain = layer_norm(x.reshape(len(x), groups, -1), eps=eps).reshape(x.shape)
    return plain * along_channels(weight, x) + along_channels(bias, x)


@in_double
def attention(query, key, value, *, mask=None, is_causal=False, scale=None):
    scores = query @ key.mT * (scale or query.shape[-1] ** -0.5)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(scipy.special.softmax(scores, -1)) @ value


softmax = in_double(lambda x, axis=-1: scipy.special.softmax(x, axis))
log_softmax = in_double(lambda x, axis=-1: scipy.special.log_softmax(x, axis))
relu = in_double(lambda x: np.maximum(x, 0))
leaky_relu = in_double(lambda x, slope=0.01: np.where(x > 0, x, slope * x))
elu = in_double(lambda x, alpha=1: np.where(x > 0, x, alpha * np.expm1(x)))
gelu = in_double(lambda x: x * scipy.special.ndtr(x))
gelu_tanh = in_double(lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))))
sigmoid = in_double(scipy.special.expit)
log_sigmoid = in_double(scipy.special.log_expit)
silu = in_double(lambda x: x * scipy.special.expit(x))
softplus = in_double(lambda x: np.logaddexp(x, 0))
