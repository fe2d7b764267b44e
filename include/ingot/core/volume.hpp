// The geometry of a window that slides over an NDHWC tensor, and of transposed convolutions.
#pragma once

#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA {

struct Size3d {
  int depth = 0;
  int height = 0;
  int width = 0;
  friend constexpr bool operator==(const Size3d&, const Size3d&) = default;
};

struct Padding3d {
  int front = 0;
  int back = 0;
  Padding plane{};

  constexpr Padding3d(const Padding& each_plane = valid) : plane(each_plane) {}
  constexpr Padding3d(int before, int after, int top, int bottom, int left, int right)
      : front(before), back(after), plane{top, bottom, left, right} {}
};

namespace detail {

template <int Axes>
using SizeIn = std::conditional_t<Axes == 2, Size2d, Size3d>;
template <int Axes>
using PaddingIn = std::conditional_t<Axes == 2, Padding, Padding3d>;

template <int Axes>
constexpr SizeIn<Axes> ones() {
  if constexpr (Axes == 2)
    return {1, 1};
  else
    return {1, 1, 1};
}

constexpr Size3d deep(Size2d size) { return {1, size.height, size.width}; }
constexpr Size3d deep(Size3d size) { return size; }

struct Volume {
  int batch = 1;
  WindowAxis axes[3] = {};  // z, y, x
  int input_channels = 1;
  int output_channels = 1;
  // Each input spreads over the outputs, `stride` apart, and `before` of those are cut off.
  bool transposed = false;
  int after[3] = {};  // the trailing padding

  static constexpr Volume over(const Shape& input, Size3d size, Size3d stride, Size3d dilation) {
    return {input[0],
            {{input.rank == 5 ? input[1] : 1, 1, size.depth, stride.depth, dilation.depth},
             {input[input.rank - 3], 1, size.height, stride.height, dilation.height},
             {input[input.rank - 2], 1, size.width, stride.width, dilation.width}},
            input.back(),
            input.back()};
  }

  // `place(axis, leading, trailing, index)` gives a Status.
  constexpr Status each_axis(const Padding3d& padding, auto place) {
    const int leading[] = {padding.front, padding.plane.top, padding.plane.left};
    const int trailing[] = {padding.back, padding.plane.bottom, padding.plane.right};
    for (int i = 0; i < 3; ++i) {
      if (const Status status = place(axes[i], leading[i], trailing[i], i); !status.ok()) return status;
    }
    return {};
  }

  constexpr Status slide(const Padding3d& padding, bool rounds_up = false) {
    const bool automatic = padding.plane.automatic;
    return each_axis(padding, [&](WindowAxis& axis, int leading, int trailing, int index) {
      const Status status = axis.place(leading, trailing, automatic, rounds_up && !automatic);
      after[index] = automatic ? max_elements : trailing;
      return status;
    });
  }

  // An `output` of 0 follows from the padding.
  constexpr Status spread(const Padding3d& padding, Size3d output) {
    transposed = true;
    return each_axis(padding, [&](WindowAxis& axis, int leading, int trailing, int index) -> Status {
      const int wanted = index == 0 ? output.depth : index == 1 ? output.height : output.width;
      if (axis.taps < 1 || axis.stride < 1 || axis.dilation < 1)
        return "the stride and dilation must be 1 or more";
      if (leading < 0 || trailing < 0 || wanted < 0) return "the padding and the output must not be negative";
      const std::int64_t scaled = std::int64_t{axis.input} * axis.stride;
      const std::int64_t full = scaled - axis.stride + std::int64_t{axis.taps - 1} * axis.dilation + 1;
      if (max<std::int64_t>(max(scaled, full), max(leading, axis.dilation)) > max_elements)
        return "the padding, stride or dilation is too large";
      const bool automatic = padding.plane.automatic;
      axis.output = to_dimension(wanted > 0 ? wanted : automatic ? scaled : full - leading - trailing);
      axis.before = automatic ? max(static_cast<int>(full) - axis.output, 0) / 2 : leading;
      return {};
    });
  }

  [[nodiscard]] constexpr int taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  [[nodiscard]] constexpr int output_pixels() const {
    return axes[0].output * axes[1].output * axes[2].output;
  }
  [[nodiscard]] constexpr Shape output_shape(int rank) const {
    return rank == 5 ? Shape{batch, axes[0].output, axes[1].output, axes[2].output, output_channels}
                     : Shape{batch, axes[1].output, axes[2].output, output_channels};
  }

  // Where `tap` of output `position` reads on an axis, or -1.
  [[nodiscard]] constexpr int source(int index, int position, int tap) const {
    const WindowAxis& axis = axes[index];
    const int spread_at = position + axis.before - tap * axis.dilation;
    if (transposed && spread_at % axis.stride != 0) return -1;
    const int at = transposed ? spread_at / axis.stride : axis.source(position, tap);
    return axis.inside(at) ? at : -1;
  }

  // The taps of an output pixel that meet the input or its padding.
  [[nodiscard]] constexpr int padded_taps(int pixel) const {
    int count = 1;
    for (int i = 2; i >= 0; pixel /= axes[i--].output) {
      const int room = axes[i].input + after[i] - axes[i].source(pixel % axes[i].output, 0);
      count *= min(axes[i].taps, ceil_div(room, axes[i].dilation));
    }
    return count;
  }

  // Calls `visit(input pixel, tap)` for the taps of an output pixel that meet the input. Pixels count
  // through the batch.
  constexpr void each_tap(int pixel, auto visit) const {
    const int item = pixel / output_pixels();
    const int rows = pixel / axes[2].output;
    for (int kz = 0; kz < axes[0].taps; ++kz) {
      const int z = source(0, rows / axes[1].output % axes[0].output, kz);
      for (int ky = 0; z >= 0 && ky < axes[1].taps; ++ky) {
        const int y = source(1, rows % axes[1].output, ky);
        for (int kx = 0; y >= 0 && kx < axes[2].taps; ++kx) {
          if (const int x = source(2, pixel % axes[2].output, kx); x >= 0) {
            visit(((item * axes[0].input + z) * axes[1].input + y) * axes[2].input + x,
                  (kz * axes[1].taps + ky) * axes[2].taps + kx);
          }
        }
      }
    }
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
