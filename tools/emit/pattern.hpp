// Fills in the texts that an export is made from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format.hpp"

namespace ingot::tool {

// Replaces each key in turn, and then $name and $NAME. No value has a `$` from a model's file.
inline std::string filled_in(std::string_view pattern, const std::string& name,
                             std::vector<std::pair<std::string_view, std::string>> values = {}) {
  values.insert(values.end(), {{"$name", name}, {"$NAME", upper_case(name)}});
  std::string text(pattern);
  for (const auto& [key, value] : values) {
    for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + value.size()))
      text.replace(at, key.size(), value);
  }
  return text;
}

}  // namespace ingot::tool
