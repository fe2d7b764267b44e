// Arithmetic, comparison and selection on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/core/inlining.hpp"
#include "ingot/layers/binary.hpp"
#include "ingot/layers/quantize.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

template <class T>
INGOT_INLINE constexpr bool compare(Operation operation, T a, T b) {
  switch (operation) {
    case Operation::equal:
      return a == b;
    case Operation::not_equal:
      return a != b;
    case Operation::less:
      return a < b;
    case Operation::less_equal:
      return a <= b;
    case Operation::greater:
      return a > b;
    case Operation::greater_equal:
      return a >= b;
    case Operation::logical_and:
      return a != T{} && b != T{};
    default:
      return a != T{} || b != T{};
  }
}

template <class T>
constexpr T with_sign_of_divisor(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

// Inlined, so that a program links only the functions that it uses.
INGOT_INLINE float calculate(Operation operation, float a, float b) {
  switch (operation) {
    case Operation::divide:
      return quotient(a, b);
    case Operation::maximum:
      return b != b ? b : max(a, b);
    case Operation::minimum:
      return b != b ? b : min(a, b);
    case Operation::squared_difference:
      return (a - b) * (a - b);
    case Operation::prelu:
      return a < 0 ? a * b : a;
    case Operation::power:
      return std::pow(a, b);
    case Operation::floor_divide:
      return static_cast<float>(std::floor(quotient<double>(a, b)));
    case Operation::floor_modulo:
      return with_sign_of_divisor(std::fmod(a, b), b);
    case Operation::remainder:
      return std::fmod(a, b);
    case Operation::atan2:
      return std::atan2(a, b);
    default:
      return combine(operation, a, b);
  }
}

// Integers wrap. `b` is not 0 if the operation `divides`.
template <std::integral T>
INGOT_INLINE constexpr T calculate(Operation operation, T a, T b) {
  using Signed = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
  using Bits = std::make_unsigned_t<Signed>;
  const Signed x = a;
  const Signed y = b;
  const Signed remainder = divides(operation) && y != -1 ? x % y : 0;
  const Bits whole = !divides(operation) ? 0 : y == -1 ? 0 - Bits(x) : Bits(x / y);
  switch (operation) {
    case Operation::divide:
      return static_cast<T>(whole);
    case Operation::floor_divide:
      return static_cast<T>(whole - (with_sign_of_divisor(remainder, y) != remainder ? 1 : 0));
    case Operation::floor_modulo:
      return static_cast<T>(with_sign_of_divisor(remainder, y));
    case Operation::remainder:
      return static_cast<T>(remainder);
    case Operation::maximum:
      return max(a, b);
    case Operation::minimum:
      return min(a, b);
    case Operation::squared_difference:
      return static_cast<T>((Bits(x) - Bits(y)) * (Bits(x) - Bits(y)));
    case Operation::prelu:
      return x < 0 ? static_cast<T>(Bits(x) * Bits(y)) : a;
    case Operation::power: {
      Bits result = y < 0 && x != 1 && x != -1 ? 0 : 1;
      for (Bits base = x, rest = y; rest != 0; rest /= 2, base *= base) result *= rest % 2 != 0 ? base : 1;
      return static_cast<T>(result);
    }
    default:
      return static_cast<T>(combine(operation, Bits(x), Bits(y)));
  }
}

template <class T>
INGOT_INLINE T calculate(const BinaryOptions& options, T a, T b) {
  const Bounds bounds = bounds_of(options.activation);
  const T result = calculate(options.operation, a, b);
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(
        clamp<std::int64_t>(result, cast<std::int64_t>(bounds.low), cast<std::int64_t>(bounds.high)));
  else
    return bounds(result);
}

// `a` and `b` are relative to their zero points.
template <class T>
INGOT_INLINE constexpr T calculate(Operation operation, const RescalesOf<T>& rescales, std::int32_t a,
                                   std::int32_t b) {
  const auto& [first, second] = rescales.operands;
  constexpr std::int32_t headroom = 1 << RescalesOf<T>::headroom;
  switch (operation) {
    case Operation::multiply:
      return rescales.range(rescales.result(a * b));
    case Operation::prelu:
      return rescales.range(a < 0 ? rescales.result(a * b) : first(a));
    case Operation::divide:
      return rescales.range(b != 0 ? rescales.result(a * headroom / b) : a * headroom);
    case Operation::maximum:
      return rescales.range(max(first(a), second(b)));
    case Operation::minimum:
      return rescales.range(min(first(a), second(b)));
    case Operation::squared_difference: {
      constexpr std::int32_t fine = sizeof(T) == 1 ? 128 : 1;
      const std::int32_t difference = first(a * fine) - second(b * fine);
      return rescales.range(rescales.result(difference * difference));
    }
    default:
      return rescales.range(rescales.result(combine(operation, first(a * headroom), second(b * headroom))));
  }
}

// Calls `visit(index, places)` for each element of `result`, with the element of each operand that it reads.
template <int Operands>
INGOT_INLINE void broadcast(const Shape (&operands)[Operands], const Shape& result, auto visit) {
  for (int row = 0; row < result.elements(); row += result.back()) {
    int places[Operands];
    for (int side = 0; side < Operands; ++side) places[side] = broadcast_index(operands[side], result, row);
    for (int i = row; i < row + result.back(); ++i) {
      visit(i, places);
      INGOT_UNROLL
      for (int side = 0; side < Operands; ++side) places[side] += operands[side].back() == 1 ? 0 : 1;
    }
  }
}

template <class T>
constexpr Status check_divisors(int count, const T* divisors) {
  for (int i = 0; i < count; ++i) {
    if (divisors[i] == 0) return divided_by_zero;
  }
  return {};
}

}  // namespace detail::ref

