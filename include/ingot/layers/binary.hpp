// Elementwise layers of two or three tensors, each of which may broadcast.
#pragma once

#include <optional>

#include "ingot/core/broadcast.hpp"
#include "ingot/core/elementwise.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

inline constexpr const char* divided_by_zero = "an integer is divided by zero";

constexpr Inference infer_broadcast(Inputs inputs, ElementType type) {
  TensorInfo output{type};
  for (int i = 0; i < inputs.count; ++i) {
    if (!broadcast_with(output.shape, inputs[i].shape)) return "the shapes do not broadcast";
  }
  return output;
}

}  // namespace detail

struct BinaryOptions {
  Operation operation = Operation::add;
  Clamp activation = Clamp::none;
  // An int16 sum or difference whose scales are powers of two first rounds the finer operand to the output's
  // scale. This is TFLite's `pot_scale_int16`.
  bool shifts = false;

  [[nodiscard]] constexpr const char* name() const {
    constexpr const char* names[] = {
        "Add",      "Sub",  "Mul",       "Div",      "Maximum",      "Minimum",    "SquaredDifference",
        "Prelu",    "Pow",  "FloorDiv",  "FloorMod", "Remainder",    "Atan2",      "Equal",
        "NotEqual", "Less", "LessEqual", "Greater",  "GreaterEqual", "LogicalAnd", "LogicalOr"};
    return names[static_cast<int>(operation)];
  }
  [[nodiscard]] constexpr Traits traits() const {
    return {.is_elementwise = !detail::gives_bool(operation),
            .is_add = operation == Operation::add,
            .activation = activation};
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 2) return "takes two inputs";
    const ElementType type = inputs[0].type;
    if (type != inputs[1].type) return "the inputs have different types";
    if (detail::gives_bool(operation) && activation != Clamp::none) return "a bool cannot have an activation";
    if (shifts && (type != ElementType::qsymm_s16 || operation > Operation::subtract))
      return "only a sum or difference of QSymmS16 can have `shifts`";
    if (operation >= Operation::logical_and) {
      if (type != ElementType::boolean) return "the inputs must be bool";
    } else if (is_quantized(type) && operation >= Operation::power && !detail::gives_bool(operation)) {
      return "the inputs must not be quantized";
    } else if (!detail::is_activation_type(type) &&
               !(detail::is_arithmetic_integer(type) && operation != Operation::atan2) &&
               !(type == ElementType::boolean && detail::gives_bool(operation))) {
      return "the inputs must be float, integers, QAsymmS8, QAsymmU8 or QSymmS16";
    }
    return detail::infer_broadcast(inputs, detail::gives_bool(operation) ? ElementType::boolean : type);
  }

  [[nodiscard]] constexpr const char* family() const {
    constexpr const char* own[] = {"Addition", "Subtraction", "Multiplication",
                                   "Division", "Maximum",     "Minimum"};
    if (operation <= Operation::minimum) return own[static_cast<int>(operation)];
    if (operation == Operation::prelu) return "Prelu";
    return operation >= Operation::logical_and ? "LogicalBinary"
           : detail::gives_bool(operation)     ? "Comparison"
                                               : "ElementwiseBinary";
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    if (operation > Operation::minimum && operation != Operation::prelu) attributes("Operation", name());
  }
};

template <BinaryOptions Options>
struct Binary {
  static constexpr BinaryOptions options = Options;

  // The same layer with an activation: `Add::Then<relu>`.
  template <Clamp Activation>
  using Then = Binary<BinaryOptions{Options.operation, Activation, Options.shifts}>;
  // The same layer with `shifts`.
  using Shifting = Binary<BinaryOptions{Options.operation, Options.activation, true}>;
};

