// What a generated header says about the weights that the command packed for it.
#pragma once

#include "ingot/core/plan.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A generated Model lists one of these as `packed`, for each build that the command packed its weights for.
struct PackedWeights {
  std::uint64_t key = 0;
  const char* bytes = nullptr;
  std::span<const Statistics> statistics{};  // by step; empty if no step has any
  std::span<const Quantization> ports{};
};

}  // namespace ingot::inline INGOT_ISA::detail
