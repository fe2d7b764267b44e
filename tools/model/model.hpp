// A model between an importer and the emitter. Every node has passed its layer's own checks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "model/layer.hpp"

namespace ingot::tool {

struct Scaling {
  float scale = 0;
  std::int32_t zero_point = 0;

  friend bool operator==(const Scaling&, const Scaling&) = default;
};

// The 8-bit values that a float constant was dequantized from: their scales, along `axis` if there are
// several, and their zero point as an int8.
struct Grid {
  std::vector<float> scales;
  std::int32_t zero_point = 0;
  int axis = 0;
};

struct ModelTensor : Scaling {
  std::string name;  // how the generated graph refers to it; only letters, digits and `_.:`
  TensorInfo info;
  std::string values;  // a constant's elements, little-endian
  std::vector<float> channel_scales;
  Grid grid;
  bool inherits_quantization = false;

  // No layer takes an empty tensor, but the arithmetic on shapes has them.
  [[nodiscard]] bool is_empty() const { return info.shape.elements() == 0; }
  [[nodiscard]] bool is_constant() const { return !values.empty() || is_empty(); }
  [[nodiscard]] Scaling scaling() const { return {scale, zero_point}; }
  [[nodiscard]] Quantization quantization() const { return {scale, zero_point, channel_scales}; }
};

struct ModelNode {
  std::string name;
  Layer layer;
  std::vector<int> inputs;
  std::vector<int> outputs;

  template <class Options>
  [[nodiscard]] const Options* as() const {
    return std::get_if<Options>(&layer);
  }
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
  std::vector<std::string> headers;  // that define its custom layers
  // Those that it was made from, beside its own.
  std::vector<std::filesystem::path> other_files{};

  [[nodiscard]] const ModelTensor& tensor(int id) const { return tensors.at(static_cast<std::size_t>(id)); }
};

// In the order of the generated header: a constant comes just before its first reader.
std::vector<int> declared_tensors(const Model& model);

}  // namespace ingot::tool
