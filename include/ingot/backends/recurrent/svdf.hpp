// SVDF, once for the CPU backends. cells.hpp says what an Engine supplies.
#pragma once

#include "ingot/backends/recurrent/cells.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The state is each filter's last results, the oldest first.
template <class S, class Engine>
struct SvdfWorkload : Planned<typename Engine::Planner, S> {
  static constexpr SvdfOptions options = S::template Layer<0>::options;
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr int batch = S::input().shape[0];
  static constexpr int filters = S::input(2).shape[0];
  static constexpr int memory = S::input(2).shape[1];
  using Remembered = Storage<S::input(2).type>;
  using Sum = std::conditional_t<quantized, std::int32_t, float>;

  static constexpr std::size_t state_bytes = Planned<typename Engine::Planner, S>::state_bytes;
  static constexpr std::size_t sums_at = SvdfWorkload::scratch_bytes - sizeof(Sum) * filters;

  static constexpr bool has_zero_point = quantized && S::input(S::input_count - 1).shape.elements() > 1;
  static std::int32_t zero_point([[maybe_unused]] const auto& arguments) {
    if constexpr (has_zero_point)
      return *table<"memory_zero", std::int32_t>(arguments);
    else
      return 0;
  }

  static void reset([[maybe_unused]] const auto& arguments) {
    if constexpr (has_zero_point) __builtin_memset(arguments.state, zero_point(arguments), state_bytes);
  }

  static void each_quantized_state(const auto& arguments, auto visit) {
    visit(std::span(reinterpret_cast<Remembered*>(arguments.state), state_bytes / sizeof(Remembered)),
          Quantization{table<"edges", SvdfEdges>(arguments)->memory_scale, zero_point(arguments)});
  }

  static void run(const auto& arguments) {
    auto* state = reinterpret_cast<Remembered*>(arguments.state);
    auto* sums = reinterpret_cast<Sum*>(arguments.scratch + sums_at);
    auto* output = arguments.output();
    __builtin_memmove(state, state + 1, state_bytes - sizeof(Remembered));
    for (int item = 0; item < batch; ++item, state += filters * memory) {
      multiply_rows<S, Engine, MatrixRows{1, 0, filters}, 0>(
          arguments, arguments.input() + item * S::input().shape[1], sums);
      for (int filter = 0; filter < filters; ++filter) {
        Remembered& newest = state[(filter + 1) * memory - 1];
        // TFLite Micro clamps before it adds the zero point, so the sum can wrap.
        if constexpr (quantized)
          newest = static_cast<Remembered>(
              OutputRange<Remembered>{}(table<"to_memory", Rescale>(arguments)[filter](sums[filter])) +
              zero_point(arguments));
        else
          newest = sums[filter];
      }
      constexpr int length = options.rank * memory;
      for (int unit = 0; unit < filters / options.rank; ++unit) {
        std::conditional_t<quantized, std::uint32_t, float> sum = arguments.template input<3>()[unit];
        for (int i = unit * length; i < (unit + 1) * length; ++i)
          sum += arguments.template input<2>()[i] * (state[i] - static_cast<Sum>(zero_point(arguments)));
        if constexpr (quantized) {
          const SvdfEdges& own = *table<"edges", SvdfEdges>(arguments);
          *output++ = own.range(own.to_output(static_cast<Sum>(sum)));
        } else {
          *output++ = bounds_of(options.activation)(sum);
        }
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
