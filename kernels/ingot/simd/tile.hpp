// The register tile of every matrix kernel: its size, and its inner loop.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

// A dot-product step multiplies `group` broadcast activations with `group` weights in each lane.
// An int8 one also says how activations are staged: `stage` converts `stage_block` of them, after
// which the zero point reads as `staged_zero`. A compact one keeps its weights 8 bits wide.
template <int Lanes>
struct FloatDot {
  using Activation = float;
  using Weight = float;
  using Sums = Floats<Lanes>;
  static constexpr const char* name = "f32";
  static constexpr int group = 1;
  static constexpr int spare_registers = has_fma ? 1 : 2;
  static constexpr int stage_block = Lanes;

  static constexpr std::int32_t staged_zero(std::int32_t /*zero_point*/) { return 0; }
  INGOT_INLINE static void stage(const float* from, float* to, std::int32_t /*zero_point*/) {
    store<Lanes>(load<Lanes>(from), to);
  }
  INGOT_INLINE static Sums weights(const float* from) { return Sums::load_aligned(from); }
  INGOT_INLINE static Sums broadcast(const float* from) { return Sums(*from); }
  INGOT_INLINE static Sums step(Sums sums, Sums activations, Sums weights) {
    return Isa<Lanes>::fma(activations, weights, sums);
  }
};

struct Tile {
  int rows = 1;
  int vectors = 1;
};

// In quarter cycles, on a core with two multipliers of latency 4 and two vector loads per cycle.
constexpr int step_cost(int rows, int vectors) {
  return rows == 0 || vectors == 0
             ? 0
             : max(4 * rows * vectors, 36) + rows + 2 * vectors + (rows > 4 * vectors ? 2 * rows : 0);
}

// The tile that covers `rows` by `vectors` most cheaply, partial tiles included. Rows that are not
// evenly spaced need a pointer each: those of a tile are, if its height divides `even_rows`.
constexpr Tile choose_tile(int rows, int vectors, int spare_registers, int even_rows) {
  Tile best;
  std::int64_t best_cost = INT64_MAX;
  for (int v = 1; v <= min(vectors, 8); ++v) {
    for (int r = 1; r <= min(rows, 12); ++r) {
      const int weight_registers = r == 1 ? 1 : v;
      const bool even = even_rows == 0 || even_rows % r == 0;
      if (r * v + weight_registers + spare_registers > register_count || (!even && r > 8)) continue;
      const auto panel = [&](int width) {
        return std::int64_t{rows / r} * step_cost(r, width) + step_cost(rows % r, width);
      };
      const std::int64_t cost = (vectors / v * panel(v) + panel(vectors % v)) * (even ? 32 : 33);
      if (cost < best_cost) {
        best = {r, v};
        best_cost = cost;
      }
    }
  }
  return best;
}

// The weights of one dot-product step for one panel of output channels.
template <class Dot, int Lanes, int Vectors>
struct alignas(min<std::size_t>(Lanes* Dot::group * sizeof(typename Dot::Weight),
                                tensor_alignment)) PanelStep {
  typename Dot::Weight weights[Vectors * Lanes * Dot::group];
};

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

template <class Dot, int Rows, int Vectors, class Panel>
INGOT_INLINE void accumulate_step(typename Dot::Sums (&sums)[Rows][Vectors],
                                  const typename Dot::Activation* const (&rows)[Rows], std::ptrdiff_t offset,
                                  const Panel& panel) {
  constexpr int per_vector = Dot::Sums::size * Dot::group;
  decltype(Dot::weights(nullptr)) weights[Vectors];
  INGOT_UNROLL
  for (int v = 0; v < Vectors; ++v) weights[v] = Dot::weights(panel.weights + v * per_vector);
  INGOT_UNROLL
  for (int r = 0; r < Rows; ++r) {
    const auto activations = Dot::broadcast(rows[r] + offset);
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[r][v] = Dot::step(sums[r][v], activations, weights[v]);
  }
}

// Adds `Steps` dot-product steps to `sums`. Row r's activations start at `rows[r] + offset`.
template <class Dot, int Steps, int Rows, int Vectors, class Panel>
INGOT_INLINE void accumulate(typename Dot::Sums (&sums)[Rows][Vectors],
                             const typename Dot::Activation* const (&rows)[Rows], std::ptrdiff_t offset,
                             const Panel* panel) {
  // Unrolled, a tile that fills the registers has the next step's loads moved up, and spills.
  constexpr int unroll = Rows * Vectors <= 8 ? 2 : 1;
  INGOT_UNROLL_BY(1)
  for (std::ptrdiff_t step = 0; step + unroll <= Steps; step += unroll) {
    accumulate_step<Dot>(sums, rows, offset + step * Dot::group, panel[step]);
    if constexpr (unroll == 2)
      accumulate_step<Dot>(sums, rows, offset + (step + 1) * Dot::group, panel[step + 1]);
  }
  if constexpr (Steps % unroll != 0)
    accumulate_step<Dot>(sums, rows, offset + (Steps - 1) * Dot::group, panel[Steps - 1]);
}

}  // namespace ingot::inline INGOT_ISA::detail::simd
