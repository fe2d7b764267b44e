// Compiles an export into a static library that any C program can link.
#pragma once

#include "compiler/toolchain.hpp"

namespace ingot::tool {

// Returns the library's bytes. Each .cpp among `files` becomes one member, whose only global symbols start
// with `prefix`.
std::string build_archive(const Toolchain& toolchain, std::vector<FileContent> files,
                          const std::string& prefix);

}  // namespace ingot::tool
