// Local response normalization: x / (k + alpha * s)^beta, where s is the sum of the squares around x.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct NormalizationOptions {
  int size = 1;  // s reaches size / 2 elements, rounded down, to either side
  float alpha = 1;
  float beta = 0.5F;
  float k = 1;
  bool within_channel = false;  // s is over a square of the image, not over the channels
  bool channels_first = false;  // NCHW
  INGOT_FIELDS(size, alpha, beta, k, within_channel, channels_first)

  static constexpr const char* name = "Normalization";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1) return "takes one input";
    if (inputs[0].type != ElementType::float32) return "the input must be float";
    if (inputs[0].shape.rank < 2 || inputs[0].shape.rank > 4) return "the input must have 2 to 4 dimensions";
    if (size < 0 || size > max_elements) return "`size` is negative or too large";
    for (const float value : {alpha, beta, k}) {
      if (!detail::is_finite(value)) return "`alpha`, `beta` and `k` must be finite";
    }
    return inputs[0];
  }

  // The input as [batch, channels, height, width] or [batch, height, width, channels].
  [[nodiscard]] constexpr Shape image_shape(const Shape& input) const {
    const int first = channels_first ? 2 : 1;
    const int height = input.rank == 4 ? input[first] : 1;
    const int width = input.rank > 2 ? input[first + input.rank - 3] : 1;
    return channels_first ? Shape{input[0], input[1], height, width}
                          : Shape{input[0], height, width, input.back()};
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("NormChannelType", within_channel ? "Within" : "Across");
    attributes("NormMethodType", "LocalBrightness");
    attributes("NormSize", size);
    attributes("Alpha", alpha);
    attributes("Beta", beta);
    attributes("K", k);
    attributes("DataLayout", channels_first ? "NCHW" : "NHWC");
  }
};

template <NormalizationOptions Options = NormalizationOptions{}>
struct Normalization {
  static constexpr NormalizationOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
