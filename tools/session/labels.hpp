// The names of an output's classes.
#pragma once

#include "io/files.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

// The last dimension that is more than 1.
std::size_t classes_of(const PortInfo& port);

// One for each class of some output, by line or by the number that each line starts with. Throws an Error if
// the file fits none of the outputs.
std::vector<std::string> read_labels(const fs::path& path, const std::vector<PortInfo>& outputs);

}  // namespace ingot::tool
