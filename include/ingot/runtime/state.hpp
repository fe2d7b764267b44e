// What one run leaves to the next.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "ingot/core/quantization.hpp"

namespace ingot::inline INGOT_ISA::detail {

// The quantization that an array of the state was written with. A scale of 0 stands for the present one.
struct WrittenWith {
  float scale;
  std::int32_t zero_point;

  // Converts the array if the weights now give it another.
  template <class T>
  void follow(std::span<T> values, const Quantization& now) {
    if (scale != 0 && (scale != now.scale || zero_point != now.zero_point)) {
      for (T& value : values) value = now.quantize<T>(Quantization{scale, zero_point}.dequantize(value));
    }
    *this = {now.scale, now.zero_point};
  }
};

struct NoState {};

template <std::size_t Bytes>
struct alignas(tensor_alignment) PlainState {
  std::byte bytes[Bytes];
};

// The scales travel with the bytes, so that a state that was saved before a load is right after it.
template <std::size_t Bytes, int Arrays>
struct alignas(tensor_alignment) QuantizedState {
  std::byte bytes[Bytes];
  WrittenWith written_with[Arrays];
};

template <std::size_t Bytes, int QuantizedArrays = 0>
using StateMemory = std::conditional_t<
    Bytes == 0, NoState,
    std::conditional_t<QuantizedArrays == 0, PlainState<Bytes>, QuantizedState<Bytes, QuantizedArrays>>>;

}  // namespace ingot::inline INGOT_ISA::detail
