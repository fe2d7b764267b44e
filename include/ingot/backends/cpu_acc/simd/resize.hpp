// Bilinear resizing on CpuAcc's vector kernel.
#pragma once

#include "ingot/backends/claims.hpp"
#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/resize.hpp"
#include "ingot/simd/resize.hpp"

namespace ingot::inline INGOT_ISA {

template <ResizeOptions<Interpolation::bilinear> Options>
struct Implementation<CpuAcc, ResizeBilinear<Options>> {
  static constexpr Status claim(const NodeView& node) {
    const bool is_uint8 = node.output.type == ElementType::qasymm_u8;
    return is_uint8 && detail::simd::interpolates_uint8 ? "" : detail::acc::float_or_int8(node);
  }

  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "resize";

    static void run(const auto& arguments) {
      detail::ref::each_resized_pixel<S>(
          arguments.input(), arguments.output(),
          [](const auto& y, const auto& x, const auto& corners, auto* output) INGOT_INLINE_LAMBDA {
            detail::simd::interpolate<S::input().shape[3]>(y.weights, x.weights, corners, output);
          });
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
