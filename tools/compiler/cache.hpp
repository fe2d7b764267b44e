// Built programs, kept by content under $INGOT_CACHE.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/files.hpp"

namespace ingot::tool {

// Makes it if it is missing. Throws an Error if another user could put programs in it.
fs::path cache_folder();

// In bytes.
std::uintmax_t cache_limit();

struct CacheUse {
  std::size_t programs = 0;
  std::uintmax_t bytes = 0;
};

// Removes the longest unused programs down to `limit`, but none that is in use. Gives what is left.
CacheUse trim_cache(const fs::path& cache, std::optional<std::uintmax_t> limit);

// A build may leave a file of this name beside its folder. A precompiled header needs its source to stay.
inline constexpr const char* kept_source = "source.hpp";

// The program for `key`. If the cache has none, or a damaged one, `build` gets an empty folder and returns
// the program that it made there. Of several processes that want one key, one builds, and the others call
// `waiting` and wait.
fs::path cached_program(const fs::path& cache, const std::string& key,
                        const std::function<fs::path(const fs::path&)>& build,
                        const std::function<void()>& waiting);

}  // namespace ingot::tool
