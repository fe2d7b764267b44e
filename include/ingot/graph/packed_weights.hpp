// What a generated header says about the weights that the command packed for it, and the code that it wrote.
#pragma once

#include "ingot/core/plan.hpp"
#include "ingot/core/status.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A generated Model lists one of these as `packed`, for each build that the command packed its weights for.
struct PackedWeights {
  std::uint64_t key = 0;
  const char* bytes = nullptr;
  std::span<const Statistics> statistics{};  // by step; empty if no step has any
  std::span<const Quantization> ports{};
};

// One step's code. It takes the step's `Arguments`.
struct StepCode {
  Status (*whole)(const void* arguments) = nullptr;
  void (*part)(const void* arguments, const Part& part) = nullptr;
};

// For a build that does not optimize, a generated Model lists as `optimized` the code that another unit
// holds.
struct OptimizedSteps {
  std::uint64_t key = 0;
  const StepCode* const* steps = nullptr;
  bool needs_fixed_weights = false;
};

}  // namespace ingot::inline INGOT_ISA::detail
