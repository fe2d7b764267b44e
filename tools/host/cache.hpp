// Built programs, kept by content under $INGOT_CACHE.
#pragma once

#include <functional>
#include <string>

#include "io/files.hpp"

namespace ingot::tool {

fs::path cache_folder();

// The program for `key`. If the cache has none, or a damaged one, `build` gets an empty folder and returns
// the program that it made there. Of several processes that want one key, one builds, and the others call
// `waiting` and wait.
fs::path cached_program(const fs::path& cache, const std::string& key,
                        const std::function<fs::path(const fs::path&)>& build,
                        const std::function<void()>& waiting);

}  // namespace ingot::tool
