// Operators that the command line maps to layers of the user's own.
#pragma once

#include <functional>
#include <optional>

#include "model/import_options.hpp"
#include "model/report.hpp"
#include "model/spelling.hpp"

namespace ingot::tool {

inline constexpr const char* unknown_custom_operator =
    "this operator is not supported; --custom-op maps it to a layer of your own";

// The layer that `--custom-op` gives an operator. Each @name in it becomes that attribute, which must be a
// number.
inline std::optional<std::string> custom_layer(
    const ImportOptions& options, const std::string& operator_name,
    const std::function<std::optional<double>(const std::string&)>& attribute) {
  for (const std::string& word : options.custom_operators) {
    auto [name, layer] = split_at_equals(word, "--custom-op", "OPERATOR=LAYER");
    if (name != operator_name) continue;
    for (std::size_t at = layer.find('@'); at != std::string::npos; at = layer.find('@')) {
      std::size_t end = at + 1;
      while (end < layer.size() &&
             (std::isalnum(static_cast<unsigned char>(layer[end])) != 0 || layer[end] == '_'))
        ++end;
      const std::string key = layer.substr(at + 1, end - at - 1);
      const std::optional<double> value = attribute(key);
      if (!value || !detail::is_finite(static_cast<float>(*value)))
        throw Refusal{cat("it has no finite number as attribute '", key, "'")};
      const int whole = detail::cast<int>(static_cast<float>(*value));
      layer.replace(at, end - at, whole == *value ? cat(whole) : float_literal(static_cast<float>(*value)));
    }
    return layer;
  }
  return std::nullopt;
}

}  // namespace ingot::tool
