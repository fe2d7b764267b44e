// Activations, arithmetic and conversions on CpuAcc. A chain of float layers is one loop, and a chain
// of int8 activations is one table.
#pragma once

#include <utility>

#include "ingot/backends/cpu_acc/lookup.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/simd/elementwise.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S, class Positions = std::make_integer_sequence<int, S::layer_count>>
struct FloatChain;

template <class S, int... Position>
struct FloatChain<S, std::integer_sequence<int, Position...>> : Workload {
  static constexpr const char* kernel = "elementwise";
  static constexpr std::uint64_t in_place = ~std::uint64_t{0};

  static constexpr int operand_count = ChainProgram<S>::operand_count;
  static constexpr auto program = ChainProgram<S>::program;
  static constexpr auto nest = simd::LoopNest<operand_count>::over(S::output().shape, program.shapes);
  static constexpr Division division = nest.division(S::input().bytes() != S::output().bytes());

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    const float* operands[operand_count];
    for (int i = 0; i < operand_count; ++i)
      operands[i] = static_cast<const float*>(arguments.inputs[program.inputs[i]]);
    simd::run_chain<nest, program.links[Position]...>(operands, arguments.output(), part);
  }
};

template <class S>
struct Int8Binary : Workload {
  static constexpr BinaryOptions options = S::template Layer<0>::options;
  static constexpr Shape shapes[2] = {S::input(0).shape, S::input(1).shape};
  static constexpr auto nest = simd::LoopNest<2>::over(S::output().shape, shapes);
  static constexpr const char* kernel = "elementwise";
  static constexpr std::uint64_t in_place = 0b11;
  static constexpr Division division = nest.division(S::input().bytes() != S::output().bytes());

  static constexpr simd::Combiner<nest.lanes()> combiner(const OperandNumbers& numbers) {
    return simd::Combiner<nest.lanes()>::of(
        binary_rescales(options, numbers.input(0), numbers.input(1), numbers.output()));
  }
  using Tables = std::tuple<Table<&combiner>>;

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    simd::combine_int8<nest, options.operation, bounds_of(options.activation).rectifies()>(
        arguments.template input<0>(), arguments.template input<1>(), *arguments.table(), arguments.output(),
        part);
  }
};

// Between float and int8.
template <class S>
struct VectorConversion : ref::ReferenceFor<S> {
  static constexpr bool quantizes = is_quantized(S::output().type);
  static constexpr const char* kernel = quantizes ? "quantize" : "dequantize";

  static void run(const auto& arguments) {
    constexpr int count = S::input().shape.elements();
    if constexpr (quantizes)
      simd::quantize<count, S::template Layer<0>::options.rounding == Rounding::ties_to_even>(
          arguments.input(), arguments.table()->output, arguments.output());
    else
      simd::dequantize<count>(arguments.input(), arguments.table()->input, arguments.output());
  }
};

// A table between int8 and uint8 mostly just flips the sign bit.
template <class S>
struct ByteConversion : ConversionLookup<S> {
  static constexpr bool only_flips(const OperandNumbers& numbers) {
    const int shift = (S::output().type == ElementType::qasymm_u8 ? 128 : 0) -
                      (S::input().type == ElementType::qasymm_u8 ? 128 : 0);
    return shift != 0 &&
           same_quantization({numbers.input().scale, numbers.input().zero_point + shift}, numbers.output());
  }
  using Tables =
      decltype(std::tuple_cat(typename ConversionLookup<S>::Tables{}, std::tuple<Table<&only_flips>>{}));

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    if (size_of(S::output().type) == 1 && *arguments.template table<1>())
      simd::flip_sign_bits<S::input().shape.elements(), ConversionLookup<S>::division.grain>(
          arguments.input(), arguments.output(), part);
    else
      ConversionLookup<S>::run(arguments, part);
  }
};

}  // namespace detail::acc

template <UnaryOptions Options>
struct Implementation<CpuAcc, Unary<Options>> : detail::acc::Elementwise<Options> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::acc::ActivationLookup<S>,
                                 detail::acc::FloatChain<S>>;
};

template <BinaryOptions Options>
struct Implementation<CpuAcc, Binary<Options>> : detail::acc::Elementwise<Options> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::acc::Int8Binary<S>,
                                 detail::acc::FloatChain<S>>;
};

template <ConvertOptions Options>
struct Implementation<CpuAcc, Convert<Options>> {
  static constexpr bool has_vector_kernel(ElementType from) {
    return (from == ElementType::float32 && Options.to == ElementType::qasymm_s8) ||
           (from == ElementType::qasymm_s8 && Options.to == ElementType::float32);
  }

  template <class S>
  using For =
      std::conditional_t<has_vector_kernel(S::input().type), detail::acc::VectorConversion<S>,
                         std::conditional_t<size_of(S::input().type) == 1, detail::acc::ByteConversion<S>,
                                            detail::ref::ReferenceFor<S>>>;
};

}  // namespace ingot::inline INGOT_ISA
