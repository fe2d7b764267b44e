// NumPy's .npy format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/core/element.hpp"

namespace ingot::tool {

struct Array {
  std::string type;  // as NumPy names it: "float32", "int8"
  std::vector<std::int64_t> dims;
  std::string data;  // little-endian, in C order
};

bool is_npy(std::string_view bytes);

std::string numpy_type(ElementType type);

// Takes either byte order and either element order. Throws an Error for anything but an array of numbers.
Array parse_npy(std::string_view bytes);

std::string format_npy(const Array& array);

}  // namespace ingot::tool
