#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>

namespace ingot::tool {

// One row per step of a description. Steps that have a "min_us" or "instructions" show that in place of their
// memory.
void print_steps(const nlohmann::ordered_json& steps, std::ostream& stream);

}  // namespace ingot::tool
