// Reads files, for the parts of the library that run on a host.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline std::optional<std::string> read_whole(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return std::nullopt;
  std::string bytes;
  char part[1 << 14];
  for (std::size_t size = 0; (size = std::fread(part, 1, sizeof part, file)) > 0;) bytes.append(part, size);
  const bool whole = std::ferror(file) == 0;
  std::fclose(file);
  return whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace ingot::inline INGOT_ISA::detail
