// Follows, through a hand-written graph, how each tensor's order differs from that of its twin in PyTorch.
// Images are channels-last here and channels-first there, which matters wherever one is flattened.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "ingot/graph/records.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct FeatureOrder {
  enum Kind : std::uint8_t {
    same,
    image,      // its last axis is PyTorch's second
    flattened,  // its last axis is a whole image of `channels`
    unclear,    // its last axis mixes channels with something else
    dense,      // the result of a fully connected layer
    unfolded,   // such a result, cut into rows that PyTorch would take for the planes of channels
  };
  Kind kind = same;
  int channels = 1;

  // Returns the order of an image of this shape, when it is read in rows of `depth`.
  static FeatureOrder of_rows(const Shape& image, int depth) {
    const int channels = image.back();
    if (depth == channels) return {Kind::image};
    if (channels == 1) return {};
    return {depth == image.product(1, image.rank) ? flattened : unclear, channels};
  }
};

inline bool works_on_images(std::string_view layer) {
  return layer.ends_with("2d") || layer.ends_with("3d") || layer.starts_with("Resize");
}

inline FeatureOrder order_after(std::string_view layer, FeatureOrder order, const Shape& input,
                                const Shape& output) {
  using enum FeatureOrder::Kind;
  if (layer == "FullyConnected") return {dense};
  if (layer == "Transpose" || layer == "MatMul" || layer == "Rnn" || layer == "Gru" || layer == "Lstm")
    return {};
  if (input.rank == 0 || output.rank == 0) return {};
  if (output.back() == input.back() || order.kind == same) return order;
  if (order.kind == flattened || order.kind == unclear) return {unclear};
  if (layer != "Reshape") return output.rank == input.rank ? order : FeatureOrder{};
  if (order.kind == image) return FeatureOrder::of_rows(input, output.back());
  return output.back() > 1 ? FeatureOrder{unfolded} : FeatureOrder{};
}

// Returns one entry for each tensor. `is_channels_first` has one for each node.
inline std::vector<FeatureOrder> feature_orders(const GraphView& graph, const bool* is_channels_first) {
  std::vector<FeatureOrder> orders(graph.size.tensors);
  for (const int node : std::span(graph.order, graph.size.nodes)) {
    const Declaration& declared = graph.declarations[node];
    if (declared.kind != NodeKind::layer || is_channels_first[node]) continue;
    for (int port = 0; port < declared.output_count; ++port) {
      const int output = graph.nodes[node].first_output + port;
      FeatureOrder& order = orders[output];
      if (works_on_images(declared.type())) order = {FeatureOrder::image};
      for (int i = 0; i < declared.input_count && !works_on_images(declared.type()); ++i) {
        const int input = graph.source(node, i);
        const FeatureOrder own = order_after(declared.type(), orders[input], graph.tensors[input].shape,
                                             graph.tensors[output].shape);
        if (order.kind == FeatureOrder::same ||
            (order.kind == FeatureOrder::dense && own.kind != FeatureOrder::same))
          order = own;
      }
    }
  }
  return orders;
}

}  // namespace ingot::inline INGOT_ISA::detail
