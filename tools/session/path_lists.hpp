// The lists of files that -d, -C and -w take. Commas part them, but a path may hold a comma too.
#pragma once

#include "io/files.hpp"

namespace ingot::tool {

// `words` are the flag's values. `\,` is a comma within a path, and a word that names an existing file, or
// lies in an existing folder with a comma, is one path.
std::vector<fs::path> paths_to_read(const std::vector<std::string>& words);

// The same, but a word may also be one new file if the number of outputs says so. Throws a UsageError rather
// than guess, because a wrong guess overwrites another file.
std::vector<fs::path> paths_to_write(const std::vector<std::string>& words, std::size_t outputs,
                                     std::size_t inferences);

}  // namespace ingot::tool
