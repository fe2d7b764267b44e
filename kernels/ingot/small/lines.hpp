// Sums, extremes and layer normalization along one axis, for small cores.
#pragma once

#include "ingot/core/walk.hpp"
#include "ingot/small/functions.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// Combines `term(value)` for the elements of a row. Lanes take the whole vectors, and single values the rest.
template <Operation Kind, int Length, class T>
INGOT_INLINE auto fold_row(const T* row, auto term) {
  using L = Lanes<T>;
  using One = std::conditional_t<std::is_same_v<T, float>, float, std::int32_t>;
  constexpr int in_lanes = Length < 2 * L::count ? 0 : Length / L::count * L::count;
  One result;
  if constexpr (in_lanes == 0) {
    result = term(static_cast<One>(*row));
  } else {
    typename L::Vector lanes = term(L::load(row));
    each_vector<L, in_lanes - L::count>([&](int i, auto /*count*/) INGOT_INLINE_LAMBDA {
      lanes = combine_lanes<Kind>(lanes, term(L::load(row + L::count + i)));
    });
    result = L::lane(lanes, 0);
    INGOT_UNROLL
    for (int lane = 1; lane < L::count; ++lane)
      result = combine_lanes<Kind, One>(result, L::lane(lanes, lane));
  }
  for (int i = max(in_lanes, 1); i < Length; ++i)
    result = combine_lanes<Kind, One>(result, term(static_cast<One>(row[i])));
  return result;
}

// The same for `Count` neighbouring columns.
template <Operation Kind, Lines Axis, int Count, class T>
INGOT_INLINE auto fold_columns(const T* top, auto term) {
  using L = Lanes<T>;
  typename L::Vector results = term(L::template load<Count>(top));
  INGOT_UNROLL_BY(4)
  for (int i = 1; i < Axis.length; ++i)
    results = combine_lanes<Kind>(results, term(L::template load<Count>(top + i * Axis.inner)));
  return results;
}

inline constexpr auto unchanged = [](auto value) INGOT_INLINE_LAMBDA { return value; };

// Stores `finish(result)` for each line.
template <Lines Axis, Operation Kind, class T>
void reduce(const T* input, T* output, auto finish) {
  using L = Lanes<T>;
  for (int outer = 0; outer < Axis.outer; ++outer, input += Axis.length * Axis.inner) {
    if constexpr (Axis.inner == 1) {
      *output++ = finish(fold_row<Kind, Axis.length>(input, unchanged));
    } else {
      each_vector<L, Axis.inner, false>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        const auto results = fold_columns<Kind, Axis, count>(input + first, unchanged);
        INGOT_UNROLL
        for (int lane = 0; lane < count.value; ++lane) *output++ = finish(L::lane(results, lane));
      });
    }
  }
}

template <Lines Axis>
void layer_norm(const float* input, float epsilon, float gamma, float beta, float* output) {
  using F = FloatLanes;
  constexpr float share = 1.0F / Axis.length;
  constexpr int size = Axis.length * Axis.inner;
  const auto gain_of = [&](float squares, int /*lane*/ = 0) {
    return gamma / __builtin_sqrtf(squares * share + epsilon);
  };
  const auto square_about = [](auto mean) {
    return [mean](auto x) INGOT_INLINE_LAMBDA { return (x - mean) * (x - mean); };
  };
  const auto write = [&](int at, auto count, Floats mean, Floats gain) INGOT_INLINE_LAMBDA {
    F::store<count>(F::multiply_add(constant(beta), F::load<count>(input + at) - mean, gain), output + at);
  };
  for (int outer = 0; outer < Axis.outer; ++outer, input += size, output += size) {
    if constexpr (Axis.inner == 1) {
      const float mean = fold_row<Operation::add, size>(input, unchanged) / Axis.length;
      const float gain = gain_of(fold_row<Operation::add, size>(input, square_about(mean)));
      each_vector<F, size>([&](int i, auto count)
                               INGOT_INLINE_LAMBDA { write(i, count, constant(mean), constant(gain)); });
    } else {
      each_vector<F, Axis.inner, false>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        const Floats mean = F::divide(fold_columns<Operation::add, Axis, count>(input + first, unchanged),
                                      constant(Axis.length));
        const Floats gain = F::each_lane(
            fold_columns<Operation::add, Axis, count>(input + first, square_about(mean)), gain_of);
        for (int at = first; at < size; at += Axis.inner) write(at, count, mean, gain);
      });
    }
  }
}

// Stores the first place of each row's largest or smallest element.
template <int Rows, int Length, bool Largest, class T>
void place_of_extreme(const T* input, auto* output) {
  for (int row = 0; row < Rows; ++row, input += Length) {
    T best = *input;
    int place = 0;
    for_blocks<Length - 1, 8>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int i = 1; i <= count.value; ++i) {
        if (const T value = input[first + i]; Largest ? value > best : value < best) [[unlikely]] {
          asm volatile("");  // a branch, since conditional moves would run for every element
          best = value;
          place = first + i;
        }
      }
    });
    output[row] = place;
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
