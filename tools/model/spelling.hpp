// How C++ source spells each layer. Options that have their default value are left out.
#pragma once

#include <string>

#include "model/layer.hpp"

namespace ingot::tool {

std::string float_literal(float value);
// `text` must be `printable`.
std::string string_literal(std::string_view text);

std::string spell(ElementType type);
std::string spell(const TensorInfo& tensor);
// A loop's body is the Model in the namespace `body`.
std::string spell(const Layer& layer, const std::string& body = "");

}  // namespace ingot::tool
