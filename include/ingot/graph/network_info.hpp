// A network after assignment and fusion, as plain data for hooks, dot graphs and reports.
#pragma once

#include <cstdint>
#include <span>

#include "ingot/core/tensor.hpp"

namespace ingot::inline INGOT_ISA {

struct LayerInfo {
  const char* node = "";
  const char* type = "";
};

struct StepInfo {
  int index = 0;
  const char* backend = "";
  const char* kernel = "";
  std::span<const LayerInfo> layers;   // in the order that they apply
  std::span<const TensorInfo> inputs;  // those in the arena: no constants, and nothing fused away
  std::span<const TensorInfo> outputs;
  std::int64_t macs = 0;
  std::size_t scratch_bytes = 0;
  std::size_t live_bytes = 0;  // of the arena, while the step runs
};

// An input, a constant, a step or an output. Weights and biases are part of their step.
struct Vertex {
  int guid = 0;           // its place among those that the graph declares; of a step, that of its main layer
  const char* name = "";  // its label; of a fused step, its layers' labels joined by +
  const char* type = "";  // as Arm NN names it
  const char* backend = "";
  std::span<const int> sources{};  // the vertex that each of its inputs reads
};

struct NetworkInfo {
  std::span<const Vertex> vertices;  // the inputs, the constants, the steps in order, and the outputs
  std::size_t input_count = 0;
  std::size_t constant_count = 0;
  std::size_t step_count = 0;
  int guid_count = 0;  // the vertices before fusion

  [[nodiscard]] constexpr std::span<const Vertex> inputs() const { return vertices.first(input_count); }
  [[nodiscard]] constexpr std::span<const Vertex> steps() const {
    return vertices.subspan(input_count + constant_count, step_count);
  }
  [[nodiscard]] constexpr std::span<const Vertex> outputs() const {
    return vertices.subspan(input_count + constant_count + step_count);
  }
};

}  // namespace ingot::inline INGOT_ISA
