// Activations, arithmetic and conversions on GpuAcc.
#pragma once

#include "ingot/backends/elementwise_fusion.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/opencl/elementwise.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

static_assert(sizeof(BinaryRescales) == 11 * sizeof(std::int32_t) && BinaryRescales::headroom == 20,
              "the prelude reads it");

template <class S>
struct FloatChain : Workload {
  static constexpr const char* kernel = "elementwise";

  static void plan(const auto& arguments, Planner& planner) {
    constexpr const auto& program = acc::ChainProgram<S>::program;
    std::vector<TensorAt> operands;
    for (const int input : program.inputs) operands.push_back(planner.input(arguments, input));
    planner.add(opencl::float_chain(program.links, operands, planner.output(arguments), planner.profile));
  }
};

template <class S>
struct ActivationLookup : Workload {
  static constexpr const char* kernel = "lookup";
  using Tables = std::tuple<Table<&acc::activation_entry<S>, 256, 300 * S::layer_count>>;

  static void plan(const auto& arguments, Planner& planner) {
    planner.add(opencl::look_up(planner.input(arguments), planner.table(arguments), planner.output(arguments),
                                planner.profile));
  }
};

template <class S>
struct Int8Binary : Workload {
  static constexpr BinaryOptions options = S::template Layer<0>::options;
  static constexpr const char* kernel = "elementwise";

  static constexpr BinaryRescales rescales(const OperandNumbers& numbers) {
    return binary_rescales(options, numbers.input(0), numbers.input(1), numbers.output());
  }
  using Tables = std::tuple<Table<&rescales>>;

  static void plan(const auto& arguments, Planner& planner) {
    const TensorAt operands[] = {planner.input(arguments, 0), planner.input(arguments, 1)};
    planner.add(opencl::int8_binary(options.operation, operands, planner.table(arguments),
                                    planner.output(arguments), planner.profile));
  }
};

template <class S>
struct ConversionWorkload : Workload {
  using From = Storage<S::input().type>;
  using To = Storage<S::output().type>;
  static constexpr const char* kernel = "convert";

  static constexpr opencl::ConversionFields fields(const OperandNumbers& numbers) {
    const auto [input, output, ratio] = Conversion<From, To>::of(numbers);
    const OutputRange<std::conditional_t<std::is_integral_v<To>, To, std::int8_t>> range{output.zero_point};
    return {std::is_integral_v<From> ? input.scale : output.scale,
            input.zero_point,
            ratio.multiplier,
            ratio.shift,
            range.zero_point,
            range.low,
            range.high};
  }
  using Tables = std::tuple<Table<&fields>>;

  static void plan(const auto& arguments, Planner& planner) {
    planner.add(opencl::convert(planner.input(arguments), planner.table(arguments), planner.output(arguments),
                                planner.profile));
  }
};

}  // namespace detail::gpu

template <UnaryOptions Options>
struct Implementation<GpuAcc, Unary<Options>> : detail::acc::Elementwise<Options> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::gpu::ActivationLookup<S>,
                                 detail::gpu::FloatChain<S>>;
};

template <BinaryOptions Options>
struct Implementation<GpuAcc, Binary<Options>> : detail::acc::Elementwise<Options> {
  template <class S>
  using For = std::conditional_t<is_quantized(S::input().type), detail::gpu::Int8Binary<S>,
                                 detail::gpu::FloatChain<S>>;
};

template <ConvertOptions Options>
struct Implementation<GpuAcc, Convert<Options>> {
  static constexpr Status claim(const NodeView& node) {
    if (Options.rounding != Rounding::ties_away) return "it has no kernel for this rounding";
    const bool fits =
        detail::is_activation_type(node.inputs[0].type) && detail::is_activation_type(Options.to);
    return fits ? "" : detail::acc::no_kernel_for_type;
  }

  template <class S>
  using For = detail::gpu::ConversionWorkload<S>;
};

}  // namespace ingot::inline INGOT_ISA
