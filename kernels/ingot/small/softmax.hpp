// Softmax along rows, for small cores.
#pragma once

#include "ingot/layers/softmax.hpp"
#include "ingot/small/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <int Rows, int Length>
void softmax(const float* input, float beta, float* output) {
  using F = FloatLanes;
  for (int row = 0; row < Rows; ++row, input += Length, output += Length) {
    const float largest = fold_row<Operation::maximum, Length>(input, unchanged);
    each_vector<F, Length, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      F::store<count>(exponential((F::load<count>(input + i) - largest) * beta), output + i);
    });
    const float share = 1 / fold_row<Operation::add, Length>(output, unchanged);
    each_vector<F, Length, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      F::store<count>(F::load<count>(output + i) * share, output + i);
    });
  }
}

// Q31 where nothing can saturate.
struct SmallQ31 : Q31 {
  static constexpr Value multiply(Value a, Value b) {
    return static_cast<Value>((std::int64_t{a} * b + (1 << 30)) >> 31);
  }
  static constexpr Value enlarge(Value value, int times) { return value * (1 << times); }
};

// The steps of SoftmaxNormalizer, for rows whose sum fits 32 bits.
template <int Rows, int Length, class T, class Out>
void softmax(const T* input, const std::int32_t* exponentials, Out* output) {
  for (int row = 0; row < Rows; ++row, input += Length, output += Length) {
    const std::int32_t* const of_zero = exponentials + fold_row<Operation::maximum, Length>(input, unchanged);
    std::uint32_t sum = 0;
    for (int i = 0; i < Length; ++i) sum += (static_cast<std::uint32_t>(of_zero[-input[i]]) + 2048) >> 12;
    const int spare = std::countl_zero(sum);
    const std::int32_t half = twice_reciprocal<SmallQ31>(static_cast<std::int32_t>(sum << spare & INT32_MAX));
    const std::int32_t reciprocal = half >= 1 << 30 ? INT32_MAX : 2 * half;
    const int shift = min(42 - spare - 8 * int{sizeof(Out)}, 31);
    for (int i = 0; i < Length; ++i) {
      const std::int32_t share = ((SmallQ31::multiply(reciprocal, of_zero[-input[i]]) >> shift) + 1) >> 1;
      output[i] = static_cast<Out>(
          min<std::int32_t>(share + std::numeric_limits<Out>::min(), std::numeric_limits<Out>::max()));
    }
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
