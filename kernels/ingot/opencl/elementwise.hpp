// The start of an elementwise kernel, and the expressions of the functions of floats and of plain integers.
#pragma once

#include <span>

#include "ingot/common/chain_link.hpp"
#include "ingot/opencl/arithmetic.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

enum class Lanes : std::uint8_t { one, as_many_as_fit };

// A kernel with `at`, its first element, and each operand's values there as x0, x1, ...
inline Kernel over_elements(std::span<const TensorAt> operands, const TensorAt& output, Lanes lanes,
                            const Profile& profile, const std::optional<RealLength>& length) {
  const int elements = output.shape.elements();
  const auto is_whole = [&](const TensorAt& one) { return one.shape.elements() == elements; };
  const auto is_simple = [&](const TensorAt& one) { return is_whole(one) || one.shape.elements() == 1; };
  const int run = std::ranges::all_of(operands, is_simple) ? elements : output.shape.back();
  const Tile tile = profile.plain(lanes == Lanes::one ? 1 : run);
  Kernel kernel(tile, elements / tile.lanes);
  kernel.writes("output", output).within(length);
  kernel.add("  const int at = item * LANES;\n  if (is_past(at)) return;\n");
  for (int index = 0; const TensorAt& operand : operands) {
    const std::string type = cat(register_type(operand.type), "$");
    const bool repeats = !is_whole(operand) && operand.shape.back() == 1;
    kernel.reads(cat("input", index), operand);
    kernel.add(cat("  const ", type, " x", index, " = (", type, ")(", repeats ? "one" : "load", "_input",
                   index, "(", is_whole(operand) ? "at" : index_in(operand.shape, "at", output.shape),
                   "));\n"));
    ++index;
  }
  return kernel;
}

// For the operations that `is_ring`, and those that give bool.
inline const char* symbol_of(Operation operation) {
  constexpr const char* ring[] = {" + ", " - ", " * "};
  constexpr const char* others[] = {" == ", " != ", " < ", " <= ", " > ", " >= ", " && ", " || "};
  const auto place = static_cast<int>(operation);
  return is_ring(operation) ? ring[place] : others[place - static_cast<int>(Operation::equal)];
}

// Returns the name of OpenCL's own function, if one gives all that is needed.
inline const char* built_in(Function function) {
  using enum Function;
  constexpr std::pair<Function, const char*> names[] = {
      {sqrt, "root$"}, {abs, "fabs"},    {exp, "exp"},     {log, "log"},     {erf, "erf"},
      {sin, "sin"},    {cos, "cos"},     {round, "rint"},  {floor, "floor"}, {ceil, "ceil"},
      {tan, "tan"},    {asin, "asin"},   {acos, "acos"},   {atan, "atan"},   {sinh, "sinh"},
      {cosh, "cosh"},  {asinh, "asinh"}, {acosh, "acosh"}, {atanh, "atanh"}};
  for (const auto& [own, name] : names) {
    if (own == function) return name;
  }
  return "";
}

// Returns a function of the float `value`, before the link's bounds. These need `exact_floats`.
inline std::string activated(const ChainLink& link) {
  const std::string alpha = literal(link.alpha);
  const std::string beta = literal(link.beta);
  std::string line = cat("product$((float$)(", alpha, "), value) + ", beta);
  switch (link.function) {
    case Function::leaky_relu:
      return cat("value > 0.0f ? value : value * ", alpha);
    case Function::sigmoid:
      return "(value < 0.0f ? exp(value) : (float$)(1.0f)) / (1.0f + exp(-fabs(value)))";
    case Function::tanh:
      return cat(alpha, " * tanh(", beta, " * value)");
    case Function::linear:
      return line;
    case Function::hard_sigmoid:
      return cat("limited$(", line, ", 0.0f, 1.0f)");
    case Function::hard_swish:
      return "quotient$(value * limited$(value + 3.0f, 0.0f, 6.0f), (float$)(6.0f))";
    case Function::elu:
      return cat(beta, " * (value < 0.0f ? ", alpha, " * expm1(value) : value)");
    case Function::gelu:
      return cat("0.5f * value * erfc(value * ", literal(-sqrt_half), ")");
    case Function::gelu_tanh:
      return cat("value / (1.0f + exp((value + value * value * value * ", literal(gelu_cubic), ") * ",
                 literal(-2 * gelu_gain), "))");
    case Function::rsqrt:
      return "quotient$((float$)(1.0f), root$(value))";
    case Function::square:
      return "value * value";
    case Function::reciprocal:
      return "quotient$((float$)(1.0f), value)";
    case Function::negate:
      return "-value";
    case Function::softplus:
      return "fmax(value, 0.0f) + log1p(exp(-fabs(value)))";
    case Function::softsign:
      return "value / (1.0f + fabs(value))";
    case Function::sign:
      return "value > 0.0f ? (float$)(1.0f) : value < 0.0f ? (float$)(-1.0f) : value";
    case Function::fake_quantize: {
      const float span = link.beta - link.alpha;
      const auto zero_point = static_cast<int>(clamp(-link.alpha * 255 / span, -1e6F, 1e6F));
      return cat("limited$(convert_float$(nearest$(quotient$(value, (float$)(", literal(span / 255),
                 ")))) + ", literal(static_cast<float>(zero_point)), ", 0.0f, 255.0f)");
    }
    default:
      return cat(built_in(link.function), "(value)");
  }
}

