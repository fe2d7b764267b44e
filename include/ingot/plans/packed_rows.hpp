// The recurrent layers' matrices on CpuAcc, which multiplies them with its fully connected kernel.
#pragma once

#include "ingot/plans/cpu_acc.hpp"
#include "ingot/plans/recurrent.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr MatrixKey key_of_rows(const StepView& step, const MatrixRows& rows) {
  return {{1, {}, {}, step.input(rows.input).shape.back(), rows.count},
          step.is_quantized() ? MatrixTypes::int8(ElementType::qsymm_s8, ElementType::int32) : MatrixTypes{},
          {.raw = true}};
}

constexpr std::size_t plan_packed_rows(const PacksMatrix auto& kernel, const StepView& step,
                                       const MatrixRows& rows, PlanWriter& plan) {
  const WeightsInput weights{&step, rows.input};
  const auto stored = [&](const OperandNumbers& numbers) {
    StoredWeights own = weights(numbers);
    own.skipped = rows.first * kernel.filter;
    return own;
  };
  const auto zero_point = [&](const OperandNumbers& numbers) { return rows.zero_point(numbers); };
  plan.packed |= std::uint64_t{1} << rows.input;
  add_packed_weights(plan, kernel, rows.count, kernel.reads_bytes ? 1 : weights.read_cost(), stored,
                     [&](int slot) { return slot < rows.count ? slot : -1; });
  if (step.is_quantized()) {
    add_offsets(plan, kernel, rows.count, stored, zero_point);
    plan.add_item("zero_point", zero_point);
  } else if (kernel.reads_bytes) {
    add_float_channels(
        plan, kernel, rows.count,
        [](const OperandNumbers& /*numbers*/, int /*first*/, int /*count*/, float* /*biases*/) {},
        [&](const OperandNumbers& numbers, int row) {
          return numbers.input(rows.input).scale_of(rows.first + row);
        });
  }
  return kernel.scratch_bytes;
}

// `matrices` are input numbers.
constexpr Status claim_rows(const NodeView& node, std::initializer_list<int> matrices) {
  for (const int input : matrices) {
    if (!node.is_constant(input)) return "the weights must be Constant nodes";
    if (is_quantized(node.output.type) && node.inputs[input].type != ElementType::qsymm_s8)
      return no_kernel_for_zero_point;
  }
  return {};
}

template <Cell Kind>
constexpr Status claim(const CpuAccPlanner& /*planner*/, const RecurrentOptions<Kind>& options,
                       const NodeView& node) {
  if (!has_vector_form(options.activation.function)) return "it has no kernel for this activation";
  return claim_rows(node,
                    {1, 2, max(options.recurrence(node.inputs[0], node.inputs[2].shape).projection, 1)});
}

constexpr Status claim(const CpuAccPlanner& /*planner*/, const SvdfOptions& /*options*/,
                       const NodeView& node) {
  return claim_rows(node, {1});
}

}  // namespace ingot::inline INGOT_ISA::detail
