// Functions of one element, and conversions, on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/layers/quantized_activation.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

struct LibraryMaths {
  static float exp(float x) { return std::exp(x); }
  static float expm1(float x) { return std::expm1(x); }
  static float tanh(float x) { return std::tanh(x); }
  static float erf(float x) { return std::erf(x); }
  static float erfc(float x) { return std::erfc(x); }
  static float sqrt(float x) { return std::sqrt(x); }
  static float log(float x) { return std::log(x); }
  static float log1p(float x) { return std::log1p(x); }
  static float sin(float x) { return std::sin(x); }
  static float cos(float x) { return std::cos(x); }
  static float reciprocal(float x) { return quotient(1.0F, x); }
};

INGOT_INLINE float apply(const UnaryOptions& options, float x) {
  switch (options.function) {
    case Function::tan:
      return std::tan(x);
    case Function::asin:
      return std::asin(x);
    case Function::acos:
      return std::acos(x);
    case Function::atan:
      return std::atan(x);
    case Function::sinh:
      return std::sinh(x);
    case Function::cosh:
      return std::cosh(x);
    case Function::asinh:
      return std::asinh(x);
    case Function::acosh:
      return std::acosh(x);
    case Function::atanh:
      return std::atanh(x);
    case Function::sigmoid: {  // exp(-x) would overflow where the result is still above zero
      const float decay = std::exp(-std::abs(x));
      return (x < 0 ? decay : 1) / (1 + decay);
    }
    case Function::gelu_tanh:  // 1 + tanh would cancel below zero
      return x / (1 + std::exp(-2 * gelu_gain * (x + gelu_cubic * x * x * x)));
    default:
      return activate<LibraryMaths>(options, x);
  }
}

constexpr bool apply(const UnaryOptions& /*logical_not*/, bool x) { return !x; }

// Integers wrap.
template <std::integral T>
constexpr T apply(const UnaryOptions& options, T x) {
  const std::int64_t wide = x;
  const auto bits = static_cast<std::uint64_t>(wide);
  if (options.function == Function::square) return static_cast<T>(bits * bits);
  if (options.function == Function::sign) return static_cast<T>(clamp<std::int64_t>(wide, -1, 1));
  if (options.function == Function::negate || (options.function == Function::abs && wide < 0))
    return static_cast<T>(0 - bits);
  const Bounds limits = options.limits();
  return static_cast<T>(clamp(wide, cast<std::int64_t>(limits.low), cast<std::int64_t>(limits.high)));
}

// Applies `One::function(arguments)` to each element.
template <class S, class One>
struct EachElement : Reference {
  static constexpr std::uint64_t in_place = 1;

  static void run(const auto& arguments) {
    const auto function = One::function(arguments);
    const auto* input = arguments.input();
    auto* output = arguments.output();
    for (int i = 0; i < S::input().shape.elements(); ++i) output[i] = function(input[i]);
  }
};

template <class S>
struct PlainUnary : EachElement<S, PlainUnary<S>> {
  static auto function(const auto& /*arguments*/) {
    return [](auto x) { return apply(S::template Layer<0>::options, x); };
  }
};

template <class S>
struct ByteUnary : EachElement<S, ByteUnary<S>> {
  using T = Storage<S::input().type>;

  static constexpr T entry(const OperandNumbers& numbers, int bits) {
    return activate(S::template Layer<0>::options, numbers.input(), numbers.output(), static_cast<T>(bits));
  }
  using Tables = std::tuple<Table<&entry, 256, 300>>;

  static auto function(const auto& arguments) {
    return [table = arguments.table()](T x) { return table[static_cast<std::uint8_t>(x)]; };
  }
};

template <class S>
struct Int16Unary : EachElement<S, Int16Unary<S>> {
  static constexpr UnaryOptions options = S::template Layer<0>::options;
  static constexpr bool straight = TwoSlopes<std::int16_t>::can_be(options);
  static constexpr bool is_tanh = options.function == Function::tanh && !options.has_coefficients();
  static constexpr bool is_curve = is_tanh || options.function == Function::sigmoid;

  static constexpr TwoSlopes<std::int16_t> slopes(const OperandNumbers& numbers) {
    return TwoSlopes<std::int16_t>::of(options, numbers.input(), numbers.output());
  }
  static constexpr SigmoidCurve curve(const OperandNumbers& numbers) {
    return SigmoidCurve::of(numbers.input().scale, numbers.output().scale);
  }
  static constexpr std::uint16_t curve_knot(const OperandNumbers& /*numbers*/, int index) {
    return SigmoidCurve::knot(index);
  }
  static constexpr std::int16_t knot(const OperandNumbers& numbers, int index) {
    return activation_knot(options, numbers.input().scale, numbers.output().scale, index);
  }
  using Tables =
      std::conditional_t<straight, std::tuple<Table<&slopes>>,
                         std::conditional_t<is_curve, std::tuple<Table<&curve>, Table<&curve_knot, 256, 400>>,
                                            std::tuple<Table<&knot, knot_count, 900>>>>;

  static auto function(const auto& arguments) {
    return [&](std::int16_t x) {
      if constexpr (straight)
        return (*arguments.table())(x);
      else if constexpr (is_curve)
        return (*arguments.table())(arguments.template table<1>(), is_tanh, x);
      else
        return between_knots(arguments.table(), x);
    };
  }
};

}  // namespace detail::ref

template <UnaryOptions Options>
struct Implementation<CpuRef, Unary<Options>> {
  template <class S>
  using For = std::conditional_t<!is_quantized(S::input().type), detail::ref::PlainUnary<S>,
                                 std::conditional_t<size_of(S::input().type) == 1, detail::ref::ByteUnary<S>,
                                                    detail::ref::Int16Unary<S>>>;
};

template <ConvertOptions Options>
struct Implementation<CpuRef, Convert<Options>> {
  template <class S>
  struct For : detail::ref::EachElement<S, For<S>> {
    using Conversion = detail::Conversion<Storage<S::input().type>, Storage<Options.to>, Options.rounding>;
    using Tables = std::tuple<Table<&Conversion::of>>;

    static Conversion function(const auto& arguments) { return *arguments.table(); }
  };
};

template <Element To>
struct Implementation<CpuRef, Cast<To>> {
  template <class S>
  struct For : detail::ref::EachElement<S, For<S>> {
    static constexpr bool is_view = detail::stored_as(S::input().type) == detail::stored_as(element_type<To>);
    static constexpr std::uint64_t in_place = 0;

    static auto function(const auto& /*arguments*/) {
      return [](auto x) { return detail::cast<Storage<element_type<To>>>(x); };
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
