// An export may replace only what an export wrote. So each of its files ends in a line with its own digest.
#pragma once

#include "io/files.hpp"

namespace ingot::tool {

void seal(FileContent& file);

// Throws an Error if one of these files, in `folder`, would replace one that the user wrote or changed.
void check_replaceable(const fs::path& folder, const std::vector<FileContent>& files);

}  // namespace ingot::tool
