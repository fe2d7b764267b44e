// Elementwise kernels: a chain of float layers as one loop, int8 arithmetic, and lookup tables.
#pragma once

#include <utility>

#include "ingot/simd/broadcast_loop.hpp"
#include "ingot/simd/functions.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes, ChainLink One>
INGOT_INLINE Floats<Lanes> apply_link(Floats<Lanes> value, const Floats<Lanes>* operands) {
  if constexpr (One.operand < 0)
    value = activate<Lanes, One>(value);
  else if constexpr (One.operand_first)
    value = calculate<Lanes, One.operation>(operands[One.operand], value);
  else
    value = calculate<Lanes, One.operation>(value, operands[One.operand]);
  return bound<Lanes, One.bounds>(value);
}

// The running value starts as operand 0.
template <auto Nest, ChainLink... Links, int Operands>
void run_chain(const float* const (&operands)[Operands], float* output, const auto part) {
  constexpr int lanes = Nest.lanes;
  broadcast_loop<Nest>(operands, output, part,
                       [](const Floats<lanes>* values, float* to, auto count) INGOT_INLINE_LAMBDA {
                         Floats<lanes> value = values[0];
                         ((value = apply_link<lanes, Links>(value, values)), ...);
                         store<lanes, count>(value, to);
                       });
}

template <auto Nest, Operation Kind, bool Rectified, int Lanes>
void combine_int8(const std::int8_t* a, const std::int8_t* b, const Combiner<Lanes>& combiner,
                  std::int8_t* output, const auto part) {
  const typename Isa<Lanes>::Narrower narrow(combiner.range);
  const std::int8_t* const operands[] = {a, b};
  broadcast_loop<Nest>(operands, output, part,
                       [&](const Ints<Lanes>* values, std::int8_t* to, auto count) INGOT_INLINE_LAMBDA {
                         const auto result = combiner.template apply<Kind, Rectified>(
                             combiner.center(0, values[0]), combiner.center(1, values[1]));
                         store<Lanes, count>(result, narrow, to);
                       });
}

template <int Count, bool TiesToEven, class T>
void quantize(const float* input, const Quantization& quantization, T* output, const auto part) {
  constexpr int lanes = lanes_for(Count);
  constexpr float reach = sizeof(T) == 1 ? 512 : 1 << 17;
  using Vector = Floats<lanes>;
  const Ints<lanes> zero_point(quantization.zero_point);
  const typename Isa<lanes>::Narrower narrow({std::is_same_v<T, std::int8_t> ? quantization.zero_point : 0});
  const Vector scale(quantization.scale);
  for_blocks<Count, lanes>(
      part.row_blocks(ceil_div(Count, lanes)), [&](int first, auto count) INGOT_INLINE_LAMBDA {
        const Vector steps =
            bound<lanes, Bounds{-reach, reach}>(Isa<lanes>::divide(load<lanes, count>(input + first), scale));
        // Just under a half, so that the sum's own rounding cannot carry a smaller fraction over.
        const Vector rounded = TiesToEven ? nearest_whole<lanes>(steps)
                                          : steps + times_sign_of<lanes>(Vector(0.49999997F), steps);
        Ints<lanes> whole = xsimd::to_int(xsimd::select(xsimd::isnan(steps), Vector(0.0F), rounded));
        using Limits = std::numeric_limits<T>;
        if constexpr (!std::is_same_v<T, std::int8_t>)
          whole = xsimd::min(xsimd::max(whole + zero_point, Ints<lanes>(Limits::min())),
                             Ints<lanes>(Limits::max()));
        if constexpr (sizeof(T) == 2) {
          std::int32_t wide[lanes];
          whole.store_unaligned(wide);
          for (int i = 0; i < count; ++i) output[first + i] = static_cast<T>(wide[i]);
        } else {
          store<lanes, count>(std::is_signed_v<T> ? whole : whole << 24 >> 24, narrow,
                              reinterpret_cast<std::int8_t*>(output) + first);
        }
      });
}

// Between int8 and uint8 of one scale.
template <int Count, int Block>
void flip_sign_bits(const void* input, void* output, const auto part) {
  for_blocks<Count, Block>(part.row_blocks(ceil_div(Count, Block)),
                           [&](int first, auto count) INGOT_INLINE_LAMBDA {
                             std::uint8_t block[count];
                             __builtin_memcpy(block, static_cast<const std::byte*>(input) + first, count);
                             for (std::uint8_t& byte : block) byte ^= 128;
                             __builtin_memcpy(static_cast<std::byte*>(output) + first, block, count);
                           });
}

template <int Count, class T>
void dequantize(const T* input, const Quantization& quantization, float* output, const auto part) {
  constexpr int lanes = lanes_for(Count);
  const Ints<lanes> zero_point(quantization.zero_point);
  const Floats<lanes> scale(quantization.scale);
  for_blocks<Count, lanes>(part.row_blocks(ceil_div(Count, lanes)),
                           [&](int first, auto count) INGOT_INLINE_LAMBDA {
                             Ints<lanes> steps;
                             if constexpr (sizeof(T) == 2) {
                               std::int32_t wide[lanes] = {};
                               for (int i = 0; i < count; ++i) wide[i] = input[first + i];
                               steps = Ints<lanes>::load_unaligned(wide);
                             } else {
                               steps = load<lanes, count>(input + first);
                             }
                             store<lanes, count>(xsimd::to_float(steps - zero_point) * scale, output + first);
                           });
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
