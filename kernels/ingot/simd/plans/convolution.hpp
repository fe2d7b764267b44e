// The plan and the packer of simd/convolution.hpp.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/simd/plans/sparse.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct ConvolutionPlan : MatrixPlan {
  Window window;
  int pixels = 1;
  int runs_per_row = 1;  // of operands that lie together in a kernel row
  int run_length = 1;
  int run_steps = 1;
  DotStep dot{};
  TiledArea area{};
  Tile tile{};
  bool staged = false;
  int row_length = 1;  // of the input as the tile reads it
  int band = 1;        // in pixels
  // 8 bits cannot hold a weight without its zero point. That then multiplies the sum of each pixel's
  // operands.
  bool corrects = false;
  std::size_t corrections_at = 0;
  SparsePlan sparse{};
  std::size_t sparse_at = 0;

  constexpr ConvolutionPlan(const MatrixKey& key, const Machine& machine) : window(flattened(key.window)) {
    const WindowAxis& y = window.y;
    const WindowAxis& x = window.x;
    read_weights_of(key);
    use_vectors_for(window.output_channels, machine);
    pixels = y.output * x.output;
    runs_per_row = x.dilation == 1 ? 1 : x.taps;
    run_length = window.input_channels * x.taps / runs_per_row;
    // With few pixels the weights' size decides the speed; with many, not having to widen them does.
    dot = DotStep::of(machine, key.types.is_integer(), pixels < 4, run_length);
    zero_in_bias = dot.zero_in_bias;
    excess = dot.excess;
    run_steps = ceil_div(run_length, dot.group);
    area = {pixels, ceil_div(window.output_channels, lanes), x.output == 1 || y.output == 1 ? 0 : x.output};
    tile = choose_tile(dot, area, key.choice);
    panel_width = tile.vectors * lanes;
    panel_items = y.taps * runs_per_row * run_steps;
    weights = dot.panel_step(lanes, tile.vectors, machine);
    weights.cost = (dot.parts == 1 ? 1 : 3) * weights.item_words + 16;

    staged = dot.converts || run_length % dot.group != 0 || y.padded() || x.padded();
    row_length = (staged ? x.reach(x.output) : x.input) * window.input_channels;
    if (key.choice.method != KernelMethod::dense)
      sparse = SparsePlan(key, machine, dot, tile, pixels, y.taps * runs_per_row, run_steps);
    band = choose_band(machine);
    // A run may be read up to its last step's end, where the weights are zero.
    const std::size_t staged_bytes = staged ? band_bytes(band) + (dot.group - 1) * dot.activation_bytes : 0;
    corrects = key.types.has_weight_zero_point() && dot.weight == Word::int8;
    corrections_at = round_up<std::size_t>(staged_bytes, 4);
    scratch_bytes = corrects ? corrections_at + sizeof(std::int32_t) * band : staged_bytes;
    sparse_at = machine.aligned(scratch_bytes);
    if (sparse.rows > 0) scratch_bytes = sparse_at + sparse.scratch_bytes(band);
    division =
        Division::of_window(window, tile.rows, ceil_div(window.output_channels, sparse.panels * panel_width));
    name << (key.choice.method == KernelMethod::dense ? "dense " : "")
         << (window.taps() == 1 ? "gemm " : "conv ") << dot.name << " " << tile.rows << "x" << panel_width;
  }

  constexpr void pack(StoredWeights stored, int item, auto* words, auto /*source*/) const {
    stored.converted = stored.converted && !corrects;
    const int first_channel = item / panel_items * panel_width;
    const int run = item % panel_items / run_steps;
    const int within = item % run_steps * dot.group;
    const int count = min(panel_width, window.output_channels - first_channel);
    // The lanes' weights are evenly spaced across the whole panel, or else within each vector.
    const int spacing = dot.place(1, 0);
    const int span = spacing == dot.group ? panel_width : lanes;
    for (int i = 0; i < dot.group && within + i < run_length; ++i) {
      for (int first = 0; first < count; first += span) {
        stored.gather((first_channel + first) * channel_stride + (run * run_length + within + i) * tap_stride,
                      channel_stride, min(span, count - first), words + first * dot.group + dot.place(0, i),
                      spacing);
      }
    }
  }

 private:
  [[nodiscard]] constexpr std::size_t band_bytes(int count) const {
    const int width = window.x.output;
    const int straddled = count % width == 0 ? count / width : (count - 2 + width) / width + 1;
    return static_cast<std::size_t>(window.y.reach(min(straddled, window.y.output))) * row_length *
           dot.activation_bytes;
  }

  // A band has as many pixels as keep its input in the first-level cache, and enough to pay for streaming
  // weights that do not fit there.
  [[nodiscard]] constexpr int choose_band(const Machine& machine) const {
    const bool streams =
        std::int64_t{panel_items} * dot.group * window.output_channels * bytes_of(dot.weight) >
        machine.l1_bytes;
    const std::size_t budget = staged ? machine.l1_bytes / 2 - 192 : machine.l1_bytes;
    const auto is_too_large = [&](int count) {
      return band_bytes(count) > band_bytes(streams ? 36 : tile.rows) &&
             band_bytes(count) + (staged ? sparse.scratch_bytes(count) : 0) > budget;
    };
    int count = round_up(min(pixels, 2048), tile.rows);
    while (count > tile.rows && is_too_large(count)) count -= tile.rows;
    return count;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
