// A model's inputs and outputs as files and as text.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "model/model.hpp"

namespace ingot::tool {

// The values of every input, or of every output, over one or more steps.
struct Samples {
  std::size_t steps = 1;
  std::string bytes;  // step by step, and within a step port by port
};

// Throws an Error unless there is one .npy path for each port.
void check_tensor_paths(const std::vector<fs::path>& paths, std::size_t ports, const char* flag,
                        const char* kind);

// With `sequence`, each file has a leading axis of steps.
Samples read_inputs(const Model& model, const std::vector<fs::path>& paths, bool sequence);

// Each element holds what stands for a real 0.
Samples zero_inputs(const Model& model);
Samples seeded_inputs(const Model& model);

void write_outputs(const Model& model, const Samples& outputs, const std::vector<fs::path>& paths,
                   bool sequence);

// One line per output and step: its name, then its values.
void print_outputs(const Model& model, const Samples& outputs, std::ostream& stream);

}  // namespace ingot::tool
