// The layers that only move elements, and those for lengths that vary, on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// One launch for each of the parts that lie side by side along `axis` of `whole`.
[[gnu::cold]] inline void copy_parts(const std::vector<TensorAt>& parts, const TensorAt& whole, int axis,
                                     bool joins, StepLaunches& step) {
  const auto rows = static_cast<int>(rows_before(whole.shape, axis));
  opencl::Columns within{whole, whole.shape.elements() / rows};
  for (const TensorAt& part : parts) {
    const opencl::Columns own{part, part.shape.elements() / rows};
    step.add(opencl::copy_rows(rows, own.stride, joins ? own : within, joins ? within : own, step.profile));
    within.first += own.stride;
  }
}

// The table "zero", which for floats is 0 in either width.
inline TensorAt real_zero(StepLaunches& step) { return {step.output(), step.table("zero")}; }

void add_launches(const OneOf<ConcatOptions, StackOptions> auto& options, StepLaunches& step) {
  copy_parts(step.inputs(), step.output(), options.axis, true, step);
}

[[gnu::cold]] inline void add_launches(const SplitOptions& options, StepLaunches& step) {
  std::vector<TensorAt> parts(step.output_count);
  for (int i = 0; TensorAt & part : parts) part = step.output(i++);
  copy_parts(parts, step.input(), options.axis, false, step);
}

[[gnu::cold]] void add_launches(const Walks auto& options, StepLaunches& step) {
  step.add(opencl::walk(options.walk(step.view.input().shape), step.input(), step.output(), step.profile));
}

[[gnu::cold]] inline void add_launches(const PadOptions& options, StepLaunches& step) {
  step.add(opencl::pad(step.input(), options.before,
                       step.view.input_count == 2 ? step.input(1) : real_zero(step), step.output(),
                       step.profile));
}

// The host finds each run's source, so the device's arithmetic cannot move one.
[[gnu::cold]] void add_launches(const Remaps auto& options, StepLaunches& step) {
  const Shape& from = step.view.input().shape;
  const Shape& to = step.view.output().shape;
  const int run = options.run(from);
  std::vector<std::int32_t> sources(to.elements() / run);
  for (int i = 0; std::int32_t& source : sources) source = options.source(from, to, run * i++);
  step.add(
      opencl::remap(step.input(), step.constant(sources), run, real_zero(step), step.output(), step.profile));
}

[[gnu::cold]] inline void add_launches(const Require& /*options*/, StepLaunches& step) {
  step.add(opencl::copy(step.input(), step.output(), step.profile)
               .reads("holds", step.input(1))
               .can_fail(step.fault({Require::failure}))
               .add("  if (item == 0 && one_holds(0) == 0) fail(1);\n"));
}

[[gnu::cold]] inline void add_launches(const FillPastOptions& options, StepLaunches& step) {
  const auto& [type, shape] = step.view.input();
  const Lines lines = Lines::along(shape, options.axis);
  const TensorAt filler =
      options.filler == Filler::zero ? real_zero(step) : with_storage(type, [&]<class T>(T) {
        const T value = options.template value<T>();
        return step.element(&value, step.view.input().type);
      });
  Kernel kernel =
      opencl::moving(step.input(), step.output(), shape.elements(), lines.inner, true, step.profile);
  kernel.reads("real", "int", step.input(1).place);
  step.add(opencl::take_or_fill(kernel.add(cat("  const int source = at / ", lines.inner, " % ", lines.length,
                                               " < *real ? at : -1;\n")),
                                filler));
}

[[gnu::cold]] inline void add_launches(const LengthOptions& options, StepLaunches& step) {
  Kernel kernel({}, 1);
  kernel.add(cat("  long sum = ", options.offset, "L;\n"));
  for (int i = 0; i < step.view.input_count; ++i)
    kernel.reads(cat("input", i), "int", step.input(i).place)
        .add(cat("  sum += ", options.factors[i], "L * *input", i, ";\n"));
  kernel("DIVISOR", options.divisor)("CAP", options.cap)("LEAST", options.least)("MOST", options.most);
  step.add(kernel.writes("output", step.output())
               .can_fail(step.fault({length_past_bound, length_too_short}))
               .add(R"(
  const long value = min((sum < 0 ? sum + 1 - DIVISOR : sum) / DIVISOR, (long)CAP);
  put_output(value, 0);
  if (value > MOST || value < LEAST) fail(value > MOST ? 1 : 2);
)"));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
