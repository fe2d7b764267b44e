"""What the importers make of patterns and of control flow: the layers in the header, and their results."""

import math

import numpy as np

from batches import BACKENDS, Trial, check_trials
from formulas import convolve, convolve_depthwise, convolve_transposed
from onnx_builder import OnnxBuilder
from tflite_builder import Builder

rng = np.random.default_rng(1)
AROUND = ((1, 1), (1, 1))


def reals(*shape):
    return rng.uniform(-1, 1, shape).astype(np.float32)


def first(array):
    return np.moveaxis(array, -1, 1).astype(np.float32)


def channels_first_with_batch_norm():
    b, x, w, d = OnnxBuilder(), reals(1, 6, 7, 3), reals(5, 3, 3, 3), reals(1, 3, 3, 5)
    gamma, beta, mean, variance = reals(5), reals(5), reals(5), reals(5) + 2
    y = b("Conv", b.input(first(x).shape), first(w), pads=[1] * 4)
    y = b("Relu", b("BatchNormalization", y, gamma, beta, mean, variance))
    z = b("Add", y, b("Conv", y, d.transpose(3, 0, 1, 2), pads=[1] * 4, group=5))
    middle = ((convolve(x, w, padding=AROUND) - mean) / np.sqrt(variance + 1e-5) * gamma + beta).clip(0)
    expected = np.concatenate([middle, middle + convolve_depthwise(middle, d, padding=AROUND)], axis=3)
    layers = "Transpose Conv2d Relu DepthwiseConv2d Add Concat Transpose"
    return Trial(b, {b("Concat", y, z, axis=1): first(expected)}, [first(x)], layers)


def grouped_convolution():
    b, x, w = OnnxBuilder(), reals(2, 4, 5, 6), reals(4, 2, 2, 3)
    parts = [convolve(*pair) for pair in zip(np.split(x, 2, axis=3), np.split(w, 2), strict=True)]
    y = b("Conv", b.input(first(x).shape), first(w), group=2)
    return Trial(b, {y: first(np.concatenate(parts, axis=3))}, [first(x)])


def transposed_convolution():
    b, x, w = OnnxBuilder(), reals(1, 3, 4, 2), reals(3, 4, 3, 2)
    y = b(
        "ConvTranspose", b.input(first(x).shape), w.transpose(3, 0, 1, 2), strides=[2, 3], pads=[1, 0, 1, 1]
    )
    return Trial(b, {y: first(convolve_transposed(x, w, (2, 3), (8, 12))[:, 1:-1, :-1])}, [first(x)])


def layer_norm_and_gelu():
    b, x = OnnxBuilder(), reals(2, 3, 10)
    source = b.input(x.shape)
    centered = b("Sub", source, b("ReduceMean", source, axes=[-1]))
    y = b("Div", centered, b("Sqrt", b("Add", b("ReduceMean", b("Pow", centered, 2.0), axes=[-1]), 1e-3)))
    y = b("Mul", b("Mul", y, b("Add", b("Erf", b("Div", y, math.sqrt(2))), 1.0)), 0.5)
    normal = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-3)
    expected = normal / 2 * (1 + np.vectorize(math.erf)(normal / math.sqrt(2)))
    return Trial(b, {y: expected.astype(np.float32)}, [x], "LayerNorm Gelu")


def not_quite_gelu():
    b, x = OnnxBuilder(), reals(7)
    source = b.input(x.shape)
    y = b("Mul", source, b("Add", b("Tanh", source), 1.0))
    return Trial(b, {y: x * (1 + np.tanh(x))}, [x], "Tanh Add Mul")


def dilation_through_the_batch():
    b, x, w = Builder(), reals(1, 6, 8, 2), reals(3, 3, 3, 2)
    block = b.constant([2, 2], "int32")
    margins = [b.constant(np.full((2, 2), amount), "int32") for amount in (2, 0)]
    y = b.operator("SPACE_TO_BATCH_ND", [b.input(x.shape), block, margins[0]], [b.tensor([])])
    y = b.operator(
        "CONV_2D", [y, b.constant(w)], [b.tensor([])], "Convolution", padding=1, stride_x=1, stride_y=1
    )
    y = b.operator("BATCH_TO_SPACE_ND", [y, block, margins[1]], [b.tensor([])])
    expected = convolve(x, w, dilation=(2, 2), padding=((2, 2), (2, 2)))
    return Trial(b, {y: expected.astype(np.float32)}, [x], "Conv2d")