template <BinaryOptions Options>
struct Implementation<CpuRef, Binary<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr bool compares = detail::gives_bool(Options.operation);
    static constexpr Shape shapes[2] = {S::input(0).shape, S::input(1).shape};
    using T = Storage<S::input().type>;

    INGOT_INLINE static auto one([[maybe_unused]] const auto& arguments, T a, T b) {
      if constexpr (quantized) {
        const auto& own = *detail::table<"rescales", detail::RescalesOf<T>>(arguments);
        const std::int32_t x = a - own.zero_points[0];
        const std::int32_t y = b - own.zero_points[1];
        if constexpr (compares)
          return detail::ref::compare(Options.operation, own.operands[0](x * 256), own.operands[1](y * 256));
        else
          return detail::ref::calculate(Options.operation, own, x, y);
      } else if constexpr (compares) {
        return detail::ref::compare(Options.operation, a, b);
      } else {
        return detail::ref::calculate(Options, a, b);
      }
    }

    static void each(const auto& arguments) {
      const T* a = arguments.template input<0>();
      const T* b = arguments.template input<1>();
      auto* output = arguments.output();
      detail::ref::broadcast(shapes, S::output().shape,
                             [&](int i, const int* at) { output[i] = one(arguments, a[at[0]], b[at[1]]); });
    }

    static auto run(const auto& arguments) {
      if constexpr (For::can_fail) {
        const Status status =
            detail::ref::check_divisors(shapes[1].elements(), arguments.template input<1>());
        if (status.ok()) each(arguments);
        return status;
      } else {
        each(arguments);
      }
    }
  };
};

template <AddNOptions Options>
struct Implementation<CpuRef, AddN<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      const auto& finish = *detail::table<"rescale", detail::TermRescale>(arguments);
      for (int i = 0; i < S::output().shape.elements(); ++i) {
        std::int32_t sum = 0;
        for (const void* term : arguments.inputs) sum += static_cast<const std::int8_t*>(term)[i];
        arguments.output()[i] = finish(sum);
      }
    }
  };
};

template <>
struct Implementation<CpuRef, Select> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr Shape shapes[3] = {S::input(0).shape, S::input(1).shape, S::input(2).shape};

    static void run(const auto& arguments) {
      detail::ref::broadcast(shapes, S::output().shape, [&](int i, const int* at) {
        arguments.output()[i] = arguments.input()[at[0]] ? arguments.template input<1>()[at[1]]
                                                         : arguments.template input<2>()[at[2]];
      });
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
