// The matrix kernels for x86 and NEON, and 16-bit activations on their int8 forms.
#pragma once

#include "ingot/backends/cpu_acc/matrix.hpp"
#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/depthwise.hpp"
#include "ingot/simd/narrow.hpp"
#include "ingot/simd/wide_rescale.hpp"
#include "ingot/simd/winograd.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <MatrixKey Key>
struct ChooseKernel {
  using Type =
      std::conditional_t<Key.needs_depthwise_kernel(), simd::Depthwise<Key>,
                         std::conditional_t<simd::suits_winograd(Key, native_machine), simd::Winograd<Key>,
                                            std::conditional_t<simd::suits_narrow(Key, native_machine),
                                                               simd::Narrow<Key>, simd::Convolution<Key>>>>;
};

template <class S>
struct Int16Workload : Tuned<S> {
  using Kernel = typename ChooseKernel<matrix_key<S>>::Type;
  static constexpr int inputs = S::input().shape.elements();
  static constexpr int outputs = S::output().shape.elements();
  static constexpr int channels = S::output().shape.back();
  static constexpr int lanes = simd::WideRescaler::lanes;
  static constexpr std::size_t sums_at = native_machine.aligned(Kernel::plan.scratch_bytes);
  static_assert(sizeof(simd::WideRescaler) == sizeof(std::int32_t) * simd::widest_layout.wide_words());

  static void run(const auto& arguments) {
    auto* sums = reinterpret_cast<std::int32_t*>(arguments.scratch + sums_at);
    auto* bytes = reinterpret_cast<std::int8_t*>(sums + 2 * outputs);
    const std::int16_t* input = arguments.input();
    INGOT_UNROLL_BY(1)
    for (int pass = 0; pass < 2; ++pass) {
      for_blocks<inputs, 32>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        std::int8_t block[count];
        for (int i = 0; i < count; ++i)
          block[i] = static_cast<std::int8_t>((input[first + i] ^ 128) >> (pass == 0 ? 8 : 0));
        __builtin_memcpy(bytes + first, block, count);
      });
      const void* offsets = pass == 0 ? table<"channels">(arguments) : table<"channels", void, 1>(arguments);
      Kernel::template run<Form::general>({bytes, sums + pass * outputs, arguments.scratch,
                                           table<"weights">(arguments), offsets, zero_points_of_passes[pass]},
                                          Whole{});
    }
    const auto arithmetic = ref::Weighted<S>::arithmetic(arguments);
    using Sum = typename decltype(arithmetic)::Sum;
    const auto* rescalers = table<"wide_rescalers", simd::WideRescaler>(arguments);
    std::int16_t* output = arguments.output();
    if constexpr (weighted_layer<S>.is_wide())
      rescale(sums, rescalers, simd::WideRescaler::Lifted(arithmetic.range), output);
    for (int channel = 0; channel < channels; ++channel) {
      if (rescalers[channel / lanes].is_inexact == 0) continue;
      for (int i = channel; i < outputs; i += channels)
        output[i] = arithmetic.finish(Sum(sums[i]) * 256 + Sum(sums[outputs + i]), channel);
    }
  }

 private:
  // On its own, the loop keeps its counters and constants in registers.
  [[gnu::noinline]] static void rescale(const std::int32_t* sums, const simd::WideRescaler* rescalers,
                                        const simd::WideRescaler::Lifted range, std::int16_t* output) {
    for (const std::int16_t* end = output + outputs; output < end; output += channels, sums += channels) {
      for_blocks<channels, lanes>([&](int channel, auto count) INGOT_INLINE_LAMBDA {
        rescalers[static_cast<unsigned>(channel) / lanes].apply<count>(
            sums + channel, sums + outputs + channel, range, output + channel);
      });
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc
