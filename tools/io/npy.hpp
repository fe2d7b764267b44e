// NumPy's .npy and .npz formats.
#pragma once

#include <string_view>

#include "ingot/host/arrays.hpp"

namespace ingot::tool {

using Array = detail::FileArray;
using detail::numpy_type;

bool is_npy(std::string_view bytes);

// Takes either byte order and either element order. Throws an Error for anything but an array of numbers.
Array parse_npy(std::string_view bytes);

// Of a .npy file, or of an archive: the array of this name or, unless `needs_name`, its only one.
Array array_in(std::string_view bytes, const std::string& name, bool needs_name = false);

std::string format_npy(const Array& array);

}  // namespace ingot::tool
