// Joining tensors along an axis, and cutting one into equal parts.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct ConcatOptions {
  int axis = -1;
  INGOT_FIELDS(axis)

  static constexpr const char* name = "Concat";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_movable(inputs, inputs.count); !status.ok()) return status;
    TensorInfo output = inputs[0];
    const int joined = detail::resolve_axis(axis, output.shape.rank);
    if (joined < 0) return "the axis is outside the inputs' rank";
    std::int64_t length = 0;
    for (int i = 0; i < inputs.count; ++i) {
      output.shape.dims[joined] = inputs[i].shape[joined];
      if (inputs[i] != output) return "the inputs may differ only in the length of the joined axis";
      length += inputs[i].shape[joined];
    }
    output.shape.dims[joined] = detail::to_dimension(length);
    return output;
  }

  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_same_quantization(inputs, numbers);
  }

  void describe(Inputs inputs, auto& attributes) const {
    attributes("ConcatAxis", detail::resolve_axis(axis, inputs[0].shape.rank));
  }
};

// Joins equal tensors along a new axis.
struct StackOptions {
  int axis = 0;

  static constexpr const char* name = "Stack";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_movable(inputs, inputs.count); !status.ok()) return status;
    for (int i = 1; i < inputs.count; ++i) {
      if (inputs[i] != inputs[0]) return "the inputs must have one type and shape";
    }
    const Shape& shape = inputs[0].shape;
    const int place = detail::resolve_axis(axis, shape.rank + 1);
    if (place < 0) return detail::axis_outside;
    return TensorInfo{inputs[0].type,
                      shape.part(0, place).then({inputs.count}, 0, 1).then(shape, place, shape.rank)};
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_same_quantization(inputs, numbers);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Axis", axis); }
};

struct SplitOptions {
  int axis = -1;
  int count = 2;
  INGOT_FIELDS(axis, count)

  static constexpr const char* name = "Split";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }
  [[nodiscard]] constexpr int output_count() const { return detail::max(count, 1); }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_movable(inputs); !status.ok()) return status;
    TensorInfo output = inputs[0];
    const int cut = detail::resolve_axis(axis, output.shape.rank);
    if (cut < 0) return "the axis is outside the input's rank";
    if (count < 1 || output.shape[cut] % count != 0) return "`count` must divide the length of the axis";
    output.shape.dims[cut] /= count;
    return output;
  }

  static constexpr const char* family() { return "Splitter"; }
  void describe(Inputs inputs, auto& attributes) const {
    attributes("SplitAxis", detail::resolve_axis(axis, inputs[0].shape.rank));
  }
};

template <ConcatOptions Options = ConcatOptions{}>
struct Concat {
  static constexpr ConcatOptions options = Options;
};

template <StackOptions Options = StackOptions{}>
struct Stack {
  static constexpr StackOptions options = Options;
};

template <SplitOptions Options = SplitOptions{}>
struct Split {
  static constexpr SplitOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
