// A fully connected layer whose weights have a few bits, and a scale for each block of them.
#pragma once

#include "ingot/common/blockwise_key.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Inputs: float data whose last axis is the depth; uint8_t weights of [units, bytes], each byte filled from
// its lowest bits; float scales of [units, blocks]; and optional uint8_t zero points of that shape. Without
// those the zero point is the middle of the weights' range.
struct BlockwiseOptions {
  int bits = 4;
  int block = 32;
  INGOT_FIELDS(bits, block)

  static constexpr const char* name = "BlockwiseMatMul";

  // `inputs[i]` is a TensorInfo.
  [[nodiscard]] constexpr detail::BlockwiseKey key(const auto& inputs, int count) const {
    const Shape& data = inputs[0].shape;
    return {data.elements() / data.back(), data.back(), inputs[1].shape[0], bits, block, count > 3};
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    if (inputs.count != 3 && inputs.count != 4)
      return "takes an input, weights, scales and optional zero points";
    if (bits != 2 && bits != 4 && bits != 8) return "`bits` must be 2, 4 or 8";
    if (block < 1 || block > max_elements || block % (32 / bits) != 0)
      return "a block must fill whole words of 32 bits";
    if (inputs[0].type != ElementType::float32 || inputs[0].shape.rank == 0)
      return "the input must be float, and no scalar";
    const detail::BlockwiseKey sizes = key(inputs, inputs.count);
    if (block >= sizes.depth + 4096) return "a block is much longer than the input's depth";
    const Shape blocks{sizes.channels, sizes.blocks()};
    if (inputs[1] != TensorInfo{ElementType::uint8, {sizes.channels, sizes.row_bytes()}} ||
        inputs[2] != TensorInfo{ElementType::float32, blocks} ||
        (sizes.has_zero_points && inputs[3] != TensorInfo{ElementType::uint8, blocks}))
      return "the weights, the scales and the zero points do not fit the input";
    TensorInfo output = inputs[0];
    output.shape.dims[output.shape.rank - 1] = sizes.channels;
    return output;
  }

  static constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) {
    return std::int64_t{output.shape.elements()} * inputs[0].shape.back();
  }
};

template <BlockwiseOptions Options = BlockwiseOptions{}>
struct BlockwiseMatMul {
  static constexpr BlockwiseOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
