"""One weight file serves a model after a recalibration, and at any length of its input."""

import numpy as np
import pytest

from helpers import compile_cpp, output_of
from onnx_builder import OnnxBuilder, onnx

LOADER = """
#include <cstdio>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>
#include "m.hpp"
using List = ingot::Backends<ingot::CpuAcc, ingot::CpuRef>;
ingot::Weights<m::Model, List> weights;
ingot::Network<m::Model, List, ingot::Loadable> net(weights);
alignas(8) std::byte file[1 << 16];
int main(int, char** argv) {
  const std::span bytes(file, std::fread(file, 1, sizeof file, std::fopen(argv[1], "rb")));
  if (const ingot::Status status = load_weight_file(weights, bytes); !status.ok())
    return std::printf("%s", status.reason()) < 0;
  for (int i = 0; float& value : net.input<0>()) value = float(i++ % 7) / 2 - 1;
  if (!net.run().ok()) return 1;
  for (const float value : net.output<0>()) std::printf("%.9g ", value);
}
"""


def input_of(shape):
    return (np.arange(np.prod(shape)) % 7 / 2 - 1).astype(np.float32).reshape(shape)


def loader_for(ingot, model, *flags):
    folder = model.parent
    ingot("compile", model, "-o", folder / "m.hpp", *flags)
    (folder / "loader.cpp").write_text(LOADER)
    compile_cpp(folder / "loader.cpp", "-march=native", "-Wall", "-Wextra", "-Werror")
    return lambda file: output_of(folder / "loader", file)


def run(ingot, model, shape, *flags):
    x, y = model.with_name("x.npy"), model.with_name("y.npy")
    np.save(x, input_of(shape))
    ingot("run", model, "-d", x, "-w", y, *flags)
    return np.load(y).ravel()


def pooled(folder, scale, zero_point=3):
    folder.mkdir()
    b = OnnxBuilder()

    def rounded(x, scale, zero_point):
        scaling = (np.float32(scale), np.int8(zero_point))
        return b("DequantizeLinear", b("QuantizeLinear", x, *scaling), *scaling)

    x = rounded(b.input([1, 5, 4, 4]), 0.1, 3)
    y = rounded(b("AveragePool", x, kernel_shape=[3, 1]), scale, zero_point)
    return b.write(folder, y)


def test_a_recalibrated_average_keeps_its_weight_file(ingot, tmp_path):
    first = pooled(tmp_path / "first", 0.1)
    load = loader_for(ingot, first)
    x = input_of([1, 5, 4, 4])
    means = (x[:, :, :2] + x[:, :, 1:3] + x[:, :, 2:]).ravel() / 3
    for scale, zero_point in [(0.1, 3), (0.101, 3), (0.07, -20)]:
        file = tmp_path / "file"
        ingot("weights", pooled(tmp_path / str(scale), scale, zero_point), "-o", file)
        expected = np.round(means / scale) * scale
        np.testing.assert_allclose(np.array(load(file).split(), float), expected, atol=1e-6)
        np.testing.assert_allclose(run(ingot, first, x.shape, "--weights", file), expected, atol=1e-6)


def encoder(folder, seed, activation="Relu"):
    """It has what transformers have: positions that are cut to the length, and shapes that follow it."""
    folder.mkdir()
    random = np.random.default_rng(seed)
    positions, weights = random.normal(size=(1, 16, 4)), random.normal(size=(4, 6))
    b = OnnxBuilder()
    x = b.input([1, "length", 4])
    length = b("Gather", b("Shape", x), np.array([1]))
    placed = b("Add", x, b("Slice", positions, np.array([0]), length, np.array([1])))
    hidden = b(activation, b("MatMul", placed, weights))
    heads = b("Reshape", hidden, b("Concat", np.array([1]), length, np.array([2, 3]), axis=0))
    y = b("Div", heads, b("Cast", length, to=onnx.TensorProto.FLOAT))

    def expected(length):
        return (np.maximum((input_of([1, length, 4]) + positions[:, :length]) @ weights, 0) / length).ravel()

    return b.write(folder, y), expected


@pytest.mark.parametrize("length", [1, pytest.param(5, marks=pytest.mark.full), 16])
def test_a_file_serves_every_length(ingot, tmp_path, length):
    (model, _), (retrained, expected) = encoder(tmp_path / "old", 0), encoder(tmp_path / "new", 1)
    file, other = tmp_path / "file", tmp_path / "other"
    ingot("weights", retrained, "-s", "1,9,4", "-o", file)
    ingot("weights", encoder(tmp_path / "tanh", 1, "Tanh")[0], "-s", "1,9,4", "-o", other)
    np.testing.assert_allclose(
        run(ingot, model, [1, length, 4], "--weights", file), expected(length), atol=1e-5
    )
    load = loader_for(ingot, model, "-s", f"1,{length},4")
    np.testing.assert_allclose(np.array(load(file).split(), float), expected(length), atol=1e-5)
    assert load(other) == "the weight file is for another architecture"
