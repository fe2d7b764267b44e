// What a layer tells the graph about itself. docs/extending.md lists the members that it may have.
#pragma once

#include <cstdint>

#include "ingot/core/clamp.hpp"
#include "ingot/core/numbers.hpp"
#include "ingot/core/status.hpp"
#include "ingot/core/tensor.hpp"
#include "ingot/core/window.hpp"

// Lists all the members of an options struct, in their order. The command spells a layer's type from them.
#define INGOT_FIELDS(...) \
  constexpr auto with_fields(auto visit) const { return visit(#__VA_ARGS__, __VA_ARGS__); }

namespace ingot::inline INGOT_ISA {

// A node's input tensors.
struct Inputs {
  const TensorInfo* tensors = nullptr;
  const int* ids = nullptr;
  int count = 0;

  constexpr const TensorInfo& operator[](int index) const { return tensors[ids[index]]; }
};

// The result of a shape rule: an output, or why the inputs do not fit.
struct Inference {
  TensorInfo output{};
  Status status;

  constexpr Inference(const TensorInfo& tensor) : output(tensor) {}
  constexpr Inference(const char* reason) : status(reason) {}
  constexpr Inference(Status failure) : status(failure) {}
};

namespace detail {

// The places of the inputs of a layer that needs some of them only under a condition.
struct Choice {
  int condition = -1;
  int if_true = -1;
  int if_false = -1;
};

}  // namespace detail

// What passes and backends may know about a layer without knowing its type.
struct Traits {
  bool keeps_quantization = false;  // its outputs have the first input's scale and zero point
  bool is_elementwise = false;      // a Unary or a Binary that keeps its type
  bool is_clamp = false;            // it only applies `activation`
  bool is_add = false;              // it adds its two inputs, then applies `activation`
  bool is_border = false;           // it only puts `border` zeros around an NHWC image
  bool is_variable = false;
  bool is_assign = false;
  Clamp activation = Clamp::none;
  Padding border{};
  detail::Choice choice{};
};

// The constants that Sequential declares for a layer, and passes to it after the input.
struct Parameters {
  int count = 0;
  const char* names[3] = {"", "", ""};
  TensorInfo tensors[3];
};

namespace detail {

// A layer's members, with defaults for those that it leaves out. `rules` is an options struct or an
// instance of a layer, so that importers and graphs go through the same functions.
constexpr const char* layer_name(const auto& rules) {
  if constexpr (requires { rules.name(); })
    return rules.name();
  else
    return rules.name;
}

// The layer's type in dot graphs and profiles, where it has Arm NN's name.
constexpr const char* layer_family(const auto& rules) {
  if constexpr (requires { rules.family(); })
    return rules.family();
  else
    return layer_name(rules);
}

constexpr int output_count(const auto& rules) {
  if constexpr (requires { rules.output_count(); })
    return rules.output_count();
  else
    return 1;
}

constexpr Inference infer(const auto& rules, Inputs inputs, int output) {
  const Inference result = [&] {
    if constexpr (requires { rules.infer(inputs, output); })
      return rules.infer(inputs, output);
    else
      return rules.infer(inputs);
  }();
  return result.status.ok() && !result.output.shape.valid() ? Inference(invalid_shape) : result;
}

constexpr Traits traits(const auto& rules) {
  if constexpr (requires { rules.traits(); })
    return rules.traits();
  else
    return {};
}

constexpr std::int64_t macs(const auto& rules, Inputs inputs, const TensorInfo& output) {
  if constexpr (requires { rules.macs(inputs, output); })
    return rules.macs(inputs, output);
  else
    return 0;
}

constexpr Status check_numbers(const auto& rules, Inputs inputs, const OperandNumbers& numbers) {
  if constexpr (requires { rules.check_numbers(inputs, numbers); })
    return rules.check_numbers(inputs, numbers);
  else
    return {};
}

template <class Rules>
concept HasWeights = requires(Rules rules, TensorInfo input) { rules.parameters(input); };

constexpr Parameters parameters(const auto& rules, const TensorInfo& input) {
  if constexpr (HasWeights<decltype(rules)>)
    return rules.parameters(input);
  else
    return {};
}

template <class Layer>
constexpr auto rules_of() {
  if constexpr (requires { Layer::options; })
    return Layer::options;
  else
    return Layer{};
}

constexpr bool is_activation_type(ElementType type) {
  return is_one_of(type, ElementType::float32, ElementType::qasymm_s8, ElementType::qasymm_u8,
                   ElementType::qsymm_s16);
}

inline constexpr const char* not_an_activation_type =
    "the input must be float, QAsymmS8, QAsymmU8 or QSymmS16";
inline constexpr const char* axis_outside = "an axis is outside the input's rank";

constexpr Status check_one_activation_input(Inputs inputs) {
  if (inputs.count != 1) return "takes one input";
  return is_activation_type(inputs[0].type) ? "" : not_an_activation_type;
}

// For layers that only move the elements of their first input.
constexpr Status check_movable(Inputs inputs, int count = 1) {
  if (inputs.count != count) return count == 1 ? "takes one input" : "has a wrong number of inputs";
  return inputs[0].type == ElementType::qsymm_s8 ? "cannot move weights that may have a scale per channel"
                                                 : "";
}

constexpr Status pad_shape(Shape& shape, const Shape& before, const Shape& after) {
  if (before.rank != shape.rank || after.rank != shape.rank)
    return "`before` and `after` need one amount per axis of the input";
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (before[axis] < 0 || after[axis] < 0) return "the padding must not be negative";
    shape.dims[axis] = to_dimension(std::int64_t{before[axis]} + shape[axis] + after[axis]);
  }
  return {};
}

constexpr bool is_finite(float value) { return max(value, -value) <= Bounds::unbounded; }

constexpr bool same_quantization(const Quantization& a, const Quantization& b) {
  return a.scale == b.scale && a.zero_point == b.zero_point;
}

// For layers that move elements without rescaling them.
constexpr Status check_same_quantization(Inputs inputs, const OperandNumbers& numbers) {
  for (int i = 1; i < inputs.count; ++i) {
    if (inputs[i].type == inputs[0].type && !same_quantization(numbers.input(i), numbers.input()))
      return "the inputs must have the same scale and zero point";
  }
  return {};
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
