"""Graphs with open dimensions, for beside_onnx_runtime.py."""

import numpy as np

from beside_onnx_runtime import Comparison

END = 2**62


def up_to_11(outputs, least=1, **options):
    return Comparison(outputs, {"n": f"{least}..11"}, [{"n": n} for n in (11, least, 6, 10)], **options)


def rows(g):
    x = g.input([1, "n", 20])
    y = g("Gelu", g("Add", g("MatMul", x, g.noise(20, 24)), g.noise(24)))
    return up_to_11([g("LayerNormalization", y, g.noise(24), g.noise(24)), g("Softmax", y)], opset=20)


def reductions(g):
    x = g.input([2, "n", 5])
    kinds = ["Mean", "Max", "Min", "Prod", "L2", "LogSumExp", "Sum"]
    outputs = [g(f"Reduce{kind}", x, [1], keepdims=0) for kind in kinds]
    return up_to_11([*outputs, g("ReduceMean", x), g("ArgMax", x, axis=1)], opset=18)


def along_the_length(g):
    x = g.input([2, 3, "n"])
    outputs = [
        g("Softmax", x),
        g("LogSoftmax", x),
        g("LpNormalization", x),
        g("CumSum", x, np.int64(2), reverse=1),
    ]
    outputs += [g("InstanceNormalization", x, g.noise(3), g.noise(3)), *g("TopK", x, [2], outputs=2)]
    grouped = g("GroupNormalization", g.input([1, 4, "n"]), g.noise(4), g.noise(4), num_groups=2)
    return up_to_11([*outputs, grouped], least=2, opset=21)


def windows(g):
    x = g.input([1, 3, "n"])
    y = g("Conv", x, g.noise(4, 3, 3), g.noise(4), pads=[1, 1])
    strided = g("Conv", g("Relu", y), g.noise(4, 1, 3), group=4, strides=[2], pads=[1, 1])
    pooled = g("MaxPool", y, kernel_shape=[3], strides=[2], pads=[1, 1])
    wider = g("ConvTranspose", y, g.noise(4, 2, 4), strides=[2], pads=[1, 1])
    return up_to_11([strided, pooled, wider, g("GlobalAveragePool", strided)])


