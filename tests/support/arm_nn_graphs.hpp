// The networks behind Arm NN's captures.
#pragma once

#include <ingot/ingot.hpp>

namespace ingot::test {

struct RsqrtGraph : Sequential<Tensor<float, 1, 1, 4, 4>, Named<"Rsqrt", Rsqrt>> {};

// clang-format off
struct Multilayer : Graph<
    Input<"input", Tensor<float, 1, 4, 4, 1>>,
    Constant<"w", Tensor<float, 1, 3, 3, 1>>,
    Constant<"b", Tensor<float, 1>>,
    Node<"conv", Conv2d<{.padding = same}>, "input", "w", "b">,
    Node<"relu", Relu, "conv">,
    Node<"add", Add, "relu", "input">,
    Node<"pool", MaxPool2d<{.window = {2, 2}}>, "add">,
    Constant<"m", Tensor<float, 3, 4>>,
    Node<"fc", FullyConnected<>, "pool", "m">,
    Labelled<"", Node<"softmax", Softmax<>, "fc">>,
    Labelled<"output", Output<"softmax">>> {
  static constexpr float w[9] = {1, -2, 3, -4, 5, -6, 7, -8, 9};
  static constexpr float b[1] = {1};
  static constexpr float m[12] = {0.01F, 0, 0, 0, 0, 0.02F, 0, 0, 0, 0, 0.03F, 0};
  static constexpr Numbers numbers[] = {{"w", w}, {"b", b}, {"m", m}};
};
// clang-format on

// Every character that some format must escape, and one byte that is not UTF-8.
struct OddNames : Graph<Labelled<"größe \"x\" {a|b} <c> \\n &amp;", Input<"x", Tensor<float, 2>>>,
                        Labelled<"日本\n\xff", Node<"y", Relu, "x">>, Output<"y">> {};

}  // namespace ingot::test
