// GpuAcc's plans for the layers that multiply. opencl/layouts.hpp describes their tables.
#pragma once

#include "ingot/layers/recurrent.hpp"
#include "ingot/opencl/layouts.hpp"
#include "ingot/plans/reference.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct GpuPlanner : FusingPlanner {
  static constexpr int packing_version = 2;
};

// The output channels of a layer's groups, in blocks.
struct ChannelBlocks {
  int channels = 1;
  int groups = 1;

  [[nodiscard]] constexpr int in_group() const { return ceil_div(channels / groups, opencl::block); }
  [[nodiscard]] constexpr int count() const { return groups * in_group(); }
  [[nodiscard]] constexpr int first(int block) const {
    return block / in_group() * (channels / groups) + block % in_group() * opencl::block;
  }
  [[nodiscard]] constexpr int size(int block) const {
    return min(opencl::block, channels / groups - block % in_group() * opencl::block);
  }
};

// Each channel has `order.filter` entries of one T.
template <class T>
constexpr void add_weight_blocks(PlanWriter& plan, const char* name, const ChannelBlocks& blocks,
                                 const MatrixPlan& order, int read_cost, auto stored) {
  plan.add_words<T>(
      {name, blocks.count() * order.filter, opencl::block, sizeof(T), 4 * opencl::block * read_cost},
      [&](const OperandNumbers& numbers, int item, T* entries) {
        const int block = item / order.filter;
        stored(numbers).gather(
            blocks.first(block) * order.channel_stride + item % order.filter * order.tap_stride,
            order.channel_stride, blocks.size(block), entries);
      });
}

// The same in words of four bytes. Zeros fill the last word of each tap.
constexpr void add_weight_words(PlanWriter& plan, const ChannelBlocks& blocks, int taps, int depth) {
  const int words = ceil_div(depth, 4);
  plan.add_words<std::int8_t>(
      {"weights", blocks.count() * taps * words, 4 * opencl::block, 4, 16 * opencl::block},
      [&](const OperandNumbers& numbers, int item, std::int8_t* bytes) {
        const int block = item / (taps * words);
        const int first = item % words * 4;
        for (int i = 0; i < min(4, depth - first); ++i)
          numbers.values(1).gather<std::int8_t>(
              (blocks.first(block) * taps + item / words % taps) * depth + first + i, taps * depth,
              blocks.size(block), bytes + i, 4);
      });
}

// A convolution has the input's zero point in its biases. A depthwise layer subtracts it.
constexpr void pack_integer_channel(const auto& layer, const MatrixPlan& order, const OperandNumbers& numbers,
                                    int channel, std::int32_t* words) {
  constexpr int block = opencl::block;
  const StoredWeights stored = layer.weights()(numbers);
  if (layer.is_dynamic()) {
    words[0] = static_cast<std::int32_t>(order.bias_offset(stored, channel, -1));
    words[block] = __builtin_bit_cast(std::int32_t, numbers.input(1).scale_of(channel));
    words[2 * block] = __builtin_bit_cast(std::int32_t, layer.template bias<float>(numbers, channel));
    return;
  }
  const Rescale rescale = layer.rescale(numbers, channel);
  const std::int64_t bias = layer.is_wide()
                                ? layer.template bias<std::int64_t>(numbers, channel)
                                : layer.template bias<std::int32_t>(numbers, channel) +
                                      order.bias_offset(stored, channel, numbers.input().zero_point);
  words[0] = static_cast<std::int32_t>(bias);
  words[block] =
      layer.rounds_once() ? __builtin_bit_cast(std::int32_t, rescale.as_float()) : rescale.multiplier;
  words[2 * block] = rescale.shift;
  words[3 * block] = static_cast<std::int32_t>(bias >> 32);
}

constexpr void add_integer_tables(const auto& layer, const ChannelBlocks& blocks, const MatrixPlan& order,
                                  PlanWriter& plan) {
  plan.add_words<std::int32_t>({"channels", blocks.count(), opencl::channel_words * opencl::block, 4,
                                opencl::block * (150 + order.offset_cost() / 8)},
                               [&](const OperandNumbers& numbers, int block, std::int32_t* words) {
                                 for (int lane = 0; lane < blocks.size(block); ++lane)
                                   pack_integer_channel(layer, order, numbers, blocks.first(block) + lane,
                                                        words + lane);
                               });
  with_narrow_type(layer.step->input().type, [&]<class T>(T) {
    plan.add_item("edges", [&](const OperandNumbers& numbers) {
      return ProductEdges<T>{numbers.input().zero_point, numbers.input(1).zero_point,
                             layer.is_dynamic() ? OutputRange<T>{} : layer.template range<T>(numbers)};
    });
  });
  if (layer.residual() != 0)
    plan.add_item("adder", [&](const OperandNumbers& numbers) { return layer.add_rescales(numbers); });
}