def quantized_matrix_product():
    """Half of the sums are ties, which go to even."""
    b, x, w = OnnxBuilder(), rng.integers(-9, 9, (6, 4), np.int8), rng.integers(-5, 5, (4, 7), np.int8)
    real = b("DequantizeLinear", b.input(x.shape, "int8"), 0.5, np.int8(2))
    y = b("QuantizeLinear", b("MatMul", real, b("DequantizeLinear", w, 0.25, np.int8(0))), 0.25, np.int8(1))
    return Trial(
        b, {y: (np.rint((x.astype(int) - 2) @ w / 2) + 1).astype(np.int8)}, [x], "Cast FullyConnected Cast"
    )


def pool_with_another_scale():
    """TFLite moves the stored values, whatever the output declares."""
    b, x = Builder(), np.array([3, 9], np.int8).reshape(1, 1, 2, 1)
    source, y = b.input(x.shape, dtype="int8", scales=[1]), b.tensor([], "int8", scales=[2])
    b.operator("MAX_POOL_2D", [source], [y], "Pool", padding=1, stride_x=1, stride_y=1, width=2, height=1)
    return Trial(b, {y: x[:, :, 1:]}, [x])


def shape_arithmetic():
    b, x = OnnxBuilder(), reals(2, 3, 4)
    source = b.input(["batch", "time", 4])
    rows = b("Mul", *(b("Gather", b("Shape", source), [axis]) for axis in (0, 1)))
    y = b("Relu", b("Reshape", source, b("Concat", rows, [-1], axis=0)))
    return Trial(b, {y: x.reshape(6, 4).clip(0)}, [x], "Reshape Relu", ["-s", "2,3,4"])


def branches(condition):
    b, x, bodies = OnnxBuilder(), reals(3), {}
    source = b.input([3])
    for name, kind in (("then_branch", "Neg"), ("else_branch", "Abs")):
        body = OnnxBuilder()
        bodies[name] = body.graph(body(kind, source))
    return b, x, b("If", b.input([], "bool", name="condition"), **bodies), np.array(condition)


def branch_on_data():
    b, x, y, condition = branches(False)
    return Trial(b, {y: abs(x)}, [x, condition])


def branch_on_a_fixed_input():
    b, x, y, _ = branches(True)
    return Trial(b, {y: -x}, [x], "Neg", ["--fix", "condition=1"])


def loop_on_data():
    b, body = OnnxBuilder(), OnnxBuilder()
    _, _, value = body.input([], "int64"), body.input([], "bool"), body.input([])
    doubled = body("Add", value, value)
    graph = body.graph(body("Less", doubled, 100.0), doubled)
    y = b("Loop", "", True, b.input([]), body=graph)
    return Trial(b, {y: np.array(192, np.float32)}, [np.array(3, np.float32)])


def tflite_while(limit_is_input):
    b, x = Builder(), reals(4)
    count = {"dims": [], "dtype": "int32"}
    with b.subgraph() as outputs:
        done, limit, _ = b.input(**count), b.input(**count), b.input([4])
        outputs.append(b.operator("LESS", [done, limit], [b.tensor([], "bool")]))
    with b.subgraph() as outputs:
        done, limit, value = b.input(**count), b.input(**count), b.input([4])
        outputs.append(b.operator("ADD", [done, b.constant(1, "int32")], [b.tensor(**count)]))
        outputs += [limit, b.operator("ADD", [value, value], [b.tensor([4])])]
    inputs = [
        b.constant(0, "int32"),
        b.input(**count) if limit_is_input else b.constant(3, "int32"),
        b.input([4]),
    ]
    results = [b.tensor(**count), b.tensor(**count), b.tensor([4])]
    b.operator("WHILE", inputs, results, "While", condition_graph=1, body_graph=2)
    return b, {results[2]: 8 * x}, x


def while_that_unrolls():
    b, expected, x = tflite_while(limit_is_input=False)
    return Trial(b, expected, [x], "Add Add Add")


def while_on_data():
    b, expected, x = tflite_while(limit_is_input=True)
    return Trial(b, expected, [np.array(3, np.int32), x])


CASES = [
    channels_first_with_batch_norm,
    grouped_convolution,
    transposed_convolution,
    layer_norm_and_gelu,
    not_quite_gelu,
    dilation_through_the_batch,
    quantized_matrix_product,
    pool_with_another_scale,
    shape_arithmetic,
    branch_on_data,
    branch_on_a_fixed_input,
    loop_on_data,
    while_that_unrolls,
    while_on_data,
]


def test_layers_and_results(ingot, tmp_path):
    check_trials(ingot, tmp_path, CASES, BACKENDS)
