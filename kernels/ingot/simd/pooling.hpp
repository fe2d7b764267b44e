// Window sums and maxima, vectorized over channels: pooling, and the mean of neighbouring axes.
#pragma once

#include "ingot/core/window.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// Calls `finish(value, taps, place, Int<count>)` with each vector of results.
template <Window Geometry, bool Maximum, class T, class Finish>
INGOT_INLINE void reduce_windows(const T* input, T* output, const auto& part, Finish finish) {
  static constexpr WindowAxis y = Geometry.y;
  static constexpr WindowAxis x = Geometry.x;
  constexpr int channels = Geometry.input_channels;
  constexpr int lanes = lanes_for(channels);
  using Vector = Wide<lanes, T>;

  const Range lines = lines_of<Geometry>(part);
  output += lines.begin * x.output * channels;
  for (int line = lines.begin; line < lines.end; ++line) {
    const int row = line % y.output;
    const int top = y.padded() ? y.first_tap(row) : 0;
    const int bottom = y.padded() ? y.end_tap(row) : y.taps;
    for (int column = 0; column < x.output; ++column, output += channels) {
      const int left = x.padded() ? x.first_tap(column) : 0;
      const int right = x.padded() ? x.end_tap(column) : x.taps;
      const auto pixel = [&](int ky, int kx) INGOT_INLINE_LAMBDA {
        return input + Geometry.input_index(line / y.output, y.source(row, ky), x.source(column, kx));
      };
      for_blocks<channels, 8 * lanes>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
        constexpr int vectors = ceil_div<int>(count, lanes);
        Vector results[vectors];
        // A maximum starts from its first tap, as on CpuRef: no constant gives the same infinities and NaNs.
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v)
          results[v] = Maximum ? load_vector<lanes, count>(pixel(top, left) + channel, v) : Vector(T{0});
        for (int ky = top; ky < bottom; ++ky) {
          for (int kx = left; kx < right; ++kx) {
            INGOT_UNROLL
            for (int v = 0; v < vectors; ++v) {
              const Vector value = load_vector<lanes, count>(pixel(ky, kx) + channel, v);
              if constexpr (Maximum && std::is_integral_v<T>)
                results[v] = xsimd::max(value, results[v]);
              else if constexpr (Maximum)
                results[v] = xsimd::select(value > results[v], value, results[v]);
              else
                results[v] += value;
            }
          }
        }
        const int taps = (bottom - top) * (right - left);
        constexpr int whole = count / lanes;
        INGOT_UNROLL
        for (int v = 0; v < whole; ++v) finish(results[v], taps, output + channel + v * lanes, Int<lanes>{});
        if constexpr (count % lanes != 0) {
          finish(results[vectors - 1], taps, output + channel + count / lanes * lanes, Int<count % lanes>{});
        }
      });
    }
  }
}

template <Window Geometry, bool Maximum, Bounds Limits, class Extent = Whole>
void pool(const float* input, float* output, const Extent part = {}) {
  constexpr int lanes = lanes_for(Geometry.input_channels);
  reduce_windows<Geometry, Maximum>(
      input, output, part, [](Floats<lanes> value, [[maybe_unused]] int taps, float* to, auto count) {
        if constexpr (!Maximum) value /= Floats<lanes>(static_cast<float>(taps));
        store<lanes, count>(bound<lanes, Limits>(value), to);
      });
}

template <Window Geometry, bool Maximum, class Extent = Whole>
void pool(const std::int8_t* input, const OutputRange<>& range, std::int8_t* output, const Extent part = {}) {
  constexpr int lanes = lanes_for(Geometry.input_channels);
  const typename Isa<lanes>::Narrower narrow({0, range.low, range.high});
  reduce_windows<Geometry, Maximum>(
      input, output, part, [&](Ints<lanes> value, [[maybe_unused]] int taps, std::int8_t* to, auto count) {
        if constexpr (!Maximum) {
          const Floats<lanes> sum = xsimd::to_float(value);
          const int half = taps / 2;
          const Floats<lanes> nudge =
              times_sign_of<lanes>(Floats<lanes>(static_cast<float>(half) + 0.5F), sum);
          value = xsimd::to_int((sum + nudge) * Floats<lanes>(1 / static_cast<float>(taps)));
        }
        store<lanes, count>(value, narrow, to);
      });
}

template <Window Geometry>
void average(const std::int8_t* input, const AverageRescale rescale, const OutputRange<>& range,
             std::int8_t* output, const auto& part) {
  constexpr int lanes = lanes_for(Geometry.input_channels);
  const typename Isa<lanes>::Narrower narrow(range);
  reduce_windows<Geometry, false>(
      input, output, part, [&](Ints<lanes> sum, int taps, std::int8_t* to, auto count) {
        const Floats<lanes> scaled =
            xsimd::to_float(sum - Ints<lanes>(rescale.input_zero_point * taps)) * rescale.factor(taps);
        store<lanes, count>(xsimd::to_int(nearest_whole<lanes>(bound<lanes, Bounds{-512, 512}>(scaled))),
                            narrow, to);
      });
}

template <int Lanes>
struct MeanRescaler {
  Rescaler<Lanes> rescaler;
  std::int32_t offset;
  OutputRange<> range;
};

template <Window Geometry, int Lanes>
void mean(const std::int8_t* input, const MeanRescaler<Lanes>& scaling, std::int8_t* output) {
  const typename Isa<Lanes>::Narrower narrow(scaling.range);
  reduce_windows<Geometry, false>(
      input, output, Whole{}, [&](Ints<Lanes> sum, int /*taps*/, std::int8_t* to, auto count) {
        store<Lanes, count>(scaling.rescaler.template apply<false>(sum + Ints<Lanes>(scaling.offset)), narrow,
                            to);
      });
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
