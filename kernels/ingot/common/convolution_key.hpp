// What the code of a convolution kernel depends on.
#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct EpilogueKey {
  bool quantized = false;
  bool residual = false;
  Bounds bounds{};           // before the residual is added
  Bounds residual_bounds{};  // after it
  bool raw = false;          // the sums are stored as they are, without a bias
  bool rounds_once = false;
};

struct ConvolutionKey {
  Window window;
  EpilogueKey epilogue;
  bool offset_weights = false;  // they have a zero point
};

// A plain 1x1 convolution sees one column of pixels, whatever the image's shape.
constexpr Window flattened(const Window& window) {
  if (window.taps() > 1 || window.y.stride * window.x.stride > 1 || window.y.padded() || window.x.padded())
    return window;
  const int pixels = window.batch * window.y.input * window.x.input;
  return {1, {pixels, pixels}, {}, window.input_channels, window.output_channels};
}

}  // namespace ingot::inline INGOT_ISA::detail
