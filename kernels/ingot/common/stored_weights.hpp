// A layer's weights in their stored order, as a packer reads them.
#pragma once

#include "ingot/core/numbers.hpp"
#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct StoredWeights {
  Values values;
  ElementType type = ElementType::float32;
  // Converted weights are real values for a float layer, and else relative to their zero point.
  bool converted = false;
  bool real = false;
  Quantization quantization{};
  int channels = 1;
  int run = 1;      // neighbours that belong to one output channel
  int skipped = 0;  // the weights before the first that the kernel takes

  [[nodiscard]] constexpr float at(int index) const {
    index += skipped;
    const float value =
        with_storage(type, [&]<class T>(T) { return static_cast<float>(this->values.at<T>(index)); });
    if (!converted || !is_quantized(type)) return value;
    const float centered = value - static_cast<float>(quantization.zero_point);
    return real ? quantization.scale_of(index / run % channels) * centered : centered;
  }

  // This takes the arguments of Values::gather.
  template <class Out>
  constexpr void gather(int first, int stride, int count, Out* out, int out_stride = 1) const {
    if (converted) {
      for (int i = 0; i < count; ++i) out[i * out_stride] = static_cast<Out>(at(first + i * stride));
    } else if (type != ElementType::float32) {
      values.gather<std::int8_t>(skipped + first, stride, count, out, out_stride);
    } else if constexpr (std::is_same_v<Out, float>) {
      values.gather<float>(skipped + first, stride, count, out, out_stride);
    }
  }

  // Returns the sum of some integer weights.
  [[nodiscard]] constexpr std::int64_t sum(int first, int stride, int count) const {
    std::int64_t total = 0;
    if (stride == 1) total = values.sum<std::int8_t>(skipped + first, count);
    for (int i = 0; stride > 1 && i < count; ++i)
      total += values.at<std::int8_t>(skipped + first + i * stride);
    return converted ? total - std::int64_t{count} * quantization.zero_point : total;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
