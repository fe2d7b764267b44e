// Products with blockwise weights on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/blockwise.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::ref {
template <class S>
inline constexpr BlockwiseKey blockwise_key =
    S::template Layer<0>::options.key(std::data(S::signature.inputs), S::input_count);
}

template <BlockwiseOptions Options>
struct Implementation<CpuRef, BlockwiseMatMul<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static constexpr detail::BlockwiseKey key = detail::ref::blockwise_key<S>;

    static float weight(const auto& arguments, int channel, int k) {
      const int byte = arguments.template input<1>()[channel * key.row_bytes() + k / key.per_byte()];
      const int block = channel * key.blocks() + k / key.block;
      int zero_point = key.usual_zero_point();
      if constexpr (key.has_zero_points) zero_point = arguments.template input<3>()[block];
      return static_cast<float>((byte >> k % key.per_byte() * key.bits & key.largest()) - zero_point) *
             arguments.template input<2>()[block];
    }

    static void run(const auto& arguments) {
      for (int i = 0; i < key.rows * key.channels; ++i) {
        float sum = 0;
        for (int k = 0; k < key.depth; ++k)
          sum += arguments.input()[i / key.channels * key.depth + k] * weight(arguments, i % key.channels, k);
        arguments.output()[i] = sum;
      }
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
