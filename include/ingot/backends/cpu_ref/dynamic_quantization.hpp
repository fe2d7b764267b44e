// Quantization at run time on CpuRef. Other backends give it faster loops for all but the last few elements.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/dynamic_quantization.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::ref {

struct NoLanes {
  static constexpr int count = 0;
};

// `Lanes::widen` and `Lanes::round` take a multiple of `Lanes::count` elements.
template <class S, class Lanes>
void quantize_dynamically(const auto& arguments) {
  constexpr DynamicQuantizationOptions options = S::template Layer<0>::options;
  constexpr int size = S::input().shape.elements() / options.ranges;
  int count = size;
  if constexpr (S::input_count > 1) count = clamp<int>(*arguments.template input<1>(), 0, size);
  const int in_lanes = Lanes::count == 0 ? 0 : count - count % max(Lanes::count, 1);
  for (int run = 0; run < options.ranges; ++run) {
    const float* const input = arguments.input() + run * size;
    std::int8_t* const output = arguments.output() + run * size;
    Extremes range;
    if constexpr (Lanes::count > 0 && size >= Lanes::count) Lanes::widen(range, input, in_lanes);
    for (int i = in_lanes; i < count; ++i) range.add(input[i]);
    const auto grid = ByteGrid<options.rounding>::of(range);
    if constexpr (Lanes::count > 0 && size >= Lanes::count) Lanes::round(grid, input, in_lanes, output);
    for (int i = in_lanes; i < count; ++i) output[i] = static_cast<std::int8_t>(grid(input[i]));
    arguments.template output<1>()[2 * run] = grid.step;
    arguments.template output<1>()[2 * run + 1] = grid.zero_point;
  }
}

}  // namespace detail::ref

template <DynamicQuantizationOptions Options>
struct Implementation<CpuRef, QuantizeDynamically<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::ref::quantize_dynamically<S, detail::ref::NoLanes>(arguments);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
