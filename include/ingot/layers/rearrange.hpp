// The layers that are one strided copy. Each says how to `walk` its input.
#pragma once

#include "ingot/core/broadcast.hpp"
#include "ingot/core/layer.hpp"
#include "ingot/core/walk.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Options>
concept Walks = requires(Options options, Shape input) { options.walk(input); };

// `rules.output_shape(input, shape)` fills in `shape`, or gives a reason.
constexpr Inference infer_moved(const auto& rules, Inputs inputs) {
  if (const Status status = check_movable(inputs); !status.ok()) return status;
  TensorInfo output = inputs[0];
  const Status status = rules.output_shape(inputs[0].shape, output.shape);
  return status.ok() ? Inference(output) : status;
}

inline constexpr Traits only_moves{.keeps_quantization = true};

}  // namespace detail

// Axis i of the output is axis `order[i]` of the input.
struct TransposeOptions {
  Shape order{};

  static constexpr const char* name = "Transpose";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    unsigned seen = 0;
    for (int axis = 0; axis < input.rank && order.rank == input.rank; ++axis) {
      if (order[axis] < 0 || order[axis] >= input.rank) return detail::axis_outside;
      seen |= 1U << order[axis];
      output.dims[axis] = input[order[axis]];
    }
    return order.rank == input.rank && seen + 1 == 1U << input.rank ? ""
                                                                    : "the order must name each axis once";
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    detail::Walk result;
    for (int axis = 0; axis < input.rank; ++axis)
      result.loop(input[order[axis]], detail::stride_of(input, order[axis]));
    return result;
  }
  [[nodiscard]] constexpr TransposeOptions inverse() const {
    TransposeOptions result{order};
    for (int axis = 0; axis < detail::min(order.rank, max_rank); ++axis) {
      if (order[axis] < 0 || order[axis] >= detail::min(order.rank, max_rank)) return *this;
      result.order.dims[order[axis]] = axis;
    }
    return result;
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("DimMappings", order); }
};

// On each axis, `size` elements from `begin`, `step` apart. Without `step` they are neighbours.
struct SliceOptions {
  Shape begin{};
  Shape size{};
  Shape step{};
  INGOT_FIELDS(begin, size, step)

  static constexpr const char* name = "Slice";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }
  [[nodiscard]] constexpr int step_on(int axis) const {
    return step.rank == 0 || size[axis] == 1 ? 1 : step[axis];
  }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    if (begin.rank != input.rank || size.rank != input.rank || (step.rank != 0 && step.rank != input.rank))
      return "`begin`, `size` and `step` need one value per axis";
    for (int axis = 0; axis < input.rank; ++axis) {
      const std::int64_t last = begin[axis] + (std::int64_t{size[axis]} - 1) * step_on(axis);
      if (detail::min<std::int64_t>(begin[axis], last) < 0 ||
          detail::max<std::int64_t>(begin[axis], last) >= input[axis])
        return "the slice reaches outside the input";
    }
    output = size;
    return {};
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    detail::Walk result;
    for (int axis = 0; axis < input.rank; ++axis) {
      result.first += begin[axis] * detail::stride_of(input, axis);
      result.loop(size[axis], step_on(axis) * detail::stride_of(input, axis));
    }
    return result;
  }
  [[nodiscard]] constexpr const char* family() const { return step.rank == 0 ? "Slice" : "StridedSlice"; }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("Begin", begin);
    attributes("Size", size);
    if (step.rank > 0) attributes("Stride", step);
  }
};

struct ReverseOptions {
  Shape axes{};

  static constexpr const char* name = "Reverse";
  static constexpr const char* family() { return "ReverseV2"; }
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& /*output*/) const {
    return detail::Axes(axes, input.rank).valid ? "" : detail::axis_outside;
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    SliceOptions slice{input, input, input};
    for (int axis = 0; axis < input.rank; ++axis) {
      const bool reversed = detail::Axes(axes, input.rank).has(axis);
      slice.begin.dims[axis] = reversed ? input[axis] - 1 : 0;
      slice.step.dims[axis] = reversed ? -1 : 1;
    }
    return slice.walk(input);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Axis", axes); }
};

