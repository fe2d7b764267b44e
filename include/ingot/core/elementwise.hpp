// The elementwise functions, which layers and kernels both name.
#pragma once

#include <cstdint>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

enum class Operation : std::uint8_t { add, subtract, multiply };

enum class Function : std::uint8_t {
  clamp,
  leaky_relu,
  sigmoid,
  tanh,
  hard_swish,
  elu,
  gelu,
  gelu_tanh,
  rsqrt
};

namespace detail {

// For numbers and for vectors of them.
template <class T>
constexpr T combine(Operation operation, T a, T b) {
  return operation == Operation::add ? a + b : operation == Operation::subtract ? a - b : a * b;
}

inline constexpr float sqrt_half = 0.70710678F;
inline constexpr float gelu_gain = 0.79788456F;  // sqrt(2 / pi)
inline constexpr float gelu_cubic = 0.044715F;

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
