// Pooling, mean, softmax and normalization on GpuAcc. They read the tables that CpuRef's workloads declare.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_ref/pooling.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"
#include "ingot/backends/cpu_ref/softmax.hpp"
#include "ingot/backends/gpu_acc/session.hpp"
#include "ingot/layers/normalization.hpp"
#include "ingot/opencl/reduction.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::gpu {

static_assert(sizeof(MeanRescale<std::int8_t>) == 6 * sizeof(std::int32_t), "the kernel reads it");

template <class S>
struct WithReferenceTables : Workload {
  using Tables = typename ref::ReferenceFor<S>::Tables;
};

}  // namespace detail::gpu

template <Pooling Kind, Pool2dOptions<Kind> Options>
struct Implementation<GpuAcc, Pool2d<Kind, Options>> {
  static constexpr Status claim(const NodeView& node) {
    const bool overflows =
        Kind == Pooling::average && std::int64_t{Options.window.height} * Options.window.width > 1 << 23;
    return overflows && is_quantized(node.output.type)
               ? "an int8 average of more than 2^23 values could overflow"
               : detail::acc::plain_pooling(Options, node);
  }

  template <class S>
  struct For : detail::gpu::WithReferenceTables<S> {
    static constexpr const char* kernel = "pool";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      planner.add(detail::opencl::pool(Options.geometry(S::input().shape), Kind == Pooling::max,
                                       detail::bounds_of(Options.activation), planner.table(arguments),
                                       planner.input(arguments), planner.output(arguments), planner.profile));
    }
  };
};

template <MeanOptions Options>
struct Implementation<GpuAcc, Reduce<Reduction::mean, Options>> {
  static constexpr Status claim(const NodeView& node) { return detail::acc::float_or_int8(node); }

  template <class S>
  struct For : detail::gpu::WithReferenceTables<S> {
    static constexpr const char* kernel = "mean";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      planner.add(detail::opencl::mean(planner.input(arguments), Options.kept_shape(S::input().shape),
                                       planner.table(arguments), planner.output(arguments), planner.profile));
    }
  };
};

template <SoftmaxOptions Options>
struct Implementation<GpuAcc, Softmax<Options>> {
  static constexpr Status claim(const NodeView& node) {
    const Shape& shape = node.output.shape;
    const bool on_rows = detail::Lines::along(shape, Options.axis).inner == 1 &&
                         detail::Lines::along(shape, Options.axis).length == shape.back();
    return on_rows && !Options.widens ? detail::acc::float_or_int8(node)
                                      : "it has no kernel for this softmax";
  }

  template <class S>
  struct For : detail::gpu::WithReferenceTables<S> {
    static constexpr const char* kernel = "softmax";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      planner.add(detail::opencl::softmax(Options.beta, planner.table(arguments), planner.input(arguments),
                                          planner.output(arguments), planner.profile));
    }
  };
};

template <NormalizationOptions Options>
struct Implementation<GpuAcc, Normalization<Options>> {
  static constexpr Status claim(const NodeView& /*node*/) { return detail::acc::across_channels(Options); }

  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "normalize";

    static void plan(const auto& arguments, detail::gpu::Planner& planner) {
      planner.add(detail::opencl::normalize(
          {Options.size / 2, Options.alpha, Options.beta, Options.k}, Options.image_shape(S::input().shape),
          Options.channels_first ? 1 : 3, planner.input(arguments), planner.output(arguments)));
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
