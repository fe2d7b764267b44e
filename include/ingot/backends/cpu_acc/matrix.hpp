// Convolution, depthwise convolution and fully connected layers on CpuAcc, for both families of kernels.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::acc {

template <class S>
inline constexpr WeightedLayer weighted_layer{S::template Layer<0>::options, &view_of<S>};

template <class S>
inline constexpr MatrixKey matrix_key = key_of(native_planner<OwnPlanner>, weighted_layer<S>);

// Each family of kernels defines it, with the kernel as its `Type`. Only `run` asks for it, so that a unit
// which has a step's plan alone does not instantiate its kernel.
template <MatrixKey Key>
struct ChooseKernel;

template <MatrixKey Key, Form F>
INGOT_INLINE void run_kernel(const MatrixJob<Key.types>& job, const auto& part) {
  using Kernel = typename ChooseKernel<Key>::Type;
  static_assert(MatrixKernel<Kernel>);
  Kernel::template run<F>(job, part);
}

template <class S>
struct MatrixWorkload : Tuned<S> {
  static constexpr MatrixKey key = matrix_key<S>;
  static constexpr int channels = key.window.output_channels;
  static constexpr int residual = weighted_layer<S>.residual();
  static constexpr bool may_prune =
      find_table(static_cast<typename Tuned<S>::Tables*>(nullptr), "places") >= 0;

  template <class Extent = Whole>
  INGOT_INLINE static void run(const auto& arguments, const Extent part = {}) {
    if constexpr (Measures<Tuned<S>>) {
      const Statistics statistics = table<"edges", MatrixEdges>(arguments)->statistics;
      const int computed = may_prune ? statistics.computed_channels : channels;
      if constexpr (key.epilogue.rounds_once)
        run_as<Form::once>(arguments, computed, part);
      else
        with_form(static_cast<Form>(statistics.rescale_form),
                  [&](auto form) { run_as<form>(arguments, computed, part); });
    } else {
      run_as<Form::general>(arguments, channels, part);
    }
  }

  template <Statistics Known>
  struct Specialized {
    template <class Extent = Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      run_as<static_cast<Form>(Known.rescale_form)>(arguments, Known.computed_channels, part);
    }
  };

  template <Form F>
  INGOT_INLINE static void run_as(const auto& arguments, int computed, const auto& part) {
    MatrixJob<key.types> job{arguments.input(), arguments.output(), arguments.scratch,
                             table<"weights">(arguments), table<"channels">(arguments)};
    job.computed = computed;
    if constexpr (residual != 0) job.residual = arguments.template input<residual>();
    if constexpr (key.types.is_integer()) {
      const MatrixEdges& edges = *table<"edges", MatrixEdges>(arguments);
      job.zero_point = edges.zero_point;
      job.weight_zero_point = edges.weight_zero_point;
      job.range = &edges.range;
      if constexpr (residual != 0) job.adder = table<"adder">(arguments);
    }
    if constexpr (may_prune) {
      job.places = table<"places", std::uint16_t>(arguments);
      job.constants = table<"constants", std::int8_t>(arguments);
    }
    run_kernel<key, F>(job, part);
  }
};

// The vector kernels take 16-bit activations in two passes, which store raw sums.
template <class S>
struct Int16Workload;

template <class S>
struct DynamicWorkload;

template <class Layer>
struct MatrixLayer : ClaimsOf<Layer> {
  template <class S>
  using For =
      std::conditional_t<weighted_layer<S>.is_dynamic(), DynamicWorkload<S>,
                         std::conditional_t<matrix_key<S>.epilogue.raw, Int16Workload<S>, MatrixWorkload<S>>>;
};

}  // namespace detail::acc

template <Conv2dOptions Options>
struct Implementation<CpuAcc, Conv2d<Options>> : detail::acc::MatrixLayer<Conv2d<Options>> {};
template <DepthwiseConv2dOptions Options>
struct Implementation<CpuAcc, DepthwiseConv2d<Options>> : detail::acc::MatrixLayer<DepthwiseConv2d<Options>> {
};
template <FullyConnectedOptions Options>
struct Implementation<CpuAcc, FullyConnected<Options>> : detail::acc::MatrixLayer<FullyConnected<Options>> {};

}  // namespace ingot::inline INGOT_ISA
