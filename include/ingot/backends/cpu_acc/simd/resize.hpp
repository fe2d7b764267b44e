// Bilinear resizing on CpuAcc's vector kernel.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/resize.hpp"
#include "ingot/simd/resize.hpp"

namespace ingot::inline INGOT_ISA {

template <ResizeOptions<Interpolation::bilinear> Options>
struct Implementation<CpuAcc, ResizeBilinear<Options>> : detail::acc::ClaimsOf<ResizeBilinear<Options>> {
  template <class S>
  struct For : detail::acc::Tuned<S> {
    template <class Extent = detail::Whole>
    static void run(const auto& arguments, const Extent part = {}) {
      detail::ref::each_resized_pixel<S>(
          arguments.input(), arguments.output(),
          [](const auto& y, const auto& x, const auto& corners, auto* output) INGOT_INLINE_LAMBDA {
            detail::simd::interpolate<S::input().shape[3]>(y.weights, x.weights, corners, output);
          },
          part);
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
