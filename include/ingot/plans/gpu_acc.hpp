// GpuAcc's plans. They need no OpenCL: the launches are planned when a network is prepared.
#pragma once

#include "ingot/opencl/layouts.hpp"
#include "ingot/plans/reference.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct GpuPlanner : FusingPlanner {
  static constexpr int packing_version = 1;
};

// Declares CpuRef's tables, for a kernel of another name that needs no scratch and writes apart from its
// input.
constexpr void plan_on_reference_tables(const GpuPlanner& planner, const char* kernel, const auto& options,
                                        const StepView& step, auto& plan) {
  plan_step(ReferencePlanner{planner}, options, step, plan);
  static_cast<Needs&>(plan) = {};
  plan.kernel = KernelName{} << kernel;
}

constexpr Status claim(const GpuPlanner& /*planner*/, const IsMatrixLayer auto& options,
                       const NodeView& node) {
  const int depth = node.inputs[1].shape.elements() / node.output.shape.back();
  return is_quantized(node.output.type) && depth >= 1 << 16 ? "an int8 sum of 65,536 products could overflow"
                                                            : claim_weighted(options, node, false);
}

// Writes a block's biases, multipliers and shifts. A convolution has the input's zero point in its biases.
// Depthwise subtracts it, and skips the padding.
constexpr void pack_int8_block(const auto& layer, const MatrixPlan& order, const OperandNumbers& numbers,
                               int item, std::int32_t* words) {
  constexpr int block = opencl::block;
  for (int lane = 0, channel = item * block; lane < block && channel < layer.channels(); ++lane, ++channel) {
    const Rescale rescale = layer.rescale(numbers, channel);
    words[lane] = static_cast<std::int32_t>(
        layer.template bias<std::int32_t>(numbers, channel) +
        order.bias_offset(layer.weights()(numbers), channel, numbers.input().zero_point));
    words[block + lane] =
        layer.rounds_once() ? __builtin_bit_cast(std::int32_t, rescale.as_float()) : rescale.multiplier;
    words[2 * block + lane] = rescale.shift;
  }
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const IsMatrixLayer auto& options,
                         const StepView& step, auto& plan) {
  constexpr int block = opencl::block;
  const WeightedLayer layer{options, &step};
  const MatrixKey key = layer.key();
  const int channels = layer.channels();
  const int blocks = ceil_div(channels, block);
  MatrixPlan order{.zero_in_bias = !key.depthwise};
  order.read_weights_of(key);
  plan.kernel << (key.depthwise ? "depthwise" : "convolution");
  plan.packed = layer.packed_inputs();

  const bool pads = !key.depthwise && (key.window.y.padded() || key.window.x.padded());
  const auto add_values = [&]<class T>(T) {
    plan.template add_words<T>(
        {"weights", blocks * order.filter, block, sizeof(T), 4 * block * layer.weights().read_cost()},
        [&](const OperandNumbers& numbers, int item, T* tap) {
          const int first = item / order.filter * block;
          layer.weights()(numbers).gather(
              first * order.channel_stride + item % order.filter * order.tap_stride, order.channel_stride,
              min(block, channels - first), tap);
        });
    plan.add_items("padding", pads ? key.window.input_channels : 1, 8,
                   [](const OperandNumbers& numbers, int /*item*/) {
                     return static_cast<T>(numbers.input().zero_point);
                   });
  };
  if (!step.is_quantized()) {
    add_values(float{});
    plan.template add_words<float>({"channels", blocks, block, 4, 16 * block},
                                   [&](const OperandNumbers& numbers, int item, float* biases) {
                                     for (int lane = 0; lane < min(block, channels - item * block); ++lane)
                                       biases[lane] =
                                           layer.template bias<float>(numbers, item * block + lane);
                                   });
    return;
  }
  add_values(std::int8_t{});
  plan.template add_words<std::int32_t>({"channels", blocks, 3 * block, 4, block * (150 + order.filter / 8)},
                                        [&](const OperandNumbers& numbers, int item, std::int32_t* words) {
                                          pack_int8_block(layer, order, numbers, item, words);
                                        });
  plan.add_item("range", [&](const OperandNumbers& numbers) { return layer.range(numbers); });
  if (layer.residual() != 0)
    plan.add_item("adder", [&](const OperandNumbers& numbers) { return layer.add_rescales(numbers); });
}

