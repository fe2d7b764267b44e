"""Each mistake is one edit away from a model that compiles, and must give one short error."""

import re

import pytest

from helpers import compile_cpp

MODEL = """
#include <ingot/backends/cpu_ref.hpp>
#include <ingot/model.hpp>
#include <ingot/runtime/network.hpp>
using namespace ingot;
struct Idle { static constexpr const char* name = "Idle"; };
struct Model : Graph<
    Input<"image", Tensor<float, 1, 4, 4, 2>>,
    Constant<"w", Tensor<float, 2, 1, 1, 2>>,
    Node<"conv", Conv2d<>, "image", "w">,
    Node<"sum", Add, "conv", "image">,
    Node<"q", Quantize<QAsymmS8>, "sum">,
    Output<"q">> {
  static constexpr float w[] = {1, 2, 3, 4};
  static constexpr Numbers numbers[] = {{"w", w}, {"q", {.scale = 0.5F}}};
};
struct Chain : Sequential<Tensor<float, 1, 4, 4, 2>, Relu, Named<"pool", MaxPool2d<{.window = {2, 2}}>>> {};
Network<Model, Backends<Idle, CpuRef>> net;
Network<Chain, Backends<CpuRef>> chain;
int main() {
  net.input<0>()[0] = 1;
  net.run();
  chain.run();
  return net.output<0>()[0];
}
"""

MISTAKES = [
    ("1, 1, 2>>", "1, 1, 3>>", "node `conv` (Conv2d): the weights' depth does not match the input's"),
    (
        "Conv2d<>",
        "Conv2d<{.stride = {2, 2}}>",
        "node `sum` (Add): the shapes do not broadcast; got float[1,2,2,2], float[1,4,4,2]",
    ),
    ('"conv", "image">', '"cnov", "image">', "node `sum` (Add): reads an unknown name: `cnov`"),
    ('Output<"q">', 'Output<"q:1">', "output `q:1`: reads an output that does not exist"),
    ('Node<"sum"', 'Node<"conv"', "node `conv` (Add): another node has this name"),
    ('"image", "w">', '"sum", "w">', "node `sum` (Add): is in a cycle with `conv`"),
    (
        "Idle, CpuRef",
        "Idle",
        "node `conv` (Conv2d): no backend takes it; Idle: it has no kernel for this layer",
    ),
    (
        "Idle, CpuRef",
        'CpuRef, Pin<"sum", Idle>',
        "node `sum` (Add): the backend that it is pinned to does not",
    ),
    ("Idle, CpuRef", "Undefined", "the list holds no backend that is defined"),
    ("{1, 2, 3, 4}", "{1, 2, 3}", "constant `w`: the number of its values does not match its shape"),
    (', {"q", {.scale = 0.5F}}', "", "node `q` (Quantize): the weight source has no scale for it"),
    ("1, 4, 4, 2>>,", "1, 0, 4, 2>>,", "input `image`: a tensor needs"),
    ("window = {2, 2}", "window = {5, 5}", "node `pool` (MaxPool2d): the window is larger"),
]


def diagnostics(folder, text):
    source = folder / "model.cpp"
    source.write_text(text)
    return compile_cpp(source, "-fsyntax-only", "-Wall", "-Wextra", check=False).stderr


def test_the_model_without_a_mistake_compiles(tmp_path):
    assert diagnostics(tmp_path, MODEL) == ""


@pytest.mark.parametrize(("right", "wrong", "message"), MISTAKES)
def test_a_mistake_gives_one_short_error(tmp_path, right, wrong, message):
    assert MODEL.count(right) == 1
    output = diagnostics(tmp_path, MODEL.replace(right, wrong))
    assert output.count("error:") == 1, output[:3000]
    assert len(output) < 2500, output[:3000]
    joined = re.sub(r'"}, Name<\d+>{"', "", output).replace("\\'", "'")
    assert message in joined
