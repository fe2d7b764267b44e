"""Whole models on GpuAcc alone, with the first OpenCL device."""

import numpy as np
import pytest

import test_onnx_runtime_operators as fused
import varying_graphs as varying
from batches import differences, in_batches
from beside_onnx_runtime import Comparison, compare_all
from helpers import (
    SHARED,
    assert_matches,
    check_detections,
    check_model,
    in_parallel,
    index_of,
    run_case,
    share_for_modern,
)

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.full]
NAMES = [row["name"] for row in index_of(SHARED / "models")] if (SHARED / "models").is_dir() else ["kws_int8"]
HAVE_STATE = ("dtln", "keyword_svdf", "lyra", "mnist_lstm", "wakeword")


def test_the_corpus_matches(ingot, shared, tmp_path):
    def check(name):
        folder = shared / "models" / name
        if name.startswith("ssd"):
            check_detections(ingot, folder, "GpuAcc,CpuRef", tmp_path)
        else:
            check_model(ingot, folder, "GpuAcc,CpuRef" if name.startswith(HAVE_STATE) else "GpuAcc", tmp_path)

    in_parallel(check, NAMES)


def test_the_models_of_current_exporters_match(ingot, shared, tmp_path):
    def check(folder):
        backends = "GpuAcc,CpuRef" if folder.name == "t_nms" else "GpuAcc"
        for actual, golden in run_case(ingot, folder / "case0", tmp_path, "-c", backends):
            assert_matches(actual, golden, folder.name, share_for_modern(folder.name))

    assert in_parallel(check, sorted((shared / "cases/modern").iterdir()))


def test_every_operator_gives_its_goldens(ingot, shared, tmp_path):
    folders = [shared / "ops" / row["name"] for row in index_of(shared / "ops")]
    found = in_parallel(
        lambda batch: differences(ingot, batch, tmp_path, "-O0", ["GpuAcc"]), in_batches(folders, 40)
    )
    assert not any(found), "".join(text for texts in found for text in texts)


def u_net(g):
    def convolution(x, inputs, outputs, **options):
        weights = g.noise(outputs, inputs // options.get("group", 1), 3, 3) / np.sqrt(9 * inputs)
        return g("Conv", x, weights, g.noise(outputs), **({"pads": [1] * 4} | options))

    def block(x, inputs, outputs):
        x = g("InstanceNormalization", convolution(x, inputs, outputs), g.noise(outputs), g.noise(outputs))
        x = convolution(g("LeakyRelu", x), outputs, outputs, group=2)
        x = g("GroupNormalization", x, g.noise(outputs), g.noise(outputs), num_groups=2)
        return g("Mul", x, g("Sigmoid", x))

    def halved(x):
        return g("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])

    mirrored = g("Pad", g.input([1, 3, 22, 18]), [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect")
    top = block(mirrored, 3, 8)
    middle = block(halved(top), 8, 12)
    bottom = block(halved(middle), 12, 20)
    up = g("ConvTranspose", bottom, g.noise(20, 12, 4, 4) / 9, strides=[2, 2], pads=[1] * 4)
    x = block(g("Concat", up, middle, axis=1), 24, 12)
    smooth = g("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="linear")
    blocky = g("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="nearest")
    x = convolution(g("Concat", smooth, blocky, top, axis=1), 32, 5, dilations=[2, 2], pads=[2] * 4)
    return Comparison([g("Softmax", x, axis=1), g("ArgMax", x, axis=1)], opset=21)


def test_transformers_and_a_u_net_match_onnx_runtime(ingot, peers, tmp_path):
    makers = [u_net, fused.fused_norms, fused.fused_products, fused.optimized_attention, fused.blocks]
    makers += [
        fused.dynamic_products,
        fused.quantized_operators,
        varying.encoder,
        varying.cache_from_the_caller,
    ]
    makers += [varying.rows, varying.reductions, varying.along_the_length, varying.windows, varying.image]
    makers += [varying.batch, varying.slices, varying.joins, varying.from_shapes, varying.lookups]
    compare_all(ingot, peers, tmp_path, [*makers, varying.dynamically_quantized], ["GpuAcc alone"])


def test_decoders_keep_their_caches_on_the_host(ingot, peers, tmp_path):
    makers = [varying.written_out_decoder, varying.standard_decoder, varying.grouped_decoder]
    compare_all(ingot, peers, tmp_path, makers, ["GpuAcc"])
