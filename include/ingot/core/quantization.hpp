// Scales and zero points, and the conversions that they define.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "ingot/core/clamp.hpp"
#include "ingot/core/fixed_point.hpp"

namespace ingot::inline INGOT_ISA {

struct Quantization {
  float scale = 0;
  std::int32_t zero_point = 0;
  // For QSymmS8 weights, in place of `scale`: one scale per output channel.
  std::span<const float> channel_scales{};

  [[nodiscard]] constexpr float scale_of(int channel) const {
    return channel_scales.empty() ? scale : channel_scales[static_cast<std::size_t>(channel)];
  }

  // Rounds ties away from zero and saturates. NaN becomes the zero point.
  template <class T>
  [[nodiscard]] constexpr T quantize(float value) const {
    return static_cast<T>(
        detail::clamp<std::int64_t>(detail::round_to_integer(detail::quotient(value, scale)) + zero_point,
                                    std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  }
  [[nodiscard]] constexpr float dequantize(std::int32_t value) const {
    return scale * static_cast<float>(value - zero_point);
  }
};

namespace detail {

// The last stage of an integer layer: add the zero point, then clamp.
template <class T = std::int8_t>
struct OutputRange {
  std::int32_t zero_point = 0;
  std::int32_t low = std::numeric_limits<T>::min();
  std::int32_t high = std::numeric_limits<T>::max();

  static constexpr OutputRange of(const Quantization& output, Clamp activation = Clamp::none) {
    return of(output, bounds_of(activation));
  }
  static constexpr OutputRange of(const Quantization& output, Bounds bounds) {
    OutputRange range{output.zero_point};
    if (bounds.has_low()) range.low = output.quantize<T>(bounds.low);
    if (bounds.has_high()) range.high = output.quantize<T>(bounds.high);
    return range;
  }

  constexpr T operator()(std::int32_t centered) const {
    return static_cast<T>(clamp(centered, low - zero_point, high - zero_point) + zero_point);
  }
};

// Takes a window's sum to an output of another quantization. It rounds once, in float.
struct AverageRescale {
  float ratio = 0;  // 0 if the two are the same: the average is then a division of integers
  std::int32_t input_zero_point = 0;

  static constexpr AverageRescale of(const Quantization& input, const Quantization& output) {
    const bool same = input.scale == output.scale && input.zero_point == output.zero_point;
    return {same ? 0 : clamp(quotient(input.scale, output.scale), 0x1p-60F, 0x1p60F), input.zero_point};
  }
  [[nodiscard]] constexpr float factor(int count) const { return quotient(ratio, static_cast<float>(count)); }
  // The result is relative to the output's zero point.
  constexpr std::int32_t operator()(std::int64_t sum, int count) const {
    return Rescale::once(saturate_to_int32(sum - std::int64_t{input_zero_point} * count), factor(count));
  }
};

// How two quantized operands are combined. Sums bring both to a common, finer scale first; products do not.
template <class T>
struct RescalesOf {
  static constexpr int headroom = sizeof(T) == 1 ? 20 : 15;
  std::int32_t zero_points[2] = {};
  Rescale operands[2] = {};
  Rescale result{};
  OutputRange<T> range{};
};
using BinaryRescales = RescalesOf<std::int8_t>;

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
