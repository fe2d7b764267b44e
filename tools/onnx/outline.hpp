#pragma once

#include "onnx/file.hpp"

namespace ingot::tool::onnx {

// Returns the file's operators, attributes and connections, and the types and shapes of its constants. Names
// and weights are not in it. Stored weight files hold its digest, so its text must not change.
std::string outline(const File& file);

}  // namespace ingot::tool::onnx