def image(g):
    x = g.input([1, 3, "h", "w"])
    y = g("Relu", g("Conv", x, g.noise(8, 3, 3, 3), pads=[1] * 4))
    y = g("Conv", g("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2]), g.noise(5, 8, 3, 3), pads=[1] * 4)
    runs = [{"h": 9, "w": 12}, {"h": 2, "w": 7}, {"h": 8, "w": 3}]
    return Comparison([y, g("GlobalAveragePool", y)], {"h": 9, "w": 12}, runs)


def batch(g):
    y = g("Relu", g("Conv", g.input(["n", 3, 6, 6]), g.noise(8, 3, 3, 3), g.noise(8)))
    larger = g("Resize", y, "", [1.0, 1, 2, 2], mode="linear")
    return up_to_11([g("Gemm", g("Flatten", y), g.noise(128, 7), g.noise(7)), larger])


def slices(g):
    x = g.input([2, "n", 4])
    n = g.length(x, 1)
    cuts = [([1], [END], [1]), ([0], [-1], [1]), ([-2], [END], [1]), ([0], [END], [2]), ([-1], [-END], [-1])]
    outputs = [g("Slice", x, start, end, [1], step) for start, end, step in cuts]
    table = g("Slice", g.noise(1, 16, 4), [0], g.listed(n), [1])
    return up_to_11([*outputs, g("Gather", x, np.int64(-1), axis=1), g("Add", x, table)], least=2)


def joins(g):
    x, y = g.input([2, "n", 3]), g.input([2, "m", 3])
    padded = g("Pad", x, [0, 1, 0, 0, 2, 0])
    outputs = [g("Concat", g.noise(2, 1, 3), x, axis=1), g("Concat", x, y, x, axis=1), padded]
    runs = [{"n": 5, "m": 4}, {"n": 1, "m": 3}, {"n": 4, "m": 1}]
    return Comparison([*outputs, g("MatMul", x, g("Transpose", y, perm=[0, 2, 1]))], {"n": 5, "m": 4}, runs)


def from_shapes(g):
    x = g.input([1, "n", 6])
    n = g.length(x, 1)
    steps = g("Range", np.int64(0), n, np.int64(1))
    square = g("Trilu", g("Expand", g("Cast", steps, to=1), g.listed(n, n)), upper=0)
    heads = g("Reshape", x, g.listed(1, n, 2, 3))
    flat = g("Reshape", heads, [-1, 3])
    return up_to_11([steps, square, flat, g("Div", x, g("Cast", n, to=1)), g("Shape", flat)])


def lookups(g):
    ids = g.integers([1, "n"], 9, start=-9)
    x = g("Gather", g.noise(9, 5), ids)
    hot = g("OneHot", ids, np.int64(9), [0.0, 1.0])
    return up_to_11([x, hot, g("Gather", x, [0, -1], axis=1), g("Div", ids, g("Add", ids, np.int64(10)))])


def recurrent(g):
    x = g.input(["n", 1, 5])
    weights = [g.noise(2, 24, 5), g.noise(2, 24, 6), g.noise(2, 48)]
    both = g("LSTM", x, *weights, hidden_size=6, direction="bidirectional", outputs=3)
    gated = g("GRU", x, g.noise(1, 12, 5), g.noise(1, 12, 4), hidden_size=4, outputs=2)
    return up_to_11([*both, *gated])


def dynamically_quantized(g):
    steps, scale, zero_point = g("DynamicQuantizeLinear", g.input([1, "n", 20]), outputs=3)
    sums = g("Cast", g("MatMulInteger", steps, g.bytes(20, 9, dtype="int8"), zero_point, np.int8(0)), to=1)
    return up_to_11([g("Mul", sums, g("Mul", scale, 0.01))], layers="QuantizeDynamically FullyConnected")


def heads_of(g, x, count, width=16):
    shape = g.listed(g.length(x, 0), g.length(x, 1), count, 4)
    return g(
        "Transpose", g("Reshape", g("MatMul", x, g.noise(width, 4 * count) / 4), shape), perm=[0, 2, 1, 3]
    )


def attended(g, queries, keys, values, mask):
    scores = g("Div", g("MatMul", queries, g("Transpose", keys, perm=[0, 1, 3, 2])), 2.0)
    mixed = g("MatMul", g("Softmax", g("Add", scores, mask)), values)
    return g("Reshape", g("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, 16])


def encoder(g):
    x = g.input(["batch", "n", 16])
    seen = g.input(
        ["batch", "n"], "int64", values=lambda shape, _: np.ones(shape) * (np.arange(shape[1]) != 2)
    )
    mask = g("Mul", g("Sub", 1.0, g("Cast", g("Unsqueeze", seen, [1, 2]), to=1)), -3.4e38)
    y = attended(g, heads_of(g, x, 4), heads_of(g, x, 4), heads_of(g, x, 4), mask)
    runs = [{"batch": 3, "n": 19}, {"batch": 1, "n": 1}, {"batch": 2, "n": 7}]
    return Comparison([y, g("ReduceMean", y, axes=[1])], {"batch": 3, "n": 19}, runs, layers="Attention")


DECODING = {"bounds": {"n": 5, "past": 12}, "runs": [{"n": n, "past": 0} for n in (5, 1, 1, 3, 1)]}


def written_out_decoder(g):
    x = g.input([1, "n", 16])
    past = [g.input([1, 4, "past", 4]) for _ in range(2)]
    keys, values = (g("Concat", own, heads_of(g, x, 4), axis=2) for own in past)
    first, end = g.length(past[0], 2), g.length(keys, 2)
    places = g("Unsqueeze", g("Range", first, end, np.int64(1)), [1])
    mask = g("Where", g("Greater", g("Range", np.int64(0), end, np.int64(1)), places), -3.4e38, 0.0)
    y = attended(g, heads_of(g, x, 4), keys, values, mask)
    ties = {keys: past[0], values: past[1]}
    return Comparison([y, keys, values], **DECODING, ties=ties, layers="Attention Append")


def standard_decoder(g):
    x = g.input([1, "n", 16])
    past = [g.input([1, 2, "past", 4]) for _ in range(2)]
    operands = [heads_of(g, x, count) for count in (4, 2, 2)]
    y, keys, values = g("Attention", *operands, "", *past, is_causal=1, outputs=3)
    ties = {keys: past[0], values: past[1]}
    return Comparison([y, keys, values], **DECODING, ties=ties, layers="Attention Append", opset=23)


def grouped_decoder(g):
    x = g.input([1, "n", 128])
    past = [g.input([1, 2, "past", 16]) for _ in range(2)]
    total = g("Cast", g("Add", g.length(past[0], 2), g.length(x, 1)), to=6)
    last = g("Unsqueeze", g("Sub", total, np.int32(1)), [0])
    tables = [g.noise(20, 8), g.noise(20, 8)]
    options = {"num_heads": 4, "kv_num_heads": 2, "do_rotary": 1, "outputs": 3}
    y, keys, values = g("ms.GroupQueryAttention", x, "", "", *past, last, total, *tables, **options)
    ties = {keys: past[0], values: past[1]}
    return Comparison([y, keys, values], **DECODING, ties=ties, layers="Attention Append")


def cache_from_the_caller(g):
    x = g.input([1, "n", 16])
    past = [g.input([1, 4, "past", 4]) for _ in range(2)]
    outputs = g("Attention", *(heads_of(g, x, 4) for _ in range(3)), "", *past, is_causal=1, outputs=3)
    runs = [{"n": 3, "past": 9}, {"n": 2, "past": 0}, {"n": 1, "past": 4}]
    return Comparison(outputs, {"n": 3, "past": "0..9"}, runs, opset=23)


def detections(g):
    corners = g.input([1, "n", 2])
    boxes = g("Concat", corners, g("Add", corners, 2.0), axis=2)
    kept = g("NonMaxSuppression", boxes, g.input([1, 2, "n"]), [4], [0.3], [-0.5])
    return up_to_11([kept, g("Gather", boxes, g("Gather", kept, np.int64(2), axis=1), axis=1)])


QUICK = [rows, windows, slices, encoder, written_out_decoder]
OTHERS = [reductions, along_the_length, image, batch, joins, from_shapes, lookups, recurrent]
OTHERS += [dynamically_quantized, standard_decoder, grouped_decoder, cache_from_the_caller, detections]
