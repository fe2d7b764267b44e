"""The operators that ONNX Runtime's optimizers and quantizers write, and rarer forms of standard ones."""

import numpy as np
import pytest

from beside_onnx_runtime import Comparison, compare_all

SCALE, MIDDLE = 0.05, np.uint8(128)


def fused_norms(g):
    x, skip = g.input([2, 5, 12]), g.input([2, 5, 12])
    plain = g(
        "ms.SkipLayerNormalization",
        x,
        skip,
        g.noise(12),
        g.noise(12),
        g.noise(12),
        outputs=["a", "", "", "b"],
    )
    simple = g("ms.SkipSimplifiedLayerNormalization", x, skip, g.noise(12), epsilon=1e-5)
    ids, kinds = g.integers([2, 5], 9, "int32"), g.integers([2, 5], 2, "int32")
    tables = [g.noise(9, 12), g.noise(7, 12), g.noise(2, 12), g.noise(12), g.noise(12)]
    embedded = g(
        "ms.EmbedLayerNormalization", ids, kinds, *tables, np.int32([[1] * 5, [1, 1, 0, 0, 0]]), outputs=2
    )
    return Comparison(
        [plain[0], plain[3], simple, g("SimplifiedLayerNormalization", x, g.noise(12)), *embedded]
    )


def fused_products(g):
    x, image = g.input([6, 12]), g.input([1, 3, 5, 5])
    outputs = [
        g("ms.BiasGelu", x, g.noise(12)),
        g("ms.FastGelu", x, g.noise(12)),
        g("ms.QuickGelu", x, alpha=1.5),
    ]
    outputs.append(g("ms.FusedMatMul", x, x, transA=1, alpha=0.5))
    outputs.append(
        g("ms.FusedGemm", x, g.noise(12, 4), g.noise(4), activation="LeakyRelu", activation_alpha=0.2)
    )
    clip = {"activation": "Clip", "activation_params": [-1.0, 2.0]}
    return Comparison([*outputs, g("ms.FusedConv", image, g.noise(4, 3, 3, 3), g.noise(4), **clip)])


def optimized_attention(g):
    x = g.input([2, 5, 16])
    weights = [g.noise(16, 48) / 4, g.noise(48)]
    counts, seen = np.int32([5, 3]), np.int32([[1] * 5, [1, 1, 1, 0, 0]])
    outputs = [g("ms.Attention", x, *weights, mask, num_heads=2) for mask in (counts, seen)]
    outputs += g(
        "ms.Attention", x, *weights, "", g.input([2, 2, 2, 3, 8]), num_heads=2, unidirectional=1, outputs=2
    )
    memory = [g.input([2, 7, 16]) for _ in range(2)]
    outputs.append(
        g("ms.MultiHeadAttention", x, *memory, g.noise(48), "", g.input([1, 4, 5, 7]), num_heads=4)
    )
    tables = [g.noise(9, 4), g.noise(9, 4)]
    outputs += [g("ms.RotaryEmbedding", x, g.integers([2, 5], 9), *tables, interleaved=i) for i in (0, 1)]
    return Comparison(outputs, layers="Attention")


def grouped_attention(g):
    operands = [g.input([1, 1, width]) for width in (64, 32, 32)]
    past = [g.input([1, 2, 6, 16]) for _ in range(2)]
    tables = [g.noise(9, 8), g.noise(9, 8)]
    options = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
    grown = g(
        "ms.GroupQueryAttention",
        *operands,
        *past,
        np.int32([6]),
        np.int32(7),
        *tables,
        do_rotary=1,
        **options,
    )
    near = g(
        "ms.GroupQueryAttention", *operands, *past, np.int32([3]), np.int32(4), local_window_size=2, **options
    )
    return Comparison([*grown, near[0]], layers="Attention")


def dynamic_products(g):
    x = g.input([2, 5, 16])
    scales = np.abs(g.noise(48)) / 100
    outputs = [g("ms.DynamicQuantizeMatMul", x, g.bytes(16, 48, dtype="int8"), scales, "", g.noise(48))]
    steps, scale, point = g("DynamicQuantizeLinear", x, outputs=3)
    outputs.append(g("ms.MatMulIntegerToFloat", steps, g.bytes(16, 48), scale, scales, point, g.bytes(48)))
    weights = [g.bytes(16, 48), g.noise(48), scale, 0.005]
    outputs.append(g("ms.QAttention", steps, *weights, "", point, np.uint8(120), num_heads=2))
    return Comparison(outputs, layers="QuantizeDynamically Attention")


