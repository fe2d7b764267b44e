// An array of numbers from a file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ingot/core/element.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct FileArray {
  std::string type;  // as NumPy names it: "float32", "int8"
  std::vector<std::int64_t> dims;
  std::string data;  // little-endian, in C order

  // The readers of these files give such a text, or an empty one for success.
  [[nodiscard]] std::string check_size(std::size_t element_size) const {
    std::size_t expected = element_size;
    for (const std::int64_t dim : dims) {
      if (__builtin_mul_overflow(expected, dim, &expected)) return "its header has no valid shape";
    }
    if (expected == data.size()) return "";
    return std::string("it has ") + std::to_string(data.size()) + " bytes of data, but its header promises " +
           std::to_string(expected);
  }
};

using FileArrays = std::map<std::string, FileArray>;

inline std::string numpy_type(ElementType type) {
  if (type == ElementType::boolean) return "bool";
  // NumPy has no bfloat16, so a file holds its bits.
  const bool is_unsigned = is_one_of(stored_as(type), ElementType::uint8, ElementType::bfloat16);
  return std::string(is_unsigned         ? "uint"
                     : is_floating(type) ? "float"
                                         : "int") +
         std::to_string(8 * size_of(type));
}

// Leaving out a dimension of 1, such as the batch, cannot change the order of the elements.
inline bool same_layout(std::vector<std::int64_t> a, std::vector<std::int64_t> b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

}  // namespace ingot::inline INGOT_ISA::detail
