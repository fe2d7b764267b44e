// CpuAcc's plans for the layers that multiply matrices, on x86 and NEON.
#pragma once

#include "ingot/plans/packed_rows.hpp"
#include "ingot/simd/plans/attention.hpp"
#include "ingot/simd/plans/blockwise.hpp"
#include "ingot/simd/plans/cells.hpp"
#include "ingot/simd/plans/choices.hpp"
#include "ingot/simd/plans/matmul.hpp"
#include "ingot/simd/plans/narrow.hpp"
#include "ingot/simd/plans/rescale.hpp"
#include "ingot/simd/plans/shortcuts.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct VectorPlanner : CpuAccPlanner {
  static constexpr int packing_version = 3;

  [[nodiscard]] constexpr simd::RescaleLayout layout(int lanes) const { return {machine.family, lanes}; }
};

// Declares a table of one struct of simd/rescale.hpp. `write(numbers, words)` fills it.
constexpr void add_vector_struct(PlanWriter& plan, const char* name, const simd::RescaleLayout& layout,
                                 int words, auto write) {
  plan.add_words<std::int32_t>(
      {name, 1, words, 4 * layout.lanes},
      [&](const OperandNumbers& numbers, int /*item*/, std::int32_t* to) { write(numbers, to); });
}

// 16-bit activations take two passes: their high bytes, and their low ones moved into the range of int8.
inline constexpr std::int32_t zero_points_of_passes[2] = {0, -128};

constexpr MatrixKey key_of(const VectorPlanner& planner, const auto& layer) {
  MatrixKey key = layer.key();
  if (key.types.input == ElementType::qsymm_s16) {
    key.types = MatrixTypes::int8(key.types.weights, ElementType::int32);
    key.epilogue = {.raw = true};
  }
  const KernelTuning& tuning = layer.options.tuning;
  if (!tuning.choice.is_usual() &&
      std::string_view(tuning.instruction_set) == planner.machine.instruction_set &&
      simd::is_possible(tuning.choice, key, planner.machine))
    key.choice = tuning.choice;
  return key;
}

constexpr void plan_int16_matrix(const VectorPlanner& planner, const auto& layer, const auto& kernel,
                                 PlanWriter& plan) {
  const StepView& step = *layer.step;
  const int channels = layer.channels();
  plan_as_reference(planner, layer.options, step, plan);
  plan.kernel = KernelName{} << "2x " << kernel.name.data();
  // The kernel's scratch is followed by the sums of both passes, and then the bytes of one.
  plan.scratch_bytes = planner.machine.aligned(kernel.scratch_bytes) +
                       2 * sizeof(std::int32_t) * step.output().shape.elements() +
                       step.input().shape.elements();
  plan.packed = 0b10;
  add_packed_weights(plan, kernel, channels, 1, layer.weights(), same_channel);
  for (const std::int32_t zero_point : zero_points_of_passes) {
    add_offsets(plan, kernel, channels, layer.weights(),
                [&](const OperandNumbers& /*numbers*/) { return zero_point; });
    ++plan.part;
  }
  plan.part = 0;
  const simd::RescaleLayout layout = planner.layout(planner.machine.lanes);
  const int lanes = layout.lanes / 2;
  plan.add_words<std::int32_t>(
      {"wide_rescalers", ceil_div(channels, lanes), layout.wide_words(), 8, 128 * lanes},
      [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
        if (!layer.is_wide()) return layout.set_inexact(words);
        for (int channel = item * lanes; channel < min((item + 1) * lanes, channels); ++channel)
          layout.set_wide(words, channel % lanes, layer.template bias<std::int64_t>(numbers, channel),
                          layer.rescale(numbers, channel));
      });
}

// Turns `words`, which has the biases of some channels, into an IntegerChannels with a FusedRescaler. Returns
// false if that would not be exact.
constexpr bool pack_fused_rescaler(const auto& layer, const MatrixPlan& kernel, const OperandNumbers& numbers,
                                   int first, int count, std::int32_t* words) {
  simd::FusedLane fused[16];
  const auto zero = static_cast<std::int8_t>(numbers.input(1).zero_point);
  const std::int64_t reach =
      std::int64_t{kernel.filter} * 255 * (layer.weights().has_zero_point() ? 255 : 128);
  for (int lane = 0, channel = first; lane < count; ++lane, ++channel) {
    const bool is_zero =
        numbers.values(1).all_equal(zero, channel * kernel.channel_stride, kernel.tap_stride, kernel.filter);
    fused[lane] = simd::FusedLane::of(layer.rescale(numbers, channel),
                                      layer.template bias<std::int32_t>(numbers, channel),
                                      is_zero ? 0 : reach, kernel.sums_in_float);
    if (!fused[lane].is_exact) return false;
  }
  words[kernel.lanes] = -1;
  for (int lane = 0; lane < count; ++lane) {
    words[lane] = static_cast<std::int32_t>(std::int64_t{words[lane]} + fused[lane].bias);
    fused[lane].write(words + 2 * kernel.lanes + lane, kernel.lanes);
  }
  return true;
}

