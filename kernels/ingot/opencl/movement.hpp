// The kernels that only move elements.
#pragma once

#include "ingot/core/walk.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A kernel with `at`, the first of its `elements`, whose vectors do not straddle a run of `length`.
inline Kernel moving(const TensorAt& input, const TensorAt& output, int elements, int length, bool is_aligned,
                     const Profile& profile) {
  const Tile tile = profile.plain(length);
  Kernel kernel(tile, elements / tile.lanes);
  kernel("Values", cat(register_type(output.bits().type), "$"));
  kernel.reads("input", input.bits(), is_aligned).writes("output", output.bits(), is_aligned);
  return kernel.add("  const int at = item * LANES;\n");
}

// A tensor as rows, of which each has `stride` elements, and the part that starts at element `first`.
struct Columns {
  TensorAt tensor;
  int stride = 0;
  int first = 0;
};

inline Kernel copy_rows(int rows, int length, const Columns& from, const Columns& to,
                        const Profile& profile) {
  const bool is_aligned =
      (from.stride | from.first | to.stride | to.first) % profile.plain(length).lanes == 0;
  Kernel kernel = moving(from.tensor, to.tensor, rows * length, length, is_aligned, profile);
  kernel.size("LENGTH", length).size("FROM_STRIDE", from.stride).size("FROM_FIRST", from.first);
  return kernel.size("TO_STRIDE", to.stride).size("TO_FIRST", to.first).add(R"(
  const int row = at / LENGTH, column = at - row * LENGTH;
  store_output(load_input(row * FROM_STRIDE + FROM_FIRST + column), row * TO_STRIDE + TO_FIRST + column);
)");
}

inline Kernel copy(const TensorAt& from, const TensorAt& to, const Profile& profile) {
  const int length = from.shape.elements();
  return copy_rows(1, length, {from, length}, {to, length}, profile);
}

inline Kernel walk(const Walk& loops, const TensorAt& input, const TensorAt& output, const Profile& profile) {
  const int inner = loops.rank - 1;
  const int length = loops.strides[inner] == 1 ? loops.dims[inner] : 1;
  int steps = loops.first;
  for (int axis = 0; axis < inner; ++axis) steps |= loops.strides[axis];
  Kernel kernel = moving(input, output, output.shape.elements(), length,
                         steps % profile.plain(length).lanes == 0, profile);
  kernel.size("FIRST", loops.first).add("  int rest = at, source = FIRST;\n");
  for (int axis = inner; axis >= 0; --axis)
    kernel.add(cat("  source += rest % ", loops.dims[axis], " * ", loops.strides[axis],
                   ";\n  rest /= ", loops.dims[axis], ";\n"));
  return kernel.add("  store_output(load_input(source), at);\n");
}

// Finishes a kernel `moving`, whose code has set `source`. Where that is negative, it stores `filler`.
inline Kernel take_or_fill(Kernel kernel, const TensorAt& filler) {
  return kernel.reads("filler", filler.bits()).add(R"(
  Values value = (Values)(one_filler(0));
  if (source >= 0) value = load_input(source);
  store_output(value, at);
)");
}

inline Kernel pad(const TensorAt& input, const Shape& before, const TensorAt& filler, const TensorAt& output,
                  const Profile& profile) {
  const int length = input.shape.back() == output.shape.back() ? output.shape.back() : 1;
  Kernel kernel = moving(input, output, output.shape.elements(), length, true, profile);
  kernel.add("  bool inside = true;\n  uint place = 0, own = 0;\n");
  for (int axis = 0; axis < output.shape.rank; ++axis) {
    kernel.add(cat("  own = ", coordinate("at", output.shape, axis), " - ", before[axis],
                   ";\n  inside = inside && own < ", input.shape[axis], ";\n  place = place * ",
                   input.shape[axis], " + own;\n"));
  }
  return take_or_fill(kernel.add("  const int source = inside ? (int)place : -1;\n"), filler);
}

// `sources` has the place in the input of each run of the output, or -1 for `filler`.
inline Kernel remap(const TensorAt& input, Place sources, int run, const TensorAt& filler,
                    const TensorAt& output, const Profile& profile) {
  Kernel kernel = moving(input, output, output.shape.elements(), run, true, profile);
  kernel("RUN", run).reads("sources", "int", sources);
  return take_or_fill(
      kernel.add("  const int source = sources[at / RUN] < 0 ? -1 : sources[at / RUN] + at % RUN;\n"),
      filler);
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
