// What every backend needs to know about a step that starts with a convolution or a fully connected layer.
#pragma once

#include "ingot/core/workload.hpp"
#include "ingot/layers/convolution.hpp"
#include "ingot/layers/fully_connected.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S>
struct WeightedStep {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr Window window =
      convolution_window(options, S::input(0).shape, S::input(1).shape, S::signature.border);
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool has_bias = S::own_inputs() == 3;

  static constexpr Rescale rescale(const OperandNumbers& numbers, int channel) {
    return channel_rescale(options, numbers.input(0), numbers.input(1), S::result(numbers, 0), channel);
  }
  static constexpr OutputRange<> range(const OperandNumbers& numbers) {
    return OutputRange<>::of(S::result(numbers, 0), options.activation);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
