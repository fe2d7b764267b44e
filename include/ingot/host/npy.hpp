// Reads NumPy's .npy format.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

#include "ingot/host/arrays.hpp"

namespace ingot::inline INGOT_ISA::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

struct Type {
  std::string_view code;
  std::string_view name;
};
inline constexpr Type types[] = {{"b1", "bool"},   {"i1", "int8"},    {"i2", "int16"},   {"i4", "int32"},
                                 {"i8", "int64"},  {"u1", "uint8"},   {"u2", "uint16"},  {"u4", "uint32"},
                                 {"u8", "uint64"}, {"f2", "float16"}, {"f4", "float32"}, {"f8", "float64"}};

// The text from the value of `key` on, in a header such as {'descr': '<f4', 'shape': (2, 3), }.
inline std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  return header.substr(std::min(start, header.size()));
}

inline bool read_dims(std::string_view text, std::vector<std::int64_t>& dims) {
  constexpr std::size_t numpys_highest_rank = 64;
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) return false;
  for (const char* at = text.data() + 1; at < text.data() + close;) {
    if (*at == ' ' || *at == ',' || *at == 'L') {
      ++at;
      continue;
    }
    const auto [next, failure] = std::from_chars(at, text.data() + close, dims.emplace_back());
    if (failure != std::errc{} || dims.back() < 0 || dims.size() > numpys_highest_rank) return false;
    at = next;
  }
  return true;
}

inline std::string from_fortran_order(const FileArray& array, std::size_t size) {
  std::string reordered(array.data.size(), '\0');
  for (std::size_t index = 0; index < array.data.size() / size; ++index) {
    std::size_t rest = index;
    std::size_t place = 0;
    for (const std::int64_t signed_dim : array.dims) {
      const auto dim = static_cast<std::size_t>(signed_dim);
      place = place * dim + rest % dim;
      rest /= dim;
    }
    array.data.copy(&reordered[place * size], size, index * size);
  }
  return reordered;
}

// Takes the header off the front of `bytes`.
inline std::string take_header(std::string_view& bytes, std::string_view& header) {
  if (!bytes.starts_with(magic)) return bytes.empty() ? "the file is empty" : "this is not a .npy file";
  if (bytes.size() < 12) return "the file is cut short inside its header";
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3)
    return std::string("it has .npy format version ") + std::to_string(version) + "; ingot reads 1 to 3";
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i-- > 8;) length = length * 256 + static_cast<unsigned char>(bytes[i]);
  if (length > bytes.size() - start) return "the file is cut short inside its header";
  header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return "";
}

// Takes either byte order and either element order.
inline std::string read(std::string_view bytes, FileArray& array) {
  std::string_view header;
  if (std::string failure = take_header(bytes, header); !failure.empty()) return failure;
  for (const char* key : {"descr", "shape", "fortran_order"}) {
    if (value_of(header, key).empty()) return std::string("its .npy header has no '") + key + "'";
  }
  const std::string_view code = value_of(header, "descr").substr(0, 5);
  const Type* type = std::ranges::find(
      types, code.size() == 5 && code.front() == code.back() ? code.substr(2, 2) : "", &Type::code);
  if (type == std::end(types)) return "it does not hold plain numbers";
  const auto size = static_cast<std::size_t>(type->code.back() - '0');

  array = {std::string(type->name), {}, std::string(bytes)};
  if (!read_dims(value_of(header, "shape"), array.dims)) return "its header has no valid shape";
  if (std::string failure = array.check_size(size); !failure.empty()) return failure;
  for (std::size_t first = 0; code[1] == '>' && first < array.data.size(); first += size)
    std::reverse(&array.data[first], &array.data[first] + size);
  if (value_of(header, "fortran_order").starts_with("True")) array.data = from_fortran_order(array, size);
  return "";
}

}  // namespace ingot::inline INGOT_ISA::detail::npy
