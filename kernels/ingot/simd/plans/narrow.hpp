// The plan and the packer of simd/narrow.hpp.
#pragma once

#include "ingot/common/matrix.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// The direct kernel would leave half of each vector idle, and the input is deep enough to pay for adding
// lanes together.
constexpr bool suits_narrow(const MatrixKey& key, const Machine& machine) {
  const Window& window = key.window;
  return key.choice.is_usual() && !key.types.is_integer() && !key.depthwise && is_pointwise(window) &&
         window.output_channels <= min(machine.lanes / 2, 4) &&
         window.input_channels >= 8 * window.output_channels;
}

// An item of the weights is a vector of neighbouring ones for each output channel.
struct NarrowPlan : MatrixPlan {
  Window window;
  int depth_lanes;
  int rows;  // the pixels whose results fill four lanes

  constexpr NarrowPlan(const MatrixKey& key, const Machine& machine)
      : window(flattened(key.window)), depth_lanes(machine.lanes), rows(4 / window.output_channels) {
    const int depth = window.input_channels;
    // A partial load is slow beside a few whole ones.
    while (depth_lanes > 4 && depth % depth_lanes != 0 && depth < 4 * depth_lanes) depth_lanes /= 2;
    read_weights_of(key);
    use_vectors_for(window.output_channels, machine);
    panel_width = window.output_channels;
    panel_items = ceil_div(depth, depth_lanes);
    weights.word = Word::float32;
    weights.item_words = panel_width * depth_lanes;
    weights.alignment = 4 * depth_lanes;
    weights.cost = weights.item_words + 16;
    division = Division::of_window(window, rows, 1);
    name << "narrow f32 " << rows << "x" << panel_width;
  }

  constexpr void pack(const StoredWeights& stored, int item, auto* words, auto /*source*/) const {
    const int first = item * depth_lanes;
    for (int channel = 0; channel < panel_width; ++channel)
      stored.gather(channel * filter + first, 1, min(depth_lanes, filter - first),
                    words + channel * depth_lanes);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
