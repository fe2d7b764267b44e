// Elementwise kernels: a chain of float layers as one loop, int8 arithmetic, and lookup tables.
#pragma once

#include <utility>

#include "ingot/common/chain_link.hpp"
#include "ingot/simd/broadcast_loop.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes>
INGOT_INLINE Floats<Lanes> sigmoid(Floats<Lanes> x) {
  return Floats<Lanes>(1.0F) / (1.0F + xsimd::exp(-x));
}

template <int Lanes, Function Kind>
INGOT_INLINE Floats<Lanes> activate(Floats<Lanes> x, float alpha) {
  const Floats<Lanes> zero(0.0F);
  if constexpr (Kind == Function::leaky_relu)
    return xsimd::select(x > zero, x, x * alpha);
  else if constexpr (Kind == Function::sigmoid)
    return sigmoid<Lanes>(x);
  else if constexpr (Kind == Function::tanh)
    return xsimd::tanh(x);
  else if constexpr (Kind == Function::hard_swish)
    return x * bound<Lanes, Bounds{0, 6}>(x + 3.0F) * (1.0F / 6);
  else if constexpr (Kind == Function::elu)
    return xsimd::select(x < zero, xsimd::expm1(x), x);
  else if constexpr (Kind == Function::gelu)
    return x * 0.5F * xsimd::erfc(x * -sqrt_half);
  else if constexpr (Kind == Function::gelu_tanh)
    return x * sigmoid<Lanes>((x + x * x * x * gelu_cubic) * (2 * gelu_gain));
  else if constexpr (Kind == Function::rsqrt)
    return Isa<Lanes>::divide(Floats<Lanes>(1.0F), Isa<Lanes>::square_root(x));
  else
    return x;
}

template <int Lanes, ChainLink One>
INGOT_INLINE Floats<Lanes> apply_link(Floats<Lanes> value, const Floats<Lanes>* operands) {
  if constexpr (One.operand < 0)
    value = activate<Lanes, One.function>(value, One.alpha);
  else if constexpr (One.operand_first)
    value = combine(One.operation, operands[One.operand], value);
  else
    value = combine(One.operation, value, operands[One.operand]);
  return bound<Lanes, One.bounds>(value);
}

// The running value starts as operand 0.
template <auto Nest, ChainLink... Links, int Operands>
void run_chain(const float* const (&operands)[Operands], float* output) {
  constexpr int lanes = Nest.lanes();
  broadcast_loop<Nest>(operands, output,
                       [](const Floats<lanes>* values, float* to, auto count) INGOT_INLINE_LAMBDA {
                         Floats<lanes> value = values[0];
                         ((value = apply_link<lanes, Links>(value, values)), ...);
                         store<lanes, count>(value, to);
                       });
}

template <auto Nest, Operation Kind, bool Rectified, int Lanes>
void combine_int8(const std::int8_t* a, const std::int8_t* b, const Combiner<Lanes>& combiner,
                  std::int8_t* output) {
  const typename Isa<Lanes>::Narrower narrow(combiner.range);
  const std::int8_t* const operands[] = {a, b};
  broadcast_loop<Nest>(operands, output,
                       [&](const Ints<Lanes>* values, std::int8_t* to, auto count) INGOT_INLINE_LAMBDA {
                         const auto result = combiner.template apply<Kind, Rectified>(
                             combiner.center(0, values[0]), combiner.center(1, values[1]));
                         store<Lanes, count>(result, narrow, to);
                       });
}

template <int Count>
void quantize(const float* input, const Quantization& quantization, std::int8_t* output) {
  constexpr int lanes = lanes_for(Count);
  using Vector = Floats<lanes>;
  const typename Isa<lanes>::Narrower narrow({quantization.zero_point});
  const Vector scale(quantization.scale);
  for_blocks<Count, lanes>([&](int first, auto count) INGOT_INLINE_LAMBDA {
    const Vector steps =
        bound<lanes, Bounds{-512, 512}>(Isa<lanes>::divide(load<lanes, count>(input + first), scale));
    // Just under a half, so that the sum's own rounding cannot carry a smaller fraction over.
    const Vector rounded = steps + xsimd::copysign(Vector(0.49999997F), steps);
    store<lanes, count>(xsimd::to_int(xsimd::select(xsimd::isnan(steps), Vector(0.0F), rounded)), narrow,
                        output + first);
  });
}

template <int Count>
void dequantize(const std::int8_t* input, const Quantization& quantization, float* output) {
  constexpr int lanes = lanes_for(Count);
  const Ints<lanes> zero_point(quantization.zero_point);
  const Floats<lanes> scale(quantization.scale);
  for_blocks<Count, lanes>([&](int first, auto count) INGOT_INLINE_LAMBDA {
    store<lanes, count>(xsimd::to_float(load<lanes, count>(input + first) - zero_point) * scale,
                        output + first);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
