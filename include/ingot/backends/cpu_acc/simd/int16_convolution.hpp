// 16-bit activations on the int8 kernels: their high and their low bytes each take one pass.
#pragma once

#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/wide_rescale.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

// `Kernel` gives its sums as they are.
template <class S, class Kernel>
struct Int16Workload : ref::Weighted<S> {
  using Output = typename Kernel::Output;
  static constexpr int inputs = S::input().shape.elements();
  static constexpr int outputs = S::output().shape.elements();
  static constexpr int channels = S::output().shape.back();
  static constexpr std::size_t sums_at = round_up<std::size_t>(Kernel::scratch_bytes, tensor_alignment);

  static constexpr KernelName kernel = KernelName{} << "2x " << Kernel::name.data();
  static constexpr std::size_t scratch_bytes = sums_at + 2 * sizeof(std::int32_t) * outputs + inputs;
  static constexpr std::uint64_t packed = 0b10;

  // Of the high bytes, and of the low ones, which are moved into the range of int8.
  static constexpr std::int32_t zero_points[2] = {0, -128};

  static constexpr auto weights(const OperandNumbers& numbers, int index) {
    return Kernel::pack(numbers.values(1), index);
  }
  static constexpr auto offsets(const OperandNumbers& numbers, int index) {
    return Output::pack(index % Output::vector_count, [&](int channel) {
      return Kernel::bias_offset(numbers.values(1), channel, zero_points[index / Output::vector_count]);
    });
  }
  static constexpr int lanes = simd::WideRescaler::lanes;
  static constexpr simd::WideRescaler rescaler(const OperandNumbers& numbers, int index) {
    using Layer = WeightedNumbers<S>;
    simd::WideRescaler result{};
    result.is_inexact = !ref::Weighted<S>::wide;
    for (int channel = index * lanes; !result.is_inexact && channel < min((index + 1) * lanes, channels);
         ++channel) {
      result.set(channel % lanes, Layer::has_bias ? numbers.values(2).at<std::int64_t>(channel) : 0,
                 Layer::rescale(numbers, channel));
    }
    return result;
  }
  using Tables = decltype(std::tuple_cat(
      typename ref::Weighted<S>::Tables{},
      std::tuple<Table<&weights, Kernel::packed_count, Kernel::pack_cost>,
                 Table<&offsets, 2 * Output::vector_count, Kernel::lanes*(Kernel::offset_cost + 16)>,
                 Table<&rescaler, ceil_div(channels, lanes), 96 * lanes>>{}));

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
        std::memcpy(bytes + first, block, count);
      });
      const Output output{arguments.template table<3>() + pass * Output::vector_count, sums + pass * outputs};
      Kernel::run(bytes, zero_points[pass], arguments.template table<2>(), output, arguments.scratch);
    }
    const auto arithmetic = Int16Workload::arithmetic(arguments);
    using Sum = typename decltype(arithmetic)::Sum;
    const simd::WideRescaler* rescalers = arguments.template table<4>();
    std::int16_t* output = arguments.output();
    if constexpr (ref::Weighted<S>::wide)
      rescale(sums, rescalers, simd::WideRescaler::Lifted(arithmetic.range), output);
    for (int channel = 0; channel < channels; ++channel) {
      if (!rescalers[channel / lanes].is_inexact) continue;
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
