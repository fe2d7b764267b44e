"""What layers compute, in NumPy. Images are NHWC and filters OHWI."""

import numpy as np


def convolve(x, w, stride=(1, 1), dilation=(1, 1), padding=((0, 0), (0, 0))):
    padded = np.pad(x.astype(float), [(0, 0), *padding, (0, 0)])
    span = [(size - 1) * step + 1 for size, step in zip(w.shape[1:3], dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, axis=(1, 2))
    taken = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    return np.einsum("nyxchw,ohwc->nyxo", taken, w)


def convolve_depthwise(x, w, **options):
    return convolve(x, np.einsum("hwc,oc->ohwc", w[0], np.eye(w.shape[3])), **options)


def convolve_transposed(x, w, stride, size):
    y = np.zeros((len(x), size[0] + w.shape[1], size[1] + w.shape[2], len(w)))
    for row, column in np.ndindex(x.shape[1:3]):
        top, left = row * stride[0], column * stride[1]
        y[:, top : top + w.shape[1], left : left + w.shape[2]] += np.einsum(
            "nc,ohwc->nhwo", x[:, row, column], w
        )
    return y[:, : size[0], : size[1]]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gru(x, w, r, bias):
    """ONNX's, with linear_before_reset, on [steps, batch, depth]."""
    state, states = np.zeros((x.shape[1], r.shape[1])), []
    for step in x:
        own = np.split(step @ w.T + bias[: len(w)], 3, axis=1)
        earlier = np.split(state @ r.T + bias[len(w) :], 3, axis=1)
        update, reset = sigmoid(own[0] + earlier[0]), sigmoid(own[1] + earlier[1])
        state = (1 - update) * np.tanh(own[2] + reset * earlier[2]) + update * state
        states.append(state)
    return np.array(states)
