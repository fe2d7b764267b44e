// The elementwise functions, which layers and kernels both name.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

enum class Operation : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  squared_difference,
  prelu,
  // No tuned kernel has those from here on.
  power,
  floor_divide,
  floor_modulo,
  remainder,
  atan2,
  // The operations from here on give bool.
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  logical_and,
  logical_or
};

enum class Function : std::uint8_t {
  clamp,
  clip,
  leaky_relu,
  linear,
  sigmoid,
  tanh,
  hard_sigmoid,
  hard_swish,
  elu,
  gelu,
  gelu_tanh,
  rsqrt,
  sqrt,
  square,
  reciprocal,
  abs,
  negate,
  exp,
  log,
  erf,
  sin,
  cos,
  round,
  // No vector kernel has those from here on.
  softplus,
  softsign,
  sign,
  floor,
  ceil,
  fake_quantize,
  // The functions from here on have no quantized form.
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  logical_not
};

namespace detail {

constexpr bool has_vector_form(Operation operation) { return operation < Operation::power; }
constexpr bool gives_bool(Operation operation) { return operation >= Operation::equal; }
// Add, subtract or multiply.
constexpr bool is_ring(Operation operation) { return operation <= Operation::multiply; }
constexpr bool divides(Operation operation) {
  return operation == Operation::divide ||
         (operation >= Operation::floor_divide && operation <= Operation::remainder);
}
constexpr bool has_vector_form(Function function) { return function < Function::softplus; }
constexpr bool has_quantized_form(Function function) { return function < Function::tan; }

// Those that the kernels for small cores compute without the C library.
constexpr bool has_small_form(Function function) {
  return (function <= Function::exp && function != Function::gelu) || function == Function::round;
}

// The operations that `is_ring`, for numbers and for vectors of them.
template <class T>
constexpr T combine(Operation operation, T a, T b) {
  return operation == Operation::add ? a + b : operation == Operation::subtract ? a - b : a * b;
}

// tanh(x) is x times a quotient of two polynomials in x^2, which start with 1 and go on with these. At 10 it
// is just above 1, so that it saturates exactly.
inline constexpr float tanh_above[] = {0.133839801F, 0.00349899614F, 2.0661264e-05F, 1.34198253e-08F};
inline constexpr float tanh_below[] = {0.46717301F, 0.0258902069F, 0.000329103845F, 7.80473044e-07F};

// The first part has so few bits that its product with an exponent is exact.
inline constexpr float ln2_high = 0.693359375F;
inline constexpr float ln2_low = -2.12194440e-4F;
// Below this, exp rounds to zero.
inline constexpr float least_exponent = -104;

inline constexpr float sqrt_half = 0.70710678F;
inline constexpr float gelu_gain = 0.79788456F;  // sqrt(2 / pi)
inline constexpr float gelu_cubic = 0.044715F;

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
