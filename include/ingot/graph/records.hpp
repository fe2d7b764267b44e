// A graph as plain arrays, which is all that the passes see of it.
#pragma once

#include <cstdint>

#include "ingot/core/workload.hpp"
#include "ingot/graph/array.hpp"
#include "ingot/graph/graph.hpp"

namespace ingot::inline INGOT_ISA::detail {

// What is wrong with a model. Passes hand on the first one that they meet, and do nothing else.
struct Problem {
  const char* reason = "";
  int node = -1;
  const char* quoted = "";  // a name that follows the reason
  bool show_inputs = false;

  [[nodiscard]] constexpr bool found() const { return reason[0] != '\0'; }
};

struct NodeRecord {
  int first_input = 0;   // into GraphView::sources
  int first_output = 0;  // a node's outputs are consecutive tensors
  int length = -1;       // the tensor that it is Within
};

struct TensorRecord {
  int producer = 0;
  int use_count = 0;
  int last_user = -1;
};

struct GraphSize {
  int nodes = 0;
  int edges = 0;
  int tensors = 0;
  int inputs = 0;
  int outputs = 0;
};

struct GraphView {
  GraphSize size{};
  const Declaration* declarations = nullptr;
  const NodeRecord* nodes = nullptr;
  const int* sources = nullptr;  // the tensor that each input of each node reads
  const TensorRecord* uses = nullptr;
  const int* order = nullptr;  // every node after those that it reads
  const TensorInfo* tensors = nullptr;
  const int* output_nodes = nullptr;

  [[nodiscard]] constexpr int source(int node, int input) const {
    return sources[nodes[node].first_input + input];
  }
  [[nodiscard]] constexpr const Declaration& producer(int tensor) const {
    return declarations[uses[tensor].producer];
  }
  [[nodiscard]] constexpr int output_tensor(int index) const { return source(output_nodes[index], 0); }
  [[nodiscard]] constexpr std::int64_t macs(int node) const {
    const LayerRecord& layer = *declarations[node].layer;
    return layer.macs(layer, inputs(node), tensors[nodes[node].first_output]);
  }
  [[nodiscard]] constexpr bool is_constant(int tensor) const {
    return producer(tensor).kind == NodeKind::constant;
  }
  [[nodiscard]] constexpr Inputs inputs(int node) const {
    return {tensors, sources + nodes[node].first_input, declarations[node].input_count};
  }

  [[nodiscard]] constexpr NodeView view(int node) const {
    NodeView result{declarations[node].layer->traits, inputs(node), tensors[nodes[node].first_output]};
    for (int i = 0; i < result.inputs.count && i < 64; ++i) {
      if (is_constant(result.inputs.ids[i])) result.constants |= std::uint64_t{1} << i;
    }
    return result;
  }
};

// Finds an index by its name's hash.
template <int Capacity>
class NameTable {
 public:
  // False if the name is there already.
  constexpr bool insert(std::uint64_t hash, int index) {
    Slot& slot = slots_[locate(hash)];
    if (slot.occupant != 0) return false;
    slot = {hash, index + 1};
    return true;
  }
  // -1 if it is not there.
  [[nodiscard]] constexpr int find(std::uint64_t hash) const { return slots_[locate(hash)].occupant - 1; }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    int occupant = 0;
  };
  static constexpr std::uint64_t size = 2 * Capacity + 1;

  [[nodiscard]] constexpr std::uint64_t locate(std::uint64_t hash) const {
    std::uint64_t at = hash % size;
    while (slots_[at].occupant != 0 && slots_[at].hash != hash) at = (at + 1) % size;
    return at;
  }

  Slot slots_[size] = {};
};

}  // namespace ingot::inline INGOT_ISA::detail