constexpr Status claim(const GpuPlanner& /*planner*/, const OneOf<UnaryOptions, BinaryOptions> auto& options,
                       const NodeView& node) {
  return claim_elementwise(options, node);
}

constexpr bool absorbs(const GpuPlanner& /*planner*/,
                       const OneOf<UnaryOptions, BinaryOptions> auto& /*options*/, const NodeView* run,
                       int /*length*/, const NodeView& next) {
  return extends_chain(run, next);
}

constexpr void plan_step(const GpuPlanner& planner, const UnaryOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, step.is_quantized() ? "lookup" : "elementwise", options, step, plan);
}

constexpr void plan_step(const GpuPlanner& planner, const BinaryOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, "elementwise", options, step, plan);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const ConvertOptions& options, const NodeView& node) {
  if (options.rounding != Rounding::ties_away) return "it has no kernel for this rounding";
  return is_activation_type(node.inputs[0].type) && is_activation_type(options.to) ? "" : no_kernel_for_type;
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const ConvertOptions& options, const StepView& step,
                         auto& plan) {
  plan.kernel << "convert";
  with_narrow_type(options.to, [&]<class T>(T) {
    plan.add_item("fields", [&](const OperandNumbers& numbers) {
      const ConversionScales own = ConversionScales::of(numbers);
      const OutputRange<T> range{own.output_zero_point};
      return opencl::ConversionFields{step.is_quantized() ? own.input_scale : own.output_scale,
                                      own.input_zero_point,
                                      own.ratio.multiplier,
                                      own.ratio.shift,
                                      range.zero_point,
                                      range.low,
                                      range.high};
    });
  });
}

template <class Options>
concept MovesOnGpu =
    Walks<Options> || OneOf<Options, ReshapeOptions, PadOptions, ConcatOptions, SplitOptions>;

constexpr Status claim(const GpuPlanner& /*planner*/, const MovesOnGpu auto& /*options*/,
                       const NodeView& node) {
  return is_activation_type(node.output.type) ? "" : no_kernel_for_type;
}

template <MovesOnGpu Options>
constexpr void plan_step(const GpuPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  plan_step(ReferencePlanner{planner}, options, step, plan);
  if (std::is_same_v<Options, PadOptions>) plan.kernel = KernelName{} << "pad";
}

template <Pooling Kind>
constexpr Status claim(const GpuPlanner& /*planner*/, const PoolOptions<Kind, 2>& options,
                       const NodeView& node) {
  if (options.rescales) return "it has no kernel for an average that rescales";
  const bool overflows =
      Kind == Pooling::average && std::int64_t{options.window.height} * options.window.width > 1 << 23;
  return overflows && is_quantized(node.output.type)
             ? "an int8 average of more than 2^23 values could overflow"
             : plain_pooling(options, node);
}

template <Pooling Kind>
constexpr void plan_step(const GpuPlanner& planner, const PoolOptions<Kind, 2>& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, "pool", options, step, plan);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const MeanOptions& /*options*/, const NodeView& node) {
  return float_or_int8(node);
}

constexpr void plan_step(const GpuPlanner& planner, const MeanOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, "mean", options, step, plan);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const SoftmaxOptions& options, const NodeView& node) {
  const Lines lines = Lines::along(node.output.shape, options.axis);
  const bool on_rows = lines.inner == 1 && lines.length == node.output.shape.back();
  return on_rows && !options.widens ? float_or_int8(node) : "it has no kernel for this softmax";
}

constexpr void plan_step(const GpuPlanner& planner, const SoftmaxOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, "softmax", options, step, plan);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const NormalizationOptions& options,
                       const NodeView& /*node*/) {
  return across_channels(options);
}

constexpr void plan_step(const GpuPlanner& planner, const NormalizationOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, "normalize", options, step, plan);
}

}  // namespace ingot::inline INGOT_ISA::detail
