// Normalizations by statistics: those of the input itself, or given ones.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA {

// gamma * (x - mean) / sqrt(variance + epsilon) + beta, with the statistics over `axes`. Over an image's
// height and width it is instance normalization.
struct LayerNormOptions {
  Shape axes{-1};
  float epsilon = 1e-5F;
  float gamma = 1;
  float beta = 0;
  INGOT_FIELDS(axes, epsilon, gamma, beta)

  static constexpr const char* name = "LayerNorm";

  [[nodiscard]] constexpr detail::Lines lines(const Shape& input) const {
    return detail::Lines::reducing(input, detail::Axes(axes, input.rank).kept(input));
  }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 1 || inputs[0].type != ElementType::float32) return "takes one float input";
    if (!detail::Axes(axes, inputs[0].shape.rank).valid) return detail::axis_outside;
    if (!detail::is_finite(epsilon + gamma + beta)) return "`epsilon`, `gamma` and `beta` must be finite";
    return lines(inputs[0].shape).length == 0 ? "the axes must be neighbours" : Inference(inputs[0]);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Axis", axes);
    attributes("Gamma", gamma);
    attributes("Beta", beta);
    attributes("Eps", epsilon);
  }
};

// x / sqrt(max(sum of squares, epsilon)) along an axis.
struct L2NormOptions {
  int axis = -1;
  float epsilon = 1e-12F;
  INGOT_FIELDS(axis, epsilon)

  static constexpr const char* name = "L2Norm";
  static constexpr const char* family() { return "L2Normalization"; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    if (inputs[0].type == ElementType::qsymm_s16) return "the input must be float, QAsymmS8 or QAsymmU8";
    if (!detail::is_finite(epsilon)) return "`epsilon` must be finite";
    return detail::resolve_axis(axis, inputs[0].shape.rank) < 0 ? detail::axis_outside : Inference(inputs[0]);
  }
  static constexpr Status check_numbers(Inputs inputs, const OperandNumbers& numbers) {
    return !is_quantized(inputs[0].type) || numbers.output().scale == 1.0F / 128
               ? ""
               : "the output needs scale 1/128";
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Eps", epsilon); }
};

// Inputs: the data, and per channel the mean, the variance, beta and gamma. Importers fold this into weights.
struct BatchNormOptions {
  int axis = -1;
  float epsilon = 1e-4F;

  static constexpr const char* name = "BatchNorm";
  static constexpr const char* family() { return "BatchNormalization"; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 5) return "takes an input, a mean, a variance, beta and gamma";
    if (inputs[0].type != ElementType::float32) return "the input must be float";
    if (detail::resolve_axis(axis, inputs[0].shape.rank) < 0) return detail::axis_outside;
    for (int i = 1; i < 5; ++i) {
      if (inputs[i] != TensorInfo{ElementType::float32, {detail::Lines::along(inputs[0].shape, axis).length}})
        return "the statistics need one float per channel";
    }
    return inputs[0];
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Eps", epsilon); }
};

template <LayerNormOptions Options = LayerNormOptions{}>
struct LayerNorm {
  static constexpr LayerNormOptions options = Options;
};
template <L2NormOptions Options = L2NormOptions{}>
struct L2Norm {
  static constexpr L2NormOptions options = Options;
};
template <BatchNormOptions Options = BatchNormOptions{}>
struct BatchNorm {
  static constexpr BatchNormOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
