"""Channels that cannot change a result are removed, and the results stay the same."""

import json

import numpy as np
import pytest

from helpers import assert_matches, compile_cpp, listed, output_of, report_of
from tflite_builder import Builder

SAME, VALID, RELU = 0, 1, 1
CHANNELS = 40
LIVE = [1, 5, 17, 22, 39]


class Chains:
    """Each chain starts with a convolution, of whose channels only LIVE have weights."""

    def __init__(self, dtype):
        self.b, self.rng, self.is_int8 = Builder(), np.random.default_rng(1), dtype == "int8"
        self.fields = {"dtype": dtype} | ({"scales": [0.05], "zero_point": -20} if self.is_int8 else {})
        self.x = self.b.input([1, 6, 6, 3], **self.fields)
        self.inner = []

    def dims(self, tensor):
        return self.b.graph["tensors"][tensor]["dims"]

    def add(self, kind, inputs, dims, table=None, **options):
        self.inner.append(
            self.b.operator(kind, inputs, [self.b.tensor(dims, **self.fields)], table, **options)
        )
        return self.inner[-1]

    def weights(self, *shape):
        return self.rng.integers(-127, 128, shape)

    def constants(self, weights, biases, axis=0):
        if not self.is_int8:
            return [self.b.constant(weights / 300), self.b.constant(biases / 3000)]
        scales = self.rng.uniform(0.002, 0.004, weights.shape[axis]).tolist()
        stored = self.b.constant(weights, "int8", scales=scales)
        self.b.graph["tensors"][stored]["scaling"]["axis"] = axis
        return [stored, self.b.constant(biases, "int32")]

    def convolve(self, x, weights, biases, padding=VALID, kind="CONV_2D"):
        axis, table = (0, "Convolution") if kind == "CONV_2D" else (3, "Depthwise")
        side = self.dims(x)[1] - (weights.shape[1] - 1) * (padding == VALID)
        dims = [1, side, side, weights.shape[axis]]
        options = {"padding": padding, "stride_x": 1, "stride_y": 1, "activation": RELU}
        return self.add(kind, [x, *self.constants(weights, biases, axis)], dims, table, **options)

    def start(self, sign, live=LIVE):
        """With a negative sign, the idle channels are zero after the ReLU."""
        weights = self.weights(CHANNELS, 1, 1, 3) * np.isin(range(CHANNELS), live)[:, None, None, None]
        return self.convolve(self.x, weights, sign * self.rng.integers(1000, 5000, CHANNELS))

    def depthwise(self, x, padding):
        biases = self.rng.integers(4000, 9000, CHANNELS)
        return self.convolve(x, self.weights(1, 3, 3, CHANNELS), biases, padding, "DEPTHWISE_CONV_2D")

    def end(self, x, side=1, padding=VALID, read=range(CHANNELS)):
        weights = self.weights(7, side, side, CHANNELS) * np.isin(range(CHANNELS), read)
        return self.convolve(x, weights, self.rng.integers(0, 9000, 7), padding)

    def pooled_end(self, x):
        window = {"width": 6, "height": 6, "stride_x": 1, "stride_y": 1, "padding": VALID}
        x = self.add("AVERAGE_POOL_2D", [x], [1, 1, 1, CHANNELS], "Pool", **window)
        x = self.add("RESHAPE", [x, self.b.constant([1, CHANNELS], "int32")], [1, CHANNELS])
        return self.add(
            "FULLY_CONNECTED", [x, *self.constants(self.weights(7, CHANNELS), np.zeros(7))], [1, 7], "Dense"
        )

    def all(self):
        """Gives each chain's result, and the channels that its first layer must keep."""
        shared = self.start(-1)
        return [
            (self.end(shared), CHANNELS),
            (self.end(shared), None),
            (self.end(self.start(+1), side=3), 8),
            (self.end(self.start(-1), side=3, padding=SAME), 8),
            (self.end(self.depthwise(self.start(-1), SAME)), 8),
            (self.end(self.depthwise(self.start(+1), VALID)), 8),
            (self.end(self.depthwise(self.start(+1, range(CHANNELS)), SAME), read=range(0, CHANNELS, 4)), 16),
            (self.pooled_end(self.start(-1)), 8),
            # Padding makes a constant other than zero differ at the borders.
            (self.end(self.start(+1), side=3, padding=SAME), CHANNELS),
            (self.end(self.depthwise(self.start(+1), SAME)), CHANNELS),
        ]


def first_layers(ingot, model):
    steps = report_of(ingot, "inspect", model)["steps"]
    firsts = (step for step in steps if step["inputs"][0].endswith("[1,6,6,3]"))
    return [int(step["outputs"][0].rstrip("]").split(",")[-1]) for step in firsts]


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_the_results_are_those_of_the_whole_model(ingot, tmp_path, dtype):
    chains = Chains(dtype)
    results, kept = zip(*chains.all(), strict=True)
    np.save(tmp_path / "x.npy", (chains.weights(1, 6, 6, 3) / (1 if dtype == "int8" else 40)).astype(dtype))

    def run(*outputs):
        model = chains.b.write(tmp_path, *outputs)
        files = [tmp_path / f"{i}.npy" for i in range(len(outputs))]
        ingot("run", model, "-N", "-c", "CpuRef", "-d", tmp_path / "x.npy", "-w", listed(files))
        return first_layers(ingot, model), [np.load(file) for file in files]

    channels, actual = run(*results)
    assert channels == [count for count in kept if count]
    # An output keeps its channels.
    channels, expected = run(*results, *(tensor for tensor in chains.inner if tensor not in results))
    assert set(channels) == {CHANNELS}
    for index, pair in enumerate(zip(actual, expected, strict=False)):
        assert len(np.unique(pair[1])) > 3
        assert_matches(*pair, index, share=1e-5)


@pytest.fixture
def pruned_model(tmp_path):
    chains = Chains("int8")
    return chains.b.write(tmp_path, chains.end(chains.depthwise(chains.start(+1), VALID)))


def test_printed_layers_have_all_their_channels(ingot, pruned_model):
    printed = ingot("run", pruned_model, "-N", "-p", "-c", "CpuRef").stdout
    shapes = [json.loads(line)["shape"] for line in printed.splitlines()]
    assert shapes[:2] == [[1, 6, 6, CHANNELS], [1, 4, 4, CHANNELS]]


def test_a_header_keeps_the_whole_model_for_loadable_weights(ingot, tmp_path, pruned_model):
    ingot("compile", pruned_model, "-o", tmp_path / "net.hpp")
    source = tmp_path / "main.cpp"
    source.write_text("""
#include <cstdio>
#include <ingot/ingot.hpp>
#include "net.hpp"
using namespace ingot;
using List = Backends<CpuRef>;
void show(auto& net) {
  for (int i = 0; i < 108; ++i) net.template input<0>().data()[i] = static_cast<std::int8_t>(i * 37);
  net.run();
  std::printf("%zu", sizeof net);
  for (int i = 0; i < 112; ++i) std::printf(" %d", net.template output<0>().data()[i]);
  std::puts("");
}
int main() {
  static Network<net::Model, List> embedded;
  static Weights<net::Model, List> weights;
  if (!weights.load(net::Model::numbers).ok()) return 1;
  static Network<net::Model, List, Loadable> loadable{weights};
  show(embedded);
  show(loadable);
}
""")
    compile_cpp(source)
    embedded, loadable = ([*map(int, line.split())] for line in output_of(tmp_path / "main").splitlines())
    assert embedded[0] < loadable[0] / 2
    assert embedded[1:] == loadable[1:]
