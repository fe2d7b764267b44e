// The moves of lanes.hpp, for a core that has no vectors.
#pragma once

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Stored, class Sum>
struct OneLane {
  using Value = Stored;
  using Vector = Sum;
  static constexpr int count = 1;

  template <int Count = 1>
  INGOT_INLINE static Vector load(const Value* from) {
    return *from;
  }
  template <int Offset>
  INGOT_INLINE static Vector load_at(const Value* from) {
    return from[Offset];
  }
  template <int Count = 1>
  INGOT_INLINE static void store(Vector value, Value* to) {
    *to = static_cast<Value>(value);
  }
  INGOT_INLINE static Vector broadcast(Vector value) { return value; }
  INGOT_INLINE static Vector lane(Vector value, int /*index*/) { return value; }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
