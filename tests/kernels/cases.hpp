// Graphs of one convolution-like layer, with given or with seeded awkward shapes.
#pragma once

#include "support/compare.hpp"

// The sweeps take this many seeds each, unless the build says otherwise.
#ifndef INGOT_SWEEP_SEEDS
#define INGOT_SWEEP_SEEDS 12
#endif

namespace ingot::test {

template <class T, Shape S>
struct TensorOf {
  static constexpr TensorInfo info{element_type<T>, S};
};

// clang-format off
template <class T, class Layer, Shape In, Shape W, int Channels, class Weight = WeightsFor<T>>
struct Weighted : Graph<
    Input<"x", TensorOf<T, In>>,
    Constant<"w", TensorOf<Weight, W>>,
    Constant<"b", Tensor<BiasFor<T>, Channels>>,
    Node<"y", Layer, "x", "w", "b">,
    Output<"y">> {};

template <class T, class Layer, Shape In>
struct Single : Graph<Input<"x", TensorOf<T, In>>, Node<"y", Layer, "x">, Output<"y">> {};
// clang-format on

struct Geometry {
  Shape input;
  int outputs = 1;
  Size2d kernel;
  Size2d stride;
  Size2d dilation;
  Padding padding;
  Clamp activation = Clamp::none;
};

// Counts around the vector widths and their multiples.
constexpr int awkward_count(Dice& dice) {
  return dice.among({1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 40, 49, 65});
}

constexpr Geometry seeded_geometry(int seed) {
  Dice dice(seed);
  Geometry g;
  g.kernel = {dice.among({1, 1, 2, 3, 3, 5}), dice.among({1, 1, 2, 3, 3, 4, 7})};
  g.stride = {dice.among({1, 1, 2, 3}), dice.among({1, 1, 2, 3})};
  g.dilation = {dice.among({1, 1, 1, 2}), dice.among({1, 1, 1, 2, 3})};
  const Padding uneven{dice.between(0, 3), dice.between(0, 3), dice.between(0, 3), dice.between(0, 3)};
  g.padding = dice.among({same, same, valid, uneven});
  const int height =
      (g.padding.automatic ? 0 : (g.kernel.height - 1) * g.dilation.height) + dice.between(1, 9);
  const int width =
      (g.padding.automatic ? 0 : (g.kernel.width - 1) * g.dilation.width) + dice.among({1, 2, 5, 7, 13, 27});
  g.input = {dice.among({1, 1, 2, 3}), height, width, awkward_count(dice)};
  g.outputs = awkward_count(dice);
  g.activation = dice.among({Clamp::none, Clamp::none, relu, relu6, relu_n1_to_1});
  return g;
}

template <class T, Shape In, int Filters, Size2d Kernel, Conv2dOptions Options = Conv2dOptions{}>
using ConvCase =
    Weighted<T, Conv2d<Options>, In, Shape{Filters, Kernel.height, Kernel.width, In[3]}, Filters>;

template <class T, Shape In, int Multiplier, Size2d Kernel,
          DepthwiseConv2dOptions Options = DepthwiseConv2dOptions{}>
using DepthwiseCase = Weighted<T, DepthwiseConv2d<Options>, In,
                               Shape{1, Kernel.height, Kernel.width, In[3] * Multiplier}, In[3] * Multiplier>;

template <class Options>
constexpr Options options_of(const Geometry& g) {
  return {.stride = g.stride, .dilation = g.dilation, .padding = g.padding, .activation = g.activation};
}

}  // namespace ingot::test
