// A model as the records that the passes take. Its nodes and tensors have the numbers that the compiler gives
// those of the generated header.
#pragma once

#include <deque>
#include <vector>

#include "ingot/graph/records.hpp"
#include "model/model.hpp"

namespace ingot::tool {

class Records {
 public:
  // `model` must outlive this.
  explicit Records(const Model& model);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  detail::GraphView graph;

  // Returns null for an input, a constant or an output.
  [[nodiscard]] const Layer* layer(int node) const;
  [[nodiscard]] OperandNumbers numbers(const int* inputs, int first_output) const {
    return {numbers_.data(), identity_.data(), inputs, first_output};
  }

 private:
  struct BoundLayer : detail::LayerRecord {
    const Layer* layer;
  };

  void declare(const detail::Declaration& declaration, const std::vector<int>& inputs,
               const std::vector<int>& outputs);
  void declare_constant(int id);

  const Model* model_;
  std::vector<int> place_of_;  // of each of the model's tensors, or -1
  std::deque<BoundLayer> layers_;
  std::vector<detail::Declaration> declarations_;
  std::vector<detail::NodeRecord> nodes_;
  std::vector<int> sources_;
  std::vector<detail::TensorRecord> uses_;
  std::vector<TensorInfo> tensors_;
  std::vector<Numbers> numbers_;
  std::vector<int> output_nodes_;
  std::vector<int> identity_;  // 0, 1, 2 and so on
};

}  // namespace ingot::tool
