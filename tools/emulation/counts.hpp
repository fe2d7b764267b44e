// Turns a program's marks into instructions. runner/protocol.hpp describes the marks.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "emulation/target.hpp"

namespace ingot::tool {

struct Counts {
  std::int64_t instructions = 0;    // of the inference; too high if its steps were marked
  std::vector<std::int64_t> steps;  // if they were marked
  std::int64_t stack_bytes = 0;     // on a board
};

// Throws an Error unless the calibration loops come out exact.
Counts read_counts(const Target& target, std::string_view output, std::size_t marked_steps);

}  // namespace ingot::tool
