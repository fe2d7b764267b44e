// NEON's dot-product steps. simd/tile.hpp says what they must provide.
//
// One load brings a row's activations for several steps, and each multiply picks its lane of them.
#pragma once

#include <bit>
#include <utility>

#include "ingot/simd/vector.hpp"

namespace ingot::inline INGOT_ISA::detail::neon {

// Activations that the multiplies read as they lie in the tensor.
template <class T>
struct Unconverted {
  using Activation = T;
  static constexpr bool converts = false;
  static constexpr int stage_block = 16 / sizeof(T);

  static constexpr std::int32_t staged_zero(std::int32_t zero_point) { return zero_point; }
  INGOT_INLINE static void stage(const T* from, T* to, std::int32_t /*zero_point*/) {
    vst1q_s8(reinterpret_cast<std::int8_t*>(to), load(from));
  }
};

struct Fmla : Unconverted<float> {
  using Weight = float;
  using Sums = simd::Floats<4>;
  static constexpr int parts = 1;

  template <int Lane>
  INGOT_INLINE static void multiply(Sums& sums, Register weights, Register values) {
    multiply_floats<Lane>(sums.data, weights, values);
  }

  INGOT_INLINE static Sums weights(const float* from) { return vld1q_f32(from); }
  INGOT_INLINE static Sums broadcast(const float* from) { return vld1q_dup_f32(from); }
  INGOT_INLINE static Sums step(Sums sums, Sums activations, Sums weights) {
    return multiply_add(sums, activations, weights);
  }
};

struct Smlal {
  using Activation = std::int16_t;
  using Weight = std::int16_t;
  using Sums = simd::Ints<4>;
  static constexpr int parts = 2;
  static constexpr bool converts = true;
  static constexpr int stage_block = 8;

  static constexpr std::int32_t staged_zero(std::int32_t /*zero_point*/) { return 0; }
  INGOT_INLINE static void stage(const std::int8_t* from, Activation* to, std::int32_t zero_point) {
    vst1q_s16(to, vsubl_s8(vld1_s8(from), vdup_n_s8(static_cast<std::int8_t>(zero_point))));
  }
  template <int Lane>
  INGOT_INLINE static void multiply(Sums& sums, Register weights, Register values) {
    multiply_shorts<Lane>(sums.data, weights, values);
  }
};

// Reads 8-bit weights at as many multiplies as Smlal. It has no lane form, so it suits only a few rows.
struct Smull : Unconverted<std::int8_t> {
  using Weight = std::int8_t;
  using Sums = simd::Ints<4>;
  static constexpr int parts = 2;

  template <int Lane>
  INGOT_INLINE static void multiply(Sums& sums, Register weights, Register values) {
    multiply_byte_pairs<Lane>(sums.data, weights, values);
  }
};

#if defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
struct Sdot : Unconverted<std::int8_t> {
  using Weight = std::int8_t;
  using Sums = simd::Ints<4>;
  static constexpr int parts = 1;

  template <int Lane>
  INGOT_INLINE static void multiply(Sums& sums, Register weights, Register values) {
    multiply_byte_quads<Lane>(sums.data, weights, values);
  }
};
#endif

// A step takes 32 bits of each row, and one register of weights for each vector of sums.
template <class Instruction>
struct ByLane : Instruction {
  using Instruction::parts;
  using typename Instruction::Activation;
  using typename Instruction::Sums;
  static constexpr int group = 4 / sizeof(Activation);
  static constexpr bool prefetches = false;

  static constexpr int steps_per_round(int /*rows*/, int /*vectors*/) { return 4; }
  static constexpr bool waits(int rows, int vectors) { return rows * vectors < 8; }

  template <int Rows, int Vectors>
  INGOT_INLINE static void rearrange(Sums (& /*sums*/)[Rows][Vectors]) {}

  template <int Steps, int Rows, int Vectors, class Panel>
  INGOT_INLINE static void add(Sums (&sums)[Rows][Vectors], const Activation* const (&rows)[Rows],
                               std::ptrdiff_t offset, const Panel* panel) {
    if constexpr (Steps == 3) {
      add<2>(sums, rows, offset, panel);
      add<1>(sums, rows, offset + 2 * group, panel + 2);
    } else {
      Register weights[Steps * Vectors];
      const auto* next = reinterpret_cast<const std::byte*>(panel);
      fetch<Vectors, sizeof(Panel)>(weights, 0, next);
      Register values[Rows];
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        values[r] = load<4 * Steps>(rows[r] + offset);
        if constexpr (sizeof(Activation) == 2 && Steps < 4) claim_short_lanes(values[r]);
      }
      [&]<int... Step>(std::integer_sequence<int, Step...>) INGOT_INLINE_LAMBDA {
        (add_step<Step, sizeof(Panel)>(sums, values, weights, next), ...);
      }(std::make_integer_sequence<int, Steps>{});
    }
  }

