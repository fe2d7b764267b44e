// Pooling over NHWC images. Padding never counts towards an average or a maximum.
#pragma once

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

enum class Pooling : std::uint8_t { average, max };

template <Pooling Kind>
struct Pool2dOptions {
  Size2d window{};
  Size2d stride = window;
  Padding padding = valid;
  Clamp activation = Clamp::none;

  static constexpr Pooling kind = Kind;
  static constexpr const char* name = Kind == Pooling::max ? "MaxPool2d" : "AveragePool2d";
  static constexpr Traits traits() { return {.keeps_quantization = true}; }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    if (inputs[0].shape.rank != 4) return "the input must have 4 dimensions (NHWC)";
    detail::Window placed = detail::Window::over(inputs[0].shape, window, stride, {1, 1});
    if (const Status status = placed.place(padding); !status.ok()) return status;
    for (const detail::WindowAxis& axis : {placed.y, placed.x}) {
      if (axis.before >= axis.taps || axis.source(axis.output - 1, 0) >= axis.input) {
        return "a window lies wholly in the padding";
      }
    }
    return TensorInfo{inputs[0].type, placed.output_shape()};
  }

  [[nodiscard]] constexpr detail::Window geometry(const Shape& input) const {
    detail::Window placed = detail::Window::over(input, window, stride, {1, 1});
    placed.place(padding);
    return placed;
  }

  static constexpr const char* family() { return "Pooling2d"; }
  void describe(Inputs inputs, auto& attributes) const {
    attributes("Type", Kind == Pooling::max ? "Max" : "Average");
    attributes.padding(geometry(inputs[0].shape));
    attributes.pair("(Width,Height)", window.width, window.height);
    attributes.pair("Stride(X,Y)", stride.width, stride.height);
    attributes("OutputShapeRounding", "Floor");
    attributes("PaddingMethod", "Exclude");
    attributes("DataLayout", "NHWC");
  }
};

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Pool2d {
  static constexpr Pool2dOptions<Kind> options = Options;
};

template <Pool2dOptions<Pooling::average> Options>
using AveragePool2d = Pool2d<Pooling::average, Options>;

template <Pool2dOptions<Pooling::max> Options>
using MaxPool2d = Pool2d<Pooling::max, Options>;

}  // namespace ingot::inline INGOT_ISA
