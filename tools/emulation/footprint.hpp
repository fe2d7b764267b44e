// The memory that a board's image takes, read from its ELF file.
#pragma once

#include <cstdint>

#include "io/files.hpp"
#include "model/model.hpp"

namespace ingot::tool {

struct Footprint {
  std::int64_t flash_bytes = 0;       // code, constants, and the first values of data
  std::int64_t model_bytes = 0;       // the part of that which is `model`'s packed tables and constants
  std::int64_t static_ram_bytes = 0;  // without the stack
};

Footprint footprint_of(const fs::path& image, const Model& model);

}  // namespace ingot::tool
