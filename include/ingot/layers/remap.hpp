// The layers that move elements by a rule that no stride can express. Each gives the `source` of an output
// element, or -1 for a real zero, and the length of the `run` that follows it in both tensors.
#pragma once

#include "ingot/layers/rearrange.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Options>
concept Remaps = requires(Options options, Shape shape) { options.source(shape, shape, 0); };

}  // namespace detail

enum class Mirror : std::uint8_t {
  reflect,    // c b | a b c
  symmetric,  // b a | a b c
  edge,       // a a | a b c
  wrap        // b c | a b c
};

struct MirrorPadOptions {
  Shape before{};
  Shape after{};
  Mirror mode = Mirror::reflect;
  INGOT_FIELDS(before, after, mode)

  static constexpr const char* name = "MirrorPad";
  static constexpr const char* family() { return "Pad"; }
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& /*input*/, Shape& output) const {
    return detail::pad_shape(output, before, after);
  }
  [[nodiscard]] constexpr int run(const Shape& input) const {
    int axis = input.rank;
    while (axis > 0 && before[axis - 1] + after[axis - 1] == 0) --axis;
    return input.product(axis, input.rank);
  }
  [[nodiscard]] constexpr int source(const Shape& input, const Shape& output, int index) const {
    int place = 0;
    for (int axis = 0; axis < input.rank; ++axis)
      place = place * input[axis] +
              inside(detail::coordinate_of(output, axis, index) - before[axis], input[axis]);
    return place;
  }
  [[nodiscard]] constexpr int inside(int position, int length) const {
    if (position >= 0 && position < length) return position;
    if (mode == Mirror::edge || length == 1) return detail::clamp(position, 0, length - 1);
    const int period = mode == Mirror::wrap ? length : 2 * length - (mode == Mirror::reflect ? 2 : 0);
    const int phase = (position % period + period) % period;
    return phase < length ? phase : period - phase - (mode == Mirror::symmetric ? 1 : 0);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const {
    constexpr const char* modes[] = {"Reflect", "Symmetric", "Edge", "Wrap"};
    attributes("PadBefore", before);
    attributes("PadAfter", after);
    attributes("PaddingMode", modes[static_cast<int>(mode)]);
  }
};

// The axes after the batch, one per value of `block`, are padded and dealt out to the batch. The reverse
// layer crops `before` and `after`.
template <bool ToBatch>
struct BatchBlockOptions {
  Shape block{};
  Shape before{};
  Shape after{};
  INGOT_FIELDS(block, before, after)

  static constexpr const char* name = ToBatch ? "SpaceToBatch" : "BatchToSpace";
  static constexpr const char* family() { return ToBatch ? "SpaceToBatchNd" : "BatchToSpaceNd"; }
  static constexpr Traits traits() { return detail::only_moves; }
  [[nodiscard]] constexpr Inference infer(Inputs inputs) const { return detail::infer_moved(*this, inputs); }

  constexpr Status output_shape(const Shape& input, Shape& output) const {
    if (!block.valid() || block.rank >= input.rank)
      return "`block` needs a positive value for each spatial axis";
    if (before.rank > block.rank || after.rank > block.rank)
      return "`before` and `after` are longer than `block`";
    for (int i = 0; i < block.rank; ++i) {
      if (before[i] < 0 || after[i] < 0) return "`before` and `after` must not be negative";
      const std::int64_t margins = std::int64_t{before[i]} + after[i];
      if (ToBatch && (input[i + 1] + margins) % block[i] != 0)
        return "`block` does not divide the padded input";
      output.dims[i + 1] = detail::to_dimension(ToBatch ? (input[i + 1] + margins) / block[i]
                                                        : std::int64_t{input[i + 1]} * block[i] - margins);
    }
    if (!ToBatch && input[0] % block.elements() != 0) return "`block` does not divide the batch";
    output.dims[0] = ToBatch ? detail::to_dimension(std::int64_t{input[0]} * block.elements())
                             : input[0] / block.elements();
    return {};
  }
  [[nodiscard]] constexpr int run(const Shape& input) const { return detail::stride_of(input, block.rank); }
  [[nodiscard]] constexpr int source(const Shape& input, const Shape& output, int index) const {
    const int item = detail::coordinate_of(output, 0, index);
    int place = 0;
    int phase = 0;
    for (int i = 0; i < block.rank; ++i) {
      const int own = detail::coordinate_of(output, i + 1, index);
      const int at = ToBatch ? own * block[i] + detail::coordinate_of(block, i, item / input[0]) - before[i]
                             : (own + before[i]) / block[i];
      if (at < 0 || at >= input[i + 1]) return -1;
      place += at * detail::stride_of(input, i + 1);
      phase = phase * block[i] + (own + before[i]) % block[i];
    }
    return place + (ToBatch ? item % input[0] : phase * output[0] + item) * detail::stride_of(input, 0);
  }
  void describe(Inputs /*inputs*/, auto& attributes) const { attributes("BlockShape", block); }
};

template <MirrorPadOptions Options>
struct MirrorPad {
  static constexpr MirrorPadOptions options = Options;
};
template <BatchBlockOptions<true> Options>
struct SpaceToBatch {
  static constexpr BatchBlockOptions<true> options = Options;
};
template <BatchBlockOptions<false> Options>
struct BatchToSpace {
  static constexpr BatchBlockOptions<false> options = Options;
};

}  // namespace ingot::inline INGOT_ISA
