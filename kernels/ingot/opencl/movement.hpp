// The kernels that only move elements.
#pragma once

#include "ingot/core/walk.hpp"
#include "ingot/opencl/prelude.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A tensor as rows, of which each has `stride` elements, and the part that starts at element `first`.
struct Columns {
  TensorAt tensor;
  int stride = 0;
  int first = 0;
};

inline Launch copy_rows(int rows, int length, const Columns& from, const Columns& to,
                        const Profile& profile) {
  const Tile tile = profile.plain(length);
  Kernel kernel(tile, rows * (length / tile.lanes));
  const auto index = [&](const Columns& side) {
    return cat("at / ", length, " * ", side.stride, " + at % ", length, " + ", side.first);
  };
  kernel("KIND", kind_of(to.tensor.type)).reads("input", from.tensor).writes(to.tensor);
  return fixed(kernel.add(cat("  const int at = item * LANES;\n  store(load(input + ", index(from),
                              "), output + ", index(to), ");\n")));
}

inline Launch walk(const Walk& loops, const TensorAt& input, const TensorAt& output, const Profile& profile) {
  const Tile tile = profile.plain(loops.strides[loops.rank - 1] == 1 ? loops.dims[loops.rank - 1] : 1);
  Kernel kernel(tile, output.shape.elements() / tile.lanes);
  kernel("KIND", kind_of(output.type)).reads("input", input).writes(output);
  kernel.add(cat("  int rest = item * LANES, source = ", loops.first, ";\n"));
  for (int axis = loops.rank - 1; axis >= 0; --axis)
    kernel.add(cat("  source += rest % ", loops.dims[axis], " * ", loops.strides[axis],
                   ";\n  rest /= ", loops.dims[axis], ";\n"));
  return fixed(kernel.add("  store(load(input + source), output + item * LANES);\n"));
}

// `value` is one element.
inline Launch pad(const TensorAt& input, const Shape& before, Place value, const TensorAt& output,
                  const Profile& profile) {
  const Tile tile = profile.plain(input.shape.back() == output.shape.back() ? output.shape.back() : 1);
  Kernel kernel(tile, output.shape.elements() / tile.lanes);
  kernel("KIND", kind_of(output.type))
      .reads("input", input)
      .reads("filler", kind_of(output.type), value)
      .writes(output);
  kernel.add("  const int at = item * LANES;\n  bool inside = true;\n  uint source = 0, own = 0;\n");
  for (int axis = 0; axis < output.shape.rank; ++axis) {
    kernel.add(cat("  own = ", coordinate("at", output.shape, axis), " - ", before[axis],
                   ";\n  inside = inside && own < ", input.shape[axis], ";\n  source = source * ",
                   input.shape[axis], " + own;\n"));
  }
  return fixed(kernel.add(R"(
  Values value = (Values)(load_one(filler));
  if (inside) value = load(input + source);
  store(value, output + at);
)"));
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
