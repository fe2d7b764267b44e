// The layers that work along an axis, on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/elementwise.hpp"
#include "ingot/opencl/softmax.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

static_assert(sizeof(MeanRescale<std::int8_t>) == 24 && sizeof(SumRescale<std::int8_t>) == 12,
              "the kernel reads them as words");

// For a step whose output has its input's shape.
[[gnu::cold]] inline Kernel along_lines(const Lines& lines, StepLaunches& step) {
  return opencl::over_lines(lines, step.profile, step.length())
      .reads("input", step.input())
      .writes("output", step.output());
}

// For a layer that takes each line in order.
[[gnu::cold]] inline Kernel line_by_line(const Lines& lines, StepLaunches& step) {
  Kernel kernel(step.profile.plain(), lines.count());
  kernel("LENGTH", lines.length)("INNER", lines.inner)(
      "at(i, length)", "((item / INNER * (length) + (i)) * INNER + item % INNER)");
  return kernel.reads("input", step.input()).writes("output", step.output());
}

// Returns code that stores the result of a sum or of a pick, which is `value`.
inline std::string store_reduced(Reduction kind, ElementType type, Kernel& kernel, StepLaunches& step) {
  if (!is_quantized(type) || kind > Reduction::sum) {
    const std::string mean = is_floating(type) ? "quotient(value, (float)LENGTH)"
                                               : cat("(", opencl::stored_type(type), ")value / LENGTH");
    return cat("  put_output(", kind == Reduction::mean ? mean : "value", ", item);\n");
  }
  kernel.needs(opencl::fixed_point).needs(opencl::exact_floats).reads("fields", "int", step.table("rescale"));
  if (kind == Reduction::mean)
    return "  put_output(to_range(rescale_by(value + fields[0], fields + 1), fields + 3), item);\n";
  return cat(
      "  const int steps = nearest(product((float)value, as_float(fields[0])) + as_float(fields[1]));\n",
      "  put_output(convert_", opencl::stored_type(type), "_sat(add_sat(steps, fields[2])), item);\n");
}

template <Reduction Kind>
[[gnu::cold]] void add_launches(const ReduceOptions<Kind>& options, StepLaunches& step) {
  const auto& [type, shape] = step.view.input();
  const Shape kept = options.kept_shape(shape);
  Shape reduced = shape;
  for (int axis = 0; axis < kept.rank; ++axis) reduced.dims[axis] /= kept[axis];
  const bool are_rows = reduced.back() > 1;
  // Norms from JAX take a variance as a difference of sums, which magnifies their rounding. A CPU adds down a
  // column in order, so a short column is added so here.
  const bool in_order =
      Kind == Reduction::sum && is_floating(type) && !are_rows && reduced.elements() <= 1024;
  Kernel kernel = opencl::over_lines(kept.elements(), reduced.elements(), are_rows, step.profile, in_order);
  const std::string combined = opencl::calculated_on_one(kernel, type, options.operation());
  kernel("combine(a, b)", combined);
  kernel("START", options.picks ? "one_input(start)" : Kind == Reduction::product ? "1" : "0");
  kernel("START_OF_LINE", opencl::index_in(shape, "item", kept))("PLACE",
                                                                 opencl::index_in(shape, "i", reduced));
  kernel.reads("input", step.input()).writes("output", step.output()).within(step.length()).add(R"(
  POOL(Value, pool);
  const int start = START_OF_LINE, end = has_work && !is_past(item) ? LENGTH : 0;
  Value value = START;
  EACH(i) value = combine(value, one_input(start + PLACE));
  GATHER(pool, value, combine);
  if (share != 0 || !has_work) return;
)");
  const std::string ending = store_reduced(Kind, type, kernel, step);
  step.add(kernel.add(ending));
}

