// The moves of lanes.hpp, for a core that has no vectors.
#pragma once

#include "ingot/core/inlining.hpp"
#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Sum>
struct OneLane {
  using Vector = Sum;
  static constexpr int count = 1;

  template <int Count = 1>
  INGOT_INLINE static Vector load(const auto* from) {
    return static_cast<Vector>(*from);
  }
  template <int Offset>
  INGOT_INLINE static Vector load_at(const auto* from) {
    return static_cast<Vector>(from[Offset]);
  }
  template <int Count = 1, class T>
  INGOT_INLINE static void store(Vector value, T* to) {
    *to = static_cast<T>(value);
  }
  INGOT_INLINE static Vector broadcast(Vector value) { return value; }
  INGOT_INLINE static Vector lane(Vector value, int /*index*/) { return value; }
  INGOT_INLINE static Vector each_lane(Vector value, auto function) { return function(value, 0); }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
