// The kernels and tiles that a matrix layer may be given in place of those of the cost model.
#pragma once

#include "ingot/simd/plans/convolution.hpp"
#include "ingot/simd/plans/depthwise.hpp"
#include "ingot/simd/plans/winograd.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// `key` has no choice of its own yet.
constexpr bool is_possible(const KernelChoice& choice, const MatrixKey& key, const Machine& machine) {
  if (choice.rows < 1 || choice.vectors < 1 || choice.rows > Tile::max_rows ||
      choice.vectors > Tile::max_vectors ||
      key.needs_depthwise_kernel() != (choice.method == KernelMethod::depthwise))
    return false;
  const int channels = key.window.output_channels;
  const int vectors = ceil_div(channels, machine.lanes_for(channels));
  if (choice.method == KernelMethod::depthwise) {
    const int together = DepthwisePlan(key, machine).tap.vectors;
    return choice.rows <= key.window.x.output && std::has_single_bit<unsigned>(choice.vectors) &&
           choice.vectors % together == 0 && choice.vectors <= min(round_up(vectors, together), 4) &&
           choice.rows * choice.vectors <= machine.registers * 3 / 4;
  }
  if (choice.vectors > vectors) return false;
  if (!choice.is_winograd()) {
    const ConvolutionPlan usual(key, machine);
    return !choice.is_usual() && choice.rows <= usual.pixels && usual.dot.fits(choice.rows, choice.vectors);
  }
  if (!suits_winograd(key, machine) ||
      (choice.method == KernelMethod::winograd4 && !has_exact_winograd4(key)))
    return false;
  return choice.rows <= winograd_patches(key.window, choice.method == KernelMethod::winograd4 ? 4 : 2) &&
         WinogradPlan(key, machine).dot.fits(choice.rows, choice.vectors);
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
