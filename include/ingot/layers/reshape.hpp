// The layers that only change or tell a shape.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct ReshapeOptions {
  Shape shape{};  // one dimension may be -1, and is then what remains

  static constexpr const char* name = "Reshape";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_movable(inputs); !status.ok()) return status;
    Shape result = shape;
    int open = 0;
    while (open < detail::min(result.rank, max_rank) && result[open] != -1) ++open;
    const bool has_open = open < detail::min(result.rank, max_rank);
    if (has_open) result.dims[open] = 1;
    if (!result.valid()) return detail::invalid_shape;
    const int elements = inputs[0].shape.elements();
    if (has_open) result.dims[open] = elements / result.elements();
    if (result.elements() != elements) return "the new shape has a different number of elements";
    return TensorInfo{inputs[0].type, result};
  }

  void describe(Inputs inputs, auto& attributes) const {
    attributes("TargetShape", infer(inputs).output.shape);
  }
};

template <int... Dims>
struct Reshape {
  static constexpr ReshapeOptions options{Shape{Dims...}};
};

// The input's dimensions, as int32_t.
struct ShapeOf {
  static constexpr const char* name = "Shape";
  static constexpr Inference infer(Inputs inputs) {
    return inputs.count == 1 ? Inference(TensorInfo{ElementType::int32, {inputs[0].shape.rank}})
                             : "takes one input";
  }
};

// Gives the number of dimensions.
struct RankOf {
  static constexpr const char* name = "Rank";
  static constexpr Inference infer(Inputs inputs) {
    return inputs.count == 1 ? Inference(TensorInfo{ElementType::int32}) : "takes one input";
  }
};

}  // namespace ingot::inline INGOT_ISA
