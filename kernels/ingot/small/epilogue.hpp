// Finishes and stores a vector of sums, with the numbers of its channels.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/small/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// The numbers of one vector of output channels.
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

// `of(channels)` is a function that takes a vector of sums and finishes it.
template <Bounds Limits>
struct FloatEpilogue {
  [[nodiscard]] INGOT_INLINE static auto of(const Channels<float>& /*channels*/) {
    return [](FloatLanes::Vector sum) INGOT_INLINE_LAMBDA { return bound<Limits>(sum); };
  }
};

template <Form F>
struct Int8Epilogue {
  OutputRange<> range;

  [[nodiscard]] INGOT_INLINE auto of(const Channels<std::int8_t>& channels) const {
    return [this, scale = channels.scale.load()](Int8Lanes::Vector sum)
               INGOT_INLINE_LAMBDA { return scale.template requantize<F>(sum, range); };
  }
};

template <MatrixKey Key, Form F>
INGOT_INLINE auto epilogue_of([[maybe_unused]] const MatrixJob<Key.types>& job) {
  // Field by field, since g++ would copy the whole range through the stack.
  if constexpr (Key.types.is_integer())
    return Int8Epilogue<F>{{job.range->zero_point, job.range->low, job.range->high}};
  else
    return FloatEpilogue<Key.epilogue.bounds>{};
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
