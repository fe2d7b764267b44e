// The models of tests/python/pytorch_models.py, written by hand, and some that a state_dict cannot fit.
#pragma once

#include <ingot/model.hpp>

namespace ingot::test::pytorch {

struct Classifier
    : Sequential<Tensor<float, 1, 8, 12, 3>,
                 Named<"features.0", Conv2d<{.filters = 4, .kernel = {3, 3}, .activation = relu}>>,
                 Named<"features.3", DepthwiseConv2d<{.multiplier = 2, .kernel = {3, 3}}>>,
                 MaxPool2d<{.window = {2, 2}}>,
                 Named<"features.6", Conv2d<{.filters = 4, .kernel = {1, 2}, .groups = 2}>>, Reshape<1, -1>,
                 Named<"head", FullyConnected<{.units = 5}>>> {};

// Its weights have the same shape in both layouts.
struct Filter
    : Sequential<Tensor<float, 1, 5, 6, 3>, Named<"conv", Conv2d<{.filters = 3, .kernel = {3, 3}}>>> {};
struct FilterByItsNames
    : Graph<Input<"x", Tensor<float, 1, 5, 6, 3>>, Constant<"conv.weight", Tensor<float, 3, 3, 3, 3>>,
            Constant<"conv.bias", Tensor<float, 3>>, Node<"y", Conv2d<>, "x", "conv.weight", "conv.bias">,
            Output<"y">> {};
struct WiderFilter
    : Sequential<Tensor<float, 1, 5, 6, 3>, Named<"conv", Conv2d<{.filters = 3, .kernel = {1, 3}}>>> {};

struct Planes : Sequential<Tensor<float, 1, 3, 4, 5>,
                           Named<"conv", ChannelsFirst<Conv2d<{.filters = 2, .kernel = {3, 3}}>>>,
                           Named<"head", FullyConnected<{.units = 2}>>> {};
struct Pixels : Sequential<Tensor<float, 1, 3, 4, 5>, Transpose<0, 2, 3, 1>,
                           Named<"conv", Conv2d<{.filters = 2, .kernel = {3, 3}}>>,
                           Named<"head", FullyConnected<{.units = 2}>>> {};
struct Rows : Sequential<Tensor<float, 1, 4, 8, 3>, Named<"conv", Conv2d<{.filters = 2, .kernel = {3, 3}}>>,
                         Reshape<1, 2, 12>, Named<"head", FullyConnected<{.units = 2, .keep_dims = true}>>> {
};
struct Unfolded : Sequential<Tensor<float, 1, 2>, FullyConnected<{.units = 27}>, Reshape<1, 3, 3, 3>,
                             Named<"conv", Conv2d<{.filters = 3, .kernel = {3, 3}}>>> {};

struct Sound : Sequential<Tensor<float, 1, 9, 1, 2>, Named<"conv", Conv2d<{.filters = 3, .kernel = {3, 1}}>>,
                          Reshape<1, 7, 3>, Named<"rnn", Gru<{.units = 4}>>,
                          Named<"rnn_l1", Gru<{.units = 4}>>, Named<"head", FullyConnected<{.units = 2}>>> {};

struct BothWays : Graph<Input<"x", Tensor<float, 1, 5, 3>>, Constant<"w1", Tensor<float, 16, 3>>,
                        Constant<"r1", Tensor<float, 16, 4>>, Constant<"b1", Tensor<float, 16>>,
                        Constant<"w2", Tensor<float, 16, 3>>, Constant<"r2", Tensor<float, 16, 4>>,
                        Constant<"b2", Tensor<float, 16>>, Constant<"w3", Tensor<float, 2, 8>>,
                        Constant<"r3", Tensor<float, 2, 2>>, Constant<"b3", Tensor<float, 2>>,
                        Node<"lstm", Lstm<>, "x", "w1", "r1", "b1">,
                        Node<"lstm_l0_reverse", Lstm<{.backwards = true}>, "x", "w2", "r2", "b2">,
                        Node<"both", Concat<{.axis = 2}>, "lstm", "lstm_l0_reverse">,
                        Node<"plain", Rnn<>, "both", "w3", "r3", "b3">, Output<"plain">> {};

struct Projected
    : Graph<Input<"x", Tensor<float, 1, 5, 3>>, Constant<"w", Tensor<float, 16, 3>>,
            Constant<"r", Tensor<float, 16, 2>>, Constant<"b", Tensor<float, 16>>,
            Constant<"p", Tensor<float, 2, 4>>, Constant<"q", Tensor<float, 2>>,
            Node<"lstm", Lstm<{.projection = true}>, "x", "w", "r", "b", "p", "q">, Output<"lstm">> {};

struct Step : Sequential<Tensor<float, 1, 3>, Named<"cell", Gru<{.units = 4}>>> {};

struct Upwards
    : Graph<Input<"x", Tensor<float, 1, 3, 4, 2>>, Constant<"up.weight", Tensor<float, 3, 2, 3, 2>>,
            Constant<"up.bias", Tensor<float, 3>>, Constant<"mean", Tensor<float, 3>>,
            Constant<"variance", Tensor<float, 3>>, Constant<"beta", Tensor<float, 3>>,
            Constant<"gamma", Tensor<float, 3>>,
            Node<"up", TransposeConv2d<{.stride = {2, 2}}>, "x", "up.weight", "up.bias">,
            Node<"norm", BatchNorm<{.epsilon = 1e-5F}>, "up", "mean", "variance", "beta", "gamma">,
            Output<"norm">> {};

struct Volume
    : Graph<Input<"x", Tensor<float, 1, 3, 4, 5, 2>>, Constant<"w", Tensor<float, 3, 2, 2, 2, 2>>,
            Constant<"b", Tensor<float, 3>>, Node<"conv", Conv3d<>, "x", "w", "b">, Output<"conv">> {};

}  // namespace ingot::test::pytorch
