// Small string helpers for messages and generated code.
#pragma once

#include <cctype>
#include <charconv>
#include <cstdint>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "ingot/core/text.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::tool {

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::ostringstream stream;
  std::string_view before;
  for (const auto& item : items) {
    stream << before << item;
    before = separator;
  }
  return stream.str();
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return cat(count, " ", noun, count == 1 ? "" : "s");
}

inline std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

inline std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

// 1234567 as "1,234,567".
inline std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

// The fewest digits that read back as the same float.
inline std::string shortest(float value) {
  char digits[32];
  return {digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr};
}

inline std::span<const int> dims_of(const Shape& shape) {
  return {shape.dims, static_cast<std::size_t>(shape.rank)};
}

inline std::string describe(const TensorInfo& tensor) { return (Text<128>{} << tensor).data(); }

// Text from a file, made well-formed UTF-8 and safe to show on a terminal.
inline std::string printable(std::string_view text, std::size_t limit = 200) {
  std::string result;
  TextWriter{result} << detail::OneLine{text.substr(0, limit)};
  return result;
}

}  // namespace ingot::tool
