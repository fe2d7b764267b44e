#pragma once

#include <bit>

#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

struct MeanOptions {
  Shape axes{};  // negative ones count from the end
  bool keep_dims = false;

  static constexpr const char* name = "Mean";

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (const Status status = detail::check_one_activation_input(inputs); !status.ok()) return status;
    const Shape& input = inputs[0].shape;
    if (axes.rank == 0 || axes.rank > max_rank) return "needs 1 to 6 axes";
    for (int i = 0; i < axes.rank; ++i) {
      if (detail::resolve_axis(axes[i], input.rank) < 0) return "an axis is outside the input's rank";
    }
    if (is_quantized(inputs[0].type) && input.elements() / kept_shape(input).elements() > 1 << 23) {
      return "a quantized mean of more than 2^23 values could overflow";
    }
    if (keep_dims) return TensorInfo{inputs[0].type, kept_shape(input)};
    Shape shape;
    for (int axis = 0; axis < input.rank; ++axis) {
      if (!reduces(axis, input.rank)) shape.append(input[axis]);
    }
    return TensorInfo{inputs[0].type, shape};
  }

  [[nodiscard]] constexpr bool reduces(int axis, int rank) const {
    for (int i = 0; i < axes.rank; ++i) {
      if (detail::resolve_axis(axes[i], rank) == axis) return true;
    }
    return false;
  }

  // The input's shape with 1 on every reduced axis.
  [[nodiscard]] constexpr Shape kept_shape(Shape input) const {
    for (int axis = 0; axis < input.rank; ++axis) {
      if (reduces(axis, input.rank)) input.dims[axis] = 1;
    }
    return input;
  }

  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Axis", axes);
    attributes("KeepDims", keep_dims);
  }
};

template <MeanOptions Options>
struct Mean {
  static constexpr MeanOptions options = Options;
};

namespace detail {

// From a sum of `count` int8 values to their mean.
struct MeanRescale {
  std::int32_t offset = 0;
  Rescale rescale{};
  OutputRange<> range{};

  // As in TFLite, the division goes into the multiplier, with as many extra bits as fit.
  static constexpr MeanRescale of(const Quantization& input, const Quantization& output, int count) {
    const Rescale ratio = Rescale::of(double{input.scale} / double{output.scale});
    const int extra =
        min(static_cast<int>(std::bit_width(static_cast<unsigned>(count))) - 1, 31 + ratio.shift);
    const auto multiplier = static_cast<std::int32_t>((std::int64_t{ratio.multiplier} << extra) / count);
    return {-input.zero_point * count, {multiplier, ratio.shift - extra}, OutputRange<>::of(output)};
  }

  constexpr std::int8_t operator()(std::int32_t sum) const { return range(rescale(sum + offset)); }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
