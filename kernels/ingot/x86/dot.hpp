// The dot-product steps of x86. simd/tile.hpp says what they must provide.
//
// Each step broadcasts a row's activations from memory, and multiplies them with every vector of weights.
#pragma once

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes>
struct FloatStep {
  using Activation = float;
  using Weight = float;
  using Sums = Floats<Lanes>;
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

template <class Step>
struct ByBroadcast : Step {
  using Step::group;
  using typename Step::Activation;
  using typename Step::Sums;
  static constexpr bool converts = !std::is_same_v<Activation, float>;
  static constexpr bool prefetches = true;

  // Unrolled, a tile that fills the registers has the next step's loads moved up, and spills.
  static constexpr int steps_per_round(int rows, int vectors) { return rows * vectors <= 8 ? 2 : 1; }
  static constexpr bool waits(int rows, int vectors) { return !converts && rows * vectors <= 4; }

  template <int Rows, int Vectors>
  INGOT_INLINE static void rearrange(Sums (& /*sums*/)[Rows][Vectors]) {}

  template <int Steps, int Rows, int Vectors, class Panel>
  INGOT_INLINE static void add(Sums (&sums)[Rows][Vectors], const Activation* const (&rows)[Rows],
                               std::ptrdiff_t offset, const Panel* panel) {
    constexpr int per_vector = Sums::size * group;
    decltype(Step::weights(nullptr)) weights[Vectors];
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      weights[v] = Step::weights(panel->weights + v * per_vector);
      // Tuning for AMD's cores, g++ would load them again for every row.
      if constexpr (Rows > 1) weights[v] = Isa<Sums::size>::pinned(weights[v]);
    }
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto activations = Step::broadcast(rows[r] + offset);
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = Step::step(sums[r][v], activations, weights[v]);
    }
    if constexpr (Steps > 1) add<Steps - 1>(sums, rows, offset + group, panel + 1);
  }

  // A narrow integer tile has more loads than multiplies to hide them behind.
  static constexpr bool slides(int rows, int vectors, int taps) {
    return converts && vectors <= 2 && (rows + taps) * vectors + Step::spare_registers <= register_count;
  }

  // A whole kernel row on neighbouring pixels of `Steps` steps each. One broadcast serves every tap.
  template <int Taps, int Steps, int Rows, int Vectors, class Panel>
  INGOT_INLINE static void add_sliding(Sums (&sums)[Rows][Vectors], const Activation* row,
                                       const Panel* panel) {
    INGOT_UNROLL_BY(1)
    for (const Panel* end = panel + Steps; panel < end; ++panel, row += group) {
      Sums weights[Taps][Vectors];
      INGOT_UNROLL
      for (int i = 0; i < Taps * Vectors; ++i)
        weights[i / Vectors][i % Vectors] =
            Step::weights(panel[i / Vectors * Steps].weights + i % Vectors * Sums::size * group);
      INGOT_UNROLL
      for (int column = 0; column < Rows + Taps - 1; ++column) {
        const Sums activations = Step::broadcast(row + column * Steps * group);
        INGOT_UNROLL
        for (int i = 0; i < Taps * Vectors; ++i) {
          const int r = column - i / Vectors;
          const int v = i % Vectors;
          if (r >= 0 && r < Rows) sums[r][v] = Step::step(sums[r][v], activations, weights[i / Vectors][v]);
        }
      }
    }
  }
};

template <int Lanes, Word Weight, int Group>
using DotFor = ByBroadcast<std::conditional_t<Weight == Word::float32, FloatStep<Lanes>,
                                              typename Isa<Lanes>::template Int8Step<Weight == Word::int8>>>;

}  // namespace ingot::inline INGOT_ISA::detail::simd
