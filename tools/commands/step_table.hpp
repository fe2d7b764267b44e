#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string>

namespace ingot::tool {

// 1234567 as "1,234,567".
std::string grouped(std::int64_t number);

// One row per step of a description. Steps that have a "min_us" show their speed in place of their memory.
void print_steps(const nlohmann::ordered_json& steps, std::ostream& stream);

}  // namespace ingot::tool
