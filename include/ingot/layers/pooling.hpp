// Pooling over NHWC images and NDHWC volumes. Padding is never a maximum.
#pragma once

#include "ingot/core/layer.hpp"
#include "ingot/core/volume.hpp"

namespace ingot::inline INGOT_ISA {

enum class Pooling : std::uint8_t { average, max, l2 };

template <Pooling Kind, int Axes>
struct PoolOptions {
  using Size = detail::SizeIn<Axes>;

  Size window{};
  Size stride = window;
  detail::PaddingIn<Axes> padding = valid;
  Clamp activation = Clamp::none;
  Size dilation = detail::ones<Axes>();
  bool rounds_up = false;       // a last window may reach past the padding
  bool counts_padding = false;  // in an average's divisor
  bool rescales = false;        // an 8-bit average whose output has a scale and a zero point of its own
  INGOT_FIELDS(window, stride, padding, activation, dilation, rounds_up, counts_padding, rescales)

  static constexpr Pooling kind = Kind;
  static constexpr const char* name() {
    constexpr const char* names[] = {"AveragePool2d", "MaxPool2d", "L2Pool2d",
                                     "AveragePool3d", "MaxPool3d", "L2Pool3d"};
    return names[3 * (Axes - 2) + static_cast<int>(Kind)];
  }
  [[nodiscard]] constexpr Traits traits() const { return {.keeps_quantization = !rescales}; }

  constexpr Status place(const Shape& input, detail::Volume& volume) const {
    volume = detail::Volume::over(input, detail::deep(window), detail::deep(stride), detail::deep(dilation));
    return volume.slide(padding, rounds_up);
  }
  [[nodiscard]] constexpr detail::Volume volume(const Shape& input) const {
    detail::Volume placed;
    place(input, placed);
    return placed;
  }
  [[nodiscard]] constexpr detail::Window geometry(const Shape& input) const {
    const detail::Volume placed = volume(input);
    return {placed.batch, placed.axes[1], placed.axes[2], input.back(), input.back()};
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    if (inputs[0].shape.rank != Axes + 2)
      return Axes == 2 ? "the input must have 4 dimensions (NHWC)"
                       : "the input must have 5 dimensions (NDHWC)";
    if (Kind == Pooling::l2 && is_quantized(inputs[0].type)) return "the input must be float";
    if (rescales && (Kind != Pooling::average || size_of(inputs[0].type) != 1))
      return "only an 8-bit average rescales";
    detail::Volume placed;
    if (const Status status = place(inputs[0].shape, placed); !status.ok()) return status;
    for (const detail::WindowAxis& axis : placed.axes) {
      const bool can_straddle = axis.dilation > axis.input && axis.padded();
      if (axis.before >= axis.span() || axis.source(axis.output - 1, 0) >= axis.input || can_straddle)
        return "a window lies wholly in the padding";
    }
    return TensorInfo{inputs[0].type, placed.output_shape(Axes + 2)};
  }

  static constexpr const char* family() { return Axes == 2 ? "Pooling2d" : "Pooling3d"; }
  void describe(Inputs inputs, auto& attributes) const {
    attributes("Type", Kind == Pooling::max ? "Max" : Kind == Pooling::l2 ? "L2" : "Average");
    attributes.padding(geometry(inputs[0].shape));
    attributes.pair("(Width,Height)", window.width, window.height);
    attributes.pair("Stride(X,Y)", stride.width, stride.height);
    attributes("OutputShapeRounding", rounds_up ? "Ceiling" : "Floor");
    attributes("PaddingMethod", counts_padding ? "IgnoreValue" : "Exclude");
    attributes("DataLayout", Axes == 2 ? "NHWC" : "NDHWC");
  }
};

template <Pooling Kind>
using Pool2dOptions = PoolOptions<Kind, 2>;

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Pool2d {
  static constexpr Pool2dOptions<Kind> options = Options;
};
template <Pooling Kind, PoolOptions<Kind, 3> Options>
struct Pool3d {
  static constexpr PoolOptions<Kind, 3> options = Options;
};

template <Pool2dOptions<Pooling::average> Options>
using AveragePool2d = Pool2d<Pooling::average, Options>;
template <Pool2dOptions<Pooling::max> Options>
using MaxPool2d = Pool2d<Pooling::max, Options>;
template <Pool2dOptions<Pooling::l2> Options>
using L2Pool2d = Pool2d<Pooling::l2, Options>;
template <PoolOptions<Pooling::average, 3> Options>
using AveragePool3d = Pool3d<Pooling::average, Options>;
template <PoolOptions<Pooling::max, 3> Options>
using MaxPool3d = Pool3d<Pooling::max, Options>;
template <PoolOptions<Pooling::l2, 3> Options>
using L2Pool3d = Pool3d<Pooling::l2, Options>;

}  // namespace ingot::inline INGOT_ISA
