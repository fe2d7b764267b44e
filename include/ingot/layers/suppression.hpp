// Non-maximum suppression, as ONNX defines it.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Inputs: boxes of [batch, count, 4], scores of [batch, classes, count], and three scalars: the most boxes to
// pick for one class as an int64_t, the overlap above which a box is dropped, and the score that a box must
// pass. Outputs: a row of batch, class and box for each pick, followed by zeros; and the number of picks.
struct SuppressionOptions {
  int most_per_class = 1;
  bool centered = false;  // a box is its centre and size, x first, and not two corners
  INGOT_FIELDS(most_per_class, centered)

  static constexpr const char* name = "NonMaxSuppression";
  static constexpr int output_count() { return 2; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs, int output) const {
    if (inputs.count != 5 || inputs[2] != TensorInfo{ElementType::int64} || inputs[3] != TensorInfo{} ||
        inputs[4] != TensorInfo{})
      return "takes boxes, scores, an int64_t scalar and two float ones";
    const Shape& scores = inputs[1].shape;
    if (inputs[1].type != ElementType::float32 || scores.rank != 3 ||
        inputs[0] != TensorInfo{ElementType::float32, {scores[0], scores[2], 4}})
      return "the boxes and the scores must be float, and fit each other";
    if (most_per_class < 1 || most_per_class > scores[2])
      return "`most_per_class` must be from 1 to the number of boxes";
    return output == 0 ? TensorInfo{ElementType::int64, {scores.product(0, 2) * most_per_class, 3}}
                       : TensorInfo{ElementType::int32};
  }
};

template <SuppressionOptions Options = SuppressionOptions{}>
struct NonMaxSuppression {
  static constexpr SuppressionOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
