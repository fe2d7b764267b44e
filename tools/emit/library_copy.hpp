// Makes a folder of sources stand alone.
#pragma once

#include "io/files.hpp"

namespace ingot::tool {

// Adds the headers of ingot and xsimd that `files` reach, from `roots`, and makes every include of them
// relative, so that no include path is needed. The paths in `files` are relative too.
void add_library_headers(std::vector<FileContent>& files, const std::vector<fs::path>& roots);

}  // namespace ingot::tool
