// How a workload computes a part of its output. Threads and pipelines are both built on this.
#pragma once

#include <cstddef>

#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct Range {
  int begin = 0;
  int end = 0;

  // Piece `index` of `count` nearly equal ones.
  static constexpr Range piece(int length, int index, int count) {
    const auto at = [&](std::int64_t i) { return static_cast<int>(length * i / count); };
    return {at(index), at(index + 1)};
  }
};

// Kernels take either of these. A value does not depend on the part that it is computed in.
struct Part {
  Range grain_range;
  Range panel_range;

  [[nodiscard]] constexpr Range grains(int /*count*/) const { return grain_range; }
  [[nodiscard]] constexpr Range panels(int /*count*/) const { return panel_range; }
};
struct Whole {
  static constexpr Range grains(int count) { return {0, count}; }
  static constexpr Range panels(int count) { return {0, count}; }
};

// The output is a series of grains, the last of which may be short. Each may be cut again, into panels of
// channels. Lengths are in elements.
struct Division {
  int elements = 0;  // 0 for a workload that runs only whole
  int grain = 1;
  // Rows of the output read the rows of input 0 that `rows` says. Without an `input_row` they read any.
  WindowAxis rows{};
  int input_row = 0;
  int output_row = 1;
  int panels = 1;

  // Each `output_row` reads one `input_row`.
  static constexpr Division of_rows(int count, int input_row, int output_row, int rows_per_grain = 1) {
    return {
        count * output_row, min(rows_per_grain, count) * output_row, {count, count}, input_row, output_row};
  }

  // In a batch the grains are images.
  static constexpr Division of_window(const Window& window, int pixels_per_grain, int panels = 1) {
    const int input_row = window.x.input * window.input_channels;
    const int output_row = window.x.output * window.output_channels;
    const int image = window.y.output * output_row;
    Division result{image, min(pixels_per_grain, window.y.output * window.x.output) * window.output_channels,
                    window.y, input_row, output_row};
    if (window.batch > 1) result = of_rows(window.batch, window.y.input * input_row, image);
    result.panels = panels;
    return result;
  }

  [[nodiscard]] constexpr int grains() const { return ceil_div(elements, grain); }
  [[nodiscard]] constexpr int start_of(int grain_index) const { return min(grain_index * grain, elements); }
  [[nodiscard]] constexpr Range span_of(Range own) const { return {start_of(own.begin), start_of(own.end)}; }

  // The elements of input 0 that some grains read.
  [[nodiscard]] constexpr Range reads(Range own) const {
    const int top = rows.source(start_of(own.begin) / output_row, 0);
    const int bottom = rows.source((start_of(own.end) - 1) / output_row, 0) + rows.span();
    return {clamp(top, 0, rows.input) * input_row, clamp(bottom, 0, rows.input) * input_row};
  }

  // The most that `reads` gives for so many grains.
  [[nodiscard]] constexpr int most_read(int count) const {
    const int length = start_of(count);
    const int straddled = grain % output_row == 0 ? length / output_row : (length - 2) / output_row + 2;
    return min(rows.reach(min(straddled, rows.output)), rows.input) * input_row;
  }
};

// Of a kernel that goes through `count` units of an image, some to a grain: those of `item` that are in
// `part`.
template <int Batch>
constexpr Range units_of_item(const auto& part, int item, int count, int per_grain) {
  const Range own = part.grains(Batch == 1 ? ceil_div(count, per_grain) : Batch);
  if (Batch > 1) return {0, item >= own.begin && item < own.end ? count : 0};
  return {own.begin * per_grain, min(own.end * per_grain, count)};
}

// The output rows of all images that are in `part`, of a kernel whose grain is a row.
template <Window Geometry>
constexpr Range lines_of(const auto& part) {
  constexpr int per_grain = Geometry.batch > 1 ? Geometry.y.output : 1;
  const Range own = part.grains(Geometry.batch * Geometry.y.output / per_grain);
  return {own.begin * per_grain, own.end * per_grain};
}

// A workload that hides its base's `run` with a plain one is not divisible.
template <class Work>
concept Divisible = requires(std::nullptr_t arguments) {
  Work::division;
  Work::run(arguments, Part{});
};

}  // namespace ingot::inline INGOT_ISA::detail
