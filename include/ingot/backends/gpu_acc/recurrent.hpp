// Float recurrent layers whose state is given and returned, on GpuAcc. docs/state.md has their equations.
#pragma once

#include "ingot/backends/chain.hpp"
#include "ingot/backends/gpu_acc/weighted.hpp"
#include "ingot/opencl/elementwise.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// These set `value` to a unit's next output.
inline std::string cell_code(Cell kind, const std::string& activate, float cell_clip) {
  if (kind == Cell::rnn) return "  float value = gate(0);\n" + activate;
  if (kind == Cell::gru)
    return cat("  float value = fresh[first + 2 * UNITS] + one_bias(2 * UNITS + unit) +\n",
               "      (recalled[own + 2 * UNITS] + one_bias(3 * UNITS + unit)) * sigmoid(gate(1));\n",
               activate, "  value += sigmoid(gate(0)) * (one_hidden(item) - value);\n");
  return cat("  float value = gate(2);\n", activate,
             "  value = sigmoid(gate(1)) * one_cell(item) + sigmoid(gate(0)) * value;\n",
             cell_clip > 0 ? opencl::clamp_value({-cell_clip, cell_clip}) : "", "  put_cell(value, item);\n",
             activate, "  value *= sigmoid(gate(3));\n");
}

// One product takes all the inputs. Each step then has one for the state, and a kernel for the gates.
template <Cell Kind>
[[gnu::cold]] void add_launches(const RecurrentOptions<Kind>& options, StepLaunches& step) {
  const Recurrence sizes = options.recurrence(step.view.input(), step.view.input(2).shape);
  const int rows = sizes.gates * sizes.units;
  const Place fresh = step.scratch();
  const Place recalled = fresh.after(opencl::aligned(sizeof(float) * sizes.steps * sizes.batch * rows));
  const auto multiply = [&](const TensorAt& input, const char* weights, Place sums) {
    const int depth = input.shape.back();
    step.add(opencl::convolution({dense_window(input.shape.elements() / depth, depth, rows),
                                  input,
                                  {{ElementType::float32}, sums},
                                  step.table_of(weights, ElementType::float32)},
                                 step.profile));
  };
  multiply(step.input(), "weights", fresh);
  for (int i = 0; i < options.state_count(); ++i)
    step.add(opencl::copy(step.input(sizes.state + i), step.output(1 + i), step.profile));

  const ChainLink link = link_of(options.activation);
  const std::string cell =
      cell_code(Kind, cat("  value = ", opencl::activated(link), ";\n", opencl::clamp_value(link.bounds)),
                options.cell_clip);
  for (int time = 0; time < sizes.steps; ++time) {
    multiply(step.output(1), "recurrent", recalled);
    Kernel kernel(step.profile.plain(), sizes.batch * sizes.units);
    const auto row_at = [&](const TensorAt& tensor, int length) {
      return TensorAt{
          tensor, tensor.place.after(std::size_t{1} * sizes.row(time, 0) * length * size_of(tensor.type))};
    };
    kernel("UNITS", sizes.units)("GATES", sizes.gates)("ROW_STRIDE", sizes.row(0, 1) - sizes.row(0, 0));
    kernel("sigmoid(x)", "(1.0f / (1.0f + exp(-(x))))");
    kernel("gate(i)",
           "(fresh[first + (i) * UNITS] + recalled[own + (i) * UNITS] + one_bias((i) * UNITS + unit))");
    kernel.needs(opencl::exact_floats).reads("bias", step.input(3)).reads("recalled", "float", recalled);
    kernel.reads("fresh", "float", row_at({{ElementType::float32}, fresh}, rows).place);
    kernel.writes("output", row_at(step.output(), sizes.units)).writes("hidden", step.output(1));
    if (Kind == Cell::lstm) kernel.writes("cell", step.output(2));
    step.add(kernel
                 .add(R"(
  const int unit = item % UNITS, row = item / UNITS * ROW_STRIDE;
  const int first = row * GATES * UNITS + unit, own = item / UNITS * GATES * UNITS + unit;
)")
                 .add(cell)
                 .add("  put_hidden(value, item);\n  put_output(value, row * UNITS + unit);\n"));
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
