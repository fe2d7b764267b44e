// SVDF, once for the CPU backends. recurrent_cells.hpp says what an Engine supplies.
#pragma once

#include "ingot/backends/recurrent_cells.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The state is each filter's last results, the oldest first.
template <class S, class Engine>
struct SvdfWorkload : Workload {
  static constexpr SvdfOptions options = S::template Layer<0>::options;
  static constexpr bool quantized = is_quantized(S::input().type);
  static constexpr int batch = S::input().shape[0];
  static constexpr int filters = S::input(2).shape[0];
  static constexpr int memory = S::input(2).shape[1];
  using All = Matrices<typename MatrixOf<S, Engine, 1, 0, filters>::Type>;
  using Remembered = Storage<S::input(2).type>;
  using Sum = std::conditional_t<quantized, std::int32_t, float>;

  static constexpr const char* kernel = Engine::name;
  static constexpr std::uint64_t packed = All::packed | 0b10000;
  static constexpr std::size_t state_bytes = sizeof(Remembered) * batch * filters * memory;
  static constexpr std::size_t scratch_bytes = All::scratch_bytes + sizeof(Sum) * filters;

  static constexpr float memory_scale(const OperandNumbers& numbers) {
    return numbers.values(4).at<float>(0);
  }
  static constexpr Rescale to_memory(const OperandNumbers& numbers, int filter) {
    return Rescale::of(
        quotient(numbers.input().scale * numbers.input(1).scale_of(filter), memory_scale(numbers)));
  }
  struct Edges {
    Rescale to_output;
    OutputRange<> range;
    float memory_scale;
  };
  static constexpr Edges edges(const OperandNumbers& numbers) {
    return {Rescale::of(quotient(memory_scale(numbers) * numbers.input(2).scale, numbers.output().scale)),
            OutputRange<>::of(numbers.output(), options.activation), memory_scale(numbers)};
  }
  using Tables = decltype(std::tuple_cat(
      typename All::Tables{}, TablesIf<quantized, Table<&to_memory, filters, 60>, Table<&edges>>{}));

  static constexpr int quantized_states = quantized ? 1 : 0;
  static void each_quantized_state(const auto& arguments, auto visit) {
    visit(std::span(reinterpret_cast<Remembered*>(arguments.state), state_bytes / sizeof(Remembered)),
          Quantization{arguments.template table<All::table_count + 1>()->memory_scale});
  }

  static void run(const auto& arguments) {
    auto* state = reinterpret_cast<Remembered*>(arguments.state);
    auto* sums = reinterpret_cast<Sum*>(arguments.scratch + All::scratch_bytes);
    auto* output = arguments.output();
    std::memmove(state, state + 1, state_bytes - sizeof(Remembered));
    for (int item = 0; item < batch; ++item, state += filters * memory) {
      All::template multiply<0>(arguments, arguments.input() + item * S::input().shape[1], sums);
      for (int filter = 0; filter < filters; ++filter) {
        Remembered& newest = state[(filter + 1) * memory - 1];
        if constexpr (quantized)
          newest =
              OutputRange<Remembered>{}(arguments.template table<All::table_count>()[filter](sums[filter]));
        else
          newest = sums[filter];
      }
      constexpr int length = options.rank * memory;
      for (int unit = 0; unit < filters / options.rank; ++unit) {
        std::conditional_t<quantized, std::uint32_t, float> sum = arguments.template input<3>()[unit];
        for (int i = unit * length; i < (unit + 1) * length; ++i)
          sum += arguments.template input<2>()[i] * state[i];
        if constexpr (quantized) {
          const Edges& own = *arguments.template table<All::table_count + 1>();
          *output++ = own.range(own.to_output(static_cast<Sum>(sum)));
        } else {
          *output++ = bounds_of(options.activation)(sum);
        }
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