// One pass finds the extreme, and another its place. A NaN is the extreme only where it comes first.
template <bool Largest>
[[gnu::cold]] void add_launches(const ArgOptions<Largest>& options, StepLaunches& step) {
  Kernel kernel = opencl::over_lines(Lines::along(step.view.input().shape, options.axis), step.profile, {});
  kernel("Value", opencl::register_type(step.view.input().type))("BETTER", Largest ? "LARGER" : "SMALLER");
  kernel("OF_TIES", options.last_of_ties ? "LARGER" : "SMALLER")("NOWHERE",
                                                                 options.last_of_ties ? "0" : "LENGTH");
  step.add(kernel.reads("input", step.input()).writes("output", step.output()).add(R"(
  POOL(Value, values);
  POOL(int, places);
  Value best = one_input(at(0));
  EACH(i) best = BETTER(best, one_input(at(i)));
  GATHER(values, best, BETTER);
  int place = NOWHERE;
  EACH(i) place = one_input(at(i)) == best ? OF_TIES(place, i) : place;
  GATHER(places, place, OF_TIES);
  if (share == 0 && has_work) put_output(place % LENGTH, item);
)"));
}

template <bool Logarithm>
[[gnu::cold]] void add_launches(const SoftmaxOptionsOf<Logarithm>& options, StepLaunches& step) {
  const auto& [type, shape] = step.view.input();
  step.add(opencl::softmax(along_lines(Lines::along(shape, options.axis), step), type,
                           step.view.output().type, options.beta, Logarithm,
                           {step.table("exponentials"), step.table("reciprocals"), step.table("to_table")}));
}

[[gnu::cold]] inline void add_launches(const LayerNormOptions& options, StepLaunches& step) {
  Kernel kernel = along_lines(options.lines(step.view.input().shape), step);
  kernel("EPSILON", literal(options.epsilon))("GAMMA", literal(options.gamma))("BETA", literal(options.beta));
  step.add(kernel.add(R"(
  POOL(float, pool);
  float mean = 0, squares = 0;
  EACH(i) mean += one_input(at(i));
  GATHER(pool, mean, ADD);
  mean /= LENGTH;
  EACH(i) squares += (one_input(at(i)) - mean) * (one_input(at(i)) - mean);
  GATHER(pool, squares, ADD);
  const float gain = GAMMA / sqrt(squares / LENGTH + EPSILON);
  EACH(i) put_output((one_input(at(i)) - mean) * gain + BETA, at(i));
)"));
}

[[gnu::cold]] inline void add_launches(const L2NormOptions& options, StepLaunches& step) {
  step.add(along_lines(Lines::along(step.view.input().shape, options.axis), step)("EPSILON",
                                                                                  literal(options.epsilon))
               .add(R"(
  POOL(float, pool);
  float squares = 0;
  EACH(i) squares += one_input(at(i)) * one_input(at(i));
  GATHER(pool, squares, ADD);
  EACH(i) put_output(one_input(at(i)) / sqrt(LARGER(squares, EPSILON)), at(i));
)"));
}

[[gnu::cold]] inline void add_launches(const CumSumOptions& options, StepLaunches& step) {
  Kernel kernel = line_by_line(Lines::along(step.view.input().shape, options.axis), step);
  kernel("NEXT", options.reverse ? "LENGTH - 1 - i" : "i")("RESULT", options.exclusive ? "a" : "value");
  const std::string sum = opencl::calculated_on_one(kernel, step.view.input().type, Operation::add);
  kernel("SUM", sum);
  step.add(kernel.add(R"(
  Value value = 0;
  for (int i = 0; i < LENGTH; ++i) {
    const Value a = value, b = one_input(at(NEXT, LENGTH));
    value = SUM;
    put_output(RESULT, at(NEXT, LENGTH));
  }
)"));
}

// Each element sinks into the sorted list of the best so far.
[[gnu::cold]] inline void add_launches(const TopKOptions& options, StepLaunches& step) {
  Kernel kernel = line_by_line(Lines::along(step.view.input().shape, options.axis), step);
  kernel("COUNT", options.count)("BEATS", options.smallest ? "<" : ">")(
      "Value", opencl::register_type(step.view.input().type));
  step.add(kernel.writes("places", step.output(1)).add(R"(
  for (int i = 0; i < LENGTH; ++i) {
    const Value value = one_input(at(i, LENGTH));
    if (i >= COUNT && !(value BEATS one_output(at(COUNT - 1, COUNT)))) continue;
    int slot = min(i, COUNT - 1);
    for (; slot > 0 && value BEATS one_output(at(slot - 1, COUNT)); --slot) {
      put_output(one_output(at(slot - 1, COUNT)), at(slot, COUNT));
      put_places(one_places(at(slot - 1, COUNT)), at(slot, COUNT));
    }
    put_output(value, at(slot, COUNT));
    put_places(i, at(slot, COUNT));
  }
)"));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
