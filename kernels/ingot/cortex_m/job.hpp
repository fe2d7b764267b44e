// What the convolution kernels for small cores are given.
#pragma once

#include "ingot/common/convolution_key.hpp"
#include "ingot/cortex_m/arithmetic.hpp"

namespace ingot::inline INGOT_ISA::detail::cortex_m {

template <class Value>
struct Job {
  const Value* input;
  Value* output;
  std::byte* scratch;
  const Value* weights;
  const Channels<Value>* channels;
  Value zero;  // what padding reads as
  const Value* residual = nullptr;
  // Channels whose result is always the same may be left out. The `computed` others then go to `places`,
  // in a pixel that starts as `constants`.
  int computed = 0;
  const std::uint16_t* places = nullptr;
  const Value* constants = nullptr;
};

template <ConvolutionKey Key>
using ValueOf = std::conditional_t<Key.epilogue.quantized, std::int8_t, float>;

// Lays out a kernel's scratch: each part starts at a whole word.
constexpr std::size_t part_bytes(std::size_t count, std::size_t size) {
  return round_up<std::size_t>(count * size, 4);
}

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m
