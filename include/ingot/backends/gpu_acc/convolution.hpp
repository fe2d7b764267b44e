// Convolution, depthwise convolution and fully connected layers on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/backends/weighted_fusion.hpp"
#include "ingot/opencl/convolution.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

template <class S, bool Depthwise>
struct WeightedWorkload : acc::FusedWeighted<S> {
  using Fused = acc::FusedWeighted<S>;
  using Layer = WeightedStep<S>;
  using Value = Storage<S::input().type>;
  static constexpr int block = opencl::block;
  static constexpr int channels = Layer::window.output_channels;
  static constexpr int blocks = ceil_div(channels, block);
  static constexpr int depth = S::input(1).shape.elements() / channels;

  static constexpr const char* kernel = Depthwise ? "depthwise" : "convolution";
  static constexpr std::uint64_t in_place = 0;

  struct Tap {
    Value values[block];
  };
  static constexpr Tap weights(const OperandNumbers& numbers, int index) {
    const int first = index / depth * block;
    Tap tap{};
    Layer::Weights::values(numbers).template gather<Value>(
        Depthwise ? index % depth * channels + first : first * depth + index % depth, Depthwise ? 1 : depth,
        min(block, channels - first), tap.values);
    return tap;
  }

  struct Channels {
    std::conditional_t<Layer::quantized, std::int32_t, float> values[(Layer::quantized ? 3 : 1) * block];
  };
  // A convolution has the input's zero point in its biases. Depthwise subtracts it, and skips the padding.
  static constexpr Channels channel_block(const OperandNumbers& numbers, int index) {
    Channels result{};
    for (int lane = 0, channel = index * block; lane < block && channel < channels; ++lane, ++channel) {
      if constexpr (Layer::quantized) {
        std::int64_t bias = Layer::has_bias ? Fused::bias(numbers).template at<std::int32_t>(channel) : 0;
        if (!Depthwise)
          bias -= numbers.input().zero_point * numbers.values(1).template sum<Value>(channel * depth, depth);
        const Rescale rescale = Layer::rescale(numbers, channel);
        result.values[lane] = static_cast<std::int32_t>(bias);
        result.values[block + lane] =
            Layer::rounds_once ? __builtin_bit_cast(std::int32_t, rescale.as_float()) : rescale.multiplier;
        result.values[2 * block + lane] = rescale.shift;
      } else if constexpr (Layer::has_bias) {
        result.values[lane] = Fused::bias(numbers).template at<float>(channel);
      }
    }
    return result;
  }

  static constexpr Value zero(const OperandNumbers& numbers) {
    return static_cast<Value>(numbers.input().zero_point);
  }
  static constexpr int padding_length =
      !Depthwise && (Layer::window.y.padded() || Layer::window.x.padded()) ? Layer::window.input_channels : 1;

  using Tables = decltype(std::tuple_cat(
      std::tuple<Table<&weights, blocks * depth, 2 * block * Layer::Weights::cost>,
                 Table<&channel_block, blocks, block * (100 + depth / 8)>, Table<&zero, padding_length>>{},
      TablesIf<Layer::quantized, Table<&Layer::range>>{},
      TablesIf<Layer::quantized && Fused::add != 0, Table<&Fused::add_rescales>>{}));

  static void plan(const auto& arguments, Planner& planner) {
    // In half precision, biases and depthwise weights would save little, and would double the error.
    constexpr bool is_floats = !Layer::quantized;
    const opencl::Weighted layer{
        acc::convolution_key<S>(),   planner.input(arguments),
        planner.output(arguments),   planner.table<0>(arguments, is_floats && !Depthwise),
        planner.table<1>(arguments), planner.table<2>(arguments, is_floats),
        planner.table<3>(arguments), planner.input(arguments, Fused::residual).place,
        planner.table<4>(arguments)};
    planner.add(Depthwise ? opencl::depthwise(layer, planner.profile)
                          : opencl::convolution(layer, planner.profile));
  }
};

template <class Base, bool Depthwise = false>
struct WeightedLayer : Base {
  static constexpr Status claim(const NodeView& node) {
    const int depth = node.inputs[1].shape.elements() / node.output.shape.back();
    return is_quantized(node.output.type) && depth >= 1 << 16
               ? "an int8 sum of 65,536 products could overflow"
               : Base::claim(node);
  }

  template <class S>
  using For = WeightedWorkload<S, Depthwise>;
};

}  // namespace detail::gpu

template <Conv2dOptions Options>
struct Implementation<GpuAcc, Conv2d<Options>>
    : detail::gpu::WeightedLayer<detail::acc::Ungrouped<Options.groups>> {};

template <DepthwiseConv2dOptions Options>
struct Implementation<GpuAcc, DepthwiseConv2d<Options>>
    : detail::gpu::WeightedLayer<detail::acc::Weighted<>, true> {
  static constexpr bool folds_border = true;
};

template <FullyConnectedOptions Options>
struct Implementation<GpuAcc, FullyConnected<Options>> : detail::gpu::WeightedLayer<detail::acc::Weighted<>> {
};

}  // namespace ingot::inline INGOT_ISA
