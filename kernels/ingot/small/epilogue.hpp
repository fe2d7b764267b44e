// Finishes and stores a vector of sums, with the numbers of its channels.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/small/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// Each kind of `Channel` holds the numbers of one vector of output channels. If it has `biases`, sums start
// from them, and otherwise from zero.
template <class L, class Channel>
INGOT_INLINE typename L::Vector first_sums(const Channel* channels, [[maybe_unused]] int index) {
  if constexpr (requires { channels->biases; })
    return L::load(channels[index].biases);
  else
    return L::broadcast(0);
}

// Lets a NaN through, as CpuRef does.
template <Bounds Limits>
INGOT_INLINE FloatLanes::Vector bound(FloatLanes::Vector value) {
  if constexpr (Limits.has_low()) {
    const auto low = FloatLanes::broadcast(Limits.low);
    value = if_less(value, low, low, value);
  }
  if constexpr (Limits.has_high()) {
    const auto high = FloatLanes::broadcast(Limits.high);
    value = if_less(high, value, high, value);
  }
  return value;
}

// `of(channels, index)` is a function that takes a vector of sums and finishes it.
template <Bounds Limits>
struct FloatEpilogue {
  struct Channel {
    float biases[FloatLanes::count];
  };

  [[nodiscard]] INGOT_INLINE static auto of(const Channel* /*channels*/, int /*index*/) {
    return [](FloatLanes::Vector sum) INGOT_INLINE_LAMBDA { return bound<Limits>(sum); };
  }
};

// For the sums of floats with 8-bit weights.
template <Bounds Limits>
struct HybridEpilogue {
  struct Channel {
    float offsets[FloatLanes::count];
    float scales[FloatLanes::count];
  };

  [[nodiscard]] INGOT_INLINE static auto of(const Channel* channels, int index) {
    return [offsets = FloatLanes::load(channels[index].offsets),
            scales = FloatLanes::load(channels[index].scales)](FloatLanes::Vector sum)
               INGOT_INLINE_LAMBDA { return bound<Limits>(FloatLanes::multiply_add(offsets, sum, scales)); };
  }
};

struct RawEpilogue {
  [[nodiscard]] INGOT_INLINE static auto of(const auto* /*channels*/, int /*index*/) {
    return [](auto sum) INGOT_INLINE_LAMBDA { return sum; };
  }
};

// It has no table.
struct RawFloatEpilogue : RawEpilogue {
  struct Channel {};
};

struct RawIntegerEpilogue : RawEpilogue {
  struct Channel {
    std::int32_t biases[IntegerLanes::count];
  };
};

struct IntegerChannel {
  std::int32_t biases[IntegerLanes::count];
  IntegerLanes::Scale scale;
};

template <Form F>
struct IntegerEpilogue {
  using Channel = IntegerChannel;
  OutputRange<> range;

  [[nodiscard]] INGOT_INLINE auto of(const Channel* channels, int index) const {
    return [this, scale = channels[index].scale.load()](IntegerLanes::Vector sum)
               INGOT_INLINE_LAMBDA { return scale.template requantize<F>(sum, range); };
  }
};

// A WideScale for each lane.
struct WideChannel {
  std::int32_t low[IntegerLanes::count];
  std::int32_t high[IntegerLanes::count];
  std::int32_t multipliers[IntegerLanes::count];
  std::int32_t shifts[IntegerLanes::count];

  [[nodiscard, gnu::noinline]] std::int32_t general(std::int64_t sum, int lane) const {
    const std::uint64_t bias =
        static_cast<std::uint64_t>(high[lane]) << 32 | static_cast<std::uint32_t>(low[lane]);
    return Rescale{multipliers[lane], static_cast<int>(shifts[lane])}.wide(
        static_cast<std::int64_t>(bias + sum));
  }
};

template <Form F>
struct WideEpilogue {
  using L = IntegerLanes;
  using Channel = WideChannel;
  OutputRange<> range;

  [[nodiscard]] INGOT_INLINE auto of(const Channel* channels, int index) const {
    const Channel& own = channels[index];
    if constexpr (F == Form::general) {
      return [this, &own](L::Vector sum) INGOT_INLINE_LAMBDA {
        return L::limit(L::each_lane(sum, [&](std::int32_t one, int lane) { return own.general(one, lane); }),
                        range.low, range.high);
      };
    } else {
      return [limits = range, low = L::load(own.low), high = L::load(own.high),
              multipliers = L::load(own.multipliers), shifts = L::load(own.shifts)](L::Vector sum)
                 INGOT_INLINE_LAMBDA {
                   const L::Vector result = L::upper_half(sum, multipliers, low, high) >> shifts;
                   return F == Form::rectified ? L::limit(result, 0, INT16_MAX)
                                               : L::limit(result, limits.low, limits.high);
                 };
    }
  }
};

template <MatrixKey Key, Form F>
INGOT_INLINE auto epilogue_of([[maybe_unused]] const MatrixJob<Key.types>& job) {
  if constexpr (Key.types.is_hybrid()) {
    return HybridEpilogue<Key.epilogue.bounds>{};
  } else if constexpr (Key.epilogue.raw) {
    return std::conditional_t<Key.types.is_integer(), RawIntegerEpilogue, RawFloatEpilogue>{};
  } else if constexpr (Key.types.is_integer()) {
    // Field by field, since g++ would copy the whole range through the stack.
    return std::conditional_t<Key.epilogue.wide, WideEpilogue<F>, IntegerEpilogue<F>>{
        {job.range->zero_point, job.range->low, job.range->high}};
  } else {
    return FloatEpilogue<Key.epilogue.bounds>{};
  }
}

// Finishes what a tile's `sum` has stored: for each vector of channels, the sums of each row.
template <int Rows, int Stride, class Epilogue>
INGOT_INLINE void finish_sums(const std::int32_t* sums, const typename Epilogue::Channel* channels,
                              auto* output, int vectors, const Epilogue epilogue) {
  using L = IntegerLanes;
  for (const auto* const end = channels + vectors; channels != end; ++channels) {
    const auto finish = epilogue.of(channels, 0);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) L::store(finish(L::load(sums + r * L::count)), output + r * Stride);
    sums += Rows * L::count;
    output += L::count;
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
