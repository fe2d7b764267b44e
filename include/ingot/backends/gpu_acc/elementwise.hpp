// Activations, arithmetic, comparisons and choices on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/elementwise.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

using opencl::Lanes;

[[gnu::cold]] inline Kernel over_inputs(StepLaunches& step, Lanes lanes = Lanes::as_many_as_fit) {
  return opencl::over_elements(step.inputs(), step.output(), lanes, step.profile, step.length());
}

[[gnu::cold]] inline Kernel float_chain(StepLaunches& step) {
  std::vector<TensorAt> operands;
  for (const int input : step.operands) operands.push_back(step.input(input));
  return opencl::float_chain(
      opencl::over_elements(operands, step.output(), Lanes::as_many_as_fit, step.profile, step.length()),
      step.links);
}

// The table "entries" has a result for each byte.
[[gnu::cold]] inline Kernel look_up(StepLaunches& step) {
  const TensorAt input = step.input();
  Kernel kernel =
      opencl::over_elements({&input, 1}, step.output(), Lanes::as_many_as_fit, step.profile, step.length());
  const std::string entries = opencl::for_lanes(
      kernel.lanes(), ", ", [](const std::string& lane) { return cat("one_entries(x0", lane, " & 255)"); });
  return kernel.reads("entries", step.table_of("entries", step.view.output().type))
      .add(cat("  store_output((int$)(", entries, "), at);\n"));
}

// Returns code that wraps the integer `value` to its type, clamps it and stores it.
inline std::string store_integer(ElementType type, const Bounds& bounds) {
  const auto limit = [&](const char* function, float bound) {
    return cat("  value = ", function, "(value, (Value)convert_", opencl::stored_type(type), "_sat(",
               literal(bound), "));\n");
  };
  return cat("  value = (", opencl::stored_type(type), ")value;\n",
             bounds.has_low() ? limit("max", bounds.low) : "",
             bounds.has_high() ? limit("min", bounds.high) : "", "  put_output(value, at);\n");
}

inline Kernel integer_function(const UnaryOptions& options, StepLaunches& step) {
  const ElementType type = step.view.input().type;
  const Function function = options.function;
  Kernel kernel = over_inputs(step, Lanes::one);
  kernel("Value", opencl::register_type(type))("Bits", size_of(type) == 8 ? "ulong" : "uint");
  return kernel.add(cat("  Value value = ",
                        function == Function::logical_not ? "x0 == 0"
                        : function == Function::square    ? "(Bits)x0 * (Bits)x0"
                        : function == Function::sign      ? "(x0 > 0) - (x0 < 0)"
                        : function == Function::negate    ? "0 - (Bits)x0"
                        : function == Function::abs       ? "abs(x0)"
                                                          : "x0",
                        ";\n", store_integer(type, options.limits())));
}

// As TwoSlopes and SigmoidCurve, whose fields the kernel reads as words.
inline Kernel int16_function(const UnaryOptions& options, StepLaunches& step) {
  static_assert(sizeof(TwoSlopes<std::int16_t>) == 36 && sizeof(SigmoidCurve) == 16);
  Kernel kernel = over_inputs(step, Lanes::one).needs(opencl::fixed_point);
  if (TwoSlopes<std::int16_t>::can_be(options))
    return kernel.reads("slopes", "int", step.table("slopes")).add(R"(
  const int x = x0 - slopes[0];
  put_output(to_range(x >= 0 ? rescale_by(x, slopes + 3) : rescale_by(slopes[5] != 0 ? -x : x, slopes + 1), slopes + 6), at);
)");
  if (!has_sigmoid_curve(options))
    return kernel.needs(opencl::knots)
        .reads("knots", "short", step.table("knots"))
        .add("  put_output(between_knots(knots, x0), at);\n");
  kernel("IS_TANH", options.function == Function::tanh)("BITS", "(IS_TANH ? 8 : 9)");
  return kernel.reads("curve", "int", step.table("curve"))
      .reads("knots", "ushort", step.table("knots"))
      .add(R"(
  const int x = (x0 * curve[0] + (1 << curve[1] >> 1)) >> curve[1], size = max(x, -x), knot = min(size >> BITS, 254);
  const int y = size >> BITS >= 255 ? (IS_TANH ? 0xffff : 0xfffe) << BITS
                                    : (knots[knot] << BITS) + (size - (knot << BITS)) * (knots[knot + 1] - knots[knot]);
  const int q15 = IS_TANH ? (x >= 0 ? y - (1 << 23) + 128 : (1 << 23) - y + 127) >> 8
                          : (x >= 0 ? y + 512 : (1 << 25) - y + 511) >> 10;
  put_output(clamp(rescale_by(q15, curve + 2), -32768, 32767), at);
)");
}

[[gnu::cold]] inline void add_launches(const UnaryOptions& options, StepLaunches& step) {
  const ElementType type = step.view.input().type;
  step.add(is_floating(type)     ? float_chain(step)
           : is_byte_table(type) ? look_up(step)
           : is_quantized(type)  ? int16_function(options, step)
                                 : integer_function(options, step));
}

