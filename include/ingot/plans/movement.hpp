// CpuRef's plans for the layers that only move elements.
#pragma once

#include "ingot/layers/concatenation.hpp"
#include "ingot/layers/control.hpp"
#include "ingot/layers/indexing.hpp"
#include "ingot/layers/lengths.hpp"
#include "ingot/layers/pad.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/layers/remap.hpp"
#include "ingot/layers/reshape.hpp"
#include "ingot/layers/variable.hpp"
#include "ingot/plans/planner.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct ReferencePlanner : Planner {
  static constexpr int packing_version = 1;
};

// Returns how often the axis that is joined or cut repeats.
constexpr std::size_t rows_before(const Shape& shape, int axis) {
  return static_cast<std::size_t>(shape.product(0, resolve_axis(axis, shape.rank)));
}

// The table "zero" holds one element of the output's type, whose real value is 0.
constexpr void add_zero(const StepView& step, auto& plan) {
  const int bytes = size_of(step.output().type);
  plan.template add_words<std::int8_t>(
      {"zero", 1, bytes, bytes}, [&](const OperandNumbers& numbers, int /*item*/, std::int8_t* zero) {
        for (int i = 0; i < min(bytes, 4); ++i)
          zero[i] = static_cast<std::int8_t>(numbers.output().zero_point >> 8 * i);
      });
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const ReshapeOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "view";
  plan.is_view = true;
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const Walks auto& options, const StepView& step,
                         auto& plan) {
  plan.is_view = options.walk(step.input().shape).is_identity(step.input().shape.elements());
  plan.kernel << (plan.is_view ? "view" : "copy");
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const CastOptions& options,
                         const StepView& step, auto& plan) {
  plan.kernel << "reference";
  const ElementType from = stored_as(step.input().type);
  const ElementType to = stored_as(options.to);
  plan.is_view =
      from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to) && size_of(to) >= 4);
}

template <class Options>
  requires Remaps<Options> || OneOf<Options, PadOptions, FillPastOptions>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const Options& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "copy";
  plan.in_place = std::is_same_v<Options, FillPastOptions> ? 1 : 0;
  add_zero(step, plan);
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const ScatterOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "copy";
  plan.in_place = 1;
  plan.can_fail = true;
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const LengthOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "length";
  plan.can_fail = true;
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const AppendOptions& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "copy";
  plan.state_bytes = step.output().bytes();
  plan.output_is_state = true;
  plan.can_fail = true;
}

template <OneOf<ConcatOptions, StackOptions, SplitOptions, GatherOptions, Assign, If, Require> Options>
constexpr void plan_step(const ReferencePlanner& /*planner*/, const Options& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "copy";
  plan.can_fail = OneOf<Options, GatherOptions, Require>;
  plan.borrows_state = std::is_same_v<Options, Assign>;
  plan.in_place = std::is_same_v<Options, If> ? 0b110 : std::is_same_v<Options, Require> ? 1 : 0;
}

constexpr void plan_step(const ReferencePlanner& /*planner*/, const VariableOptions& /*options*/,
                         const StepView& step, auto& plan) {
  plan.kernel << "copy";
  plan.state_bytes = step.output().bytes();
  plan.quantized_states = is_quantized(step.output().type) ? 1 : 0;
  add_zero(step, plan);
  plan.add_item("scale", [](const OperandNumbers& numbers) { return numbers.output().scale; });
}

}  // namespace ingot::inline INGOT_ISA::detail