// `a` and `b` are names. A quotient that was rounded up to a whole number has a remainder of the wrong sign.
inline std::string calculated_on_floats(Operation operation, const std::string& a, const std::string& b) {
  std::string remainder = cat("fmod(", a, ", ", b, ")");
  const std::string whole = cat("floor(quotient$(", a, ", ", b, "))");
  switch (operation) {
    case Operation::divide:
      return cat("quotient$(", a, ", ", b, ")");
    case Operation::maximum:
    case Operation::minimum:
      return cat("isnan(", b, ") || ", a, operation == Operation::maximum ? " < " : " > ", b, " ? ", b, " : ",
                 a);
    case Operation::squared_difference:
      return cat("(", a, " - ", b, ") * (", a, " - ", b, ")");
    case Operation::prelu:
      return cat(a, " < 0.0f ? ", a, " * ", b, " : ", a);
    case Operation::power:
      return cat("pow(", a, ", ", b, ")");
    case Operation::floor_divide:
      return cat("fma(-", whole, ", ", b, ", ", a, ") * sign(", b, ") < 0.0f && fabs(", whole,
                 ") < 16777216.0f ? ", whole, " - 1.0f : ", whole);
    case Operation::floor_modulo:
      return cat(remainder, " * sign(", b, ") < 0.0f ? ", remainder, " + ", b, " : ", remainder);
    case Operation::remainder:
      return remainder;
    case Operation::atan2:
      return cat("atan2(", a, ", ", b, ")");
    default:
      return cat(a, symbol_of(operation), b);
  }
}

// Adds the links to a kernel `over_elements`. The running value starts as operand 0.
inline Kernel float_chain(Kernel kernel, std::span<const ChainLink> links) {
  kernel.needs(exact_floats).add("  float$ value = x0;\n");
  for (const ChainLink& link : links) {
    const std::string other = cat("x", link.operand);
    const std::string result = link.operand < 0     ? activated(link)
                               : link.operand_first ? calculated_on_floats(link.operation, other, "value")
                                                    : calculated_on_floats(link.operation, "value", other);
    kernel.add(cat("  value = ", result, ";\n", clamp_value(link.bounds)));
  }
  return kernel.add("  store_output(value, at);\n");
}

// Integers wrap, as their unsigned forms do. An @ stands for `int` or `long`.
inline constexpr const char* integer_functions = R"(
static @ whole_part_@(@ a, @ b) { return b == -1 ? (@)(0 - (u@)a) : a / b; }
static @ remainder_@(@ a, @ b) { return b == -1 ? 0 : a % b; }
static bool rounds_up_@(@ a, @ b) { return remainder_@(a, b) != 0 && (remainder_@(a, b) < 0) != (b < 0); }
static @ power_@(@ a, @ b) {
  u@ power = b < 0 && a != 1 && a != -1 ? 0 : 1;
  for (u@ base = a, rest = b; rest != 0; rest /= 2, base *= base) power *= rest % 2 != 0 ? base : 1;
  return power;
}
)";

// `b` is not 0 if the operation `divides`.
inline std::string calculated_on_integers(Operation operation) {
  switch (operation) {
    case Operation::divide:
      return "whole_part_@(a, b)";
    case Operation::floor_divide:
      return "whole_part_@(a, b) - (rounds_up_@(a, b) ? 1 : 0)";
    case Operation::floor_modulo:
      return "remainder_@(a, b) + (rounds_up_@(a, b) ? b : 0)";
    case Operation::remainder:
      return "remainder_@(a, b)";
    case Operation::maximum:
      return "max(a, b)";
    case Operation::minimum:
      return "min(a, b)";
    case Operation::squared_difference:
      return "(@)(((u@)a - (u@)b) * ((u@)a - (u@)b))";
    case Operation::prelu:
      return "a < 0 ? (@)((u@)a * (u@)b) : a";
    case Operation::power:
      return "power_@(a, b)";
    default:
      return cat("(@)((u@)a", symbol_of(operation), "(u@)b)");
  }
}

// Defines `Value`, and returns an operation on `a` and `b` for one lane.
inline std::string calculated_on_one(Kernel& kernel, ElementType type, Operation operation) {
  const char* value = register_type(type);
  kernel("Value", value);
  if (is_floating(type)) {
    kernel.needs(exact_floats);
    return cat("(", calculated_on_floats(operation, "a", "b"), ")");
  }
  kernel.needs(replaced(integer_functions, '@', value));
  return cat("(", replaced(calculated_on_integers(operation), '@', value), ")");
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
