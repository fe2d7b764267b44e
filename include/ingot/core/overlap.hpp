// How far an output may reach into the input that it is computed from.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA {

// A kernel that works from first to last needs its output to start at least `below` bytes below its
// input. One that works from last to first needs it `above` bytes above. A workload that declares an
// Overlap must do both, and chooses by the addresses that it gets.
struct Overlap {
  bool allowed = false;
  std::size_t below = 0;
  std::size_t above = 0;
};

namespace detail {

inline bool runs_backward(const void* input, const void* output) {
  return reinterpret_cast<std::uintptr_t>(output) >= reinterpret_cast<std::uintptr_t>(input);
}

// Describes a kernel that computes the output row by row. It may write `ahead` pixels past the current row.
constexpr Overlap window_overlap(const Window& window, std::size_t element_bytes, int ahead) {
  const WindowAxis& y = window.y;
  const std::int64_t input_row = std::int64_t{window.x.input} * window.input_channels;
  const std::int64_t output_row = std::int64_t{window.x.output} * window.output_channels;
  std::int64_t below = 0;
  std::int64_t above = 0;
  // Both distances are linear in the row, except where an end of the window meets an edge of the image.
  const int ends[] = {0, y.span(), -y.input, y.span() - y.input, y.before, y.before - y.output * y.stride};
  for (const std::int64_t item : {0, window.batch - 1}) {
    for (const int end : ends) {
      for (const int side : {0, 1}) {
        const int row = clamp((y.before - end) / y.stride + side, 0, y.output - 1);
        const std::int64_t written = (item * y.output + row) * output_row;
        const auto read = [&](int offset) {
          return (item * y.input + clamp(y.source(row, 0) + offset, 0, y.input)) * input_row;
        };
        below = max(below, written + output_row - read(0));
        above = max(above, read(y.span()) - written);
      }
    }
  }
  const std::int64_t slack = std::int64_t{ahead} * window.output_channels;
  return {true, static_cast<std::size_t>(below + slack) * element_bytes,
          static_cast<std::size_t>(above + slack) * element_bytes};
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
