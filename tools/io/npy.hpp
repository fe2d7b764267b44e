// NumPy's .npy format.
#pragma once

#include <string_view>

#include "ingot/weights/arrays.hpp"

namespace ingot::tool {

using Array = detail::FileArray;
using detail::numpy_type;

bool is_npy(std::string_view bytes);

// Takes either byte order and either element order. Throws an Error for anything but an array of numbers.
Array parse_npy(std::string_view bytes);

std::string format_npy(const Array& array);

}  // namespace ingot::tool
