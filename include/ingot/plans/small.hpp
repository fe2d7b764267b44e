// CpuAcc's plans for small cores: elementwise layers, conversions, reductions and resizing.
#pragma once

#include "ingot/plans/small_matrix.hpp"
#include "ingot/small/plans/resize.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Names the kernel of a step that reads the reference's tables, and has no scratch.
constexpr void plan_on_tables(const SmallPlanner& planner, const auto& options, const StepView& step,
                              auto& plan, const char* kernel) {
  plan_as_reference(planner, options, step, plan);
  if (kernel == nullptr) return;
  plan.kernel = KernelName{} << kernel;
  plan.scratch_bytes = 0;
}

constexpr Status claim(const SmallPlanner& /*planner*/, const UnaryOptions& /*options*/,
                       const NodeView& node) {
  return is_quantized(node.output.type) ? "" : only_float(node);
}

constexpr bool absorbs(const SmallPlanner& /*planner*/, const UnaryOptions& /*options*/,
                       const NodeView* /*run*/, int /*length*/, const NodeView& next) {
  return next.traits.is_elementwise && next.inputs.count == 1 && is_quantized(next.output.type) &&
         size_of(next.output.type) == 1;
}

constexpr void plan_step(const SmallPlanner& planner, const UnaryOptions& options, const StepView& step,
                         auto& plan) {
  if (size_of(step.input().type) == 1) {
    plan_lookup(step, plan);
    return add_activation_entries(step, plan);
  }
  const bool falls = options.function == Function::leaky_relu && options.alpha < 0;
  const bool tuned = step.is_quantized() ? TwoSlopes<std::int16_t>::can_be(options) && !falls
                                         : has_small_form(options.function);
  plan_on_tables(planner, options, step, plan, tuned ? "elementwise" : nullptr);
}

constexpr Status claim(const SmallPlanner& /*planner*/, const BinaryOptions& options, const NodeView& node) {
  if (works_on_masks(options, node.inputs[0].type)) return "";
  const bool quantized = is_quantized(node.output.type);
  if (!has_vector_form(options.operation) || (quantized && options.operation == Operation::divide))
    return no_kernel_for_function;
  return quantized ? "" : only_float(node);
}

// Int8 sums and products have a form of their own, which a matrix layer's residual shares.
constexpr bool has_int8_combiner(const BinaryOptions& options, ElementType type) {
  return type == ElementType::qasymm_s8 && is_ring(options.operation);
}

constexpr void plan_step(const SmallPlanner& planner, const BinaryOptions& options, const StepView& step,
                         auto& plan) {
  if (works_on_masks(options, step.input().type)) return plan_masks(planner, options, step, plan);
  if (!has_int8_combiner(options, step.input().type))
    return plan_on_tables(planner, options, step, plan, "elementwise");
  plan.kernel << "elementwise";
  plan.in_place = 0b11;
  const int lanes = planner.machine.lanes;
  plan.template add_words<std::int32_t>(
      {"combiner", 1, small_core::combiner_words(lanes)},
      [&](const OperandNumbers& numbers, int /*item*/, std::int32_t* words) {
        small_core::write_combiner(
            words, lanes, options.operation,
            binary_rescales(options, numbers.input(0), numbers.input(1), numbers.output()));
      });
}

constexpr void plan_step(const SmallPlanner& planner, const AddNOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_tables(planner, options, step, plan, "elementwise");
}

constexpr void plan_step(const SmallPlanner& planner, const ConvertOptions& options, const StepView& step,
                         auto& plan) {
  if (size_of(step.input().type) == 1) return plan_byte_conversion(options, step, plan);
  const bool fits = step.is_quantized() || size_of(options.to) < 4;
  plan_on_tables(planner, options, step, plan, fits ? "convert" : nullptr);
}

constexpr void plan_step(const SmallPlanner& planner, const MeanOptions& options, const StepView& step,
                         auto& plan) {
  const Window window = mean_window(options, step.input().shape);
  plan_on_tables(planner, options, step, plan,
                 window.taps() == 0           ? nullptr
                 : window.input_channels == 1 ? "reduce"
                                              : "pool");
}

template <bool Largest>
constexpr Status claim(const SmallPlanner& /*planner*/, const ArgOptions<Largest>& options,
                       const NodeView& node) {
  const bool rows = Lines::along(node.inputs[0].shape, options.axis).inner == 1;
  return rows && !options.last_of_ties ? "" : "its kernel takes only rows, and the first of ties";
}

// The sum of 4,096 exponentials of bytes fits 32 bits.
constexpr void plan_step(const SmallPlanner& planner, const SoftmaxOptions& options, const StepView& step,
                         auto& plan) {
  const Lines lines = Lines::along(step.input().shape, options.axis);
  const bool fits = !step.is_quantized() || (size_of(step.input().type) == 1 && lines.length <= 4096);
  plan_on_tables(planner, options, step, plan, fits && lines.inner == 1 ? "softmax" : nullptr);
}

constexpr void plan_step(const SmallPlanner& /*planner*/,
                         const ResizeOptions<Interpolation::bilinear>& options, const StepView& step,
                         auto& plan) {
  plan.kernel << "resize";
  const auto add = [&]<class T>(T) {
    for (const int axis : {1, 2}) {
      const int size = step.output().shape[axis];
      plan.add_items(axis == 1 ? "rows" : "columns", size, 200,
                     [&](const OperandNumbers& /*numbers*/, int position) {
                       return small_core::Neighbours<T>::of(
                           Between<T>::at(options, step.input().shape[axis], size, position));
                     });
    }
  };
  step.is_quantized() ? with_narrow_type(step.input().type, add) : add(float{});
}

}  // namespace ingot::inline INGOT_ISA::detail
