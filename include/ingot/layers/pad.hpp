#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA {

// Pads with real zero, or with the one element of an optional second input.
struct PadOptions {
  Shape before{};  // one amount per axis
  Shape after{};
  INGOT_FIELDS(before, after)

  static constexpr const char* name = "Pad";

  [[nodiscard]] constexpr Traits traits() const {
    const bool spatial =
        before.rank == 4 && before[0] == 0 && after[0] == 0 && before[3] == 0 && after[3] == 0;
    return {.keeps_quantization = true,
            .is_border = spatial,
            .border = {before[1], after[1], before[2], after[2]}};
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 && inputs.count != 2) return "takes an input and an optional value";
    if (const Status status = detail::check_movable(inputs, inputs.count); !status.ok()) return status;
    if (inputs.count == 2 && (inputs[1].type != inputs[0].type || inputs[1].shape.elements() != 1)) {
      return "the value must be one element of the input's type";
    }
    TensorInfo output = inputs[0];
    const Status status = detail::pad_shape(output.shape, before, after);
    return status.ok() ? Inference(output) : status;
  }

  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return detail::check_same_quantization(inputs, numbers);
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    Text<160> list;
    for (int axis = 0; axis < before.rank; ++axis)
      list << (axis > 0 ? ",(" : "(") << before[axis] << "," << after[axis] << ")";
    attributes("PadList", "[", list.data(), "]");
  }
};

template <PadOptions Options>
struct Pad {
  static constexpr PadOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
