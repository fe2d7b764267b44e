// CpuEigen's plans. They need no Eigen.
#pragma once

#include "ingot/plans/recurrent.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct EigenPlanner : Planner {
  static constexpr int packing_version = 1;
};

constexpr Status all_float(const NodeView& node) {
  for (int i = 0; i < node.inputs.count; ++i) {
    if (node.inputs[i].type != ElementType::float32) return "it takes only float";
  }
  return {};
}

constexpr Status claim(const EigenPlanner& /*planner*/,
                       const OneOf<FullyConnectedOptions, MatMulOptions> auto& /*options*/,
                       const NodeView& node) {
  return all_float(node);
}

constexpr void plan_step(const EigenPlanner& /*planner*/, const FullyConnectedOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "eigen";
}

// The scratch holds one row of the first matrix.
constexpr void plan_step(const EigenPlanner& /*planner*/, const MatMulOptions& options, const StepView& step,
                         auto& plan) {
  plan.kernel << "eigen";
  plan.scratch_bytes = sizeof(float) * options.product(step.input(0).shape, step.input(1).shape).depth;
}

template <Cell Kind>
constexpr Status claim(const EigenPlanner& /*planner*/, const RecurrentOptions<Kind>& options,
                       const NodeView& node) {
  if (options.coupled_gates || options.peephole || options.layer_norm || options.projection ||
      options.cell_clip > 0 || options.resets_first || options.activation.function != Function::tanh ||
      options.activation.has_coefficients() || options.rounding != InputRounding::none)
    return "it has kernels only for the plain cells";
  if (!node.is_constant(1) || !node.is_constant(2)) return "the weights must be Constant nodes";
  return all_float(node);
}

template <Cell Kind>
constexpr void plan_step(const EigenPlanner& /*planner*/, const RecurrentOptions<Kind>& options,
                         const StepView& step, auto& plan) {
  const RecurrentLayer<Kind> layer(options, step.input(), step.input(2).shape);
  const int rows = layer.rows();
  plan.kernel << "eigen";
  plan.scratch_bytes = 2 * sizeof(float) * rows;
  plan.state_bytes = layer.state_bytes();
  plan.packed = 0b110;
  // Stored by columns, a matrix multiplies a vector without sums across lanes.
  for (const int input : {1, 2}) {
    const int columns = step.input(input).shape.back();
    plan.template add_words<float>(
        {input == 1 ? "weights" : "recurrent_weights", columns, rows, 4, rows + 16},
        [&](const OperandNumbers& numbers, int column, float* values) {
          const int first = column;
          numbers.values(input).gather<float>(first, columns, rows, values);
        });
  }
}

}  // namespace ingot::inline INGOT_ISA::detail
