// What `ingot tune` found fastest for a layer, in place of the choice of the cost model.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// `direct` skips zeros where the cost model would, and `dense` never does.
enum class KernelMethod : std::uint8_t { usual, direct, dense, winograd2, winograd4, depthwise };

struct KernelChoice {
  KernelMethod method = KernelMethod::usual;
  int rows = 0;     // of the register tile, in pixels or patches
  int vectors = 0;  // of channels

  [[nodiscard]] constexpr bool is_usual() const { return method == KernelMethod::usual; }
  [[nodiscard]] constexpr bool is_winograd() const {
    return method == KernelMethod::winograd2 || method == KernelMethod::winograd4;
  }
  friend constexpr bool operator==(const KernelChoice&, const KernelChoice&) = default;
};

// A build for another instruction set ignores it, and so does one whose kernels lack that choice.
struct KernelTuning {
  char instruction_set[16] = {};
  KernelChoice choice{};
};

}  // namespace ingot::inline INGOT_ISA
