// Builds a Model node by node, with the same shape rules and checks that the compiler will apply.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/constants.hpp"

namespace ingot::tool {

using Ids = std::vector<int>;

// Throws an Error if a layer refuses the model's numbers. Gives each tensor that inherits its scale its
// input's.
void check_numbers(Model& model);

// Whatever adds to it throws a Refusal if it cannot. References to tensors and nodes stay valid.
// Only one argument of a call may add nodes: compilers differ in their order, on which weight files depend.
class ModelBuilder {
 public:
  explicit ModelBuilder(int level = corrected_level) : level_(level) {}
  [[nodiscard]] int level() const { return level_; }

  // Once an input has an open dimension, the importer brackets each operator, and passes its inputs through
  // `read`. Constants that come from sizes are then marked, and large weights are never folded with them.
  void track_shapes() { tracks_shapes_ = level_ >= portable_level; }
  void begin_operator() { operator_ = {static_cast<int>(tensors_.size()), nodes_.size()}; }
  int read(int id);
  void end_operator();
  // Notes that a constant's values went into the graph, or into other weights, so that a weight file must
  // have been made with the same.
  void settle(int id);

  // What the next nodes and constants are named after. `finish` makes the names unique.
  void set_scope(std::string name) { scope_ = name.empty() ? "tensor" : std::move(name); }
  [[nodiscard]] const std::string& scope() const { return scope_; }

  int add_input(ModelTensor tensor, const std::string& label);
  int add_constant(ModelTensor tensor, const char* role = "constant");
  // Stands in for the result of a refused operator, so that the operators after it are checked too.
  int add_placeholder(ModelTensor tensor);

  // A quantized output without a scaling gets input 0's. A layer of constants becomes a constant.
  Ids add_all(const Layer& layer, const Ids& inputs, const std::vector<Scaling>& scalings = {});
  int add(const Layer& layer, const Ids& inputs, Scaling scaling = {}) {
    return add_all(layer, inputs, {scaling}).front();
  }
  // Adds a node that has been checked already, and whose outputs exist.
  void append(ModelNode node);

  [[nodiscard]] const ModelTensor& operator[](int id) const { return tensors_.at(id).tensor; }
  [[nodiscard]] const Shape& shape(int id) const { return (*this)[id].info.shape; }
  [[nodiscard]] ElementType type(int id) const { return (*this)[id].info.type; }
  // Returns an axis's real length.
  [[nodiscard]] Formula length(int id, int axis) const {
    const Lengths& own = (*this)[id].lengths;
    return own.contains(axis) ? own.at(axis) : Formula(shape(id)[axis]);
  }
  [[nodiscard]] bool varies(int id) const { return !(*this)[id].lengths.empty(); }
  [[nodiscard]] bool varies(int id, int axis) const { return (*this)[id].lengths.contains(axis); }
  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }
  [[nodiscard]] const ModelNode& node(std::size_t index) const { return nodes_.at(index); }

  // Null for an input or a constant.
  [[nodiscard]] ModelNode* producer(int id) { return tensors_.at(id).producer; }
  template <class Options>
  [[nodiscard]] ModelNode* producer_of_kind(int id) {
    return producer(id) != nullptr && producer(id)->as<Options>() != nullptr ? producer(id) : nullptr;
  }
  // During `rewrite`: whether nothing but the node at hand reads it.
  [[nodiscard]] bool has_one_use(int id) const { return tensors_.at(id).uses <= 1; }

  [[nodiscard]] int uses(int id) const { return tensors_.at(id).uses; }

  void set_outputs(std::vector<Port> outputs);
  [[nodiscard]] const std::vector<Port>& outputs() const { return outputs_; }
  [[nodiscard]] std::vector<Port>& inputs() { return inputs_; }

  Symbols symbols;
  // Rewrites hand these on. One that changes a tensor's values in place must erase its entry.
  Origins origins;
  // From now on new nodes compute on whole tensors, and have no lengths unless they replace a node that has.
  void stop_following_lengths() { follows_lengths_ = false; }

  // Shows each node to `rule`, in order. It may give the tensor that replaces the node's one output.
  using Rule = std::optional<int> (*)(ModelBuilder&, const ModelNode&);
  void rewrite(Rule rule);
  // The same for every node, which `change` may also alter.
  void edit(const std::function<std::optional<int>(ModelNode&)>& change);

  Model finish() &&;

 private:
  struct Entry {
    ModelTensor tensor;
    ModelNode* producer = nullptr;
    int uses = 0;
  };

  // What the operator at hand has read.
  struct Reading {
    int first_tensor = 0;
    std::size_t first_node = 0;
    bool has_activations = false;
    bool has_sizes = false;
    bool has_weights = false;
    Ids others{};  // constants
  };

  void fold_constants(const Layer& layer, const std::vector<const ModelTensor*>& operands,
                      ModelTensor& output) const;
  void trace_origin(const ModelNode& node);
  // Drops the nodes that nothing needs, and moves each Assign up to its operands.
  std::vector<ModelNode> take_needed_nodes();

  int level_;
  bool tracks_shapes_ = false;
  bool follows_lengths_ = true;
  Reading operator_;
  std::set<std::uint64_t> settings_;
  std::deque<Entry> tensors_;
  std::deque<ModelNode> nodes_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::string scope_ = "node";
  // Equal rearrangements and conversions of one tensor are one node.
  std::map<std::pair<int, std::string>, int> known_;
};

}  // namespace ingot::tool