using Add = Binary<BinaryOptions{Operation::add}>;
using Sub = Binary<BinaryOptions{Operation::subtract}>;
using Mul = Binary<BinaryOptions{Operation::multiply}>;
using Div = Binary<BinaryOptions{Operation::divide}>;
using Maximum = Binary<BinaryOptions{Operation::maximum}>;
using Minimum = Binary<BinaryOptions{Operation::minimum}>;
using SquaredDifference = Binary<BinaryOptions{Operation::squared_difference}>;
using Prelu = Binary<BinaryOptions{Operation::prelu}>;
using Pow = Binary<BinaryOptions{Operation::power}>;
using FloorDiv = Binary<BinaryOptions{Operation::floor_divide}>;
using FloorMod = Binary<BinaryOptions{Operation::floor_modulo}>;  // has the divisor's sign
using Remainder = Binary<BinaryOptions{Operation::remainder}>;    // has the dividend's sign
using Atan2 = Binary<BinaryOptions{Operation::atan2}>;
using Equal = Binary<BinaryOptions{Operation::equal}>;
using NotEqual = Binary<BinaryOptions{Operation::not_equal}>;
using Less = Binary<BinaryOptions{Operation::less}>;
using LessEqual = Binary<BinaryOptions{Operation::less_equal}>;
using Greater = Binary<BinaryOptions{Operation::greater}>;
using GreaterEqual = Binary<BinaryOptions{Operation::greater_equal}>;
using LogicalAnd = Binary<BinaryOptions{Operation::logical_and}>;
using LogicalOr = Binary<BinaryOptions{Operation::logical_or}>;

// Inputs: a condition, the values where it holds, and those where it does not.
struct Select {
  static constexpr const char* name = "Select";

  static constexpr Inference infer(Inputs inputs) {
    if (inputs.count != 3) return "takes a condition and two inputs";
    if (inputs[0].type != ElementType::boolean) return "the condition must be bool";
    if (inputs[1].type != inputs[2].type) return "the inputs have different types";
    return detail::infer_broadcast(inputs, inputs[1].type);
  }
  static constexpr Status check_numbers(Inputs /*inputs*/, const OperandNumbers& numbers) {
    const bool equal = detail::same_quantization(numbers.input(1), numbers.output()) &&
                       detail::same_quantization(numbers.input(2), numbers.output());
    return equal ? "" : "the inputs and the output must have the same scale and zero point";
  }
};

namespace detail {

// The exponent of a scale that is a power of two, within TFLite's tolerance.
constexpr std::optional<int> power_of_two(float scale) {
  const double exponent = log(scale) / log(2);
  const auto whole = static_cast<int>(round_to_integer(exponent));
  return max(exponent - whole, whole - exponent) < 1e-3 ? std::optional(whole) : std::nullopt;
}

// The mix of float and double is TFLite's, and decides the multipliers' last bits.
template <class T = std::int8_t>
constexpr RescalesOf<T> binary_rescales(const BinaryOptions& options, const Quantization& a,
                                        const Quantization& b, const Quantization& output) {
  const Operation operation = options.operation;
  RescalesOf<T> rescales{.zero_points = {a.zero_point, b.zero_point}};
  const auto set = [&](double first, double second, double result) {
    rescales.operands[0] = Rescale::of(first);
    rescales.operands[1] = Rescale::of(second);
    rescales.result = Rescale::of(result);
  };
  if (gives_bool(operation)) {
    // TFLite takes the scales as they are, which would lose all of a small one.
    const double gain = sizeof(T) == 1 && min(a.scale, b.scale) >= 0x1p-10F ? 1 : 0.5 / max(a.scale, b.scale);
    set(a.scale * gain, b.scale * gain, 1);
    return rescales;
  }
  rescales.range = OutputRange<T>::of(output, options.activation);
  if (options.shifts) {
    const auto own = power_of_two(output.scale);
    const auto left = power_of_two(a.scale);
    const auto right = power_of_two(b.scale);
    if (own && left && right && max(*left, *right) == *own) {
      for (const int side : {0, 1}) {
        const int shift = (side == 0 ? *left : *right) - *own - RescalesOf<T>::headroom;
        rescales.operands[side] = shift < -31 ? Rescale{} : Rescale{1 << 30, shift + 1};
      }
      rescales.result = Rescale::of(1);
      return rescales;
    }
  }
  const double common = 2 * double{max(a.scale, b.scale)};
  if (operation == Operation::multiply || operation == Operation::prelu)
    set(quotient(a.scale, output.scale), 1, quotient(a.scale * b.scale, output.scale));
  else if (operation == Operation::divide)
    set(1, 1, double{a.scale} / b.scale / output.scale / (1 << RescalesOf<T>::headroom));
  else if (operation == Operation::maximum || operation == Operation::minimum)
    set(quotient(a.scale, output.scale), quotient(b.scale, output.scale), 1);
  else if (operation == Operation::squared_difference)
    set(a.scale / common, b.scale / common,
        common * common / ((sizeof(T) == 1 ? 1 << 14 : 1) * output.scale));
  else
    set(a.scale / common, b.scale / common, common / ((1 << RescalesOf<T>::headroom) * double{output.scale}));
  return rescales;
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
