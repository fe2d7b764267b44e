// Quantization at run time on CpuAcc, and the layers that multiply its bytes.
#pragma once

#include "ingot/backends/cpu_acc/matrix.hpp"
#include "ingot/backends/cpu_ref/dynamic_quantization.hpp"

#if defined(INGOT_SIMD)
#include "ingot/simd/dynamic_quantization.hpp"
#else
#include "ingot/small/dynamic_quantization.hpp"
#endif

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

template <class S>
struct DynamicWorkload : Tuned<S> {
  static constexpr MatrixKey key = matrix_key<S>;
  static constexpr int channels = key.window.output_channels;
  static constexpr int ranges = S::input(3).shape[0];
  // Padding needs the zero point. Otherwise the kernel takes none where the rows of a tile may differ in it.
  static constexpr bool is_told = ranges == 1 || key.window.y.padded() || key.window.x.padded();

  template <class Extent = Whole>
  static void run(const auto& arguments, const Extent part = {}) {
    constexpr Division division = DynamicWorkload::division;
    const Range own = part.row_blocks(division.row_blocks());
    const Range panels = part.panels(division.panels);
    if constexpr (is_told && ranges > 1) {
      for (int item = own.begin; item < own.end; ++item)
        multiply(arguments, item, Part{{item, item + 1}, panels});
    } else {
      multiply(arguments, 0, part);
    }
    asm("" ::: "memory");  // the output changes its type
    scale(arguments, division.span_of(own), panels);
  }

 private:
  static std::int32_t zero_point(const auto& arguments, int range) {
    return static_cast<std::int32_t>(arguments.template input<3>()[2 * range + 1]);
  }

  static void multiply(const auto& arguments, int range, const auto& part) {
    MatrixJob<key.types> job{arguments.input(),
                             static_cast<std::int32_t*>(arguments.outputs[0]),
                             arguments.scratch,
                             table<"weights">(arguments),
                             table<"channels">(arguments),
                             is_told ? zero_point(arguments, range) : 0,
                             *table<"zero_point", std::int32_t>(arguments)};
    job.computed = channels;
    run_kernel<key, Form::general>(job, part);
  }

  template <class Args>
  static void scale(const Args arguments, Range elements, Range panels) {
    constexpr const MatrixPlan& plan = ChooseKernel<key>::Type::plan;
    constexpr int all = ceil_div(channels, plan.lanes);
    constexpr int per_panel = plan.division.panels == 1 ? all : plan.panel_width / plan.lanes;
    const Range vectors{panels.begin * per_panel, min(panels.end * per_panel, all)};
    for (int first = elements.begin; first < elements.end; first += channels) {
      const int range = ranges == 1 ? 0 : first / (S::output().shape.elements() / ranges);
      tuned::scale_sums<channels, plan.lanes, key.epilogue.bounds, plan.zero_in_bias || !is_told>(
          arguments.output() + first, vectors, arguments.template input<3>()[2 * range],
          zero_point(arguments, range), table<"scales", float>(arguments), table<"biases", float>(arguments),
          table<"totals", std::int32_t>(arguments));
    }
  }
};

}  // namespace detail::acc

template <DynamicQuantizationOptions Options>
struct Implementation<CpuAcc, QuantizeDynamically<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    static void run(const auto& arguments) {
      detail::ref::quantize_dynamically<S, detail::acc::tuned::RangeLanes>(arguments);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
