// The plans of the signal layers, on CpuRef and on CpuAcc.
#pragma once

#include "ingot/layers/filter_bank.hpp"
#include "ingot/layers/framing.hpp"
#include "ingot/plans/cpu_acc.hpp"
#include "ingot/signal/plans/fft.hpp"

namespace ingot::inline INGOT_ISA::detail {

// `twiddle(T{}, index)` returns one. The scratch holds one transform's points.
constexpr void plan_transform(const FftOptions& options, const StepView& step, auto& plan, int twiddles,
                              auto twiddle) {
  const ElementType type = step.input().type;
  const auto add = [&]<class T>(T) {
    plan.template add_words<T>({"twiddles", twiddles, 2, 2 * sizeof(T), 200},
                               [&](const OperandNumbers& /*numbers*/, int index, T* parts) {
                                 const Complex<T> own = twiddle(T{}, index);
                                 parts[0] = own.real;
                                 parts[1] = own.imaginary;
                               });
  };
  type == ElementType::float32 ? add(float{})
  : type == ElementType::int16 ? add(std::int16_t{})
                               : add(std::int32_t{});
  plan.scratch_bytes = std::size_t{2} * options.transform().points * size_of(type);
}

// The table has the twiddles of a whole turn, and then those of the mirrored bins.
constexpr void plan_step(const ReferencePlanner& /*planner*/, const FftOptions& options, const StepView& step,
                         auto& plan) {
  const Transform own = options.transform();
  plan.kernel << "reference";
  plan_transform(options, step, plan, own.points + own.points / 2, [&]<class T>(T, int index) {
    return index < own.points ? own.twiddle<T>(index) : own.mirror_twiddle<T>(index - own.points + 1);
  });
}

constexpr void plan_step(const CpuAccPlanner& planner, const FftOptions& options, const StepView& step,
                         auto& plan) {
  const signal::FftPlan own(options.transform(), step.input().type, planner.machine);
  const Shape& shape = step.input().shape;
  plan.kernel << "fft " << own.most_lanes;
  plan_transform(options, step, plan,
                 own.first_mirror_twiddle + (options.complex ? 0 : own.transform.points / 2),
                 [&]<class T>(T, int index) { return own.twiddle<T>(index); });
  divide_lines(planner.machine, step, shape.elements() / shape.back(), plan);
}

template <class Options>
concept WorksOnSignals =
    OneOf<Options, TaperOptions, AutoScale, EnergyOptions, FilterBank, ChannelRoot, NoiseReductionOptions,
          PcanOptions, ChannelLogOptions, FramerOptions, OverlapAddOptions>;

// A Framer's state has each row's history and new samples. The count of runs that its lead needs follows
// them.
constexpr std::size_t framed_elements(const FramerOptions& options, const Shape& input) {
  return static_cast<std::size_t>(input.elements() / input.back()) * (options.history + input.back());
}

template <WorksOnSignals Options>
constexpr void plan_step(const ReferencePlanner& /*planner*/, [[maybe_unused]] const Options& options,
                         const StepView& step, auto& plan) {
  const TensorInfo& input = step.input();
  plan.kernel << "reference";
  if constexpr (OneOf<Options, TaperOptions, PcanOptions>) {
    plan.in_place = 1;
  } else if constexpr (std::is_same_v<Options, NoiseReductionOptions>) {
    plan.state_bytes = input.bytes();
  } else if constexpr (std::is_same_v<Options, ChannelLogOptions>) {
    plan.add_items("knots", Options::knot_count, 200,
                   [](const OperandNumbers& /*numbers*/, int i) { return Options::knot(i); });
  } else if constexpr (std::is_same_v<Options, OverlapAddOptions>) {
    plan.state_bytes = input.bytes() / input.shape[input.shape.rank - 2];
  } else if constexpr (std::is_same_v<Options, FramerOptions>) {
    plan.state_bytes = framed_elements(options, input.shape) * size_of(input.type) +
                       (options.lead == Lead::silence ? 0 : sizeof(int));
    plan.output_is_state = options.gives_its_state(input.shape);
    plan.quantized_states = step.is_quantized() ? 1 : 0;
    add_zero(step, plan);
    plan.add_item("scale", [](const OperandNumbers& numbers) { return numbers.output().scale; });
  }
}

constexpr void plan_step(const CpuAccPlanner& planner, const WorksOnSignals auto& options,
                         const StepView& step, auto& plan) {
  plan_as_reference(planner, options, step, plan);
  plan.kernel = KernelName{} << "signal";
}

}  // namespace ingot::inline INGOT_ISA::detail