def dynamic_lstm(g):
    weights = [
        g.bytes(1, 5, 24, dtype="int8"),
        g.bytes(1, 6, 24, dtype="int8"),
        g.noise(1, 48),
        "",
        "",
        "",
        "",
    ]
    scaling = [[0.01], np.int8([0])] * 2
    outputs = g("ms.DynamicQuantizeLSTM", g.input([4, 1, 5]), *weights, *scaling, hidden_size=6, outputs=3)
    return Comparison(outputs, share=0.02)


def blocks(g):
    x = g.input([1, 3, 72])

    def anything(*shape):
        return g.random.integers(0, 256, shape).astype(np.uint8)

    def product(bits, *more):
        sizes = {"K": 72, "N": 19, "bits": bits, "block_size": 32}
        return g("ms.MatMulNBits", x, anything(19, 3, 4 * bits), g.noise(57) / 50, *more, **sizes)

    outputs = [product(4), product(4, anything(38), "", g.noise(19)), product(8, anything(57)), product(2)]
    table = [anything(9, 32), g.integers([2, 3], 9), g.noise(9, 2)]
    outputs += [g("ms.GatherBlockQuantized", *table, *more, block_size=32) for more in ([], [anything(9, 1)])]
    return Comparison(outputs, layers="BlockwiseMatMul")


def quantized_operators(g):
    x, y = ([g.integers([1, 4, 6, 6], 256, "uint8"), SCALE, np.uint8(point)] for point in (120, 131))
    result = [0.07, MIDDLE]
    outputs = [g(f"ms.QLinear{kind}", *x, *y, *result) for kind in ("Add", "Mul")]
    outputs += [g(f"ms.QLinear{kind}", *x, *result) for kind in ("LeakyRelu", "GlobalAveragePool")]
    outputs.append(g("ms.QLinearAveragePool", *x, *result, kernel_shape=[3, 3], strides=[2, 2]))
    outputs.append(g("ms.QLinearSigmoid", *x, 1 / 256, np.uint8(0)))
    outputs.append(g("ms.QLinearSoftmax", *x, 1 / 256, np.uint8(0), axis=-1, opset=13))
    outputs.append(g("ms.QLinearConcat", *result, *x, *y, axis=1))
    weights = [g.bytes(5, 144, dtype="int8"), 0.003, np.int8(0), np.int32([5, -900, 70, 0, 1])]
    outputs.append(g("ms.QGemm", g("Flatten", x[0]), *x[1:], *weights, *result, transB=1))
    return Comparison([g("Cast", one, to=1) for one in outputs], share=0.01)


def unusual_cells(g):
    x, lengths = g.input([5, 3, 4]), g.integers([3], 6, "int32", start=1)

    def cell(kind, gates, ways, *more, **options):
        weights = [g.noise(ways, 3 * gates, 4), g.noise(ways, 3 * gates, 3), g.noise(ways, 6 * gates)]
        return g(kind, x, *weights, *more, hidden_size=3, outputs=2 + (gates == 4), **options)

    outputs = cell("LSTM", 4, 2, lengths, direction="bidirectional") + cell("LSTM", 4, 1, clip=0.7)
    hard = {"activation_alpha": [0.2, 0.1], "activation_beta": [0.5]}
    outputs += cell("LSTM", 4, 1, activations=["HardSigmoid", "LeakyRelu", "Softsign"], **hard)
    outputs += cell("GRU", 3, 1, lengths, direction="reverse", linear_before_reset=1, clip=1.5)
    return Comparison(outputs + cell("RNN", 1, 1, lengths, activations=["Sigmoid"]))


@pytest.mark.full
def test_they_match_onnx_runtime(ingot, peers, tmp_path):
    makers = [fused_norms, fused_products, optimized_attention, grouped_attention, dynamic_products]
    compare_all(ingot, peers, tmp_path, [*makers, dynamic_lstm, blocks, quantized_operators, unusual_cells])
