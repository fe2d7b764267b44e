#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace ingot::tool {

// The closest name to `wanted` that a namespace can have.
std::string namespace_name(std::string_view wanted);

// A C++ header that defines `<name_space>::Model`. `source` is the file name that its comment mentions.
std::string emit_header(const Model& model, const std::string& name_space, std::string_view source);

}  // namespace ingot::tool
