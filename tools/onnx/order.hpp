// What the nodes of a graph need from each other.
#pragma once

#include <set>

#include "onnx/file.hpp"

namespace ingot::tool::onnx {

// The names that a graph reads from those around it.
std::set<std::string> captured_by(const FileGraph& graph);

// Numbers the nodes, and moves each after those that it reads. A valid order stays as it is.
void sort_nodes(FileGraph& graph);

}  // namespace ingot::tool::onnx
