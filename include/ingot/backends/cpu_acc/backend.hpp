#pragma once

#include "ingot/core/workload.hpp"

namespace ingot::inline INGOT_ISA {

// Vector kernels made for each layer's shapes and for the instruction set of the compiler's flags.
struct CpuAcc {
  static constexpr const char* name = "CpuAcc";
};

}  // namespace ingot::inline INGOT_ISA
