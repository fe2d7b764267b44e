// The geometry of a window that slides over an NHWC tensor: convolutions and pooling.
#pragma once

#include <cstdint>

#include "ingot/core/math.hpp"
#include "ingot/core/status.hpp"
#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {

struct Size2d {
  int height = 0;
  int width = 0;
  friend constexpr bool operator==(const Size2d&, const Size2d&) = default;
};

struct Padding {
  int top = 0;
  int bottom = 0;
  int left = 0;
  int right = 0;
  // Adds what makes the output ceil(input / stride) long. An odd row or column goes bottom or right.
  bool automatic = false;
};

inline constexpr Padding valid{};
inline constexpr Padding same{.automatic = true};

namespace detail {

// One spatial axis of a window.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;  // leading padding

  // The input position that `tap` of output `position` reads. It may lie in the padding.
  [[nodiscard]] constexpr int source(int position, int tap) const {
    return position * stride + tap * dilation - before;
  }
  [[nodiscard]] constexpr bool inside(int position) const { return position >= 0 && position < input; }
  [[nodiscard]] constexpr int span() const { return (taps - 1) * dilation + 1; }
  // The length of padded input that `count` neighbouring outputs read.
  [[nodiscard]] constexpr int reach(int count) const { return (count - 1) * stride + span(); }
  [[nodiscard]] constexpr bool padded() const { return before > 0 || reach(output) > input; }

  // The taps of output `position` that lie inside the input are [first_tap, end_tap).
  [[nodiscard]] constexpr int first_tap(int position) const {
    return ceil_div(max(-source(position, 0), 0), dilation);
  }
  [[nodiscard]] constexpr int end_tap(int position) const {
    return min(taps, ceil_div(max(input - source(position, 0), 0), dilation));
  }

  // Fills in `before` and `output`.
  // With `rounds_up`, a last window may reach past the padding, if it starts inside the input.
  constexpr Status place(int leading, int trailing, bool automatic, bool rounds_up = false) {
    if (taps < 1 || stride < 1 || dilation < 1) return "the window, stride and dilation must be 1 or more";
    if (leading < 0 || trailing < 0) return "the padding must not be negative";
    const std::int64_t covered = std::int64_t{taps - 1} * dilation + 1;
    std::int64_t length = std::int64_t{input} + leading + trailing;
    const std::int64_t extra =
        automatic ? max<std::int64_t>((length - 1) / stride * stride + covered - length, 0) : 0;
    length += extra;
    if (length > max_elements || stride > max_elements || dilation > max_elements) {
      return "the padding, stride or dilation is too large";
    }
    const std::int64_t spare = length - covered + (rounds_up ? stride - 1 : 0);
    if (spare < 0) return "the window is larger than the padded input";
    before = leading + static_cast<int>(extra / 2);
    output = static_cast<int>(spare / stride + 1);
    if (rounds_up && source(output - 1, 0) >= input) --output;
    return {};
  }
};

struct Window {
  int batch = 1;
  WindowAxis y{};
  WindowAxis x{};
  int input_channels = 1;
  int output_channels = 1;

  static constexpr Window over(const Shape& input, Size2d size, Size2d stride, Size2d dilation) {
    return {input[0],
            {input[1], 1, size.height, stride.height, dilation.height},
            {input[2], 1, size.width, stride.width, dilation.width},
            input[3],
            input[3]};
  }

  constexpr Status place(const Padding& padding) {
    const Status vertical = y.place(padding.top, padding.bottom, padding.automatic);
    return vertical.ok() ? x.place(padding.left, padding.right, padding.automatic) : vertical;
  }

  [[nodiscard]] constexpr int taps() const { return y.taps * x.taps; }
  [[nodiscard]] constexpr Shape output_shape() const { return {batch, y.output, x.output, output_channels}; }
  [[nodiscard]] constexpr int input_index(int item, int row, int column) const {
    return ((item * y.input + row) * x.input + column) * input_channels;
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
