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

  [[nodiscard]] std::vector<float> floats() const {
    std::vector<float> values;
    each_value([&](auto value) { values.push_back(static_cast<float>(value)); });
    return values;
  }
  static FileArray of(const std::vector<float>& values, const std::vector<std::int64_t>& dims) {
    return {"float32", dims, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}};
  }

  // Sees the elements as an array of `seen`, takes its axes in `order`, and gives the result the shape
  // `made`.
  [[nodiscard]] FileArray transposed(const std::vector<std::int64_t>& seen, const std::vector<int>& order,
                                     const std::vector<std::int64_t>& made) const {
    std::vector<std::size_t> strides(seen.size(), 1);
    for (std::size_t axis = seen.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * seen[axis];
    const std::size_t count = strides[0] * seen[0];
    const std::size_t size = data.size() / count;
    FileArray result{type, made, {}};
    for (std::size_t index = 0; index < count; ++index) {
      std::size_t source = 0;
      for (std::size_t rest = index, axis = order.size(); axis-- > 0; rest /= seen[order[axis]])
        source += rest % seen[order[axis]] * strides[order[axis]];
      result.data.append(data, source * size, size);
    }
    return result;
  }

  [[nodiscard]] std::string mismatch(const std::string& needed,
                                     const std::vector<std::int64_t>& shape) const {
    const auto spelled = [](std::string text, const std::vector<std::int64_t>& sizes) {
      text += '[';
      for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        text.append(axis > 0 ? "," : "").append(std::to_string(sizes[axis]));
      return text + ']';
    };
    return spelled("the file has " + type, dims) + spelled(", but the graph needs " + needed, shape);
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
  const bool is_unsigned = is_one_of(stored_as(type), ElementType::uint8, ElementType::uint32,
                                     ElementType::uint64, ElementType::bfloat16);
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
