// Puts a model's text and data into generated code.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace ingot::tool {

// Keeps only what can neither end a comment nor splice the next line to it.
inline std::string plain_text(std::string_view text, std::string_view also_allowed) {
  std::string result(text);
  std::ranges::replace_if(
      result,
      [&](unsigned char c) {
        return c > 127 ||
               (std::isalnum(c) == 0 && also_allowed.find(static_cast<char>(c)) == std::string_view::npos);
      },
      '_');
  return result;
}

// A string literal with one character for each `size` bytes.
inline void append_literal(std::string& text, std::string_view bytes, std::size_t size) {
  const std::size_t line_bytes = 100 / (2 + 2 * size) * size;
  for (std::size_t first = 0; first < bytes.size(); first += line_bytes) {
    text += size == 1 ? "\n    \"" : size == 2 ? "\n    u\"" : "\n    U\"";
    for (std::size_t element = first; element < std::min(first + line_bytes, bytes.size()); element += size) {
      text += "\\x";
      for (std::size_t byte = size; byte-- > 0;) {
        const auto value = static_cast<unsigned char>(bytes[element + byte]);
        text += "0123456789abcdef"[value / 16];
        text += "0123456789abcdef"[value % 16];
      }
    }
    text += '"';
  }
}

}  // namespace ingot::tool
