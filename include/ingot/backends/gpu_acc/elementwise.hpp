// Activations, arithmetic and conversions on GpuAcc.
#pragma once

#include "ingot/backends/chain.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/opencl/elementwise.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

static_assert(sizeof(BinaryRescales) == 11 * sizeof(std::int32_t) && BinaryRescales::headroom == 20,
              "the prelude reads it");

template <class S>
struct FloatChain : OnDevice<S> {
  static void plan(const auto& arguments, LaunchList& list) {
    constexpr const auto& program = ChainProgram<S>::program;
    std::vector<TensorAt> operands;
    for (const int input : program.inputs) operands.push_back(list.input(arguments, input));
    list.add(opencl::float_chain(program.links, operands, list.output(arguments), list.profile));
  }
};

template <class S>
struct ActivationLookup : OnDevice<S> {
  static void plan(const auto& arguments, LaunchList& list) {
    list.add(opencl::look_up(list.input(arguments), list.table<"entries">(arguments), list.output(arguments),
                             list.profile));
  }
};

template <class S>
struct Int8Binary : OnDevice<S> {
  static constexpr BinaryOptions options = S::template Layer<0>::options;

  static void plan(const auto& arguments, LaunchList& list) {
    const TensorAt operands[] = {list.input(arguments, 0), list.input(arguments, 1)};
    list.add(opencl::int8_binary(options.operation, operands, list.table<"rescales">(arguments),
                                 list.output(arguments), list.profile));
  }
};

template <class S>
struct ConversionWorkload : OnDevice<S> {
  static void plan(const auto& arguments, LaunchList& list) {
    list.add(opencl::convert(list.input(arguments), list.table<"fields">(arguments), list.output(arguments),
                             list.profile));
  }
};

}  // namespace detail::gpu

template <UnaryOptions Options>
struct Implementation<GpuAcc, Unary<Options>> : detail::gpu::ClaimsOf<Unary<Options>> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::gpu::ActivationLookup<S>,
                                 detail::gpu::FloatChain<S>>;
};

template <BinaryOptions Options>
struct Implementation<GpuAcc, Binary<Options>> : detail::gpu::ClaimsOf<Binary<Options>> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::gpu::Int8Binary<S>,
                                 detail::gpu::FloatChain<S>>;
};

template <ConvertOptions Options>
struct Implementation<GpuAcc, Convert<Options>> : detail::gpu::ClaimsOf<Convert<Options>> {
  template <class S>
  using For = detail::gpu::ConversionWorkload<S>;
};

}  // namespace ingot::inline INGOT_ISA
