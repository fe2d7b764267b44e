// What every CPU backend needs to know about a recurrent layer: its sizes, and where its state lies.
#pragma once

#include <cstring>

#include "ingot/common/copy.hpp"
#include "ingot/plans/recurrent.hpp"

namespace ingot::inline INGOT_ISA {

// A base for the workloads of Rnn, Gru and Lstm.
template <class S, class Base = Workload>
struct RecurrentWorkload : Base {
  static constexpr auto options = S::template Layer<0>::options;
  static constexpr detail::RecurrentLayer layer{options, S::input(), S::input(2).shape};
  static constexpr Recurrence sizes = layer.sizes;
  using Value = Storage<S::input().type>;
  using CellValue = std::conditional_t<is_quantized(S::input().type), std::int16_t, float>;

  static constexpr std::size_t cell_bytes = layer.cell_bytes();
  static constexpr std::size_t hidden_bytes = layer.hidden_bytes();
  static constexpr std::size_t state_bytes = layer.state_bytes();

  struct State {
    Value* hidden;    // [batch, width]
    CellValue* cell;  // [batch, units]
  };

  // The state to update in place: the layer's own, or the outputs, which now get the inputs' values.
  static State start(const auto& arguments) {
    if constexpr (options.external_state) {
      for (int i = 0; i < options.state_count(); ++i)
        __builtin_memcpy(arguments.outputs[1 + i], arguments.inputs[sizes.state + i],
                         i == 0 ? hidden_bytes : cell_bytes);
      return {static_cast<Value*>(arguments.outputs[1]),
              static_cast<CellValue*>(arguments.outputs[S::output_count - 1])};
    } else {
      return {reinterpret_cast<Value*>(arguments.state + cell_bytes),
              reinterpret_cast<CellValue*>(arguments.state)};
    }
  }

  // Calls `step(input, hidden, cell, output)` for each item of each step.
  INGOT_INLINE static void each_row(const auto& arguments, auto step) {
    const State state = start(arguments);
    for (int time = 0; time < sizes.steps; ++time) {
      for (int item = 0; item < sizes.batch; ++item) {
        const int row = sizes.row(time, item);
        step(arguments.input() + row * sizes.depth, state.hidden + item * sizes.width,
             state.cell + (cell_bytes > 0 ? item * sizes.units : 0), arguments.output() + row * sizes.width);
      }
    }
  }

  // The same for `step(input, hidden, cell)`, whose `hidden` is given out after it.
  INGOT_INLINE static void each_step(const auto& arguments, auto step) {
    each_row(arguments,
             [&](const Value* input, Value* hidden, CellValue* cell, Value* output) INGOT_INLINE_LAMBDA {
               step(input, hidden, cell);
               detail::copy_run<sizes.width>(hidden, output);
             });
  }
};

}  // namespace ingot::inline INGOT_ISA