struct TileOptions {
  Shape multiples{};

  static constexpr const char* name = "Tile";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    if (multiples.rank != input.rank) return "`multiples` needs one value per axis";
    for (int axis = 0; axis < input.rank; ++axis)
      output.dims[axis] = detail::to_dimension(std::int64_t{input[axis]} * multiples[axis]);
    return {};
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    detail::Walk result;
    for (int axis = 0; axis < input.rank; ++axis)
      result.loop(multiples[axis], 0).loop(input[axis], detail::stride_of(input, axis));
    return result;
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("Multiples", multiples); }
};

struct BroadcastToOptions {
  Shape shape{};

  static constexpr const char* name = "BroadcastTo";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& /*input*/, Shape& output) const {
    if (!shape.valid()) return detail::invalid_shape;
    return detail::broadcast_with(output, shape) && output == shape
               ? ""
               : "the input does not broadcast to the shape";
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    detail::Walk result;
    for (int axis = 0; axis < shape.rank; ++axis) {
      const bool repeats = detail::aligned_dim(input, axis, shape.rank) == 1;
      result.loop(shape[axis], repeats ? 0 : detail::stride_of(input, axis - (shape.rank - input.rank)));
    }
    return result;
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("BroadcastToShape", shape); }
};

// Squares of `block` by `block` pixels of an NHWC image become channels, or the reverse.
template <bool ToDepth>
struct BlockOptions {
  int block = 1;

  static constexpr const char* name = ToDepth ? "SpaceToDepth" : "DepthToSpace";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    if (input.rank != 4) return "the input must have 4 dimensions (NHWC)";
    if (block < 1 ||
        (ToDepth ? input[1] % block + input[2] % block : input[3] % (std::int64_t{block} * block)) != 0)
      return "`block` does not divide the input";
    output = ToDepth ? Shape{input[0], input[1] / block, input[2] / block, input[3] * block * block}
                     : Shape{input[0], input[1] * block, input[2] * block, input[3] / block / block};
    return {};
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    const int rows = input[0] * input[1];
    return TransposeOptions{{0, 2, 1, 3}}.walk(
        ToDepth ? Shape{rows / block, block, input[2] / block, block * input[3]}
                : Shape{rows, input[2], block, input[3] / block});
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("BlockSize", block); }
};

// Deals the elements of an axis out of `groups` groups, one from each in turn.
struct ChannelShuffleOptions {
  int groups = 1;
  int axis = -1;

  static constexpr const char* name = "ChannelShuffle";
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& /*output*/) const {
    if (detail::resolve_axis(axis, input.rank) < 0) return detail::axis_outside;
    return groups > 0 && detail::Lines::along(input, axis).length % groups == 0
               ? ""
               : "`groups` must divide the axis";
  }
  [[nodiscard]] constexpr detail::Walk walk(const Shape& input) const {
    const auto lines = detail::Lines::along(input, axis);
    return TransposeOptions{{0, 2, 1, 3}}.walk({lines.outer, groups, lines.length / groups, lines.inner});
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    attributes("NumGroups", groups);
    attributes("Axis", axis);
  }
};

template <int... Order>
struct Transpose {
  static constexpr TransposeOptions options{Shape{Order...}};
};
// Axis i of the input becomes axis `Places[i]` of the output.
template <int... Places>
struct Permute {
  static constexpr TransposeOptions options = TransposeOptions{Shape{Places...}}.inverse();
};
template <SliceOptions Options>
struct Slice {
  static constexpr SliceOptions options = Options;
};
template <int... Axes>
struct Reverse {
  static constexpr ReverseOptions options{Shape{Axes...}};
};
template <int... Multiples>
struct Tile {
  static constexpr TileOptions options{Shape{Multiples...}};
};
template <int... Dims>
struct BroadcastTo {
  static constexpr BroadcastToOptions options{Shape{Dims...}};
};
template <int Block>
struct SpaceToDepth {
  static constexpr BlockOptions<true> options{Block};
};
template <int Block>
struct DepthToSpace {
  static constexpr BlockOptions<false> options{Block};
};
template <ChannelShuffleOptions Options>
struct ChannelShuffle {
  static constexpr ChannelShuffleOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
