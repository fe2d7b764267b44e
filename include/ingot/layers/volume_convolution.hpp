// Transposed and three-dimensional convolutions. Inputs: the image, weights of
// [filters, (depth,) height, width, input channels], and an optional bias.
#pragma once

#include "ingot/core/volume.hpp"
#include "ingot/layers/weighted.hpp"

namespace ingot::inline INGOT_ISA {

template <int Axes, bool Transposed>
struct VolumeConvOptions {
  using Size = detail::SizeIn<Axes>;

  Size stride = detail::ones<Axes>();
  Size dilation = detail::ones<Axes>();
  // A transposed convolution cuts it off its result. With `same`, that is `stride` times the input.
  detail::PaddingIn<Axes> padding = valid;
  Size output{};  // of a transposed convolution, if it is to be longer or shorter at the end
  Clamp activation = Clamp::none;
  INGOT_FIELDS(stride, dilation, padding, output, activation)

  static constexpr const char* name = !Transposed ? "Conv3d"
                                      : Axes == 2 ? "TransposeConv2d"
                                                  : "TransposeConv3d";
  static constexpr const char* family() {
    return !Transposed ? "Convolution3d" : Axes == 2 ? "TransposeConvolution2d" : "TransposeConvolution3d";
  }
  static constexpr int channel_axis = 0;

  constexpr Status place(const Shape& input, const Shape& weights, detail::Volume& volume) const {
    volume = detail::Volume::over(input, {Axes == 3 ? weights[1] : 1, weights[Axes - 1], weights[Axes]},
                                  detail::deep(stride), detail::deep(dilation));
    volume.output_channels = weights[0];
    if (Transposed) return volume.spread(padding, detail::deep(output));
    if (output != Size{}) return "only a transposed convolution takes `output`";
    return volume.slide(padding);
  }
  [[nodiscard]] constexpr detail::Volume volume(const Shape& input, const Shape& weights) const {
    detail::Volume placed;
    place(input, weights, placed);
    return placed;
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_weighted_inputs(inputs, Axes + 2, 0); !status.ok()) return status;
    if (inputs[0].shape.rank != Axes + 2) return "the input must have as many dimensions as the weights";
    if (inputs[0].shape.back() != inputs[1].shape.back())
      return "the weights' depth does not match the input's channels";
    detail::Volume placed;
    if (const Status status = place(inputs[0].shape, inputs[1].shape, placed); !status.ok()) return status;
    return TensorInfo{inputs[0].type, placed.output_shape(Axes + 2)};
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_channel_scales(numbers.input(1), inputs[1].shape[0]);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& result) {
    const Shape& pixels = Transposed ? inputs[0].shape : result.shape;
    return std::int64_t{pixels.elements() / pixels.back()} * inputs[1].shape.elements();
  }
  void describe(Inputs inputs, auto& attributes) const {
    attributes.pair("Stride(X,Y)", stride.width, stride.height);
    attributes("BiasEnabled", inputs.count > 2);
    attributes("DataLayout", Axes == 2 ? "NHWC" : "NDHWC");
  }
};

using TransposeConv2dOptions = VolumeConvOptions<2, true>;
using Conv3dOptions = VolumeConvOptions<3, false>;
using TransposeConv3dOptions = VolumeConvOptions<3, true>;

template <TransposeConv2dOptions Options = TransposeConv2dOptions{}>
struct TransposeConv2d {
  static constexpr TransposeConv2dOptions options = Options;
};
template <Conv3dOptions Options = Conv3dOptions{}>
struct Conv3d {
  static constexpr Conv3dOptions options = Options;
};
template <TransposeConv3dOptions Options = TransposeConv3dOptions{}>
struct TransposeConv3d {
  static constexpr TransposeConv3dOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