constexpr void plan_vector_matrix(const VectorPlanner& planner, const auto& layer, const auto& kernel,
                                  PlanWriter& plan) {
  if (layer.is_dynamic()) return plan_dynamic_layer(layer, kernel, plan);
  if (layer.step->input().type == ElementType::qsymm_s16)
    return plan_int16_matrix(planner, layer, kernel, plan);
  plan_matrix_layer(layer, kernel, plan);
  if (!layer.step->is_quantized()) return;
  const int channels = layer.channels();
  const int lanes = kernel.lanes;
  const simd::RescaleLayout layout = planner.layout(lanes);
  add_packed_weights(plan, kernel, channels, layer.weights().read_cost(), layer.weights(), same_channel);
  const bool may_fuse = simd::may_fuse_rescale(planner.machine, layer.rounds_once());
  // An item is an IntegerChannels.
  const int rescaler_at = may_fuse ? 2 * lanes : lanes;
  const auto pack_channels = [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
    const StoredWeights stored = layer.weights()(numbers);
    const int first = item * lanes;
    const int count = min(lanes, channels - first);
    for (int lane = 0; lane < count; ++lane) {
      words[lane] =
          static_cast<std::int32_t>(layer.template bias<std::int32_t>(numbers, first + lane) +
                                    kernel.bias_offset(stored, first + lane, numbers.input().zero_point));
    }
    if (may_fuse && pack_fused_rescaler(layer, kernel, numbers, first, count, words)) return;
    for (int lane = 0; lane < count; ++lane) {
      const Rescale rescale = layer.rescale(numbers, first + lane);
      if (layer.rounds_once())
        PlanWriter::put(rescale.as_float(), words + rescaler_at + lane);
      else
        layout.set_rescaler(words + rescaler_at, lane, rescale);
    }
  };
  plan.add_words<std::int32_t>(
      {"channels", kernel.channel_items(channels),
       rescaler_at + (layer.rounds_once() ? lanes : layout.rescaler_words()), 4 * lanes,
       lanes * (kernel.offset_cost() + (may_fuse ? 600 + kernel.filter : 150))},
      pack_channels);
  if (layer.residual() == 0) return;
  add_vector_struct(plan, "adder", layout, layout.combiner_words() + layout.padded(5),
                    [&](const OperandNumbers& numbers, std::int32_t* words) {
                      const BinaryRescales rescales = layer.add_rescales(numbers);
                      layout.write_combiner(words, rescales);
                      const bool rectified = layer.key().epilogue.residual_bounds.rectifies();
                      PlanWriter::put(LinearSum::of(rescales, may_fuse ? simd::fused_lift : 0, rectified),
                                      words + layout.combiner_words());
                    });
}

template <IsMatrixLayer Options>
constexpr Status claim(const VectorPlanner& /*planner*/, const Options& options, const NodeView& node) {
  if (std::is_same_v<Options, DepthwiseConv2dOptions> && node.inputs[0].type != ElementType::float32 &&
      node.inputs[1].shape.product(1, 3) >
          simd::max_int8_depthwise_taps / (node.inputs[1].type == ElementType::qsymm_s8 ? 1 : 2))
    return "its int8 kernel takes at most 514 taps, or 257 with a zero point";
  return claim_weighted(options, node);
}

template <IsMatrixLayer Options>
constexpr void plan_step(const VectorPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  const WeightedLayer layer{options, &step};
  const MatrixKey key = key_of(planner, layer);
  if constexpr (std::is_same_v<Options, DepthwiseConv2dOptions>) {
    if (key.needs_depthwise_kernel())
      return plan_vector_matrix(planner, layer, simd::DepthwisePlan(key, planner.machine), plan);
  } else if constexpr (std::is_same_v<Options, Conv2dOptions>) {
    if (simd::suits_winograd(key, planner.machine))
      return plan_vector_matrix(planner, layer, simd::WinogradPlan(key, planner.machine), plan);
  }
  if (simd::suits_narrow(key, planner.machine))
    return plan_vector_matrix(planner, layer, simd::NarrowPlan(key, planner.machine), plan);
  plan_vector_matrix(planner, layer, simd::ConvolutionPlan(key, planner.machine), plan);
}

constexpr Status claim(const VectorPlanner& /*planner*/, const MatMulOptions& /*options*/,
                       const NodeView& node) {
  return float_or_int8(node);
}

