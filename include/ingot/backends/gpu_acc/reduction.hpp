// Pooling, mean, softmax and normalization on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/layers/normalization.hpp"
#include "ingot/opencl/reduction.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

static_assert(sizeof(MeanRescale<std::int8_t>) == 6 * sizeof(std::int32_t), "the kernel reads it");

}  // namespace detail::gpu

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<GpuAcc, Pool2d<Kind, Options>> : detail::gpu::ClaimsOf<Pool2d<Kind, Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      list.add(detail::opencl::pool(Options.geometry(S::input().shape), Kind == Pooling::max,
                                    detail::bounds_of(Options.activation), list.table<"range">(arguments),
                                    list.input(arguments), list.output(arguments), list.profile));
    }
  };
};

template <MeanOptions Options>
struct Implementation<GpuAcc, Reduce<Reduction::mean, Options>>
    : detail::gpu::ClaimsOf<Reduce<Reduction::mean, Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      list.add(detail::opencl::mean(list.input(arguments), Options.kept_shape(S::input().shape),
                                    list.table<"rescale">(arguments), list.output(arguments), list.profile));
    }
  };
};

template <SoftmaxOptions Options>
struct Implementation<GpuAcc, Softmax<Options>> : detail::gpu::ClaimsOf<Softmax<Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      list.add(detail::opencl::softmax(Options.beta, list.table<"exponentials">(arguments),
                                       list.input(arguments), list.output(arguments), list.profile));
    }
  };
};

template <NormalizationOptions Options>
struct Implementation<GpuAcc, Normalization<Options>> : detail::gpu::ClaimsOf<Normalization<Options>> {
  template <class S>
  struct For : detail::gpu::OnDevice<S> {
    static void plan(const auto& arguments, detail::gpu::LaunchList& list) {
      list.add(detail::opencl::normalize(
          {Options.size / 2, Options.alpha, Options.beta, Options.k}, Options.image_shape(S::input().shape),
          Options.channels_first ? 1 : 3, list.input(arguments), list.output(arguments)));
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
