// The built-in backends decide and plan with ordinary functions, so that the command can call them too.
//
// Each backend has a planner, for which a layer's options overload these:
//   plan_step(planner, options, step, plan)     if the backend has a kernel for the layer
//   claim, absorbs and folds_border             as an Implementation's, with the defaults below
#pragma once

#include "ingot/core/workload.hpp"
#include "ingot/layers/activation.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A Step as a value.
struct StepView {
  const TensorInfo* inputs = nullptr;
  int input_count = 0;
  const TensorInfo* outputs = nullptr;
  int layer_count = 1;
  const int* first_input = nullptr;
  const int* chained_input = nullptr;
  const Traits* traits = nullptr;
  const UnaryOptions* functions = nullptr;  // of those layers that are a Unary
  Padding border{};

  [[nodiscard]] constexpr const TensorInfo& input(int index = 0) const { return inputs[index]; }
  [[nodiscard]] constexpr const TensorInfo& output(int index = 0) const { return outputs[index]; }
  [[nodiscard]] constexpr bool is_quantized() const {
    return input_count > 0 && ingot::is_quantized(inputs->type);
  }
  [[nodiscard]] constexpr int own_inputs() const { return layer_count > 1 ? first_input[1] : input_count; }

  // Returns the quantization of what `layer` computes.
  [[nodiscard]] constexpr Quantization result(const OperandNumbers& numbers, int layer = 0) const {
    return layer + 1 < layer_count ? numbers.input(chained_input[layer + 1]) : numbers.output();
  }
};

constexpr UnaryOptions function_of(const auto& /*options*/) { return {}; }
constexpr UnaryOptions function_of(const UnaryOptions& options) { return options; }

// A planner also has a `packing_version`, which must change whenever the contents of its tables do.
struct Planner {
  Machine machine;
};

constexpr Status claim(const Planner& /*planner*/, const auto& /*options*/, const NodeView& /*node*/) {
  return {};
}
constexpr bool absorbs(const Planner& /*planner*/, const auto& /*options*/, const NodeView* /*run*/,
                       int /*length*/, const NodeView& /*next*/) {
  return false;
}
constexpr bool folds_border(const Planner& /*planner*/, const auto& /*options*/) { return false; }

template <class P, class Options>
concept Plans = requires(const P planner, const Options options, const StepView step, PlanWriter plan) {
  plan_step(planner, options, step, plan);
};

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

// Calls `action` with a value of the type that stores a quantized activation of 8 or 16 bits.
constexpr void with_narrow_type(ElementType type, auto action) {
  if (size_of(type) == 2)
    action(std::int16_t{});
  else if (type == ElementType::qasymm_u8)
    action(std::uint8_t{});
  else
    action(std::int8_t{});
}

}  // namespace ingot::inline INGOT_ISA::detail