// The table "edges" is a Rescaler, and the zero points of the inputs and the output.
constexpr void plan_step(const VectorPlanner& planner, const MatMulOptions& options, const StepView& step,
                         auto& plan) {
  const simd::MatMulPlan kernel(options.product(step.input(0).shape, step.input(1).shape),
                                step.is_quantized(), planner.machine);
  const simd::RescaleLayout layout = planner.layout(kernel.lanes);
  plan.kernel = kernel.name;
  plan.scratch_bytes = kernel.scratch_bytes;
  plan.division = kernel.division;
  if (!step.is_quantized()) return;
  add_vector_struct(plan, "edges", layout, layout.rescaler_words() + layout.padded(3),
                    [&](const OperandNumbers& numbers, std::int32_t* words) {
                      words = layout.write_uniform(
                          words, single_scale_rescale(numbers.input(0), numbers.input(1), numbers.output()));
                      for (const Quantization& own : {numbers.input(0), numbers.input(1), numbers.output()})
                        *words++ = own.zero_point;
                    });
}

constexpr void plan_step(const VectorPlanner& planner, const AttentionOptions& options, const StepView& step,
                         auto& plan) {
  const AttentionKey key = options.key(step.inputs, step.input_count);
  const simd::AttentionPlan kernel(key, planner.machine);
  plan.kernel << "attention";
  plan.scratch_bytes = kernel.scratch_bytes;
  plan.division = key.division(kernel.block());
}

constexpr void plan_step(const VectorPlanner& planner, const BlockwiseOptions& options, const StepView& step,
                         auto& plan) {
  const simd::BlockwisePlan kernel(options.key(step.inputs, step.input_count), planner.machine);
  plan.kernel = kernel.name;
  plan.scratch_bytes = kernel.scratch_bytes;
  plan.division = kernel.division;
  plan.packed = 0b1110;
  plan.template add_words<std::int32_t>(
      kernel.weights, [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
        kernel.pack(numbers.values(1), numbers.values(2),
                    kernel.key.has_zero_points ? numbers.values(3) : Values{}, item, words);
      });
}

constexpr Status claim(const VectorPlanner& /*planner*/, const BlockwiseOptions& /*options*/,
                       const NodeView& node) {
  return with_constant_blocks(node);
}

constexpr const char* recurrent_kernel(const VectorPlanner& /*planner*/) { return "recurrent"; }

constexpr std::size_t plan_rows(const VectorPlanner& planner, const StepView& step, const MatrixRows& rows,
                                auto& plan) {
  return plan_packed_rows(simd::ConvolutionPlan(key_of_rows(step, rows), planner.machine), step, rows, plan);
}

template <Cell Kind>
constexpr bool suits_fused_cell(const RecurrentOptions<Kind>& options, const StepView& step) {
  return Kind != Cell::rnn && options.activation.function == Function::tanh &&
         !options.activation.has_coefficients() && !options.resets_first && !options.coupled_gates &&
         !options.peephole && !options.layer_norm && !options.projection &&
         !is_quantized(step.input(1).type) && !is_quantized(step.input(2).type);
}

template <Cell Kind>
constexpr simd::CellKey cell_key(const RecurrentLayer<Kind>& layer) {
  return {layer.sizes.gates, layer.sizes.depth, layer.sizes.units, layer.options.cell_clip};
}

template <Cell Kind>
constexpr void plan_step(const VectorPlanner& planner, const RecurrentOptions<Kind>& options,
                         const StepView& step, auto& plan) {
  if (!suits_fused_cell(options, step)) return plan_by_rows(planner, options, step, plan);
  const RecurrentLayer<Kind> layer(options, step.input(), step.input(2).shape);
  const simd::CellKey key = cell_key(layer);
  const simd::CellPlan kernel(key, planner.machine);
  plan.kernel << "fused cell";
  plan.state_bytes = layer.state_bytes();
  plan.packed = 0b110;
  const WeightsInput of_input{&step, 1};
  const WeightsInput of_state{&step, 2};
  const auto add = [&](const char* name, const simd::CellBlocks& blocks) {
    if (blocks.units == 0) return;
    const int words = key.gates * blocks.lanes;
    plan.template add_words<float>({name, blocks.count() * key.lines(), words, 4 * blocks.lanes,
                                    100 + words * max(of_input.read_cost(), of_state.read_cost())},
                                   [&](const OperandNumbers& numbers, int item, float* line) {
                                     blocks.pack(key, of_input(numbers), of_state(numbers), item, line);
                                   });
  };
  add("whole", kernel.whole);
  add("rest", kernel.rest);
}

}  // namespace ingot::inline INGOT_ISA::detail
