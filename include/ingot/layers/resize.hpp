// Resizing NHWC images.
#pragma once

#include "ingot/layers/remap.hpp"

namespace ingot::inline INGOT_ISA {

enum class Interpolation : std::uint8_t { nearest, bilinear };

template <Interpolation Kind>
struct ResizeOptions {
  Size2d size{};
  bool align_corners = false;
  bool half_pixel_centers = false;
  INGOT_FIELDS(size, align_corners, half_pixel_centers)

  static constexpr const char* name = Kind == Interpolation::nearest ? "ResizeNearest" : "ResizeBilinear";
  static constexpr const char* family() { return "Resize"; }
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (Kind == Interpolation::bilinear && !detail::is_activation_type(inputs[0].type))
      return detail::not_an_activation_type;
    return detail::infer_moved(*this, inputs);
  }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    if (input.rank != 4) return "the input must have 4 dimensions (NHWC)";
    if (Kind == Interpolation::bilinear && align_corners && half_pixel_centers)
      return "choose `align_corners` or `half_pixel_centers`, not both";
    output = {input[0], size.height, size.width, input[3]};
    return {};
  }

  [[nodiscard]] constexpr float scale(int input, int output) const {
    const int ends = align_corners && output > 1 ? 1 : 0;
    return detail::quotient(static_cast<float>(input - ends), static_cast<float>(output - ends));
  }
  [[nodiscard]] constexpr int nearest(int input, int output, int position) const {
    const float at =
        detail::product(static_cast<float>(position) + (half_pixel_centers ? 0.5F : 0), scale(input, output));
    const auto below = static_cast<int>(at);
    return detail::min(below + (align_corners && at - static_cast<float>(below) >= 0.5F ? 1 : 0), input - 1);
  }

  static constexpr int run(const Shape& input) { return input[3]; }
  [[nodiscard]] constexpr int source(const Shape& input, const Shape& output, int index) const
    requires(Kind == Interpolation::nearest)
  {
    const auto on = [&](int axis) {
      return nearest(input[axis], output[axis], detail::coordinate_of(output, axis, index));
    };
    return ((detail::coordinate_of(output, 0, index) * input[1] + on(1)) * input[2] + on(2)) * input[3];
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("TargetWidth", size.width);
    attributes("TargetHeight", size.height);
    attributes("ResizeMethod", Kind == Interpolation::nearest ? "NearestNeighbour" : "Bilinear");
    attributes("DataLayout", "NHWC");
    attributes("AlignCorners", align_corners ? 1 : 0);
    attributes("HalfPixelCenters", half_pixel_centers ? 1 : 0);
  }
};

template <ResizeOptions<Interpolation::nearest> Options>
struct ResizeNearest {
  static constexpr auto options = Options;
};
template <ResizeOptions<Interpolation::bilinear> Options>
struct ResizeBilinear {
  static constexpr auto options = Options;
};

namespace detail {

// The two input positions that an output position lies between. As in TFLite, signed integers have weights
// with 10 fraction bits, and uint8 has floats.
template <class T>
struct Between {
  static constexpr bool fixed = std::is_integral_v<T> && std::is_signed_v<T>;
  using Weight = std::conditional_t<fixed, std::int32_t, float>;
  int places[2];
  Weight weights[2];

  static constexpr Between at(const ResizeOptions<Interpolation::bilinear>& options, int input, int output,
                              int position) {
    if constexpr (fixed) {
      const int ends = options.align_corners && output > 1 ? 1 : 0;
      const std::int64_t scale = (std::int64_t{input - ends} * 1024 + (output - ends) / 2) / (output - ends);
      const auto x =
          clamp<std::int64_t>(position * scale + (options.half_pixel_centers ? scale / 2 - 512 : 0), 0,
                              std::int64_t{input - 1} * 1024);
      const auto low = static_cast<int>(x / 1024);
      const auto share = static_cast<Weight>(x % 1024);
      return {{low, min(low + 1, input - 1)}, {1024 - share, share}};
    } else {
      const double half = options.half_pixel_centers ? 0.5 : 0;
      const auto x = static_cast<float>((position + half) * options.scale(input, output) - half);
      const int low = clamp(static_cast<int>(x), 0, input - 1);
      const float share = settled(x - static_cast<float>(low));
      return {{low, clamp(static_cast<int>(-floor(-x)), 0, input - 1)}, {1 - share, share}};
    }
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
