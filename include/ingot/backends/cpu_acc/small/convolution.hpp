// The matrix kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/matrix.hpp"
#include "ingot/small/convolution.hpp"
#include "ingot/small/depthwise.hpp"

namespace ingot::inline INGOT_ISA::detail::acc {

template <MatrixKey Key>
struct ChooseKernel {
  using Type = std::conditional_t<Key.needs_depthwise_kernel(), small_core::Depthwise<Key>,
                                  small_core::Convolution<Key>>;
};

}  // namespace ingot::inline INGOT_ISA::detail::acc
