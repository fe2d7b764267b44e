// Layer, L2 and batch normalization on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/core/fixed_point_functions.hpp"
#include "ingot/layers/standardize.hpp"

namespace ingot::inline INGOT_ISA {

template <LayerNormOptions Options>
struct Implementation<CpuRef, LayerNorm<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::Lines lines = Options.lines(S::input().shape);

    static void run(const auto& arguments) {
      constexpr int end = lines.length * lines.inner;
      for (int line = 0; line < lines.count(); ++line) {
        const float* input = arguments.input() + lines.start(line);
        float* output = arguments.output() + lines.start(line);
        float mean = 0;
        for (int i = 0; i < end; i += lines.inner) mean += input[i];
        mean /= lines.length;
        float squares = 0;
        for (int i = 0; i < end; i += lines.inner) squares += (input[i] - mean) * (input[i] - mean);
        const float gain = Options.gamma / std::sqrt(squares / lines.length + Options.epsilon);
        for (int i = 0; i < end; i += lines.inner) output[i] = (input[i] - mean) * gain + Options.beta;
      }
    }
  };
};

template <L2NormOptions Options>
struct Implementation<CpuRef, L2Norm<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr bool quantized = is_quantized(S::input().type);
    static constexpr detail::Lines lines = detail::Lines::along(S::input().shape, Options.axis);

    static void run(const auto& arguments) {
      constexpr int end = lines.length * lines.inner;
      std::conditional_t<quantized, std::int64_t, float> zero = 0;
      if constexpr (quantized) zero = detail::table<"zero_points", std::int32_t>(arguments)[0];
      for (int line = 0; line < lines.count(); ++line) {
        const T* input = arguments.input() + lines.start(line);
        T* output = arguments.output() + lines.start(line);
        decltype(zero) squares = 0;
        for (int i = 0; i < end; i += lines.inner) squares += (input[i] - zero) * (input[i] - zero);
        if constexpr (quantized) {
          const detail::Rescale gain = detail::inverse_square_root(detail::saturate_to_int32(squares));
          const detail::OutputRange<T> range{detail::table<"zero_points", std::int32_t>(arguments)[1]};
          for (int i = 0; i < end; i += lines.inner) {
            const auto centered = static_cast<std::int32_t>(input[i] - zero);
            output[i] = range(std::is_signed_v<T> ? detail::Rescale{gain.multiplier, gain.shift + 7}(centered)
                                                  : gain(128 * centered));
          }
        } else {
          const float norm = std::sqrt(detail::max(squares, Options.epsilon));
          for (int i = 0; i < end; i += lines.inner) output[i] = input[i] / norm;
        }
      }
    }
  };
};

template <BatchNormOptions Options>
struct Implementation<CpuRef, BatchNorm<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::Lines lines = detail::Lines::along(S::input().shape, Options.axis);

    static void run(const auto& arguments) {
      for (int i = 0; i < S::input().shape.elements(); ++i) {
        const auto own = [&](int input) {
          return static_cast<const float*>(arguments.inputs[input])[i / lines.inner % lines.length];
        };
        arguments.output()[i] =
            (arguments.input()[i] - own(1)) / std::sqrt(own(2) + Options.epsilon) * own(4) + own(3);
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
