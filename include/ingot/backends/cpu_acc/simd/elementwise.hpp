// Activations, arithmetic and conversions on CpuAcc. A chain of float layers is one loop, and a chain
// of int8 activations is one table.
#pragma once

#include <utility>

#include "ingot/backends/chain.hpp"
#include "ingot/backends/cpu_acc/lookup.hpp"
#include "ingot/backends/cpu_acc/masks.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/simd/elementwise.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S, class Positions = std::make_integer_sequence<int, S::layer_count>>
struct FloatChain;

template <class S, int... Position>
struct FloatChain<S, std::integer_sequence<int, Position...>> : Tuned<S> {
  static constexpr int operand_count = ChainProgram<S>::operand_count;
  static constexpr auto program = ChainProgram<S>::program;
  static constexpr auto nest =
      LoopNest<operand_count>::over(S::output().shape, program.shapes, native_machine);

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    const float* operands[operand_count];
    for (int i = 0; i < operand_count; ++i)
      operands[i] = static_cast<const float*>(arguments.inputs[program.inputs[i]]);
    simd::run_chain<nest, program.links[Position]...>(operands, arguments.output(), part);
  }
};

template <class S>
struct Int8Binary : Tuned<S> {
  static constexpr BinaryOptions options = S::template Layer<0>::options;
  static constexpr Shape shapes[2] = {S::input(0).shape, S::input(1).shape};
  static constexpr auto nest = LoopNest<2>::over(S::output().shape, shapes, native_machine);

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    simd::combine_int8<nest, options.operation, bounds_of(options.activation).rectifies()>(
        arguments.template input<0>(), arguments.template input<1>(),
        *table<"combiner", simd::Combiner<nest.lanes>>(arguments), arguments.output(), part);
  }
};

// Between float and 8 or 16 bits.
template <class S>
struct VectorConversion : Tuned<S> {
  static constexpr bool quantizes = is_quantized(S::output().type);

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    constexpr int count = S::input().shape.elements();
    const ConversionScales& scales = *table<"scales", ConversionScales>(arguments);
    if constexpr (quantizes)
      simd::quantize<count, S::template Layer<0>::options.rounding == Rounding::ties_to_even>(
          arguments.input(), {scales.output_scale, scales.output_zero_point}, arguments.output(), part);
    else
      simd::dequantize<count>(arguments.input(), {scales.input_scale, scales.input_zero_point},
                              arguments.output(), part);
  }
};

template <class S>
struct ByteConversion : Lookup<S> {
  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    if (size_of(S::output().type) == 1 && *table<"only_flips", std::int8_t>(arguments) != 0)
      simd::flip_sign_bits<S::input().shape.elements(), Lookup<S>::division.row_block>(
          arguments.input(), arguments.output(), part);
    else
      Lookup<S>::run(arguments, part);
  }
};

}  // namespace detail::acc

template <UnaryOptions Options>
struct Implementation<CpuAcc, Unary<Options>> : detail::acc::ClaimsOf<Unary<Options>> {
  template <class S>
  using For =
      std::conditional_t<is_quantized(S::input().type), detail::acc::Lookup<S>, detail::acc::FloatChain<S>>;
};

template <BinaryOptions Options>
struct Implementation<CpuAcc, Binary<Options>> : detail::acc::ClaimsOf<Binary<Options>> {
  template <class S>
  using For =
      std::conditional_t<detail::works_on_masks(Options, S::input().type), detail::acc::BinaryMasks<S>,
                         std::conditional_t<is_quantized(S::input().type), detail::acc::Int8Binary<S>,
                                            detail::acc::FloatChain<S>>>;
};

template <ConvertOptions Options>
struct Implementation<CpuAcc, Convert<Options>> : detail::acc::ClaimsOf<Convert<Options>> {
  template <class S>
  using For = std::conditional_t<
      detail::acc::runs_reference<S>, detail::ref::ReferenceFor<S>,
      std::conditional_t<detail::plans_kernel<detail::VectorPlanner, S>("lookup"),
                         detail::acc::ByteConversion<S>, detail::acc::VectorConversion<S>>>;
};

}  // namespace ingot::inline INGOT_ISA
