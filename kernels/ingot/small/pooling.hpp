// Window sums and maxima for small cores: pooling, and the mean of neighbouring axes.
#pragma once

#include "ingot/core/window.hpp"
#include "ingot/small/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

// Vector `index` of a run of `Count` elements.
template <int Count, class Value>
INGOT_INLINE auto load_vector(const Value* run, int index) {
  using L = Lanes<Value>;
  if constexpr (Count % L::count != 0) {
    if (index == Count / L::count) return L::template load<Count % L::count>(run + index * L::count);
  }
  return L::load(run + index * L::count);
}

// Stores `finish(result, taps)` for each output.
template <Window Geometry, bool Maximum, class Value>
INGOT_INLINE void reduce_windows(const Value* input, Value* output, const auto& part, auto finish) {
  using L = Lanes<Value>;
  static constexpr WindowAxis y = Geometry.y;
  static constexpr WindowAxis x = Geometry.x;
  constexpr int channels = Geometry.input_channels;

  const Range lines = lines_of<Geometry>(part);
  output += lines.begin * x.output * channels;
  for (unsigned line = lines.begin; line < static_cast<unsigned>(lines.end); ++line) {
    const int row = line % y.output;
    const int top = y.padded() ? y.first_tap(row) : 0;
    const int bottom = y.padded() ? y.end_tap(row) : y.taps;
    for (int column = 0; column < x.output; ++column) {
      const int left = x.padded() ? x.first_tap(column) : 0;
      const int right = x.padded() ? x.end_tap(column) : x.taps;
      const Value* corner =
          input + Geometry.input_index(line / y.output, y.source(row, top), x.source(column, left));
      for_blocks<channels, 4 * L::count>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
        constexpr int vectors = ceil_div<int>(count, L::count);
        typename L::Vector results[vectors];
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v)
          results[v] = Maximum ? load_vector<count>(corner + channel, v) : L::broadcast(Value{0});
        for (int ky = 0; ky < bottom - top; ++ky) {
          for (int kx = 0; kx < right - left; ++kx) {
            const Value* from = corner + Geometry.input_index(0, ky, kx) + channel;
            INGOT_UNROLL
            for (int v = 0; v < vectors; ++v) {
              const auto value = load_vector<count>(from, v);
              if constexpr (Maximum)
                results[v] = if_less(results[v], value, value, results[v]);
              else
                results[v] += value;
            }
          }
        }
        INGOT_UNROLL
        for (int i = 0; i < count.value; ++i)
          *output++ = finish(L::lane(results[i / L::count], i % L::count), (bottom - top) * (right - left));
      });
    }
  }
}

template <Window Geometry, bool Maximum, Bounds Limits, class Extent = Whole>
void pool(const float* input, float* output, const Extent part = {}) {
  reduce_windows<Geometry, Maximum>(input, output, part, [](float result, int taps) {
    return Limits(Maximum ? result : result / static_cast<float>(taps));
  });
}

template <Window Geometry, bool Maximum, class T, class Extent = Whole>
void pool(const T* input, const OutputRange<T> range, T* output, const Extent part = {}) {
  reduce_windows<Geometry, Maximum>(input, output, part, [&](std::int32_t result, int taps) {
    if constexpr (!Maximum) result = (result > 0 ? result + taps / 2 : result - taps / 2) / taps;
    return static_cast<T>(clamp(result, range.low, range.high));
  });
}

template <Window Geometry, class T>
void average(const T* input, const AverageRescale rescale, const OutputRange<T> range, T* output,
             const auto& part) {
  reduce_windows<Geometry, false>(input, output, part,
                                  [&](std::int32_t sum, int taps) { return range(rescale(sum, taps)); });
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
