// Convolution, depthwise convolution and fully connected layers on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/opencl/convolution.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::gpu {

template <class Layer>
struct MatrixLayer : ClaimsOf<Layer> {
  template <class S>
  struct For : OnDevice<S> {
    static constexpr WeightedLayer layer{Layer::options, &view_of<S>};

    static void plan(const auto& arguments, LaunchList& list) {
      constexpr MatrixKey key = layer.key();
      // In half precision, biases and depthwise weights would save little, and would double the error.
      constexpr bool is_floats = !key.types.is_integer();
      const opencl::Weighted own{key,
                                 list.input(arguments),
                                 list.output(arguments),
                                 list.table<"weights">(arguments, is_floats && !key.depthwise),
                                 list.table<"channels">(arguments),
                                 list.table<"padding">(arguments, is_floats),
                                 list.table<"range">(arguments),
                                 list.input(arguments, layer.residual()).place,
                                 list.table<"adder">(arguments)};
      list.add(key.depthwise ? opencl::depthwise(own, list.profile) : opencl::convolution(own, list.profile));
    }
  };
};

}  // namespace detail::gpu

template <Conv2dOptions Options>
struct Implementation<GpuAcc, Conv2d<Options>> : detail::gpu::MatrixLayer<Conv2d<Options>> {};
template <DepthwiseConv2dOptions Options>
struct Implementation<GpuAcc, DepthwiseConv2d<Options>> : detail::gpu::MatrixLayer<DepthwiseConv2d<Options>> {
};
template <FullyConnectedOptions Options>
struct Implementation<GpuAcc, FullyConnected<Options>> : detail::gpu::MatrixLayer<FullyConnected<Options>> {};

}  // namespace ingot::inline INGOT_ISA
