// Convolution, depthwise convolution and fully connected layers on CpuAcc, with what they fuse.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/weighted_step.hpp"
#include "ingot/layers/binary.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/depthwise.hpp"
#include "ingot/simd/winograd.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

// The step's place of the residual add, or 0 if it has none.
template <class S>
constexpr int add_layer() {
  for (int layer = 1; layer < S::layer_count; ++layer) {
    if (S::traits[layer].is_add) return layer;
  }
  return 0;
}

template <class S>
constexpr simd::ConvolutionKey convolution_key() {
  using Layer = WeightedStep<S>;
  simd::EpilogueKey epilogue{Layer::quantized, false, bounds_of(Layer::options.activation)};
  for (int layer = 1; layer < S::layer_count; ++layer) {
    epilogue.residual = epilogue.residual || S::traits[layer].is_add;
    Bounds& bounds = epilogue.residual ? epilogue.residual_bounds : epilogue.bounds;
    bounds = bounds.then(bounds_of(S::traits[layer].activation));
  }
  return {Layer::window, epilogue};
}

template <class S, class Kernel>
struct WeightedWorkload : Workload {
  using Layer = WeightedStep<S>;
  using Output = typename Kernel::Output;

  static constexpr int add = add_layer<S>();
  static constexpr int chained = S::signature.chained_input[add];
  static constexpr int residual = add == 0 ? 0 : 2 * S::signature.first_input[add] + 1 - chained;

  static constexpr KernelName kernel = Kernel::name;
  static constexpr std::size_t scratch_bytes = Kernel::scratch_bytes;
  static constexpr std::uint64_t in_place = add == 0 ? 0 : std::uint64_t{1} << residual;
  static constexpr std::uint64_t packed = Layer::has_bias ? 0b110 : 0b010;

  static constexpr auto weights(const OperandNumbers& numbers, int index) {
    return Kernel::pack(numbers.values(1), index);
  }

  static constexpr auto channels(const OperandNumbers& numbers, int vector) {
    const Values bias = Layer::has_bias ? numbers.values(2) : Values{};
    if constexpr (Layer::quantized) {
      return Output::pack(
          bias, vector,
          [&](int channel) {
            return Kernel::bias_offset(numbers.values(1), channel, numbers.input().zero_point);
          },
          [&](int channel) { return Layer::rescale(numbers, channel); });
    } else {
      return Output::pack(bias, vector);
    }
  }

  struct Edges {
    std::int32_t input_zero_point;
    OutputRange<> range;
  };
  static constexpr Edges edges(const OperandNumbers& numbers) {
    return {numbers.input().zero_point, Layer::range(numbers)};
  }

  static constexpr simd::Combiner<Kernel::lanes> sum(const OperandNumbers& numbers) {
    const BinaryOptions options{Operation::add, S::traits[add].activation};
    return simd::Combiner<Kernel::lanes>::of(
        binary_rescales(options, numbers.input(chained), numbers.input(residual), numbers.output()));
  }

  static constexpr int channel_cost() {
    if constexpr (Layer::quantized)
      return Kernel::lanes * (Kernel::offset_cost + 100);
    else
      return Kernel::lanes;
  }
  using Tables = decltype(std::tuple_cat(std::tuple<Table<&weights, Kernel::packed_count, Kernel::pack_cost>,
                                                    Table<&channels, Output::vector_count, channel_cost()>>{},
                                         TablesIf<Layer::quantized, Table<&edges>>{},
                                         TablesIf<Layer::quantized && add != 0, Table<&sum>>{}));

  static void run(const auto& arguments) {
    Output output{};
    output.vectors = arguments.template table<1>();
    output.output = arguments.output();
    if constexpr (add != 0) output.residual = arguments.template input<residual>();
    std::int32_t zero_point = 0;
    if constexpr (Layer::quantized) {
      zero_point = arguments.template table<2>()->input_zero_point;
      output.range = arguments.template table<2>()->range;
      if constexpr (add != 0) output.sum = arguments.template table<3>();
    }
    Kernel::run(arguments.input(), zero_point, arguments.template table<0>(), output, arguments.scratch);
  }
};

struct Weighted {
  static constexpr Status claim(const NodeView& node) {
    const bool constant = node.is_constant(1) && (node.inputs.count < 3 || node.is_constant(2));
    return constant ? "" : "the weights and the bias must be Constant nodes";
  }

  // One add of an equal shape. A separate clamp too, unless it is quantized and so rescales.
  static constexpr bool absorbs(const NodeView* run, int length, const NodeView& next) {
    if (next.traits.is_clamp) return !is_quantized(next.output.type);
    for (int layer = 1; layer < length; ++layer) {
      if (run[layer].traits.is_add) return false;
    }
    const int elements = next.output.shape.elements();
    return next.traits.is_add && next.inputs[0].shape.elements() == elements &&
           next.inputs[1].shape.elements() == elements;
  }
};

}  // namespace detail::acc

template <Conv2dOptions Options>
struct Implementation<CpuAcc, Conv2d<Options>> : detail::acc::Weighted {
  static constexpr bool folds_border = true;

  static constexpr Status claim(const NodeView& node) {
    return Options.groups == 1 ? Weighted::claim(node) : "it has no kernel for grouped convolution";
  }

  template <class S, auto Key = detail::acc::convolution_key<S>()>
  using For = detail::acc::WeightedWorkload<
      S, std::conditional_t<detail::simd::suits_winograd(Key), detail::simd::Winograd<Key>,
                            detail::simd::Convolution<Key>>>;
};

template <DepthwiseConv2dOptions Options>
struct Implementation<CpuAcc, DepthwiseConv2d<Options>> : detail::acc::Weighted {
  static constexpr bool folds_border = true;

  static constexpr Status claim(const NodeView& node) {
    const bool exact = node.inputs[1].shape.product(1, 3) <= detail::simd::max_int8_depthwise_taps;
    return exact || !is_quantized(node.output.type) ? Weighted::claim(node)
                                                    : "its int8 kernel takes at most 514 taps";
  }

  template <class S>
  using For = detail::acc::WeightedWorkload<S, detail::simd::Depthwise<detail::acc::convolution_key<S>()>>;
};

template <FullyConnectedOptions Options>
struct Implementation<CpuAcc, FullyConnected<Options>> : detail::acc::Weighted {
  template <class S>
  using For = detail::acc::WeightedWorkload<S, detail::simd::Convolution<detail::acc::convolution_key<S>()>>;
};

}  // namespace ingot::inline INGOT_ISA
