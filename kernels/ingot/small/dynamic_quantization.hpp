// Quantization at run time, and the way back to floats after a matrix kernel, for small cores.
#pragma once

#include "ingot/layers/input_rounding.hpp"
#include "ingot/small/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

struct RangeLanes {
  using F = FloatLanes;
  static constexpr int count = 4 * F::count;

  static void widen(Extremes& range, const float* input, int size) {
    Floats low = constant(0);
    Floats high = low;
    for (const float* const end = input + size; input != end; input += count) {
      INGOT_UNROLL
      for (int v = 0; v < 4; ++v) {
        const Floats value = F::load(input + v * F::count);
        low = if_less(value, low, value, low);
        high = if_less(high, value, value, high);
      }
    }
    for (int lane = 0; lane < F::count; ++lane) {
      range.add(F::lane(low, lane));
      range.add(F::lane(high, lane));
    }
  }

  template <InputRounding How>
  static void round(const ByteGrid<How> grid, const float* input, int size, std::int8_t* output) {
    const auto zero_point = static_cast<std::int32_t>(grid.zero_point);
    for (int i = 0; i < size; i += F::count) {
      const Floats value = F::load(input + i);
      F::Bits steps;
      if constexpr (How == InputRounding::ties_to_even) {
        steps = F::rounded<true>(F::divide(value, constant(grid.step))) + zero_point;
      } else {
        const Floats scaled = F::settled(value * grid.gain);
        steps = F::rounded<false>(if_less(F::magnitude(scaled), constant(512), scaled, constant(0)) +
                                  grid.zero_point);
      }
      F::Integers::store(F::Integers::limit(steps, -128, 127), output + i);
    }
  }
};

// Turns the sums of one pixel into floats, in their place. `zero_point` is what they still hold.
template <int Channels, int /*Lanes*/, Bounds Limits, bool Corrects>
INGOT_INLINE void scale_sums(float* pixel, Range /*vectors*/, float step,
                             [[maybe_unused]] std::int32_t zero_point, const float* scales,
                             const float* biases, [[maybe_unused]] const std::int32_t* totals) {
  using F = FloatLanes;
  each_vector<F, Channels>([&](int i, auto count) INGOT_INLINE_LAMBDA {
    F::Bits sums = F::Integers::load<count>(reinterpret_cast<const std::int32_t*>(pixel) + i);
    if constexpr (Corrects) sums -= F::Integers::load<count>(totals + i) * zero_point;
    F::store<count>(bound<Limits>(F::multiply_add(F::load<count>(biases + i), F::from_integers(sums),
                                                  F::load<count>(scales + i) * step)),
                    pixel + i);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
