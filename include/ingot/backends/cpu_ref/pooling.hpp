// Pooling on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/pooling.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

// `divisor` is 0 where only the input counts. The padding holds `zero`.
template <Pooling Kind, class T>
auto pool_one(const Volume& volume, const T* channel, int pixel, int divisor, std::int32_t zero,
              auto divide) {
  using Sum = std::conditional_t<std::is_same_v<T, float>, float, std::int64_t>;
  Sum sum = 0;
  int taps = 0;
  volume.each_tap(pixel, [&](int source, int /*tap*/) {
    const Sum value = channel[source * volume.input_channels];
    if constexpr (Kind == Pooling::max)
      sum = taps == 0 ? value : max(sum, value);
    else
      sum += Kind == Pooling::l2 ? value * value : value;
    ++taps;
  });
  const auto count = static_cast<Sum>(max(divisor, taps));
  if constexpr (Kind == Pooling::average) sum += (count - static_cast<Sum>(taps)) * static_cast<Sum>(zero);
  if constexpr (Kind == Pooling::max)
    return sum;
  else if constexpr (Kind == Pooling::l2)
    return std::sqrt(sum / count);
  else if constexpr (std::is_same_v<T, float>)
    return sum / count;
  else
    return divide(sum, count);
}

struct Pool {
  template <class S>
  struct For : Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr auto options = S::template Layer<0>::options;
    static constexpr Volume volume = options.volume(S::input().shape);

    static void run(const auto& arguments) {
      T* output = arguments.output();
      std::int32_t zero = 0;
      if constexpr (quantized) zero = table<"range", OutputRange<T>>(arguments)->zero_point;
      if constexpr (options.rescales) zero = table<"rescale", AverageRescale>(arguments)->input_zero_point;
      const auto divide = [&](std::int64_t sum, int count) -> std::int64_t {
        if constexpr (options.rescales) {
          const AverageRescale& rescale = *table<"rescale", AverageRescale>(arguments);
          if (rescale.ratio != 0) return (*table<"range", OutputRange<T>>(arguments))(rescale(sum, count));
        }
        return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
      };
      for (int pixel = 0; pixel < volume.batch * volume.output_pixels(); ++pixel) {
        const int divisor = options.counts_padding ? volume.padded_taps(pixel) : 0;
        for (int channel = 0; channel < volume.input_channels; ++channel) {
          const auto value =
              pool_one<options.kind>(volume, arguments.input() + channel, pixel, divisor, zero, divide);
          if constexpr (quantized)
            *output++ =
                static_cast<T>(clamp<std::int64_t>(value, table<"range", OutputRange<T>>(arguments)->low,
                                                   table<"range", OutputRange<T>>(arguments)->high));
          else
            *output++ = bounds_of(options.activation)(value);
        }
      }
    }
  };
};

}  // namespace detail::ref

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<CpuRef, Pool2d<Kind, Options>> : detail::ref::Pool {};
template <Pooling Kind, PoolOptions<Kind, 3> Options>
struct Implementation<CpuRef, Pool3d<Kind, Options>> : detail::ref::Pool {};

}  // namespace ingot::inline INGOT_ISA
