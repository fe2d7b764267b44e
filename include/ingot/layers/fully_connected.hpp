#pragma once

#include "ingot/layers/weighted.hpp"

namespace ingot::inline INGOT_ISA {

// Inputs: the data, weights of [units, depth] and an optional bias. The data is read as rows of `depth`.
struct FullyConnectedOptions {
  int units = 0;           // Sequential needs it. Elsewhere it is checked if given.
  bool keep_dims = false;  // the output is the input's shape with `units` last, not [rows, units]
  Clamp activation = Clamp::none;
  bool rounds_once = false;  // 8-bit results as ONNX rounds them, not as TFLite does
  int weight_bits = 8;       // 4 promises QSymmS8 weights from -8 to 7, which a kernel may then keep in pairs
  KernelTuning tuning{};
  INGOT_FIELDS(units, keep_dims, activation, rounds_once, weight_bits, tuning)

  static constexpr const char* name = "FullyConnected";
  static constexpr int channel_axis = 0;

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    const int rows = inputs[0].shape.elements() / inputs[inputs.count > 1 ? 1 : 0].shape.back();
    if (const Status status = detail::check_weighted_inputs(inputs, 2, 0, rows); !status.ok()) return status;
    if (const Status status = detail::check_weight_bits(weight_bits, inputs); !status.ok()) return status;
    const ElementType type = detail::result_of_products(inputs);
    if (rounds_once && size_of(type) != 1) return detail::rounds_only_bytes;
    const Shape& weights = inputs[1].shape;
    Shape shape = inputs[0].shape;
    if (units != 0 && units != weights[0]) return "the weights do not have as many rows as `units` states";
    if (!keep_dims) {
      if (shape.elements() % weights[1] != 0)
        return "the input does not divide into rows of the weights' depth";
      return TensorInfo{type, {shape.elements() / weights[1], weights[0]}};
    }
    if (shape.rank == 0 || shape.back() != weights[1])
      return "the input's last dimension is not the weights' depth";
    shape.dims[shape.rank - 1] = weights[0];
    return TensorInfo{type, shape};
  }
  [[nodiscard]] constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) const {
    if (const Status status = detail::check_weight_range(weight_bits, numbers); !status.ok()) return status;
    return detail::check_channel_scales(numbers.input(1), inputs[1].shape[0]);
  }
  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) {
    return std::int64_t{output.shape.elements()} * inputs[1].shape[1];
  }
  // Without `keep_dims`, everything after the batch dimension is one row.
  [[nodiscard]] constexpr Parameters parameters(const TensorInfo& input) const {
    const Shape& shape = input.shape;
    const int depth = keep_dims || shape.rank < 2 ? shape.back() : shape.product(1, shape.rank);
    return detail::weights_and_bias(input.type, {units, depth}, units);
  }

  static void describe(Inputs inputs, auto& attributes) {
    attributes("BiasEnabled", inputs.count > 2);
    attributes("TransposeWeightMatrix", true);
  }
};

template <FullyConnectedOptions Options = FullyConnectedOptions{}>
struct FullyConnected {
  static constexpr FullyConnectedOptions options = Options;
};

namespace detail {

// A fully connected layer is a 1x1 convolution over a column of pixels.
constexpr Window convolution_window(const FullyConnectedOptions& /*options*/, const Shape& input,
                                    const Shape& weights, const Padding& /*border*/ = {}) {
  const int rows = input.elements() / weights[1];
  return {.y = {.input = rows, .output = rows}, .input_channels = weights[1], .output_channels = weights[0]};
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
