// Elementwise kernels: a chain of float layers, int8 arithmetic, tables and conversions.
#pragma once

#include <algorithm>
#include <span>

#include "ingot/common/chain_link.hpp"
#include "ingot/opencl/layouts.hpp"
#include "ingot/opencl/prelude.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A kernel with `at`, its first element, and each operand's values there as x0, x1, ...
inline Kernel over_elements(std::span<const TensorAt> operands, const TensorAt& output,
                            const Profile& profile) {
  const int elements = output.shape.elements();
  const auto is_whole = [&](const TensorAt& one) { return one.shape.elements() == elements; };
  const auto is_simple = [&](const TensorAt& one) { return is_whole(one) || one.shape.elements() == 1; };
  const Tile tile = profile.plain(std::ranges::all_of(operands, is_simple) ? elements : output.shape.back());
  Kernel kernel(tile, elements / tile.lanes);
  kernel.writes(output).add("  const int at = item * LANES;\n");
  for (int index = 0; const TensorAt& operand : operands) {
    const char* type = is_quantized(operand.type) ? "Ints" : "Floats";
    const bool repeats = !is_whole(operand) && operand.shape.back() == 1;
    kernel.reads(cat("input", index), operand);
    kernel.add(cat("  const ", type, " x", index, " = (", type, ")(load_", repeats ? "one_" : "",
                   kind_of(operand.type), "(input", index, " + ",
                   is_whole(operand) ? "at" : index_in(operand.shape, "at", output.shape), "));\n"));
    ++index;
  }
  return kernel;
}

inline const char* symbol_of(Operation operation) {
  return operation == Operation::add ? " + " : operation == Operation::subtract ? " - " : " * ";
}

inline std::string activated(const ChainLink& link) {
  const std::string alpha = literal(link.alpha);
  const std::string beta = literal(link.beta);
  switch (link.function) {
    case Function::leaky_relu:
      return cat("value > 0.0f ? value : value * ", alpha);
    case Function::sigmoid:
      return "exp(fmin(value, 0.0f)) / (1.0f + exp(-fabs(value)))";
    case Function::tanh:
      return cat(alpha, " * tanh(", beta, " * value)");
    case Function::linear:
      return cat(alpha, " * value + ", beta);
    case Function::hard_sigmoid:
      return cat("clamp(", alpha, " * value + ", beta, ", (Floats)(0), (Floats)(1))");
    case Function::hard_swish:
      return "value * clamp(value + 3.0f, 0.0f, 6.0f) / 6.0f";
    case Function::elu:
      return cat(beta, " * (value < 0.0f ? ", alpha, " * expm1(value) : value)");
    case Function::gelu:
      return cat("0.5f * value * erfc(value * ", literal(-sqrt_half), ")");
    case Function::gelu_tanh:
      return cat("value / (1.0f + exp((value + value * value * value * ", literal(gelu_cubic), ") * ",
                 literal(-2 * gelu_gain), "))");
    case Function::rsqrt:
      return "1.0f / sqrt(value)";
    case Function::sqrt:
      return "sqrt(value)";
    case Function::square:
      return "value * value";
    case Function::reciprocal:
      return "1.0f / value";
    case Function::abs:
      return "fabs(value)";
    case Function::negate:
      return "-value";
    case Function::exp:
      return "exp(value)";
    case Function::log:
      return "log(value)";
    case Function::erf:
      return "erf(value)";
    case Function::sin:
      return "sin(value)";
    case Function::cos:
      return "cos(value)";
    case Function::round:
      return "rint(value)";
    default:
      return "value";
  }
}

inline std::string calculated(Operation operation, const std::string& a, const std::string& b) {
  switch (operation) {
    case Operation::divide:
      return cat(a, " / ", b);
    case Operation::maximum:
    case Operation::minimum:
      return cat(b, " != ", b, " || ", a, operation == Operation::maximum ? " < " : " > ", b, " ? ", b, " : ",
                 a);
    case Operation::squared_difference:
      return cat("(", a, " - ", b, ") * (", a, " - ", b, ")");
    case Operation::prelu:
      return cat(a, " < 0.0f ? ", a, " * ", b, " : ", a);
    default:
      return cat(a, symbol_of(operation), b);
  }
}

// The running value starts as operand 0.
inline Launch float_chain(std::span<const ChainLink> links, std::span<const TensorAt> operands,
                          const TensorAt& output, const Profile& profile) {
  Kernel kernel = over_elements(operands, output, profile);
  kernel.add("  Floats value = x0;\n");
  for (const ChainLink& link : links) {
    const std::string other = cat("x", link.operand);
    const std::string result = link.operand < 0     ? activated(link)
                               : link.operand_first ? calculated(link.operation, other, "value")
                                                    : calculated(link.operation, "value", other);
    kernel.add(cat("  value = ", result, ";\n", clamp_value(link.bounds)));
  }
  return fixed(kernel.add("  store_f32(value, output + at);\n"));
}

// `rescales` is a BinaryRescales.
inline Launch int8_binary(Operation operation, std::span<const TensorAt> operands, Place rescales,
                          const TensorAt& output, const Profile& profile) {
  const std::string result =
      operation == Operation::multiply
          ? "(x0 - rescales[0]) * (x1 - rescales[1])"
          : cat("aligned_operand(x0, 0, rescales)", symbol_of(operation), "aligned_operand(x1, 1, rescales)");
  return fixed(over_elements(operands, output, profile)
                   .reads("rescales", "int", rescales)
                   .add(cat("  store_s8(combined(", result, ", rescales), output + at);\n")));
}

// `table` has an entry for each byte.
inline Launch look_up(const TensorAt& input, Place table, const TensorAt& output, const Profile& profile) {
  return fixed(over_elements({&input, 1}, output, profile).reads("table", "s8", table).add(R"(
  int lanes[LANES];
  store_as_is(x0 & 255, lanes);
  UNROLL for (int i = 0; i < LANES; ++i) lanes[i] = table[lanes[i]];
  store_s8(load_as_is(lanes), output + at);
)"));
}

// What a conversion reads. From integers to integers it rescales; otherwise it takes `scale`.
inline Launch convert(const TensorAt& input, Place fields, const TensorAt& output, const Profile& profile) {
  // A device's division may be a few bits off, which would move a tie. One step of Newton's corrects it.
  constexpr const char* quantize = R"(
  const Floats scale = as_float(fields[0]);
  Floats steps = x0 / scale;
#if !EXACT_DIVISION
  steps = fabs(steps) < 1e6f ? steps + fma(-steps, scale, x0) / scale : steps;
#endif
  steps = steps == steps ? clamp(steps, -1e6f, 1e6f) : (Floats)(0);
  const Ints value = to_range(WIDE(convert_int)(round(steps)), fields + 4);
)";
  constexpr const char* dequantize =
      "  const Floats value = WIDE(convert_float)(x0 - fields[1]) * as_float(fields[0]);\n";
  constexpr const char* requantize =
      "  const Ints value = to_range(rescale_by(x0 - fields[1], fields + 2), fields + 4);\n";
  return fixed(over_elements({&input, 1}, output, profile)
                   .reads("fields", "int", fields)
                   .add(!is_quantized(input.type)   ? quantize
                        : is_quantized(output.type) ? requantize
                                                    : dequantize)
                   .add(cat("  store_", kind_of(output.type), "(value, output + at);\n")));
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
