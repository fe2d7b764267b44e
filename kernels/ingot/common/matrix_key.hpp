// What the code of a matrix kernel depends on.
#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/core/element.hpp"
#include "ingot/core/tuning.hpp"
#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA::detail {

// What a kernel multiplies, and what it stores. Weights of another type are converted as they are packed.
struct MatrixTypes {
  ElementType input = ElementType::float32;
  ElementType weights = ElementType::float32;
  ElementType output = ElementType::float32;
  int weight_bits = 32;

  static constexpr MatrixTypes int8(ElementType weights, ElementType output) {
    return {ElementType::qasymm_s8, weights, output, 8};
  }
  [[nodiscard]] constexpr bool is_integer() const { return is_quantized(input); }
  [[nodiscard]] constexpr bool has_weight_zero_point() const { return weights == ElementType::qasymm_s8; }
  [[nodiscard]] constexpr bool is_hybrid() const { return !is_integer() && is_quantized(weights); }
};

struct EpilogueKey {
  bool residual = false;
  Bounds bounds{};           // before the residual is added
  Bounds residual_bounds{};  // after it
  bool raw = false;          // the sums are stored as they are, without a bias
  bool rounds_once = false;
  bool wide = false;  // the sums of 16-bit activations have 64 bits
};

// A convolution. A fully connected layer is one of a single tap.
struct MatrixKey {
  Window window;
  MatrixTypes types{};
  EpilogueKey epilogue{};
  bool depthwise = false;
  KernelChoice choice{};  // only the vector kernels have one

  // Several filters on one channel are a plain convolution, whose weights are stored in another order.
  [[nodiscard]] constexpr bool needs_depthwise_kernel() const {
    return depthwise && (window.input_channels > 1 || window.output_channels == 1);
  }
};

constexpr bool is_pointwise(const Window& window) {
  return window.taps() == 1 && window.y.stride * window.x.stride == 1 && !window.y.padded() &&
         !window.x.padded();
}

// A plain 1x1 convolution sees one column of pixels, whatever the image's shape.
constexpr Window flattened(const Window& window) {
  if (!is_pointwise(window)) return window;
  const int pixels = window.batch * window.y.input * window.x.input;
  return {1, {pixels, pixels}, {}, window.input_channels, window.output_channels};
}

}  // namespace ingot::inline INGOT_ISA::detail
