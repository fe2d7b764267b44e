// 16-bit activations on the int8 kernels: their high and their low bytes each take one pass.
#pragma once

#include "ingot/backends/cpu_ref/weighted.hpp"
#include "ingot/simd/convolution.hpp"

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
  using Tables = decltype(std::tuple_cat(
      typename ref::Weighted<S>::Tables{},
      std::tuple<Table<&weights, Kernel::packed_count, Kernel::pack_cost>,
                 Table<&offsets, 2 * Output::vector_count, Kernel::lanes*(Kernel::offset_cost + 16)>>{}));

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
    std::int16_t* output = arguments.output();
    for (int first = 0; first < outputs; first += channels) {
      for (int i = 0; i < channels; ++i)
        output[first + i] = arithmetic.finish(Sum(sums[first + i]) * 256 + Sum(sums[outputs + first + i]), i);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::acc
