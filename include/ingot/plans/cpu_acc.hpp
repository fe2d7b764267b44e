// CpuAcc's plans for the layers that its two families of kernels treat alike.
#pragma once

#include "ingot/common/loop_nest.hpp"
#include "ingot/common/walk_division.hpp"
#include "ingot/plans/reference.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct CpuAccPlanner : FusingPlanner {};

constexpr void plan_as_reference(const Planner& planner, const auto& options, const StepView& step,
                                 auto& plan) {
  plan_step(ReferencePlanner{planner}, options, step, plan);
}

// These run CpuRef's loop.
template <class Options>
  requires Remaps<Options> || OneOf<Options, GatherOptions, ScatterOptions, ReshapeOptions, SplitOptions,
                                    VariableOptions, Assign, If, Require, NormalizationOptions, LengthOptions,
                                    FillPastOptions, AppendOptions, SuppressionOptions>
constexpr void plan_step(const CpuAccPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
}

constexpr void plan_step(const CpuAccPlanner& planner, const CastOptions& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  plan.kernel = KernelName{} << (plan.is_view ? "view" : "cast");
}

constexpr Status claim(const CpuAccPlanner& /*planner*/, const NormalizationOptions& options,
                       const NodeView& /*node*/) {
  return across_channels(options);
}

constexpr void plan_step(const CpuAccPlanner& /*planner*/, const PadOptions& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "pad";
  add_zero(step, plan);
}

constexpr void plan_step(const CpuAccPlanner& planner, const Walks auto& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  if (plan.is_view) return;
  plan.kernel = KernelName{} << "strided copy";
  plan.division = walk_division(options.walk(step.input().shape));
}

constexpr void plan_step(const CpuAccPlanner& /*planner*/,
                         const OneOf<ConcatOptions, StackOptions> auto& options, const StepView& step,
                         auto& plan) {
  const auto rows = static_cast<int>(rows_before(step.output().shape, options.axis));
  plan.kernel << "copy";
  plan.division =
      Division::of_rows(rows, step.input().shape.elements() / rows, step.output().shape.elements() / rows);
}

constexpr void plan_step(const CpuAccPlanner& /*planner*/, const DynamicQuantizationOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "quantize in range";
}

// Models build their masks and indices from these.
constexpr bool works_on_masks(const BinaryOptions& options, ElementType type) {
  const bool picks = options.operation == Operation::maximum || options.operation == Operation::minimum;
  return gives_bool(options.operation) ? !is_quantized(type)
                                       : is_integer(type) && (is_ring(options.operation) || picks ||
                                                              options.operation == Operation::divide);
}

constexpr void plan_masks(const Planner& planner, const auto& options, const StepView& step, auto& plan) {
  plan_as_reference(planner, options, step, plan);
  Shape shapes[3];
  for (int input = 0; input < step.input_count; ++input) shapes[input] = step.input(input).shape;
  const auto loops =
      LoopNest<3>::over(step.output().shape, {shapes, static_cast<std::size_t>(step.input_count)});
  plan.kernel = KernelName{} << (plan.can_fail ? "divide" : "masks");
  if (!plan.can_fail)  // which a part cannot report
    plan.division = Division::of_rows(loops.rows(), 0, loops.dims[0]);
}

constexpr void plan_step(const CpuAccPlanner& planner, const Select& options, const StepView& step,
                         auto& plan) {
  plan_masks(planner, options, step, plan);
}

// On vectors, each of `outer` groups of lines is a row block.
constexpr void divide_lines(const Machine& machine, const StepView& step, int outer, Plan& plan) {
  if (machine.family != Family::small)
    plan.division = Division::of_rows(outer, step.input().shape.elements() / outer,
                                      step.output().shape.elements() / outer);
}

// A function of one byte is a table.
constexpr void plan_lookup(const StepView& step, Plan& plan) {
  plan.kernel << "lookup";
  plan.in_place = 1;
  plan.division = Division::of_rows(step.input().shape.elements(), 1, 1, 64);
}

constexpr void plan_byte_conversion(const ConvertOptions& options, const StepView& step, auto& plan) {
  plan_lookup(step, plan);
  add_conversion_entries(options, step, plan);
}

template <Pooling Kind>
constexpr Status claim(const CpuAccPlanner& planner, const PoolOptions<Kind, 2>& options,
                       const NodeView& node) {
  return plain_pooling(options, node, planner.machine.family == Family::small);
}

template <Pooling Kind>
constexpr void plan_step(const CpuAccPlanner& planner, const PoolOptions<Kind, 2>& options,
                         const StepView& step, auto& plan) {
  plan_as_reference(planner, options, step, plan);
  // On a small core a sum, with half the count added, must fit 32 bits. On vectors a float quotient,
  // moved to the middle between two possible values, must truncate exactly.
  const int most_averaged =
      planner.machine.family == Family::small ? 1 << (31 - 8 * min(size_of(step.input().type), 2)) : 8192;
  if (Kind == Pooling::average && step.is_quantized() &&
      std::int64_t{options.window.height} * options.window.width > most_averaged)
    return;
  const Window window = options.geometry(step.input().shape);
  plan.kernel = KernelName{} << "pool";
  plan.division = Division::of_window(window, window.x.output);
}

// Returns a mean as one window over [before, reduced, after]. It has no taps if the reduced axes lie apart.
constexpr Window mean_window(const MeanOptions& options, const Shape& shape) {
  const Lines lines = Lines::reducing(shape, options.kept_shape(shape));
  return {lines.outer, {lines.length, 1, lines.length}, {}, lines.inner, lines.inner};
}

constexpr Status claim(const CpuAccPlanner& planner, const MeanOptions& /*options*/, const NodeView& node) {
  return planner.machine.family == Family::small && is_quantized(node.output.type) ? "" : float_or_int8(node);
}

template <class Options>
concept SumsOrPicks = OneOf<Options, ReduceOptions<Reduction::sum>, ReduceOptions<Reduction::max>,
                            ReduceOptions<Reduction::min>>;

constexpr Status claim(const CpuAccPlanner& planner, const SumsOrPicks auto& options, const NodeView& node) {
  const Shape& shape = node.inputs[0].shape;
  if (Lines::reducing(shape, options.kept_shape(shape)).length == 0)
    return "it has no kernel for axes that lie apart";
  return planner.machine.family == Family::small && is_quantized(node.output.type) ? "" : only_float(node);
}

constexpr void plan_step(const CpuAccPlanner& planner, const SumsOrPicks auto& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  plan.kernel = KernelName{} << "reduce";
  plan.scratch_bytes = 0;
  const Shape& shape = step.input().shape;
  divide_lines(planner.machine, step, Lines::reducing(shape, options.kept_shape(shape)).outer, plan);
}

template <bool Largest>
constexpr void plan_step(const CpuAccPlanner& /*planner*/, const ArgOptions<Largest>& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "extreme";
}

constexpr void plan_step(const CpuAccPlanner& planner, const LayerNormOptions& options, const StepView& step,
                         auto& plan) {
  divide_lines(planner.machine, step, options.lines(step.input().shape).outer, plan);
  plan.kernel << "layer norm";
  plan.in_place = 1;
}

}  // namespace ingot::inline INGOT_ISA::detail
