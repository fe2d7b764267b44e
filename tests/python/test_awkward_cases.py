"""Small cases that other engines got wrong, on every backend. state_test.cpp has those of the LSTM."""

import numpy as np
import pytest

from batches import BACKENDS, Trial, check_trials
from formulas import convolve, convolve_depthwise, convolve_transposed, gru
from onnx_builder import OnnxBuilder
from tflite_builder import Builder

rng = np.random.default_rng(0)
SAME, VALID, RELU6 = 0, 1, 3
WHOLE = {"dtype": "int8", "scales": [1]}


def reals(*shape):
    return rng.uniform(-1, 1, shape).astype(np.float32)


def integers(limit, *shape):
    return rng.integers(-limit, limit + 1, shape).astype(np.int8)


def as_bytes(values):
    return np.clip(values, -128, 127).astype(np.int8)


def space_to_batch_with_an_open_batch():
    b, x = Builder(), reals(1, 8, 8, 1)
    inputs = [b.input(x.shape, open_dims=[-1, 8, 8, 1]), b.constant([2, 2], "int32")]
    y = b.operator(
        "SPACE_TO_BATCH_ND", [*inputs, b.constant(np.zeros((2, 2)), "int32")], [b.tensor([1, 4, 4, 1])]
    )
    return Trial(b, {y: np.concatenate([x[:, row::2, column::2] for row, column in np.ndindex(2, 2)])}, [x])


def pooling_a_batch():
    b, x = Builder(), 4 * integers(30, 2, 4, 4, 3)
    source, windows = b.input(x.shape, **WHOLE), x.reshape(2, 2, 2, 2, 2, 3)
    options = {"stride_x": 2, "stride_y": 2, "width": 2, "height": 2}
    expected = {
        b.operator(name, [source], [b.tensor([], **WHOLE)], "Pool", **options): as_bytes(
            pool(windows, (2, 4))
        )
        for name, pool in (("MAX_POOL_2D", np.max), ("AVERAGE_POOL_2D", np.mean))
    }
    return Trial(b, expected, [x])


def weight_scales_far_apart():
    b, x, w, scales = Builder(), 64 * integers(1, 1, 8), integers(2, 3, 8), [1 / 64, 1 / 8, 1024]
    inputs = [b.input(x.shape, **WHOLE), b.constant(w, "int8", scales=scales)]
    y = b.operator("FULLY_CONNECTED", inputs, [b.tensor([], **WHOLE)])
    return Trial(b, {y: as_bytes(x.astype(int) @ w.T * scales)}, [x])


def transposed(x, w, stride, size, activation=0):
    b, kind = Builder(), WHOLE if x.dtype == np.int8 else {}
    shape, source = [len(x), *size, len(w)], b.input(x.shape, **kind)
    inputs = [b.constant(shape, "int32"), b.constant(w, **kind), source]
    options = {"padding": VALID, "stride_y": stride[0], "stride_x": stride[1], "activation": activation}
    y = b.operator("TRANSPOSE_CONV", inputs, [b.tensor(shape, **kind)], "TransposedConvolution", **options)
    expected = convolve_transposed(x.astype(float), w, stride, size)
    # The input lives on, so a kernel that overran its memory would spoil it.
    later = b.operator("RELU", [source], [b.tensor([], **kind)])
    return Trial(
        b, {y: (expected.clip(0, 6) if activation else expected).astype(x.dtype), later: x.clip(0)}, [x]
    )


def transposed_with_an_activation():
    return transposed(integers(3, 1, 3, 3, 2), integers(2, 2, 3, 3, 2), (2, 2), (7, 7), RELU6)


def transposed_with_unequal_strides():
    return transposed(integers(5, 2, 1, 9, 4), integers(5, 4, 1, 1, 4), (1, 2), (1, 17))


def transposed_to_a_given_size():
    return transposed(reals(1, 4, 4, 1), reals(1, 3, 3, 1), (2, 2), (10, 10))


def products_that_broadcast():
    b, expected, inputs = Builder(), {}, []
    for shapes in [((1, 6), (6,)), ((1, 1, 13), (13,)), ((1, 10, 1), (1, 10, 3)), ((1, 10, 1), (3,))]:
        inputs += [reals(*shape) for shape in shapes]
        expected[b.operator("MUL", [b.input(shape) for shape in shapes], [b.tensor([])])] = (
            inputs[-2] * inputs[-1]
        )
    return Trial(b, expected, inputs)