 private:
  // A step's weights lie `Stride` bytes after the last one's.
  template <int Vectors, int Stride, int Count>
  INGOT_INLINE static void fetch(Register (&weights)[Count], int first, const std::byte*& next) {
    INGOT_UNROLL
    for (int i = first; i < first + vectors_per_load; ++i) {
      if (i >= Count) continue;
      weights[i] = load(next);
      next += (i + 1) % Vectors == 0 ? Stride - 16 * (Vectors - 1) : 16;
      if constexpr (!loads_take_offsets) next = simd::opaque(next);
    }
    if (vectors_per_load == 2 && first + 1 < Count) keep_together(weights[first], weights[first + 1]);
  }

  // Weights are loaded one turn ahead, because an in-order core would wait for them.
  template <int Step, int Stride, int Rows, int Vectors, int Count>
  INGOT_INLINE static void add_step(Sums (&sums)[Rows][Vectors], const Register (&values)[Rows],
                                    Register (&weights)[Count], const std::byte*& next) {
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const int i = Step * Vectors + v;
      if (i % vectors_per_load == 0) fetch<Vectors, Stride>(weights, i + vectors_per_load, next);
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r)
        Instruction::template multiply<Step * parts>(sums[r][v], weights[i], values[r]);
      if constexpr (parts == 2) {
        INGOT_UNROLL
        for (int r = 0; r < Rows; ++r)
          Instruction::template multiply<Step * parts + 1>(sums[r][v], weights[i], values[r]);
      }
    }
  }
};

#if defined(INGOT_I8MM)
// A step takes 8 bytes of two rows at once. Between the calls of `rearrange`, the first row's vector
// of sums holds two channels of both rows, and the second row's the other two.
struct Smmla : Unconverted<std::int8_t> {
  using Weight = std::int8_t;
  using Sums = simd::Ints<4>;
  static constexpr int group = 8;
  static constexpr bool prefetches = false;

  static constexpr int steps_per_round(int /*rows*/, int /*vectors*/) { return 2; }
  static constexpr bool waits(int /*rows*/, int /*vectors*/) { return false; }

  template <int Rows, int Vectors>
  INGOT_INLINE static void rearrange(Sums (&sums)[Rows][Vectors]) {
    INGOT_UNROLL
    for (int r = 0; r + 1 < Rows; r += 2) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Register a = vreinterpretq_s8_s32(sums[r][v]);
        const Register b = vreinterpretq_s8_s32(sums[r + 1][v]);
        sums[r][v] = vreinterpretq_s32_s8(halves(a, b, 0));
        sums[r + 1][v] = vreinterpretq_s32_s8(halves(a, b, 1));
      }
    }
  }

  template <int Steps, int Rows, int Vectors, class Panel>
  INGOT_INLINE static void add(Sums (&sums)[Rows][Vectors], const Activation* const (&rows)[Rows],
                               std::ptrdiff_t offset, const Panel* panel) {
    const Register zero = vdupq_n_s8(0);
    Register values[Rows];
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) values[r] = load<group * Steps>(rows[r] + offset);
    INGOT_UNROLL
    for (int step = 0; step < Steps; ++step) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Weight* from = panel[step].weights + v * 4 * group;
        Register low = load(from);
        Register high = load(from + 2 * group);
        keep_together(low, high);
        INGOT_UNROLL
        for (int r = 0; r + 1 < Rows; r += 2) {
          const Register pair = halves(values[r], values[r + 1], step);
          multiply_byte_matrices(sums[r][v].data, low, pair);
          multiply_byte_matrices(sums[r + 1][v].data, high, pair);
        }
        // Beside a row of zeros, a row without a partner fills each half of its own vector in turn.
        if constexpr (Rows % 2 != 0) {
          multiply_byte_matrices(sums[Rows - 1][v].data, low, halves(values[Rows - 1], zero, step));
          multiply_byte_matrices(sums[Rows - 1][v].data, high, halves(zero, values[Rows - 1], step));
        }
      }
    }
  }

 private:
  INGOT_INLINE static Register halves(Register a, Register b, int which) {
    const int64x2_t first = vreinterpretq_s64_s8(a);
    const int64x2_t second = vreinterpretq_s64_s8(b);
    return vreinterpretq_s8_s64(which == 0 ? vzip1q_s64(first, second) : vzip2q_s64(first, second));
  }
};
#endif

}  // namespace ingot::inline INGOT_ISA::detail::neon

namespace ingot::inline INGOT_ISA::detail::simd {

#if defined(INGOT_I8MM)
template <Word Weight, int Group>
using Int8Dot = std::conditional_t<Group == 8, neon::Smmla, neon::ByLane<neon::Sdot>>;
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
template <Word Weight, int Group>
using Int8Dot = neon::ByLane<neon::Sdot>;
#else
template <Word Weight, int Group>
using Int8Dot = neon::ByLane<std::conditional_t<Weight == Word::int8, neon::Smull, neon::Smlal>>;
#endif

template <int Lanes, Word Weight, int Group>
using DotFor = std::conditional_t<Weight == Word::float32, neon::ByLane<neon::Fmla>, Int8Dot<Weight, Group>>;

}  // namespace ingot::inline INGOT_ISA::detail::simd
