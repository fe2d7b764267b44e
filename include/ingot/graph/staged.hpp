// Runs a pass over many constant expressions, since compilers limit the work in each one.
#pragma once

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr int items_per_stage = 256;

// A Pass has `count`, `start()`, which gives its state, and `advance(state, item)`.
template <class Pass, int Stages>
struct Staged {
  static constexpr auto run() {
    if constexpr (Stages == 0) {
      return Pass::start();
    } else {
      auto next = Staged<Pass, Stages - 1>::state;
      const int end = min(Stages * items_per_stage, Pass::count);
      for (int item = (Stages - 1) * items_per_stage; item < end && !next.problem.found(); ++item) {
        Pass::advance(next, item);
      }
      return next;
    }
  }
  static constexpr auto state = run();
};

template <class Pass>
inline constexpr const auto& result_of = Staged<Pass, ceil_div(Pass::count, items_per_stage)>::state;

}  // namespace ingot::inline INGOT_ISA::detail
