// Softmax and its logarithm on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/core/walk.hpp"
#include "ingot/layers/softmax.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// `One::line(arguments, input, largest, output)` takes `end / apart` elements, `apart` apart.
template <class S, class One>
struct SoftmaxLines : Reference<S> {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr bool logarithm = std::is_same_v<decltype(options), const LogSoftmaxOptions>;
  static constexpr Lines lines = Lines::along(S::input().shape, options.axis);
  static constexpr int apart = lines.inner;
  static constexpr int end = lines.length * apart;

  static void run(const auto& arguments) {
    for (int line = 0; line < lines.count(); ++line) {
      const auto* input = arguments.input() + lines.start(line);
      auto largest = *input;
      for (int i = apart; i < end; i += apart) largest = max(largest, input[i]);
      One::line(arguments, input, largest, arguments.output() + lines.start(line));
    }
  }
};

template <class S>
struct FloatSoftmax : SoftmaxLines<S, FloatSoftmax<S>> {
  using Base = SoftmaxLines<S, FloatSoftmax>;

  static void line(const auto& /*arguments*/, const float* input, float largest, float* output) {
    float sum = 0;
    for (int i = 0; i < Base::end; i += Base::apart) {
      const float exponent = (input[i] - largest) * Base::options.beta;
      const float exponential = std::exp(exponent);
      sum += exponential;
      output[i] = Base::logarithm ? exponent : exponential;
    }
    if constexpr (Base::logarithm) sum = std::log(sum);
    for (int i = 0; i < Base::end; i += Base::apart)
      output[i] = Base::logarithm ? output[i] - sum : output[i] / sum;
  }
};

template <class S>
struct ByteSoftmax : SoftmaxLines<S, ByteSoftmax<S>> {
  using Base = SoftmaxLines<S, ByteSoftmax>;

  template <class T, class Out>
  static void line(const auto& arguments, const T* input, T largest, Out* output) {
    const std::int32_t* exponentials = table<"exponentials", std::int32_t>(arguments);
    std::uint64_t sum = 0;
    for (int i = 0; i < Base::end; i += Base::apart) sum += softmax_summand(exponentials[largest - input[i]]);
    if constexpr (Base::logarithm) {
      const std::int64_t log_sum = round_to_integer(log(static_cast<double>(sum) * 0x1p-19) * 0x1p26);
      for (int i = 0; i < Base::end; i += Base::apart) {
        const std::int32_t q5 =
            saturate_to_int32((*table<"to_q5", Rescale>(arguments))(input[i] - largest) - log_sum);
        output[i] = OutputRange<T>{std::numeric_limits<T>::max()}(rounding_shift_right(q5, 22));
      }
    } else {
      const SoftmaxNormalizer<Out> normalize(sum);
      for (int i = 0; i < Base::end; i += Base::apart)
        output[i] = normalize(exponentials[largest - input[i]]);
    }
  }
};

template <class S>
struct Int16Softmax : SoftmaxLines<S, Int16Softmax<S>> {
  using Base = SoftmaxLines<S, Int16Softmax>;
  static void line(const auto& arguments, const std::int16_t* input, std::int16_t largest,
                   std::int16_t* output) {
    std::uint64_t sum = 0;
    for (int i = 0; i < Base::end; i += Base::apart) {
      output[i] = between_knots(table<"exponentials", std::int16_t>(arguments),
                                (*table<"to_table", Rescale>(arguments))(input[i] - largest) + INT16_MAX);
      sum += static_cast<std::uint64_t>(output[i]);
    }
    const int shift = static_cast<int>(std::bit_width(sum)) - 1;
    const auto mantissa = static_cast<std::int32_t>(((sum << 17 >> shift) + 1) >> 1);
    const std::int64_t factor =
        between_knots(table<"reciprocals", std::int16_t>(arguments), mantissa - (3 << 15));
    for (int i = 0; i < Base::end; i += Base::apart) {
      const std::int64_t share = (output[i] * factor + (std::int64_t{1} << (shift - 1))) >> shift;
      output[i] = static_cast<std::int16_t>(min<std::int64_t>(share, INT16_MAX));
    }
  }
};

struct AnySoftmax {
  template <class S>
  using For =
      std::conditional_t<!is_quantized(S::input().type), FloatSoftmax<S>,
                         std::conditional_t<size_of(S::input().type) == 1, ByteSoftmax<S>, Int16Softmax<S>>>;
};

}  // namespace detail::ref

template <SoftmaxOptions Options>
struct Implementation<CpuRef, Softmax<Options>> : detail::ref::AnySoftmax {};
template <LogSoftmaxOptions Options>
struct Implementation<CpuRef, LogSoftmax<Options>> : detail::ref::AnySoftmax {};

}  // namespace ingot::inline INGOT_ISA
