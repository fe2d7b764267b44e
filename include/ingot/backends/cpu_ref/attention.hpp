// Attention on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/common/attention.hpp"
#include "ingot/layers/attention.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::ref {

template <class S>
inline constexpr AttentionKey attention_key =
    S::template Layer<0>::options.key(std::data(S::signature.inputs), S::input_count);

template <class S, AttentionKey Key = attention_key<S>>
AttentionJob<Key> attention_job(const auto& arguments) {
  AttentionJob<Key> job{arguments.input(), arguments.template input<1>(), arguments.template input<2>(),
                        arguments.output(), reinterpret_cast<float*>(arguments.scratch)};
  if constexpr (Key.mask != MaskKind::none) job.mask = arguments.template input<3>();
  if constexpr (Key.has_lengths) {
    const std::int32_t* lengths = arguments.template input<S::input_count - 1>();
    job.query_count = clamp<int>(lengths[0], 0, Key.queries);
    job.key_count = clamp<int>(lengths[1], 0, Key.keys);
  }
  return job;
}

struct PlainRows {
  // Multiplies a vector with each of `count` rows, which lie `Stride` apart.
  template <int Depth, int Stride>
  static void dots(const float* vector, const float* rows, int count, float* products) {
    for (int row = 0; row < count; ++row) {
      products[row] = 0;
      for (int i = 0; i < Depth; ++i) products[row] += vector[i] * rows[row * Stride + i];
    }
  }

  // Replaces each value with the exponential of its distance from `peak`, and returns their sum.
  static float exponentiate(float* values, int count, float peak) {
    float total = 0;
    for (int i = 0; i < count; ++i) total += values[i] = std::exp(values[i] - peak);
    return total;
  }

  // Writes `factor` times the weighted sum of the rows.
  template <int Width, int Stride>
  static void combine(const float* weights, const float* rows, int count, float factor, float* output) {
    for (int i = 0; i < Width; ++i) {
      float sum = 0;
      for (int row = 0; row < count; ++row) sum += weights[row] * rows[row * Stride + i];
      output[i] = sum * factor;
    }
  }
};

}  // namespace detail::ref

template <AttentionOptions Options>
struct Implementation<CpuRef, Attention<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::attend_each<detail::ref::attention_key<S>, detail::ref::PlainRows>(
          detail::ref::attention_job<S>(arguments), detail::Whole{});
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
