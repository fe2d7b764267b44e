// What every backend needs to know about a step that starts with a layer with weights and a bias.
#pragma once

#include "ingot/core/workload.hpp"
#include "ingot/layers/convolution.hpp"
#include "ingot/layers/fully_connected.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Weights of another type than a kernel computes in, with the members of Values that packers use. As floats
// they are real values, and as integers they are relative to their zero point.
template <ElementType Type>
struct ConvertedWeights {
  Values stored;
  Quantization quantization;
  int channels = 1;
  int run = 1;  // neighbours of one output channel

  template <class T>
  [[nodiscard]] constexpr auto at(int index) const {
    const auto value = stored.at<Storage<Type>>(index);
    if constexpr (!is_quantized(Type))
      return static_cast<float>(value);
    else if constexpr (std::is_same_v<T, float>)
      return quantization.scale_of(index / run % channels) *
             static_cast<float>(value - quantization.zero_point);
    else
      return value - quantization.zero_point;
  }
  template <class T, class Out>
  constexpr void gather(int first, int stride, int count, Out* out, int out_stride = 1) const {
    for (int i = 0; i < count; ++i) out[i * out_stride] = static_cast<Out>(at<T>(first + i * stride));
  }
  template <class T>
  [[nodiscard]] constexpr std::int64_t sum(int first, int count) const {
    return stored.sum<Storage<Type>>(first, count) - std::int64_t{count} * quantization.zero_point;
  }
};

// Input `Index` of a step, whose output channels run along `Axis`.
template <class S, int Index, int Axis = 0>
struct WeightsOf {
  static constexpr TensorInfo info = S::input(Index);
  static constexpr bool has_zero_point = is_one_of(info.type, ElementType::qasymm_s8, ElementType::qasymm_u8);
  static constexpr bool converted =
      is_quantized(S::input().type) ? has_zero_point : info.type != ElementType::float32;
  // What reading one costs a constant expression, against one that needs no conversion.
  static constexpr int cost = converted ? 24 : 1;

  static constexpr auto values(const OperandNumbers& numbers) {
    if constexpr (converted) {
      return ConvertedWeights<info.type>{numbers.values(Index), numbers.input(Index), info.shape[Axis],
                                         info.shape.product(Axis + 1, info.shape.rank)};
    } else {
      return numbers.values(Index);
    }
  }
};

template <class S>
struct WeightedNumbers {
  static constexpr auto options = S::template Layer<0>::options;
  using Weights = WeightsOf<S, 1, options.channel_axis>;
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr bool has_bias = S::own_inputs() == 3;
  static constexpr int channels = S::input(1).shape[options.channel_axis];

  static constexpr bool rounds_once = [] {
    if constexpr (requires { options.rounds_once; })
      return options.rounds_once;
    else
      return false;
  }();

  static constexpr Rescale rescale(const OperandNumbers& numbers, int channel) {
    if (rounds_once) {
      return Rescale::of(
          quotient(numbers.input(0).scale * numbers.input(1).scale_of(channel), S::result(numbers, 0).scale));
    }
    if (Weights::has_zero_point)
      return single_scale_rescale(numbers.input(0), numbers.input(1), S::result(numbers, 0));
    return channel_rescale(options, numbers.input(0), numbers.input(1), S::result(numbers, 0), channel);
  }
  static constexpr std::int32_t apply(const Rescale& factor, std::int32_t sum) {
    return rounds_once ? Rescale::once(sum, factor.as_float()) : factor(sum);
  }
  using Range = OutputRange<std::conditional_t<quantized, Storage<S::input().type>, std::int8_t>>;
  static constexpr Range range(const OperandNumbers& numbers) {
    return Range::of(S::result(numbers, 0), options.activation);
  }
};

// A convolution or a fully connected layer.
template <class S>
struct WeightedStep : WeightedNumbers<S> {
  static constexpr Window window = convolution_window(WeightedNumbers<S>::options, S::input(0).shape,
                                                      S::input(1).shape, S::signature.border);
};

}  // namespace ingot::inline INGOT_ISA::detail
