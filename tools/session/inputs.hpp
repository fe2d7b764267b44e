// The inputs of a run's inferences.
#pragma once

#include "session/options.hpp"

namespace ingot::tool {

// Throws an Error unless `files` is a whole number of sets of `ports`, and only one if the options ask that.
void check_file_count(std::size_t files, std::size_t ports, const char* flag, const char* kind,
                      const RunOptions& options);

// One string for each set of files, or for each step of a sequence: all its tensors, in the model's order.
std::vector<std::string> read_inputs(const std::vector<PortInfo>& all, const RunOptions& options);

// Those of one inference: the files of -d, or noise.
std::string given_or_seeded_inputs(const std::vector<PortInfo>& ports, const RunOptions& options);

}  // namespace ingot::tool