constexpr Status claim(const GpuPlanner& /*planner*/, const IsMatrixLayer auto& /*options*/,
                       const NodeView& node) {
  const int depth = node.inputs[1].shape.elements() / node.output.shape.back();
  return size_of(node.inputs[0].type) == 1 && depth >= 1 << 16
             ? "an int8 sum of 65,536 products could overflow"
             : with_constant_weights(node);
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const IsMatrixLayer auto& options,
                         const StepView& step, auto& plan) {
  const WeightedLayer layer{options, &step};
  const ChannelBlocks blocks{layer.channels(), groups_of(options)};
  MatrixKey key = layer.key();
  key.window.input_channels /= blocks.groups;
  MatrixPlan order{.zero_in_bias = !key.depthwise};
  order.read_weights_of(key);
  plan.kernel << (layer.is_dynamic() ? "dynamic " : "") << (key.depthwise ? "depthwise" : "convolution");
  plan.packed = layer.packed_inputs();

  const int depth = key.window.input_channels;
  if (!key.depthwise && (key.window.y.padded() || key.window.x.padded())) {
    if (layer.is_dynamic())
      plan.scratch_bytes = static_cast<std::size_t>(depth) * step.input(3).shape[0];
    else
      plan.add_items("padding", depth * size_of(step.input().type), 8,
                     [](const OperandNumbers& numbers, int /*item*/) {
                       return static_cast<std::int8_t>(numbers.input().zero_point);
                     });
  }
  if (!key.types.is_integer()) {
    add_weight_blocks<float>(plan, "weights", blocks, order, layer.weights().read_cost(), layer.weights());
    plan.template add_words<float>({"channels", blocks.count(), opencl::block, 4, 16 * opencl::block},
                                   [&](const OperandNumbers& numbers, int block, float* biases) {
                                     if (layer.has_bias())
                                       numbers.values(2).gather<float>(blocks.first(block), 1,
                                                                       blocks.size(block), biases);
                                   });
    return;
  }
  if (key.depthwise)
    add_weight_blocks<std::int8_t>(plan, "weights", blocks, order, 1, [](const OperandNumbers& numbers) {
      return StoredWeights{numbers.values(1), ElementType::qsymm_s8};
    });
  else
    add_weight_words(plan, blocks, key.window.taps(), depth);
  add_integer_tables(layer, blocks, order, plan);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const BlockwiseOptions& /*options*/,
                       const NodeView& node) {
  return with_constant_blocks(node);
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const BlockwiseOptions& options, const StepView& step,
                         auto& plan) {
  const BlockwiseKey key = options.key(step.inputs, step.input_count);
  const ChannelBlocks blocks{key.channels};
  const int words = ceil_div(key.row_bytes(), 4);
  plan.kernel << "blockwise";
  plan.packed = 0b1110;
  plan.template add_words<std::int8_t>(
      {"weights", blocks.count() * words, 4 * opencl::block, 4, 16 * opencl::block},
      [&](const OperandNumbers& numbers, int item, std::int8_t* bytes) {
        const int first = item % words * 4;
        for (int i = 0; i < min(4, key.row_bytes() - first); ++i)
          numbers.values(1).gather<std::uint8_t>(blocks.first(item / words) * key.row_bytes() + first + i,
                                                 key.row_bytes(), blocks.size(item / words), bytes + i, 4);
      });
  plan.template add_words<float>(
      {"channels", blocks.count() * key.blocks(), 2 * opencl::block, 4, 32 * opencl::block},
      [&](const OperandNumbers& numbers, int item, float* rows) {
        const int block = item / key.blocks();
        for (int lane = 0; lane < blocks.size(block); ++lane) {
          const int own = (blocks.first(block) + lane) * key.blocks() + item % key.blocks();
          rows[lane] = numbers.values(2).at<float>(own);
          rows[opencl::block + lane] = static_cast<float>(
              key.has_zero_points ? numbers.values(3).at<std::uint8_t>(own) : key.usual_zero_point());
        }
      });
}

// Float and int8 products take the convolution's tiles.
constexpr bool multiplies_in_tiles(const MatrixProduct& sizes, ElementType type) {
  return type == ElementType::float32 || (type == ElementType::qasymm_s8 && sizes.depth < 1 << 16);
}

constexpr void plan_step(const GpuPlanner& planner, const MatMulOptions& options, const StepView& step,
                         auto& plan) {
  plan_step(ReferencePlanner{planner}, options, step, plan);
  const MatrixProduct sizes = options.product(step.input(0).shape, step.input(1).shape);
  const bool in_tiles = multiplies_in_tiles(sizes, step.input().type);
  plan.kernel = KernelName{} << (in_tiles ? "matrix product" : "plain product");
  if (!in_tiles) return;
  const opencl::ProductScratch scratch(sizes.b_batch.elements(), sizes.depth, sizes.columns,
                                       step.is_quantized());
  plan.scratch_bytes = scratch.rows_at + (sizes.transpose_a ? step.input().bytes() : 0);
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const AttentionOptions& /*options*/,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "attention";
}

template <Cell Kind>
constexpr Status claim(const GpuPlanner& /*planner*/, const RecurrentOptions<Kind>& options,
                       const NodeView& node) {
  if (!options.external_state) return "it keeps no state";
  if (options.resets_first || options.coupled_gates || options.peephole || options.layer_norm ||
      options.projection || options.rounding != InputRounding::none)
    return "it has no kernel for this cell";
  return node.is_constant(1) && node.is_constant(2) ? only_float(node) : "the weights must be Constant nodes";
}

// The scratch has the products of all the inputs, and then those of one step's state.
template <Cell Kind>
constexpr void plan_step(const GpuPlanner& /*planner*/, const RecurrentOptions<Kind>& options,
                         const StepView& step, auto& plan) {
  const Recurrence sizes = options.recurrence(step.input(), step.input(2).shape);
  const ChannelBlocks blocks{sizes.gates * sizes.units};
  const std::size_t step_bytes = sizeof(float) * sizes.batch * blocks.channels;
  plan.kernel << "recurrent";
  plan.packed = 0b110;
  plan.scratch_bytes = opencl::aligned(sizes.steps * step_bytes) + step_bytes;
  for (const int input : {1, 2}) {
    const WeightsInput weights{&step, input};
    const int depth = step.input(input).shape[1];
    add_weight_blocks<float>(plan, input == 1 ? "weights" : "recurrent", blocks,
                             {.filter = depth, .channel_stride = depth}, weights.read_cost(), weights);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail
