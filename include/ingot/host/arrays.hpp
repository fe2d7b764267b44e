// An array of numbers from a file.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/core/element.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct FileArray {
  std::string type;  // as NumPy names it: "float32", "int8"
  std::vector<std::int64_t> dims;
  std::string data;  // little-endian, in C order

  [[nodiscard]] bool is_real() const { return type.find("float") != std::string::npos; }

  // Calls `visit` with each element, in its own type.
  void each_value(auto visit) const {
    const auto as = [&]<class T>(const char* name, T value) {
      if (type != name) return;
      for (std::size_t at = 0; at < data.size(); at += sizeof value) {
        __builtin_memcpy(static_cast<void*>(&value), &data[at], sizeof value);
        visit(value);
      }
    };
    as("float64", double{});
    as("float32", float{});
    as("float16", Float16{});
    as("bfloat16", BFloat16{});
    as("int64", std::int64_t{});
    as("int32", std::int32_t{});
    as("int16", std::int16_t{});
    as("int8", std::int8_t{});
    as("uint64", std::uint64_t{});
    as("uint32", std::uint32_t{});
    as("uint16", std::uint16_t{});
    as("uint8", std::uint8_t{});
    as("bool", std::uint8_t{});
  }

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

inline bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}
inline bool is_safetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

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
