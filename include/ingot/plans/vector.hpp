// CpuAcc's plans for x86 and NEON: elementwise layers, conversions and reductions.
#pragma once

#include "ingot/common/loop_nest.hpp"
#include "ingot/plans/vector_matrix.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr Status claim(const VectorPlanner& /*planner*/, const UnaryOptions& options, const NodeView& node) {
  return claim_elementwise(options, node);
}

constexpr Status claim(const VectorPlanner& /*planner*/, const BinaryOptions& options, const NodeView& node) {
  return works_on_masks(options, node.inputs[0].type) ? "" : claim_elementwise(options, node);
}

constexpr bool absorbs(const VectorPlanner& /*planner*/,
                       const OneOf<UnaryOptions, BinaryOptions> auto& /*options*/, const NodeView* run,
                       int /*length*/, const NodeView& next) {
  return (is_floating(run->output.type) || is_quantized(run->output.type)) && extends_chain(run, next);
}

// Returns the loops over a chain's operands, which are the step's inputs without the chained ones.
template <int MostOperands>
constexpr LoopNest<MostOperands> chain_loops(const StepView& step, const Machine& machine) {
  Shape shapes[MostOperands];
  std::size_t count = 0;
  for (int input = 0, layer = 1; input < step.input_count; ++input) {
    if (layer < step.layer_count && input == step.chained_input[layer])
      ++layer;
    else
      shapes[count++] = step.input(input).shape;
  }
  return LoopNest<MostOperands>::over(step.output().shape, {shapes, count}, machine);
}

template <OneOf<UnaryOptions, BinaryOptions> Options>
constexpr void plan_step(const VectorPlanner& planner, [[maybe_unused]] const Options& options,
                         const StepView& step, auto& plan) {
  if constexpr (std::is_same_v<Options, UnaryOptions>) {
    if (step.is_quantized()) {
      plan_lookup(step, plan);
      return add_activation_entries(step, plan);
    }
  } else if (works_on_masks(options, step.input().type)) {
    return plan_masks(planner, options, step, plan);
  }
  const auto loops = chain_loops<max_fused_layers + 1>(step, planner.machine);
  plan.kernel << "elementwise";
  plan.in_place = ~std::uint64_t{0};
  plan.division = loops.division(step.input().bytes() != step.output().bytes());
  if constexpr (std::is_same_v<Options, BinaryOptions>) {
    if (!step.is_quantized()) return;
    const simd::RescaleLayout layout = planner.layout(loops.lanes);
    add_vector_struct(plan, "combiner", layout, layout.combiner_words(),
                      [&](const OperandNumbers& numbers, std::int32_t* words) {
                        layout.write_combiner(words, binary_rescales(options, numbers.input(0),
                                                                     numbers.input(1), numbers.output()));
                      });
  }
}

constexpr void plan_step(const VectorPlanner& planner, const ConvertOptions& options, const StepView& step,
                         auto& plan) {
  const ElementType from = step.input().type;
  const bool quantizes = from == ElementType::float32 && size_of(options.to) < 4;
  const bool dequantizes =
      (from == ElementType::qasymm_s8 || size_of(from) == 2) && options.to == ElementType::float32;
  if (size_of(from) > 1 || dequantizes) {
    plan_as_reference(planner, options, step, plan);
    if (!quantizes && !dequantizes) return;
    plan.kernel = KernelName{} << (quantizes ? "quantize" : "dequantize");
    const int count = step.input().shape.elements();
    plan.division = Division::of_rows(count, 1, 1, planner.machine.lanes_for(count));
    return;
  }
  plan_byte_conversion(options, step, plan);
  // A table between int8 and uint8 mostly just flips the sign bit.
  plan.add_item("only_flips", [&](const OperandNumbers& numbers) -> std::int8_t {
    const int shift =
        (options.to == ElementType::qasymm_u8 ? 128 : 0) - (from == ElementType::qasymm_u8 ? 128 : 0);
    return shift != 0 &&
           same_quantization({numbers.input().scale, numbers.input().zero_point + shift}, numbers.output());
  });
}

// The table "rescaler" is a MeanRescaler.
constexpr void plan_step(const VectorPlanner& planner, const MeanOptions& options, const StepView& step,
                         auto& plan) {
  const Window window = mean_window(options, step.input().shape);
  if (window.taps() == 0) return plan_as_reference(planner, options, step, plan);
  plan.kernel << (!step.is_quantized() && window.input_channels == 1 ? "reduce" : "pool");
  if (!step.is_quantized()) return divide_lines(planner.machine, step, window.batch, plan);
  const simd::RescaleLayout layout = planner.layout(planner.machine.lanes_for(window.input_channels));
  add_vector_struct(plan, "rescaler", layout, layout.rescaler_words() + layout.padded(4),
                    [&](const OperandNumbers& numbers, std::int32_t* words) {
                      const auto scalar =
                          MeanRescale<std::int8_t>::of(numbers.input(), numbers.output(), window.taps());
                      words = layout.write_uniform(words, scalar.rescale);
                      *words = scalar.offset;
                      PlanWriter::put(scalar.range, words + 1);
                    });
}

template <bool Largest>
constexpr Status claim(const VectorPlanner& /*planner*/, const ArgOptions<Largest>& options,
                       const NodeView& node) {
  const Lines lines = Lines::along(node.inputs[0].shape, options.axis);
  const bool rows = lines.inner == 1 && lines.length >= 4 && lines.length < 1 << 22;
  return size_of(node.inputs[0].type) == 1 && rows && !options.last_of_ties
             ? ""
             : "its kernel takes only rows of 4 bytes or more";
}

// The quantized reference already works from tables.
constexpr void plan_step(const VectorPlanner& planner, const SoftmaxOptions& options, const StepView& step,
                         auto& plan) {
  plan_as_reference(planner, options, step, plan);
  const Lines lines = Lines::along(step.input().shape, options.axis);
  if (step.is_quantized() || lines.inner > 1) return;
  plan.kernel = KernelName{} << "softmax";
  divide_lines(planner.machine, step, lines.outer, plan);
}

// The bits of a uint8 result need a fused multiply-add.
constexpr Status claim(const VectorPlanner& planner,
                       const ResizeOptions<Interpolation::bilinear>& /*options*/, const NodeView& node) {
  return node.output.type == ElementType::qasymm_u8 && planner.machine.has_fma ? "" : float_or_int8(node);
}

constexpr void plan_step(const VectorPlanner& /*planner*/,
                         const ResizeOptions<Interpolation::bilinear>& /*options*/, const StepView& step,
                         auto& plan) {
  plan.kernel << "resize";
  const Shape& shape = step.output().shape;
  plan.division = Division::of_rows(shape.product(0, 2), 0, shape.product(2, 4));
}

}  // namespace ingot::inline INGOT_ISA::detail
