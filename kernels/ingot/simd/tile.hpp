// The inner loop of every matrix kernel, on the register tile that simd/plans/tile.hpp chose.
//
// An instruction set provides each of its dot-product steps as `DotFor<Lanes, Weight, Group>`, with:
//   Activation, Weight, Sums, group
//   prefetches            whether to ask for large weights ahead of their use
//   waits                 whether a tile has so few sums that a second set of them pays
//   add<Steps>            up to `steps_per_round` steps on a tile
//   slides, add_sliding   optional: a way for neighbouring pixels to share their loads
//   rearrange             brings a tile's sums into the order that `add` keeps them in, and back
//   stage                 converts `stage_block` activations, after which the zero point reads as
//                         `staged_zero`. Unless it `converts`, that is a copy and may be left out.
#pragma once

#include "ingot/simd/plans/tile.hpp"

#if defined(__SSE2__)
#include "ingot/x86/dot.hpp"
#else
#include "ingot/neon/dot.hpp"
#endif

namespace ingot::inline INGOT_ISA::detail::simd {

// The weights of one dot-product step for one panel of output channels.
template <class Dot, int Lanes, int Vectors>
struct alignas(min<std::size_t>(Lanes* Dot::group * sizeof(typename Dot::Weight),
                                tensor_alignment)) PanelStep {
  typename Dot::Weight weights[Vectors * Lanes * Dot::group];
};

// Returns whether a step and its packed weights are those that a plan describes.
template <class Dot, class Packed>
constexpr bool implements(const DotStep& step, const TableSpec& weights) {
  return Dot::group == step.group && Dot::converts == step.converts &&
         sizeof(typename Dot::Activation) == step.activation_bytes && sizeof(Packed) == weights.bytes() &&
         alignof(Packed) == weights.alignment &&
         (step.weight == Word::float32 || Dot::staged_zero(1) == (step.zero_in_bias ? 1 + step.excess : 0));
}

// Weights that come from beyond the second-level cache stall a panel's first tile. So each step of the
// panel before it asks for `Stride` bytes of them.
template <int Stride>
class Fetcher {
 public:
  INGOT_INLINE explicit Fetcher(const void* next) : address_(reinterpret_cast<std::uintptr_t>(next)) {}

  INGOT_INLINE void advance([[maybe_unused]] int steps) {
    if constexpr (Stride > 0) {
      __builtin_prefetch(reinterpret_cast<const void*>(address_), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      address_ += steps * Stride;
    }
  }

 private:
  std::uintptr_t address_;
};

// The weights have `count` steps in all, and `tiles` tiles use each step in turn.
template <class Dot, class Step>
constexpr int fetch_stride_for(int count, int tiles) {
  const bool pays = Dot::prefetches && tiles >= 3 && count * sizeof(Step) >= 128 * std::size_t{1024};
  return pays ? min(ceil_div<int>(sizeof(Step), tiles), 64) : 0;
}

// Before and after a loop, this gives each sum a register of its own. Without it g++ ties the loop's
// sums to the shared bias or to the epilogue's values, and copies or spills them in every round.
template <int Lanes, class Sums, int Rows, int Vectors>
INGOT_INLINE void separate(Sums (&sums)[Rows][Vectors]) {
  INGOT_UNROLL
  for (int r = 0; r < Rows; ++r) {
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[r][v] = Isa<Lanes>::pinned(sums[r][v]);
  }
}

// Adds `Steps` dot-product steps to `sums`. Row r's activations start at `rows[r] + offset`.
// `InOrder` gives a small tile the bits of a large one.
template <class Dot, int Steps, bool InOrder = false, int Rows, int Vectors, class Panel>
INGOT_INLINE void accumulate(typename Dot::Sums (&sums)[Rows][Vectors],
                             const typename Dot::Activation* const (&rows)[Rows], std::ptrdiff_t offset,
                             const Panel* panel, auto& ahead) {
  constexpr int round = Dot::steps_per_round(Rows, Vectors);
  if constexpr (!InOrder && Dot::waits(Rows, Vectors) && Steps >= 2 * round) {
    constexpr int paired = Steps / (2 * round) * (2 * round);
    typename Dot::Sums second[Rows][Vectors];
    INGOT_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) second[i / Vectors][i % Vectors] = typename Dot::Sums(0);
    INGOT_UNROLL_BY(1)
    for (std::ptrdiff_t step = 0; step < paired; step += 2 * round) {
      Dot::template add<round>(sums, rows, offset + step * Dot::group, panel + step);
      Dot::template add<round>(second, rows, offset + (step + round) * Dot::group, panel + step + round);
    }
    INGOT_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i / Vectors][i % Vectors] += second[i / Vectors][i % Vectors];
    accumulate<Dot, Steps - paired>(sums, rows, offset + paired * Dot::group, panel + paired, ahead);
  } else {
    constexpr int whole = Steps / round * round;
    std::ptrdiff_t end = whole;
#if defined(__arm__)  // g++ unrolls two rounds whatever it is told, and then spills integer sums
    if constexpr (whole == 2 * round && std::is_integral_v<typename Dot::Activation>) asm("" : "+r"(end));
#endif
    INGOT_UNROLL_BY(1)
    for (std::ptrdiff_t step = 0; step < end; step += round) {
      ahead.advance(round);
      Dot::template add<round>(sums, rows, offset + step * Dot::group, panel + step);
    }
    if constexpr (whole < Steps)
      Dot::template add<Steps - whole>(sums, rows, offset + whole * Dot::group, panel + whole);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
