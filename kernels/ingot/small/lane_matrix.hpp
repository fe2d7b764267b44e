// The matrix tile in plain lanes: float everywhere, and int8 on cores with neither DSP nor Helium.
//
// Each tile is the code of a TileShape (small/plans/convolution.hpp). Its `put` stages a run of a patch as
// `Operand`s, and `multiply` takes the staged patches through the weights.
#pragma once

#include "ingot/small/epilogue.hpp"
#include "ingot/small/plans/convolution.hpp"

#if defined(INGOT_THUMB1)
#include "ingot/small/thumb1_dot.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class Value>
struct PlainOperands {
  using Operand = Value;

  template <int Rows, int Depth, int Count>
  INGOT_INLINE static void put(const Value* from, Operand* operands, int row, int position) {
    copy<Count>(from, operands + row * Depth + position);
  }
};

template <class Value>
struct LaneMatrix : PlainOperands<Value> {
  using L = Lanes<Value>;
  static constexpr int vectors = TileShape::of(native_machine, sizeof(Value) == 1).group / L::count;
  static constexpr bool thumb1_bytes = native_machine.has_few_registers && sizeof(Value) == 1;
  static constexpr int group = vectors * L::count;
  static constexpr int depth_step = 1;

  template <int Rows, int Depth, int Stride, class Epilogue>
  [[gnu::noinline]] static void multiply(const Value* operands, const Value* weights,
                                         const Channels<Value>* channels, Value* output, int groups,
                                         const Epilogue epilogue) {
    for (; groups > 0; --groups, channels += vectors, output += group) {
      typename L::Vector sums[Rows][vectors];
      INGOT_UNROLL
      for (int i = 0; i < Rows * vectors; ++i) sums[i / vectors][i % vectors] = channels[i % vectors].bias();
      accumulate<Depth>(sums, operands, weights);
      weights += Depth * group;
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const auto finish = epilogue.of(channels[v]);
        INGOT_UNROLL
        for (int r = 0; r < Rows; ++r) L::store(finish(sums[r][v]), output + r * Stride + v * L::count);
      }
    }
  }

 private:
  template <int Depth, int Rows>
  INGOT_INLINE static void accumulate(typename L::Vector (&sums)[Rows][vectors], const Value* operands,
                                      const Value* weights) {
#if defined(INGOT_THUMB1)
    if constexpr (thumb1_bytes) return accumulate_thumb1<Depth>(sums, operands, weights);
#endif
    for_blocks<Depth, 4>([&](int /*first*/, auto count) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int k = 0; k < count.value; ++k) step<Depth>(sums, operands + k, weights + k * group);
      operands += count;
      weights += count * group;
    });
  }

  template <int Depth, int Rows>
  INGOT_INLINE static void step(typename L::Vector (&sums)[Rows][vectors], const Value* operands,
                                const Value* from) {
    typename L::Vector weights[vectors];
    INGOT_UNROLL
    for (int v = 0; v < vectors; ++v) weights[v] = L::load(from + v * L::count);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[r][v] = L::multiply_add(sums[r][v], weights[v], operands[r * Depth]);
        L::pin(sums[r][v]);
      }
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
