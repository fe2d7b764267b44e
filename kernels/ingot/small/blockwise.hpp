// Products with blockwise weights for small cores, which read them where they lie.
//
// A few rows at a time are staged, each split into one plane for every position of a weight within its byte.
#pragma once

#include "ingot/common/blockwise_key.hpp"
#include "ingot/small/rows.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <BlockwiseKey Key, int MostRows>
class Blockwise {
 public:
  // `zero_points` are read only if the key has them.
  static void run(const float* input, const std::uint8_t* weights, const float* scales,
                  const std::uint8_t* zero_points, float* output, float* planes) {
    for_blocks<Key.rows, MostRows>([&](int row, auto height) INGOT_INLINE_LAMBDA {
      for (int i = 0; i < height * per_byte * bytes; ++i) {
        const int k = i % bytes * per_byte + i / bytes % per_byte;
        planes[i] = k < Key.depth ? input[(row + i / (per_byte * bytes)) * Key.depth + k] : 0;
      }
      for (int channel = 0; channel < Key.channels; ++channel) {
        const int first = channel * Key.blocks();
        multiply<height>(planes, reinterpret_cast<const std::int8_t*>(weights) + channel * bytes,
                         scales + first, Key.has_zero_points ? zero_points + first : nullptr,
                         output + row * Key.channels + channel);
      }
    });
  }

 private:
  using F = FloatLanes;
  static constexpr int per_byte = Key.per_byte();
  static constexpr int bytes = Key.row_bytes();

  template <int Rows>
  [[gnu::noinline]] static void multiply(const float* planes, const std::int8_t* weights, const float* scales,
                                         const std::uint8_t* zero_points, float* output) {
    Floats totals[Rows];
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) totals[r] = constant(0);
    for_blocks<bytes, Key.block / per_byte>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      const std::int32_t zero_point = Key.has_zero_points ? *zero_points++ : Key.usual_zero_point();
      Floats sums[Rows];
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) sums[r] = constant(0);
      each_vector<F, count>([&](int at, auto width) INGOT_INLINE_LAMBDA {
        constexpr int size = decltype(width)::value;
        const F::Bits packed = F::Integers::load<size>(weights + first + at);
        INGOT_UNROLL
        for (int plane = 0; plane < per_byte; ++plane) {
          const Floats weight = F::from_integers((packed >> plane * Key.bits & Key.largest()) - zero_point);
          INGOT_UNROLL
          for (int r = 0; r < Rows; ++r)
            sums[r] = F::multiply_add(sums[r], weight,
                                      F::load<size>(planes + (r * per_byte + plane) * bytes + first + at));
        }
      });
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) totals[r] = F::multiply_add(totals[r], sums[r], *scales);
      ++scales;
    });
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) output[r * Key.channels] = sum_of_lanes(totals[r]);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
