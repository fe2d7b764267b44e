// A model between an importer and the emitter. Every node has passed its layer's own checks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ingot/core/numbers.hpp"
#include "ingot/core/tensor.hpp"

namespace ingot::tool {

struct ModelTensor {
  std::string name;  // how the generated graph refers to it; only letters, digits and `_.:`
  TensorInfo info;
  std::string values;  // a constant's elements, little-endian
  float scale = 0;
  std::int32_t zero_point = 0;
  std::vector<float> channel_scales;
  bool inherits_quantization = false;

  [[nodiscard]] bool is_constant() const { return !values.empty(); }
  [[nodiscard]] Quantization quantization() const { return {scale, zero_point, channel_scales}; }
};

struct ModelNode {
  std::string name;
  std::string layer;  // as C++ spells it
  std::vector<int> inputs;
  std::vector<int> outputs;
};

// An input or output of the graph.
struct Port {
  int tensor = 0;
  std::string label;  // its name in the model's file
};

struct Model {
  std::vector<ModelTensor> tensors;
  std::vector<ModelNode> nodes;  // each after those that it reads
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  [[nodiscard]] const ModelTensor& tensor(int id) const { return tensors.at(static_cast<std::size_t>(id)); }
};

}  // namespace ingot::tool
