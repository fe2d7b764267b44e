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

// Whatever adds to it throws a Refusal if it cannot. References to tensors and nodes stay valid.
// Only one argument of a call may add nodes: compilers differ in their order, on which weight files depend.
class ModelBuilder {
 public:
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

  [[nodiscard]] const ModelTensor& operator[](int id) const { return tensors_.at(id).tensor; }
  [[nodiscard]] const Shape& shape(int id) const { return (*this)[id].info.shape; }
  [[nodiscard]] ElementType type(int id) const { return (*this)[id].info.type; }
  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }

  // Null for an input or a constant.
  [[nodiscard]] ModelNode* producer(int id) { return tensors_.at(id).producer; }
  template <class Options>
  [[nodiscard]] ModelNode* producer_of_kind(int id) {
    return producer(id) != nullptr && producer(id)->as<Options>() != nullptr ? producer(id) : nullptr;
  }
  // During `rewrite`: whether nothing but the node at hand reads it.
  [[nodiscard]] bool has_one_use(int id) const { return tensors_.at(id).uses <= 1; }

  void set_outputs(std::vector<Port> outputs);

  // Shows each node to `rule`, in order. It may give the tensor that replaces the node's one output.
  using Rule = std::optional<int> (*)(ModelBuilder&, const ModelNode&);
  void rewrite(Rule rule);

  Model finish() &&;

 private:
  struct Entry {
    ModelTensor tensor;
    ModelNode* producer = nullptr;
    int uses = 0;
  };

  void append(ModelNode node);
  // Drops the nodes that nothing needs, and moves each Assign up to its operands.
  std::vector<ModelNode> take_needed_nodes();

  std::deque<Entry> tensors_;
  std::deque<ModelNode> nodes_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::string scope_ = "node";
  // Equal rearrangements and conversions of one tensor are one node.
  std::map<std::pair<int, std::string>, int> known_;
};

}  // namespace ingot::tool
