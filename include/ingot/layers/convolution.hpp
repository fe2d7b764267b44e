// Convolutions over NHWC images. Inputs: the image, the weights and an optional bias.
#pragma once

#include "ingot/layers/weighted.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Options>
constexpr Window unplaced_window(const Options& options, const Shape& input, const Shape& weights) {
  Window window = Window::over(input, {weights[1], weights[2]}, options.stride, options.dilation);
  window.output_channels = weights[Options::channel_axis];
  return window;
}

template <class Options>
constexpr Inference infer_convolution(const Options& options, Inputs inputs) {
  if (const Status status = check_weighted_inputs(inputs, 4, Options::channel_axis, inputs[0].shape[0]);
      !status.ok())
    return status;
  if (options.rounds_once && size_of(result_of_products(inputs)) != 1) return rounds_only_bytes;
  const Shape& weights = inputs[1].shape;
  if (inputs[0].shape.rank != 4) return "the input must have 4 dimensions (NHWC)";
  if (options.kernel != Size2d{} && options.kernel != Size2d{weights[1], weights[2]}) {
    return "the weights do not have the size that `kernel` states";
  }
  if (const Status status = options.check_channels(inputs[0].shape[3], weights); !status.ok()) return status;
  Window window = unplaced_window(options, inputs[0].shape, weights);
  if (const Status status = window.place(options.padding); !status.ok()) return status;
  return TensorInfo{result_of_products(inputs), window.output_shape()};
}

// The geometry of a valid convolution, with `border` more zeros around its input.
template <class Options>
constexpr Window convolution_window(const Options& options, const Shape& input, const Shape& weights,
                                    const Padding& border = {}) {
  const Padding& own = options.padding;
  Window window = unplaced_window(options, input, weights);
  window.place({own.top + border.top, own.bottom + border.bottom, own.left + border.left,
                own.right + border.right, own.automatic});
  return window;
}

template <class Options>
void describe_convolution(const Options& options, Inputs inputs, auto& attributes) {
  const Window window = convolution_window(options, inputs[0].shape, inputs[1].shape);
  attributes("OutputChannels", window.output_channels);
  attributes("FilterWidth", window.x.taps);
  attributes("FilterHeight", window.y.taps);
  attributes.padding(window);
  attributes.pair("Stride(X,Y)", window.x.stride, window.y.stride);
  attributes.pair("Dilation(X,Y)", window.x.dilation, window.y.dilation);
  attributes("BiasEnabled", inputs.count > 2);
  attributes("DataLayout", "NHWC");
}

}  // namespace detail

// Weights are [filters, height, width, input channels / groups].
struct Conv2dOptions {
  // Sequential needs these two. Elsewhere the weights tell them, and they are checked if given.
  int filters = 0;
  Size2d kernel{};
  Size2d stride{1, 1};
  Size2d dilation{1, 1};
  Padding padding = valid;
  int groups = 1;
  Clamp activation = Clamp::none;
  bool rounds_once = false;  // 8-bit results as ONNX rounds them, not as TFLite does
  int weight_bits = 8;       // 4 promises QSymmS8 weights from -8 to 7, which a kernel may then keep in pairs
  KernelTuning tuning{};
  INGOT_FIELDS(filters, kernel, stride, dilation, padding, groups, activation, rounds_once, weight_bits,
               tuning)

  static constexpr const char* name = "Conv2d";
  static constexpr int channel_axis = 0;

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_weight_bits(weight_bits, inputs); !status.ok()) return status;
    return detail::infer_convolution(*this, inputs);
  }

  [[nodiscard]] constexpr Status check_channels(int channels, const Shape& weights) const {
    if (groups < 1 || weights[0] % groups != 0) return "`groups` must divide the number of filters";
    if (std::int64_t{weights[3]} * groups != channels)
      return "the weights' depth does not match the input's channels";
    return filters == 0 || filters == weights[0]
               ? ""
               : "the weights do not have as many filters as `filters` states";
  }
  [[nodiscard]] constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) const {
    if (const Status status = detail::check_weight_range(weight_bits, numbers); !status.ok()) return status;
    return detail::check_channel_scales(numbers.input(1), inputs[1].shape[channel_axis]);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) {
    return std::int64_t{output.shape.elements()} * inputs[1].shape.product(1, 4);
  }
  [[nodiscard]] constexpr Parameters parameters(const TensorInfo& input) const {
    const int depth = input.shape.back() / detail::max(groups, 1);
    return detail::weights_and_bias(input.type, {filters, kernel.height, kernel.width, depth}, filters);
  }

  static constexpr const char* family() { return "Convolution2d"; }
  void describe(Inputs inputs, auto& attributes) const {
    detail::describe_convolution(*this, inputs, attributes);
    if (groups > 1) attributes("Groups", groups);
  }
};

// Weights are [1, height, width, input channels * multiplier].
struct DepthwiseConv2dOptions {
  // Sequential needs these, and takes 1 for `multiplier`. Any other graph checks them if they are given.
  int multiplier = 0;
  Size2d kernel{};
  Size2d stride{1, 1};
  Size2d dilation{1, 1};
  Padding padding = valid;
  Clamp activation = Clamp::none;
  bool rounds_once = false;  // 8-bit results as ONNX rounds them, not as TFLite does
  KernelTuning tuning{};
  INGOT_FIELDS(multiplier, kernel, stride, dilation, padding, activation, rounds_once, tuning)

  static constexpr const char* name = "DepthwiseConv2d";
  static constexpr int channel_axis = 3;

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    return detail::infer_convolution(*this, inputs);
  }

  [[nodiscard]] constexpr Status check_channels(int channels, const Shape& weights) const {
    if (weights[0] != 1) return "the weights' first dimension must be 1";
    if (weights[3] % channels != 0) return "the weights' channels must be a multiple of the input's";
    return multiplier == 0 || multiplier == weights[3] / channels ? ""
                                                                  : "the weights do not match `multiplier`";
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_channel_scales(numbers.input(1), inputs[1].shape[channel_axis]);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) {
    return std::int64_t{output.shape.elements()} * inputs[1].shape.product(1, 3);
  }
  [[nodiscard]] constexpr Parameters parameters(const TensorInfo& input) const {
    const int channels = input.shape.back() * detail::max(multiplier, 1);
    return detail::weights_and_bias(input.type, {1, kernel.height, kernel.width, channels}, channels);
  }

  static constexpr const char* family() { return "DepthwiseConvolution2d"; }
  void describe(Inputs inputs, auto& attributes) const {
    detail::describe_convolution(*this, inputs, attributes);
  }
};

template <Conv2dOptions Options = Conv2dOptions{}>
struct Conv2d {
  static constexpr Conv2dOptions options = Options;
};

template <DepthwiseConv2dOptions Options = DepthwiseConv2dOptions{}>
struct DepthwiseConv2d {
  static constexpr DepthwiseConv2dOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
