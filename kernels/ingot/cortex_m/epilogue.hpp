// From a vector of sums to memory, and the numbers per channel that this takes.
#pragma once

#include "ingot/cortex_m/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::cortex_m {

// For one vector of output channels.
template <class Value>
struct Channels;

template <>
struct Channels<float> {
  float biases[FloatLanes::count];

  [[nodiscard]] INGOT_INLINE FloatLanes::Vector bias() const { return FloatLanes::load(biases); }
};

template <>
struct Channels<std::int8_t> {
  std::int32_t biases[Int8Lanes::count];
  Int8Lanes::Scale scale;

  [[nodiscard]] INGOT_INLINE Int8Lanes::Vector bias() const {
#if defined(INGOT_HELIUM)
    return vldrwq_s32(biases);
#else
    return biases[0];
#endif
  }
};

// Lets a NaN through, as CpuRef does.
template <Bounds Limits>
INGOT_INLINE FloatLanes::Vector bound(FloatLanes::Vector value) {
  if constexpr (Limits.has_low()) {
    const auto low = FloatLanes::broadcast(Limits.low);
    value = value < low ? low : value;
  }
  if constexpr (Limits.has_high()) {
    const auto high = FloatLanes::broadcast(Limits.high);
    value = high < value ? high : value;
  }
  return value;
}

template <Bounds Limits>
struct FloatEpilogue {
  template <int Count = FloatLanes::count>
  INGOT_INLINE void store(FloatLanes::Vector sum, const Channels<float>& /*channels*/, float* to) const {
    FloatLanes::store<Count>(bound<Limits>(sum), to);
  }
};

template <Form F>
struct Int8Epilogue {
  OutputRange<> range;

  template <int Count = Int8Lanes::count>
  INGOT_INLINE void store(Int8Lanes::Vector sum, const Channels<std::int8_t>& channels,
                          std::int8_t* to) const {
    Int8Lanes::store<Count>(Int8Lanes::requantize<F>(sum, channels.scale, range), to);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::cortex_m
