// One step along the depth of a convolution, for each type of operands. The kernels then have these:
//   STEP, STEPS                          the input channels in a step, and the steps in a tap
//   Operand, operand(row, step)          one pixel's inputs
//   Weights, PARTS                       a step's weights for one vector of channels are PARTS of these
//   weight(panel, lane, k, part)         with `k` counting the steps through all the taps
//   multiply_add(sum, w, x)
//   add_inputs(total, x)                 for weights with a zero point
#pragma once

#include "ingot/opencl/matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

inline constexpr const char* four_products =
    "w[3] * (x).s3 + (w[2] * (x).s2 + (w[1] * (x).s1 + (w[0] * (x).s0 + (sum))))";
inline constexpr const char* sum_of_four = "(w[0] * (x).s0 + w[1] * (x).s1 + w[2] * (x).s2 + w[3] * (x).s3)";

inline void describe_integer_steps(Kernel& kernel, const Matrix& layer, const Profile& profile) {
  const std::string type = stored_type(layer.input.type);
  const auto tail = [](int i) {
    return cat(", (step) * 4 + ", i, " < DEPTH ? (row)[(step) * 4 + ", i, "] : 0");
  };
  const std::string four =
      layer.window.input_channels % 4 == 0
          ? cat("((global const ", type, "4*)(row))[step]")
          : cat("convert_", type, "4((int4)((row)[(step) * 4]", tail(1), tail(2), tail(3), "))");
  const std::string words =
      "*(global const int$*)(weights + ((panel) * (TAPS * STEPS) + (k)) * BLOCK + (lane))";
  kernel("STEP", 4)("Weights", "int$").reads("weights", "int", layer.weights.place);
  if (profile.has_byte_dot && !layer.has_shorts()) {
    kernel.needs(byte_dot, 1)("PARTS", 1)("Operand", "int")("operand(row, step)", cat("as_int(", four, ")"));
    kernel("weight(panel, lane, k, part)", words)("add_inputs(total, x)",
                                                  "add_byte_dot(x, 0x01010101, total)");
    kernel("multiply_add(sum, w, x)", cat("(int$)(",
                                          for_lanes(kernel.lanes(), ", ",
                                                    [](const std::string& lane) {
                                                      return cat("add_byte_dot(w[0]", lane, ", x, (sum)",
                                                                 lane, ")");
                                                    }),
                                          ")"));
    return;
  }
  kernel("PARTS", 4)("Operand", "int4")("operand(row, step)", cat("convert_int4(", four, ")"));
  kernel("weight(panel, lane, k, part)", cat("(as_int$(as_uint$(", words, ") << (24 - 8 * (part))) >> 24)"));
  kernel("add_inputs(total, x)", "((total) + (x).s0 + (x).s1 + (x).s2 + (x).s3)");
  // Many GPUs multiply 24 bits faster than 32.
  kernel("multiply_add(sum, w, x)", layer.has_shorts() ? cat("((sum) + convert_long$", sum_of_four, ")")
                                    : profile.is_cpu
                                        ? four_products
                                        : "mad24(w[3], (int$)((x).s3), mad24(w[2], (int$)((x).s2), "
                                          "mad24(w[1], (int$)((x).s1), mad24(w[0], (int$)((x).s0), sum))))");
}

inline void describe_blockwise_weights(Kernel& kernel, const BlockwiseKey& key, Place weights) {
  const auto row = [&](int which) {
    return cat("*(global const float$*)(channels + (((panel) * ", key.blocks(), " + (k) * STEP / ", key.block,
               ") * 2 + ", which, ") * BLOCK + (lane))");
  };
  kernel("PER_WORD", 32 / key.bits).reads("weights", "uint", weights);
  kernel(
      "weight(panel, lane, k, part)",
      cat("((convert_float$(*(global const uint$*)(weights + ((panel) * ", ceil_div(key.depth, 32 / key.bits),
          " + (k) * STEP / PER_WORD) * BLOCK + (lane)) >> (uint)(((k) * STEP % PER_WORD + (part)) * ",
          key.bits, ") & ", key.largest(), "u) - ", row(1), ") * ", row(0), ")"));
}

inline void describe_float_steps(Kernel& kernel, const Matrix& layer, const Tile& tile,
                                 const Profile& profile) {
  const bool by_four = !profile.is_cpu && layer.window.input_channels % 4 == 0;
  const bool is_half = layer.input.type == ElementType::float16;
  const bool in_image = tile.path == MatrixPath::image;
  const std::string index = "(((panel) * (TAPS * DEPTH) + (k) * STEP + (part)) * BLOCK + (lane))";
  kernel("STEP", by_four ? 4 : 1)("PARTS", "STEP");
  if (by_four && is_half && profile.multiplies_halves && !in_image && !layer.blockwise) {
    // Four products at a time: longer sums would lose too many digits.
    kernel("Operand", "half4")("operand(row, step)", "((global const half4*)(row))[step]")("Weights",
                                                                                           "half$");
    kernel.reads("weights", layer.weights)("weight(panel, lane, k, part)",
                                           cat("*(global const half$*)(weights + ", index, ")"));
    kernel("multiply_add(sum, w, x)", cat("((sum) + convert_float$", sum_of_four, ")"));
    return;
  }
  kernel("Operand", by_four ? "float4" : "float")("Weights", "float$");
  kernel("operand(row, step)", is_half ? (by_four ? "vload_half4(step, row)" : "vload_half(step, row)")
                                       : "((global const Operand*)(row))[step]");
  kernel("multiply_add(sum, w, x)", by_four ? four_products : "(w[0] * (x) + (sum))");
  if (layer.blockwise) return describe_blockwise_weights(kernel, *layer.blockwise, layer.weights.place);
  kernel.reads("weights", layer.weights);
  if (in_image) kernel.reads_texels();
  kernel("weight(panel, lane, k, part)",
         in_image ? cat("read_imagef(texels, (int)(FIRST_TEXEL + ", index, " / 4))")
                  : cat("load_weights(", index, ")"));
  if (in_image)
    kernel.size("FIRST_TEXEL",
                static_cast<int>(layer.weights.place.offset / size_of(layer.weights.type) / 4));
}

inline void describe_steps(Kernel& kernel, const Matrix& layer, const Tile& tile, const Profile& profile) {
  kernel("TAPS", layer.window.taps())("STEPS", "((DEPTH + STEP - 1) / STEP)");
  kernel("SUBTRACTS_INPUTS", layer.has_weight_zero_point);
  if (layer.is_integer())
    describe_integer_steps(kernel, layer, profile);
  else
    describe_float_steps(kernel, layer, tile, profile);
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
