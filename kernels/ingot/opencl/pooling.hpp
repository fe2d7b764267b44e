// Pooling over images.
#pragma once

#include "ingot/core/window.hpp"
#include "ingot/opencl/arithmetic.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// Adds code that leaves `value`, which `combine(value, seen)` made of a window's `taps` values. It starts as
// START, which may be FIRST. The output is at `at`, and the window starts at `top` and `left`.
inline Kernel over_windows(const Window& window, const TensorAt& input, const TensorAt& output,
                           const Profile& profile) {
  const Tile tile = profile.plain(window.input_channels);
  Kernel kernel(tile, output.shape.elements() / tile.lanes);
  const auto start = [&](int axis, const WindowAxis& along) {
    return cat(coordinate("at", output.shape, axis), " * ", along.stride, " - ", along.before);
  };
  kernel("Values", cat(register_type(input.type), "$"))("CHANNELS", window.input_channels);
  kernel("IN_H", window.y.input)("TAPS_Y", window.y.taps)("STEP_Y", window.y.dilation)("TOP",
                                                                                       start(1, window.y));
  kernel("IN_W", window.x.input)("TAPS_X", window.x.taps)("STEP_X", window.x.dilation)("LEFT",
                                                                                       start(2, window.x));
  kernel("IMAGE", coordinate("at", output.shape, 0))("FIRST", "tap(first_y, first_x)");
  kernel("tap(y, x)", "load_input(corner + ((top + (y) * STEP_Y) * IN_W + left + (x) * STEP_X) * CHANNELS)");
  return kernel.reads("input", input).writes("output", output).add(R"(
  const int at = item * LANES, top = TOP, left = LEFT, corner = IMAGE * IN_H * IN_W * CHANNELS + at % CHANNELS;
  const int first_y = (max(-top, 0) + STEP_Y - 1) / STEP_Y, end_y = min(TAPS_Y, (IN_H - top + STEP_Y - 1) / STEP_Y);
  const int first_x = (max(-left, 0) + STEP_X - 1) / STEP_X, end_x = min(TAPS_X, (IN_W - left + STEP_X - 1) / STEP_X);
  const int taps = (end_y - first_y) * (end_x - first_x);
  Values value = START;
  for (int y = first_y; y < end_y; ++y) {
    for (int x = first_x; x < end_x; ++x) {
      const Values seen = tap(y, x);
      value = combine(value, seen);
    }
  }
)");
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
