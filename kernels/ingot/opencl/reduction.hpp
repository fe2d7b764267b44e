// Pooling, mean, softmax and normalization kernels.
#pragma once

#include "ingot/core/window.hpp"
#include "ingot/opencl/prelude.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// An int8 kernel reads `range`, an OutputRange, and a float one takes `bounds`.
inline Launch pool(const Window& window, bool maximum, const Bounds& bounds, Place range,
                   const TensorAt& input, const TensorAt& output, const Profile& profile) {
  const Tile tile = profile.plain(window.input_channels);
  const bool quantized = is_quantized(input.type);
  Kernel kernel(tile, output.shape.elements() / tile.lanes);
  kernel("KIND", kind_of(input.type))("QUANTIZED", quantized)("MAXIMUM", maximum)("CHANNELS",
                                                                                  window.input_channels);
  kernel("IN_H", window.y.input)("IN_W", window.x.input)("TAPS_Y", window.y.taps)("TAPS_X", window.x.taps);
  kernel("IMAGE", coordinate("at", output.shape, 0));
  kernel("TOP", cat(coordinate("at", output.shape, 1), " * ", window.y.stride, " - ", window.y.before));
  kernel("LEFT", cat(coordinate("at", output.shape, 2), " * ", window.x.stride, " - ", window.x.before));
  kernel.reads("input", input).writes(output).add(R"(
  const int at = item * LANES, top = TOP, left = LEFT;
  const int first_y = max(top, 0), end_y = min(top + TAPS_Y, IN_H), first_x = max(left, 0), end_x = min(left + TAPS_X, IN_W);
  input += IMAGE * IN_H * IN_W * CHANNELS + at % CHANNELS;
  Values value = MAXIMUM ? load(input + (first_y * IN_W + first_x) * CHANNELS) : (Values)((Value)0);
  for (int y = first_y; y < end_y; ++y) {
    for (int x = first_x; x < end_x; ++x) {
      const Values seen = load(input + (y * IN_W + x) * CHANNELS);
      value = MAXIMUM ? (value < seen ? seen : value) : value + seen;
    }
  }
  const int count = (end_y - first_y) * (end_x - first_x);
#if !MAXIMUM && QUANTIZED
  value = (value > 0 ? value + count / 2 : value - count / 2) / count;
#elif !MAXIMUM
  value /= (float)count;
#endif
)");
  if (quantized) kernel.reads("range", "int", range);
  kernel.add(quantized ? "  value = clamp_all(value, range[1], range[2]);\n" : clamp_value(bounds));
  return fixed(kernel.add("  store(value, output + at);\n"));
}

// `kept` is the input's shape with 1 on the reduced axes. An int8 kernel reads `fields`, a MeanRescale.
inline Launch mean(const TensorAt& input, const Shape& kept, Place fields, const TensorAt& output,
                   const Profile& profile) {
  Shape reduced = input.shape;
  for (int axis = 0; axis < kept.rank; ++axis) reduced.dims[axis] /= kept[axis];
  const Tile tile = profile.plain(kept.back());
  Kernel kernel(tile, kept.elements() / tile.lanes);
  kernel("KIND", kind_of(input.type))("COUNT", reduced.elements()).reads("input", input).writes(output);
  kernel.add(
      cat("  const int at = item * LANES;\n  Values value = 0;\n  for (int i = 0; i < COUNT; ++i) value += "
          "load(input + ",
          index_in(input.shape, "at", kept), " + ", index_in(input.shape, "i", reduced), ");\n"));
  if (is_quantized(input.type))
    kernel.reads("fields", "int", fields)
        .add("  value = to_range(rescale_by(value + fields[0], fields + 1), fields + 3);\n");
  else
    kernel.add("  value /= (float)COUNT;\n");
  return fixed(kernel.add("  store(value, output + at);\n"));
}

// One group per row. The int8 form follows SoftmaxNormalizer.
inline constexpr const char* softmax_row = R"(
  const int own = get_local_id(0);
  input += get_group_id(0) * DEPTH;
  output += get_group_id(0) * DEPTH;
  local Value largests[GROUP];
  local Sum sums[GROUP];
  Value largest = load_one(input);
  for (int i = own; i < DEPTH; i += GROUP) largest = max(largest, load_one(input + i));
  largests[own] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < GROUP; ++i) largest = max(largest, largests[i]);
  Sum sum = 0;
#if QUANTIZED
  for (int i = own; i < DEPTH; i += GROUP) sum += ((uint)exponentials[largest - input[i]] + 2048) >> 12;
#else
  for (int i = own; i < DEPTH; i += GROUP) sum += exp((load_one(input + i) - largest) * BETA);
#endif
  sums[own] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  for (int i = 0; i < GROUP; ++i) sum += sums[i];
#if QUANTIZED
  const int shift = 67 - (int)clz(sum);
  const int halved = (int)((((sum << clz(sum) << 1) >> 33) + 0x80000000UL) / 2);
  int estimate = 1515870810 + multiply_q31_(halved, -1010580540);
  for (int i = 0; i < 3; ++i)
    estimate += saturating_shift_left_(multiply_q31_(estimate, (1 << 29) - multiply_q31_(halved, estimate)), 2);
  const int reciprocal = saturating_shift_left_(estimate, 1);
  for (int i = own; i < DEPTH; i += GROUP) {
    const long share = multiply_q31_(reciprocal, exponentials[largest - input[i]]);
    output[i] = (char)(min((share + (1L << (shift - 1))) >> shift, 255L) - 128);
  }
#else
  for (int i = own; i < DEPTH; i += GROUP) store_one(exp((load_one(input + i) - largest) * BETA) / sum, output + i);
#endif
)";

inline Launch softmax(float beta, Place exponentials, const TensorAt& input, const TensorAt& output,
                      const Profile& profile) {
  const int depth = input.shape.back();
  const int group = profile.is_cpu ? 1 : clamp(depth / 4, 1, 64);
  const bool quantized = is_quantized(input.type);
  Kernel kernel({.group = group}, input.shape.elements() / depth * group);
  kernel("KIND", kind_of(input.type))("QUANTIZED", quantized)("Sum", quantized ? "ulong" : "float");
  kernel("DEPTH", depth)("GROUP", group)("BETA", literal(beta)).reads("input", input).writes(output);
  if (quantized) kernel.reads("exponentials", "int", exponentials);
  return fixed(kernel.add(softmax_row));
}

struct Response {
  int radius;
  float alpha;
  float beta;
  float k;
};

// Across `axis` of `image`.
inline Launch normalize(const Response& response, const Shape& image, int axis, const TensorAt& input,
                        const TensorAt& output) {
  Kernel kernel({.group = 64}, image.elements());
  kernel("OWN", coordinate("item", image, axis))("LENGTH", image[axis])("STRIDE",
                                                                        image.product(axis + 1, image.rank));
  kernel("RADIUS", response.radius)("ALPHA", literal(response.alpha))("POWER", literal(-response.beta))(
      "K", literal(response.k));
  return fixed(kernel.reads("input", input).writes(output).add(R"(
  const int own = OWN;
  float squares = 0;
  for (int i = -min(own, RADIUS); i <= min(LENGTH - 1 - own, RADIUS); ++i) {
    const float seen = load_one_f32(input + item + i * STRIDE);
    squares += seen * seen;
  }
  store_one_f32(load_one_f32(input + item) * pow(K + ALPHA * squares, POWER), output + item);
)"));
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
