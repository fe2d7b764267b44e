// How a workload computes a part of its output. Threads and pipelines are both built on this.
#pragma once

#include <cstddef>

#include "ingot/core/window.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct Range {
  int begin = 0;
  int end = 0;

  // Cuts `length` into `count` nearly equal pieces, and returns piece `index`.
  static constexpr Range piece(int length, int index, int count) {
    const auto at = [&](std::int64_t i) { return static_cast<int>(length * i / count); };
    return {at(index), at(index + 1)};
  }
};

// Kernels take either of these. A value does not depend on the part that it is computed in.
struct Part {
  Range row_block_range;
  Range panel_range;
  int real_elements = INT32_MAX;  // of the output: a kernel may skip the others

  [[nodiscard]] constexpr Range row_blocks(int /*count*/) const { return row_block_range; }
  [[nodiscard]] constexpr Range panels(int /*count*/) const { return panel_range; }
};
struct Whole {
  static constexpr int real_elements = INT32_MAX;
  static constexpr Range row_blocks(int count) { return {0, count}; }
  static constexpr Range panels(int count) { return {0, count}; }
};

// The output is a series of row blocks, the last of which may be short. Each may be cut again, into panels of
// channels. Lengths are in elements.
struct Division {
  int elements = 0;  // 0 for a workload that runs only whole
  int row_block = 1;
  // `rows` says which rows of input 0 an output row reads. If `input_row` is 0, it may read any of them.
  WindowAxis rows{};
  int input_row = 0;
  int output_row = 1;
  int panels = 1;

  // Each `output_row` reads one `input_row`.
  static constexpr Division of_rows(int count, int input_row, int output_row, int rows_per_row_block = 1) {
    return {count * output_row,
            min(rows_per_row_block, count) * output_row,
            {count, count},
            input_row,
            output_row};
  }

  // In a batch the row blocks are images.
  static constexpr Division of_window(const Window& window, int pixels_per_row_block, int panels = 1) {
    const int input_row = window.x.input * window.input_channels;
    const int output_row = window.x.output * window.output_channels;
    const int image = window.y.output * output_row;
    Division result{image,
                    min(pixels_per_row_block, window.y.output * window.x.output) * window.output_channels,
                    window.y, input_row, output_row};
    if (window.batch > 1) result = of_rows(window.batch, window.y.input * input_row, image);
    result.panels = panels;
    return result;
  }

  [[nodiscard]] constexpr int row_blocks() const { return ceil_div(elements, row_block); }
  [[nodiscard]] constexpr int start_of(int row_block_index) const {
    return min(row_block_index * row_block, elements);
  }
  [[nodiscard]] constexpr Range span_of(Range own) const { return {start_of(own.begin), start_of(own.end)}; }

  // Returns the elements of input 0 that these row blocks read.
  [[nodiscard]] constexpr Range reads(Range own) const {
    const int top = rows.source(start_of(own.begin) / output_row, 0);
    const int bottom = rows.source((start_of(own.end) - 1) / output_row, 0) + rows.span();
    return {clamp(top, 0, rows.input) * input_row, clamp(bottom, 0, rows.input) * input_row};
  }

  // Returns the most elements that `count` row blocks in a row can read.
  [[nodiscard]] constexpr int most_read(int count) const {
    const int length = start_of(count);
    const int straddled = row_block % output_row == 0 ? length / output_row : (length - 2) / output_row + 2;
    return min(rows.reach(min(straddled, rows.output)), rows.input) * input_row;
  }
};

// Returns the rows or pixels of image `item` that belong to `part`. An image has `count` of them, and a row
// block has `per_row_block`.
template <int Batch>
constexpr Range units_of_item(const auto& part, int item, int count, int per_row_block) {
  const Range own = part.row_blocks(Batch == 1 ? ceil_div(count, per_row_block) : Batch);
  if (Batch > 1) return {0, item >= own.begin && item < own.end ? count : 0};
  return {own.begin * per_row_block, min(own.end * per_row_block, count)};
}

// Returns the output rows that belong to `part`, counted through all images. A row block is one row here.
template <Window Geometry>
constexpr Range lines_of(const auto& part) {
  constexpr int per_row_block = Geometry.batch > 1 ? Geometry.y.output : 1;
  const Range own = part.row_blocks(Geometry.batch * Geometry.y.output / per_row_block);
  return {own.begin * per_row_block, own.end * per_row_block};
}

// A workload that hides its base's `run` with a plain one is not divisible.
template <class Work>
concept Divisible = requires(std::nullptr_t arguments) {
  Work::division;
  Work::run(arguments, Part{});
};

}  // namespace ingot::inline INGOT_ISA::detail