def sums_saturate():
    b, x = Builder(), np.repeat(as_bytes([[2], [-2]]), 128, axis=1)
    y = b.operator("SUM", [b.input(x.shape, **WHOLE), b.constant([1], "int32")], [b.tensor([], **WHOLE)])
    return Trial(b, {y: as_bytes([127, -128])}, [x])


def int16_at_rank_3():
    b, x, w = Builder(), integers(50, 1, 30, 5).astype(np.int16), integers(120, 5, 5)
    wide = {"dtype": "int16", "scales": [1]}
    inputs = [b.input(x.shape, **wide), b.constant(w, **WHOLE)]
    y = b.operator("FULLY_CONNECTED", inputs, [b.tensor([], **wide)], "Dense", keep_dims=True)
    return Trial(b, {y: x @ w.T}, [x])


def same_padding_with_a_stride():
    b, x, w = Builder(), np.ones((1, 8, 16, 1), np.float32), reals(2, 3, 3, 1)
    inputs = [b.input(x.shape), b.constant(w)]
    y = b.operator("CONV_2D", inputs, [b.tensor([])], "Convolution", padding=SAME, stride_x=2, stride_y=2)
    return Trial(b, {y: convolve(x, w, (2, 2), padding=((0, 1), (0, 1))).astype(np.float32)}, [x])


def depthwise_with_uneven_padding():
    b, x, w = Builder(), integers(4, 1, 20, 49, 32), integers(3, 1, 3, 3, 32)
    inputs = [b.input(x.shape, **WHOLE), b.constant(w, **WHOLE)]
    y = b.operator("DEPTHWISE_CONV_2D", inputs, [b.tensor([], **WHOLE)], "Depthwise", stride_x=2, stride_y=2)
    return Trial(b, {y: as_bytes(convolve_depthwise(x, w, stride=(2, 2), padding=((0, 1), (1, 1))))}, [x])


def dilations():
    b, x, w, expected = Builder(), reals(1, 9, 9, 2), reals(3, 3, 3, 2), {}
    inputs = [b.input(x.shape), b.constant(w)]
    for step in (2, 4):
        options = {"padding": VALID, "stride_x": 1, "stride_y": 1, "dilation_x": step, "dilation_y": step}
        y = b.operator("CONV_2D", inputs, [b.tensor([])], "Convolution", **options)
        expected[y] = convolve(x, w, dilation=(step, step)).astype(np.float32)
    return Trial(b, expected, [x])


def gemm_with_a_flat_bias():
    b, w, c, inputs = OnnxBuilder(), reals(58, 96), reals(58), [reals(1, 96), reals(58, 96)]
    return Trial(b, {b("Gemm", b.input(x.shape), w, c, transB=1): x @ w.T + c for x in inputs}, inputs)


def scalars_in_a_quantized_graph():
    b, x = OnnxBuilder(), integers(20, 5)
    real = b("DequantizeLinear", b.input([5], "int8"), 0.5, np.int8(1))
    total = b("Add", real, b("DequantizeLinear", np.int8(8), 0.25, np.int8(0)))
    return Trial(b, {b("QuantizeLinear", total, 0.5, np.int8(-3)): x - 1 + 4 - 3}, [x])


def stacked_recurrent_layers():
    b, x = OnnxBuilder(), reals(5, 2, 3)
    y, expected = b.input(x.shape), x
    for depth in (3, 8):
        weights = [reals(1, 24, depth), reals(1, 24, 8), reals(1, 48)]
        y = b("Squeeze", b("GRU", y, *weights, hidden_size=8, linear_before_reset=1), [1])
        expected = gru(expected, *(array[0] for array in weights))
    return Trial(b, {y: expected.astype(np.float32)}, [x])


CASES = [
    space_to_batch_with_an_open_batch,
    pooling_a_batch,
    weight_scales_far_apart,
    transposed_with_an_activation,
    transposed_with_unequal_strides,
    transposed_to_a_given_size,
    products_that_broadcast,
    sums_saturate,
    int16_at_rank_3,
    same_padding_with_a_stride,
    depthwise_with_uneven_padding,
    dilations,
    gemm_with_a_flat_bias,
    scalars_in_a_quantized_graph,
    stacked_recurrent_layers,
]


def test_on_the_processor(ingot, tmp_path):
    check_trials(ingot, tmp_path, CASES, BACKENDS)


@pytest.mark.full
@pytest.mark.usefixtures("gpu")
def test_on_a_device(ingot, tmp_path):
    check_trials(ingot, tmp_path, CASES, ["GpuAcc"])
