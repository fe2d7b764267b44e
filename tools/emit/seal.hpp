// An export may replace only what an export wrote. So each of its files ends in a line with its own digest.
#pragma once

#include "io/files.hpp"

namespace ingot::tool {

void seal(FileContent& file);

// Throws an Error if one of these files, in `folder`, would replace one that the user wrote or changed.
void check_replaceable(const fs::path& folder, const std::vector<FileContent>& files);

// Libraries and the files of build systems have no seal, so a list holds their digests. This adds that list
// to `files`, and each of `optional` that would not replace a file of the user's. Returns the earlier copies
// of the libraries that are now stale.
std::vector<fs::path> add_unsealed(const fs::path& folder, std::vector<FileContent> optional,
                                   std::vector<FileContent>& files);

}  // namespace ingot::tool
