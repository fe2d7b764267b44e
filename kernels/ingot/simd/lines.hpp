// Kernels that work along one axis: reductions, layer normalization and the place of an extreme.
#pragma once

#include <limits>

#include "ingot/common/generate.hpp"
#include "ingot/core/walk.hpp"
#include "ingot/simd/functions.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Vectors run across neighbouring lines if there are any, and else along the one line.
template <Lines L>
struct LineVectors {
  static constexpr bool across = L.inner > 1;
  static constexpr int lanes = lanes_for(across ? L.inner : L.length);
  using Vector = Floats<lanes>;

  // Calls `body(first element, first result, Int<count>)` for each group of lines.
  INGOT_INLINE static void each_group(auto body) {
    for (int outer = 0; outer < L.outer; ++outer) {
      for_blocks<L.inner, lanes>([&](int inner, auto count) INGOT_INLINE_LAMBDA {
        body(outer * L.length * L.inner + inner, outer * L.inner + inner, count);
      });
    }
  }

  // Calls `body(offset, Int<count>)` for each vector of a group.
  template <int Count>
  INGOT_INLINE static void each_vector(auto body) {
    if constexpr (across)
      for (int i = 0; i < L.length; ++i) body(i * L.inner, Int<Count>{});
    else
      for_blocks<L.length, lanes>(body);
  }

  // Each lane gets its own line's result.
  template <Operation Kind, int Count>
  INGOT_INLINE static Vector fold(const float* input, auto term) {
    constexpr float neutral = Kind == Operation::add       ? 0
                              : Kind == Operation::maximum ? -highest<float>
                                                           : highest<float>;
    Vector total(neutral);
    each_vector<Count>([&](int offset, auto count) INGOT_INLINE_LAMBDA {
      Vector value = term(load<lanes, count>(input + offset));
      if constexpr (!across && count < lanes) {
        float padded[lanes];
        for (float& one : padded) one = neutral;
        store<lanes, count>(value, padded);
        value = load<lanes>(padded);
      }
      total = calculate<lanes, Kind>(total, value);
    });
    if constexpr (!across) {
      float parts[lanes];
      store<lanes>(total, parts);
      total = Vector(parts[0]);
      for (int i = 1; i < lanes; ++i) total = calculate<lanes, Kind>(total, Vector(parts[i]));
    }
    return total;
  }
};

// A sum, a maximum or a minimum, over `Divisor`.
template <Lines L, Operation Kind, int Divisor>
void reduce(const float* input, float* output) {
  using Own = LineVectors<L>;
  if constexpr (Kind == Operation::add && L.inner == 1 && L.length <= 4) {
    // A line such as a complex number's parts would fill no vector.
    generate<L.outer>(output, [&](int line) INGOT_INLINE_LAMBDA {
      float total = input[line * L.length];
      INGOT_UNROLL
      for (int i = 1; i < L.length; ++i) total += input[line * L.length + i];
      return total * (1.0F / Divisor);
    });
  } else {
    Own::each_group([&](int first, int result, auto count) INGOT_INLINE_LAMBDA {
      const auto total = Own::template fold<Kind, count>(input + first, [](auto value) { return value; });
      store<Own::lanes, count>(total * (1.0F / Divisor), output + result);
    });
  }
}

template <Lines L>
void layer_norm(const float* input, float epsilon, float gamma, float beta, float* output) {
  using Own = LineVectors<L>;
  using V = typename Own::Vector;
  using I = Isa<Own::lanes>;
  Own::each_group([&](int first, int /*result*/, auto group) INGOT_INLINE_LAMBDA {
    const V mean = I::divide(Own::template fold<Operation::add, group>(input + first, [](V x) { return x; }),
                             V(float{L.length}));
    const V squares = Own::template fold<Operation::add, group>(input + first,
                                                                [&](V x) { return (x - mean) * (x - mean); });
    const V gain = I::divide(V(gamma), I::square_root(squares * (1.0F / L.length) + epsilon));
    Own::template each_vector<group>([&](int offset, auto count) INGOT_INLINE_LAMBDA {
      store<Own::lanes, count>((load<Own::lanes, count>(input + first + offset) - mean) * gain + beta,
                               output + first + offset);
    });
  });
}

// The first largest or smallest byte of each row, which is at least one vector long. A lane's key holds a
// value above its place.
template <int Rows, int Length, bool Largest, class T, class Index>
void place_of_extreme(const T* input, Index* output) {
  constexpr int lanes = Length >= max_lanes ? max_lanes : 4;
  using V = Ints<lanes>;
  std::int32_t parts[lanes];
  for (int i = 0; i < lanes; ++i) parts[i] = i;
  const V places = V::load_unaligned(parts);
  for (int row = 0; row < Rows; ++row, input += Length) {
    V best(INT32_MIN);
    INGOT_UNROLL_BY(4)
    for (int block = 0; block < Length; block += lanes) {
      const int first = min(block, Length - lanes);
      V value = load<lanes>(reinterpret_cast<const std::int8_t*>(input) + first);
      if constexpr (std::is_unsigned_v<T>) value = value & V(255);
      best = xsimd::max(best, ((Largest ? value : V(0) - value) << 22) - places - V(first));
    }
    best.store_unaligned(parts);
    std::int32_t key = parts[0];
    for (const std::int32_t part : parts) key = max(key, part);
    output[row] = -key & ((1 << 22) - 1);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
