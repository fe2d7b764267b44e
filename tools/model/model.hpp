// A model between an importer and the emitter. Every node has passed its layer's own checks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "io/port_length.hpp"
#include "model/layer.hpp"
#include "model/level.hpp"
#include "model/origin.hpp"
#include "model/tuning.hpp"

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
  int bits = 8;
};

// The operands of a BlockwiseMatMul that would give a matrix of floats.
struct Blocks {
  BlockwiseOptions options;
  std::vector<std::uint8_t> steps;  // one for each weight, by units
  std::vector<float> scales;
  std::vector<std::uint8_t> zero_points;  // or none
};

struct ModelTensor : Scaling {
  std::string name;  // how the generated graph refers to it; only letters, digits and `_.:`
  TensorInfo info;
  std::string values;  // a constant's elements, little-endian
  std::vector<float> channel_scales;
  Grid grid;
  std::shared_ptr<const Blocks> blocks;  // that a constant was dequantized from
  int depth_axis = 1;                    // of those
  Lengths lengths;
  std::vector<Formula>
      formulas;  // the elements of a tensor that is computed from lengths, and by no node yet
  bool inherits_quantization = false;
  bool follows_shapes =
      false;  // a constant that was computed from the sizes of the inputs, and from no weights

  // No layer takes an empty tensor, but the arithmetic on shapes has them.
  [[nodiscard]] bool is_empty() const { return info.shape.elements() == 0; }
  [[nodiscard]] bool is_constant() const { return !values.empty() || is_empty(); }
  [[nodiscard]] Scaling scaling() const { return {scale, zero_point}; }
  [[nodiscard]] Quantization quantization() const { return {scale, zero_point, channel_scales}; }
  [[nodiscard]] Numbers numbers() const {
    const auto view = [&]<class T>(T) {
      return Values(reinterpret_cast<const T*>(values.data()), values.size() / sizeof(T));
    };
    return {name.c_str(), detail::with_storage(info.type, view), quantization()};
  }
};

struct ModelNode {
  std::string name;
  Layer layer;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int length = -1;  // the tensor that it is Within

  template <class Options>
  [[nodiscard]] const Options* as() const {
    return std::get_if<Options>(&layer);
  }
};

// An input or output of the graph.
struct Port {
  int tensor = 0;
  std::string label;  // its name in the model's file
  std::vector<PortLength> lengths{};
  LengthRange range{};
};

struct Model {
  std::vector<ModelTensor> tensors;
  std::vector<ModelNode> nodes;  // each after those that it reads
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> headers;  // that define its custom layers
  // Those that it was made from, beside its own.
  std::vector<std::filesystem::path> other_files{};

  // What its weight files are tied to.
  int level = newest_level;
  std::string source{};  // its file's operators, options and connections, and the import's flags
  std::set<std::uint64_t>
      settings{};  // digests of the constants that went into its graph, and not its weights

  TunedLayers tuned{};  // which `apply_tuning` gives to its nodes
  Origins origins{};

  [[nodiscard]] const ModelTensor& tensor(int id) const { return tensors.at(static_cast<std::size_t>(id)); }
};

// In the order of the generated header: a constant comes just before its first reader.
std::vector<int> declared_tensors(const Model& model);

// Returns the bytes of all its constants.
std::size_t weight_bytes(const Model& model);

}  // namespace ingot::tool
