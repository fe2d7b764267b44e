// Tells a file's kind by its first bytes, to say what it is when it is not what was asked for.
#pragma once

#include <cstdint>

#include "io/files.hpp"

namespace ingot::tool {

enum class Content : std::uint8_t { model, tensor, weights, capture };

bool is_tflite(std::string_view bytes);

// As `read_file`, but it throws an Error for a file that is plainly of another kind.
std::string read_file_of(Content wanted, const fs::path& path);

// Such a file holds a tensor's bytes and nothing else.
bool has_raw_name(const fs::path& path);

// Throws the same Error for a file that starts with `head`.
void check_start(Content wanted, std::string_view head, const fs::path& path);

}  // namespace ingot::tool
