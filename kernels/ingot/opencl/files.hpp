// The few file operations of the program cache and the tuner.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "ingot/core/text.hpp"
#include "ingot/host/files.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// The file changes whole, or not at all.
inline bool replace_whole(const std::string& path, std::string_view bytes) {
  std::string draft = path + ".XXXXXX";
  const int number = mkstemp(draft.data());
  if (number < 0) return false;
  for (ssize_t size = 0; !bytes.empty() && (size = write(number, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(static_cast<std::size_t>(size));
  if (close(number) == 0 && bytes.empty() && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
