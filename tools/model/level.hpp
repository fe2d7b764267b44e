// A model's weight files hold its constants as the importers and the rewrites leave them. So a change to
// those constants, or to their names, must raise the level, and must leave the lower levels as they are: the
// command imports a model at the level of an older file. tests/python/stored/ pins each level.
#pragma once

namespace ingot::tool {

inline constexpr int first_level = 0;      // release 0.1.0, which misread some models
inline constexpr int corrected_level = 1;  // its graphs, but right
inline constexpr int portable_level = 2;   // a graph does not depend on scales, nor its weights on open sizes
inline constexpr int sequence_level = 3;   // loops over sequences are layers, and detection reads bytes
inline constexpr int attention_level = 4;  // attention, dynamic quantization and blockwise weights are layers
inline constexpr int newest_level = attention_level;

}  // namespace ingot::tool
