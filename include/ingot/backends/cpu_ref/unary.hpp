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
struct EachElement : Reference<S> {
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

  static auto function(const auto& arguments) {
    return [entries = table<"entries", T>(arguments)](T x) { return entries[static_cast<std::uint8_t>(x)]; };
  }
};

template <class S>
struct Int16Unary : EachElement<S, Int16Unary<S>> {
  static constexpr UnaryOptions options = S::template Layer<0>::options;
  static constexpr bool straight = TwoSlopes<std::int16_t>::can_be(options);

  static auto function(const auto& arguments) {
    return [&](std::int16_t x) {
      if constexpr (straight)
        return (*table<"slopes", TwoSlopes<std::int16_t>>(arguments))(x);
      else if constexpr (has_sigmoid_curve(options))
        return (*table<"curve", SigmoidCurve>(arguments))(table<"knots", std::uint16_t>(arguments),
                                                          options.function == Function::tanh, x);
      else
        return between_knots(table<"knots", std::int16_t>(arguments), x);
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

    static Conversion function(const auto& arguments) {
      return Conversion::of(*detail::table<"scales", detail::ConversionScales>(arguments));
    }
  };
};

template <Element To>
struct Implementation<CpuRef, Cast<To>> {
  template <class S>
  struct For : detail::ref::EachElement<S, For<S>> {
    static auto function(const auto& /*arguments*/) {
      return [](auto x) { return detail::cast<Storage<element_type<To>>>(x); };
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
