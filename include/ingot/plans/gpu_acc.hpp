// GpuAcc's plans. They need no OpenCL: the launches are made when a network is prepared.
#pragma once

#include "ingot/plans/gpu_matrix.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Declares CpuRef's tables, for a kernel of another name that needs no scratch and writes apart from its
// input.
constexpr void plan_on_reference_tables(const GpuPlanner& planner, const char* kernel, const auto& options,
                                        const StepView& step, auto& plan) {
  plan_step(ReferencePlanner{planner}, options, step, plan);
  static_cast<Needs&>(plan) = {.is_view = plan.is_view};
  plan.kernel = KernelName{} << (plan.is_view ? "view" : kernel);
}

template <class Options>
concept MovesOnGpu = Walks<Options> || Remaps<Options> ||
                     OneOf<Options, ReshapeOptions, PadOptions, ConcatOptions, StackOptions, SplitOptions,
                           FillPastOptions, Require>;

constexpr const char* gpu_kernel(const MovesOnGpu auto& /*options*/) { return "copy"; }
constexpr const char* gpu_kernel(
    const OneOf<BinaryOptions, AddNOptions, Select, If, BatchNormOptions> auto& /*options*/) {
  return "elementwise";
}
constexpr const char* gpu_kernel(const CastOptions& /*options*/) { return "cast"; }
constexpr const char* gpu_kernel(const LengthOptions& /*options*/) { return "length"; }
constexpr const char* gpu_kernel(const GatherOptions& /*options*/) { return "gather"; }
constexpr const char* gpu_kernel(const ScatterOptions& /*options*/) { return "scatter"; }
constexpr const char* gpu_kernel(const ResizeOptions<Interpolation::bilinear>& /*options*/) {
  return "resize";
}
constexpr const char* gpu_kernel(const OneOf<SoftmaxOptions, LogSoftmaxOptions> auto& /*options*/) {
  return "softmax";
}
constexpr const char* gpu_kernel(
    const OneOf<NormalizationOptions, LayerNormOptions, L2NormOptions> auto& /*options*/) {
  return "normalize";
}
constexpr const char* gpu_kernel(
    const OneOf<ArgOptions<true>, ArgOptions<false>, TopKOptions> auto& /*options*/) {
  return "extreme";
}
constexpr const char* gpu_kernel(const CumSumOptions& /*options*/) { return "running sum"; }
template <Pooling Kind>
constexpr const char* gpu_kernel(const PoolOptions<Kind, 2>& /*options*/) {
  return "pool";
}
template <Reduction Kind>
constexpr const char* gpu_kernel(const ReduceOptions<Kind>& /*options*/) {
  return "reduce";
}

template <class Options>
  requires requires(Options options) { gpu_kernel(options); }
constexpr void plan_step(const GpuPlanner& planner, const Options& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, gpu_kernel(options), options, step, plan);
}

constexpr bool is_byte_table(ElementType input) { return is_quantized(input) && size_of(input) == 1; }

constexpr void plan_step(const GpuPlanner& planner, const UnaryOptions& options, const StepView& step,
                         auto& plan) {
  plan_on_reference_tables(planner, is_byte_table(step.input().type) ? "lookup" : "elementwise", options,
                           step, plan);
}

constexpr bool absorbs(const GpuPlanner& /*planner*/,
                       const OneOf<UnaryOptions, BinaryOptions> auto& /*options*/, const NodeView* run,
                       int /*length*/, const NodeView& next) {
  return (run->output.type == ElementType::float32 || is_byte_table(run->output.type)) &&
         extends_chain(run, next);
}

constexpr void plan_step(const GpuPlanner& /*planner*/, const ConvertOptions& options, const StepView& step,
                         auto& plan) {
  if (options.rounding == Rounding::in_float) {
    plan.kernel << "lookup";
    return add_conversion_entries(options, step, plan);
  }
  plan.kernel << "convert";
  const auto add = [&]<class T>(T) {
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
  };
  size_of(options.to) == 4 ? add(std::int32_t{}) : with_narrow_type(options.to, add);
}

// The scratch has each range's step, gain and zero point.
constexpr void plan_step(const GpuPlanner& /*planner*/, const DynamicQuantizationOptions& options,
                         const StepView& /*step*/, auto& plan) {
  plan.kernel << "quantize in range";
  plan.scratch_bytes = 3 * sizeof(float) * options.ranges;
}

template <Pooling Kind>
constexpr Status claim(const GpuPlanner& /*planner*/, const PoolOptions<Kind, 2>& options,
                       const NodeView& node) {
  const ElementType type = node.output.type;
  const bool overflows =
      Kind == Pooling::average && is_quantized(type) &&
      std::int64_t{options.window.height} * options.window.width > 1 << (30 - 8 * size_of(type));
  return overflows ? "a quantized sum of so many values could overflow" : "";
}

constexpr Status claim(const GpuPlanner& /*planner*/,
                       const OneOf<LogSoftmaxOptions, L2NormOptions> auto& /*options*/,
                       const NodeView& node) {
  return only_float(node);
}

constexpr Status claim(const GpuPlanner& /*planner*/, const NormalizationOptions& options,
                       const NodeView& /*node*/) {
  return across_channels(options);
}

}  // namespace ingot::inline INGOT_ISA::detail
