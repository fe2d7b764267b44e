// The lanes that the kernels for small cores are written in: four with Helium, and otherwise one.
//
// `Lanes<Value>` has a `Vector` of `count` sums, and:
//   load<Count>, store<Count>   touch exactly `Count` elements, and widen or narrow them
//   load_at<Offset>, broadcast, lane, multiply_add
//   each_lane(value, function)  replaces each lane with `function(lane's value, index)`
//   pin                         keeps g++ from moving work across this point, which would cost registers
// A Vector also has C++'s operators, and for integers `?:` chooses by lanes.
//
// Integer lanes also have the arithmetic of scalar_lanes.hpp, and a `Scale`, which stores a Rescale per lane.
// Its `load()` brings it to registers, as something that has `two_sided(value)` and `requantize<Form>(sum,
// range)`.
#pragma once

#include "ingot/common/copy.hpp"
#include "ingot/small/float_lanes.hpp"
#include "ingot/small/plans/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Value>
using Lanes = std::conditional_t<std::is_same_v<Value, float>, FloatLanes, IntegerLanes>;

// Returns a < b ? then : otherwise, for floats or integers, in lanes or alone.
template <class V>
INGOT_INLINE V if_less(V a, V b, V then, V otherwise) {
  if constexpr (std::is_same_v<V, FloatLanes::Vector>)
    return FloatLanes::if_less(a, b, then, otherwise);
  else
    return a < b ? then : otherwise;
}

// Calls `body(first, Int<count>)` for each vector of a run. It unrolls a body that is `Short`.
template <class L, int Count, bool Short = true>
INGOT_INLINE void each_vector(auto body) {
  for_blocks<Count, (Short && Count >= 16 * L::count ? 4 : 1) * L::count>(
      [&](int first, auto block) INGOT_INLINE_LAMBDA {
        repeat<ceil_div<int>(block, L::count)>([&](auto v) INGOT_INLINE_LAMBDA {
          body(first + v * L::count, Int<min(decltype(block)::value - v * L::count, L::count)>{});
        });
      });
}

template <int Count, class T>
INGOT_INLINE void fill(T value, T* to) {
  INGOT_UNROLL_BY(4)
  for (int i = 0; i < Count; ++i) {
    *to++ = value;
    conceal(to);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
