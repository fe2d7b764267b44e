// Conversions from floats and from integers of 16 or 32 bits, and int16 functions that are two straight
// lines.
#pragma once

#include "ingot/layers/quantize.hpp"
#include "ingot/layers/quantized_activation.hpp"
#include "ingot/small/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <int Count, bool TiesToEven, class From, class To>
void convert(const From* input, const ConversionScales own, To* output) {
  using F = FloatLanes;
  if constexpr (std::is_same_v<From, float>) {
    const OutputRange<To> range{own.output_zero_point};
    each_vector<F, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      const F::Bits steps =
          F::rounded<TiesToEven>(F::divide(F::load<count>(input + i), F::broadcast(own.output_scale)));
      F::Integers::store<count>(F::Integers::place(steps, range), output + i);
    });
  } else if constexpr (std::is_same_v<To, float>) {
    each_vector<F, Count>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      F::store<count>(
          F::from_integers(F::Integers::load<count>(input + i) - own.input_zero_point) * own.input_scale,
          output + i);
    });
  } else {
    using L = IntegerLanes;
    const OutputRange<To> range{own.output_zero_point};
    each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      L::store<count>(
          L::place(L::rescale(L::load<count>(input + i) - own.input_zero_point, &own.ratio), range),
          output + i);
    });
  }
}

// Neither slope may be negative, except that of the absolute value.
template <int Count>
void apply_slopes(const std::int16_t* input, const TwoSlopes<std::int16_t> own, std::int16_t* output) {
  using L = IntegerLanes;
  const std::int32_t sign = own.mirrors != 0 ? -1 : 1;
  each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
    const L::Vector x = L::load<count>(input + i) - own.zero_point;
    L::store<count>(
        L::place(x < L::broadcast(0) ? L::rescale(x * sign, &own.below) : L::rescale(x, &own.above),
                 own.range),
        output + i);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