// Returns the result relative to the output's zero point, as CpuRef calculates it. `a` and `b` are centered,
// and `first`, `second` and `result` apply the rescales.
inline std::string quantized_result(Operation operation, int bytes) {
  switch (operation) {
    case Operation::multiply:
      return "result(a * b)";
    case Operation::prelu:
      return "a < 0 ? result(a * b) : first(a)";
    case Operation::divide:
      return "b != 0 ? result(a * HEADROOM / (b != 0 ? b : (int$)(1))) : a * HEADROOM";
    case Operation::maximum:
      return "max(first(a), second(b))";
    case Operation::minimum:
      return "min(first(a), second(b))";
    case Operation::squared_difference: {
      const std::string difference = bytes == 1 ? "first(a * 128) - second(b * 128)" : "first(a) - second(b)";
      return cat("result(wrapping_product$(", difference, ", ", difference, "))");
    }
    default:
      return cat("result(first(a * HEADROOM)", opencl::symbol_of(operation), "second(b * HEADROOM))");
  }
}

inline Kernel quantized_operation(Operation operation, StepLaunches& step) {
  const int bytes = size_of(step.view.input().type);
  Kernel kernel = over_inputs(step, gives_bool(operation) ? Lanes::one : Lanes::as_many_as_fit)
                      .needs(opencl::fixed_point);
  kernel("HEADROOM",
         1 << (bytes == 1 ? RescalesOf<std::int8_t>::headroom : RescalesOf<std::int16_t>::headroom));
  kernel("first(x)", "rescale_by$(x, fields + 2)")("second(x)", "rescale_by$(x, fields + 4)");
  kernel("result(x)", "rescale_by$(x, fields + 6)").reads("fields", "int", step.table("rescales"));
  kernel.add("  const int$ a = x0 - fields[0], b = x1 - fields[1];\n");
  return kernel.add(
      gives_bool(operation)
          ? cat("  put_output(first(a * 256)", opencl::symbol_of(operation), "second(b * 256), at);\n")
          : cat("  store_output(to_range$(", quantized_result(operation, bytes), ", fields + 8), at);\n"));
}

inline Kernel integer_operation(const BinaryOptions& options, StepLaunches& step) {
  const ElementType type = step.view.input().type;
  Kernel kernel = over_inputs(step, Lanes::one).add("  const Value a = x0, b = x1;\n");
  if (divides(options.operation))
    kernel.can_fail(step.fault({divided_by_zero})).add("  if (b == 0) {\n    fail(1);\n    return;\n  }\n");
  const std::string result = opencl::calculated_on_one(kernel, type, options.operation);
  return kernel.add(cat("  Value value = ", result, ";\n"))
      .add(store_integer(type, bounds_of(options.activation)));
}

// A comparison takes one lane, because Oclgrind turns a true lane of a vector into 255.
[[gnu::cold]] inline void add_launches(const BinaryOptions& options, StepLaunches& step) {
  if (step.view.is_quantized())
    step.add(quantized_operation(options.operation, step));
  else if (gives_bool(options.operation))
    step.add(over_inputs(step, Lanes::one)
                 .add(cat("  put_output(x0", opencl::symbol_of(options.operation), "x1, at);\n")));
  else
    step.add(is_floating(step.view.input().type) ? float_chain(step) : integer_operation(options, step));
}

// This also serves `If`, whose condition is one bool.
[[gnu::cold]] inline void add_launches(const OneOf<Select, If> auto& /*options*/, StepLaunches& step) {
  const TensorAt operands[] = {step.input(0), step.input(1).bits(), step.input(2).bits()};
  step.add(opencl::over_elements(operands, step.output().bits(), Lanes::one, step.profile, step.length())
               .add("  put_output(x0 != 0 ? x1 : x2, at);\n"));
}

// As TermRescale.
[[gnu::cold]] inline void add_launches(const AddNOptions& /*options*/, StepLaunches& step) {
  std::string sum = "fields[0]";
  for (int i = 0; i < step.view.input_count; ++i) sum += cat(" + x", i);
  step.add(over_inputs(step)
               .needs(opencl::fixed_point)
               .reads("fields", "int", step.table("rescale"))
               .add(cat("  store_output(to_range$(rescale_by$((", sum, ") * ", TermRescale::gain,
                        ", fields + 1), fields + 3), at);\n")));
}

[[gnu::cold]] inline void add_launches(const BatchNormOptions& options, StepLaunches& step) {
  const Lines lines = Lines::along(step.view.input().shape, options.axis);
  std::vector<TensorAt> operands = step.inputs();
  for (TensorAt& one : operands) one.shape = {lines.length, 1};
  operands[0].shape = {lines.outer, lines.length, lines.inner};
  step.add(opencl::over_elements(operands, {operands[0], step.output().place}, Lanes::as_many_as_fit,
                                 step.profile, step.length())
               .add(cat("  store_output((x0 - x1) / sqrt(x2 + ", literal(options.epsilon),
                        ") * x4 + x3, at);\n")));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
