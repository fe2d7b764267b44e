// Refuses a model that is too large for a board. Each Error says which memory, and by how much.
#pragma once

#include <cstdint>
#include <string>

#include "emulation/target.hpp"
#include "model/model.hpp"

namespace ingot::tool {

// These two can tell before the compiler has spent minutes on the weights.
void check_weights_fit(const Target& board, const Model& model);
void check_arena_fits(const Target& board, std::int64_t arena_bytes);

// For the messages of a linker that failed.
void check_no_overflow(const Target& board, const std::string& linker_errors);

}  // namespace ingot::tool
