// What happens to a tile of sums on its way to memory: bias, requantization, residual add, activation.
//
// A tile is `Rows` neighbouring pixels by `Count` channels, starting at `vector * Lanes`.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/simd/rescale.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <int Lanes, int Channels, EpilogueKey Key>
struct FloatEpilogue {
  struct alignas(Floats<Lanes>) Vector {
    float bias[Lanes];
  };

  const Vector* vectors;
  const float* residual;
  float* output;

  INGOT_INLINE static FloatEpilogue of(const auto& job) {
    return {static_cast<const Vector*>(job.channels), job.residual, job.output};
  }

  [[nodiscard]] INGOT_INLINE Floats<Lanes> bias(int vector) const {
    return Floats<Lanes>::load_aligned(vectors[vector].bias);
  }

  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void finish(Floats<Lanes> (&sums)[Rows][Vectors], int pixel, int vector) const {
    const std::ptrdiff_t first = std::ptrdiff_t{pixel} * Channels + vector * Lanes;
    float* const to = output + first;
    const float* const other = Key.residual ? residual + first : nullptr;
    const Bounds own = load_late<Key.bounds>();
    const Bounds after_residual = load_late<Key.residual_bounds>();
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        auto value = bound<Lanes, Key.bounds>(sums[r][v], own);
        if constexpr (Key.residual) {
          value = bound<Lanes, Key.residual_bounds>(
              value + load_vector<Lanes, Count>(other + r * Channels, v), after_residual);
        }
        store_vector<Lanes, Count>(value, to + r * Channels, v);
      }
    }
  }

 private:
  // As constants, g++ holds them in registers all through the inner loop, which then has too few for weights.
  template <Bounds Limits>
  INGOT_INLINE static Bounds load_late() {
#if defined(__SSE2__)
    if constexpr (register_count < 32 && (Limits.has_low() || Limits.has_high())) {
      static constexpr Bounds stored = Limits;
      const Bounds* address = &stored;
      asm volatile("" : "+r"(address));
      return *address;
    }
#endif
    return Limits;
  }
};

template <int Lanes, int Channels, EpilogueKey Key>
struct IntegerEpilogue {
  struct Vector {
    std::int32_t bias[Lanes];
    std::conditional_t<Key.rounds_once, FloatRescaler<Lanes>, Rescaler<Lanes>> rescaler;
  };

  const Vector* vectors;
  const std::int8_t* residual;
  std::int8_t* output;
  OutputRange<> range;
  const Combiner<Lanes>* sum;  // operand 0 is this layer's result, operand 1 the residual
  std::int32_t weight_zero_point;

  INGOT_INLINE static IntegerEpilogue of(const auto& job) {
    return {static_cast<const Vector*>(job.channels),       job.residual,         job.output, *job.range,
            static_cast<const Combiner<Lanes>*>(job.adder), job.weight_zero_point};
  }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> bias(int vector) const {
    return Ints<Lanes>::load_aligned(vectors[vector].bias);
  }

  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void finish(Ints<Lanes> (&sums)[Rows][Vectors], int pixel, int vector) const {
    const std::ptrdiff_t first = std::ptrdiff_t{pixel} * Channels + vector * Lanes;
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) rescale<Key.bounds>(sums, v, vectors[vector + v].rescaler);
    if constexpr (Key.residual) add_residual<Count>(sums, residual + first);
    narrow<Count>(sums, output + first);
  }

 private:
  template <Bounds Limits, int Rows, int Vectors>
  INGOT_INLINE static void rescale(Ints<Lanes> (&values)[Rows][Vectors], int v,
                                   const Rescaler<Lanes>& rescaler) {
    if (rescaler.amplifies != 0) [[unlikely]] {
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) values[r][v] = rescaler.amplify(values[r][v]);
    }
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r)
      values[r][v] = rescaler.multipliers.template apply<Limits.rectifies()>(values[r][v]);
  }

  template <Bounds Limits, int Rows, int Vectors>
  INGOT_INLINE static void rescale(Ints<Lanes> (&values)[Rows][Vectors], int v,
                                   const FloatRescaler<Lanes>& rescaler) {
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) values[r][v] = rescaler.apply(values[r][v]);
  }

  // This works in passes, each of which needs few constants beside the tile.
  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void add_residual(Ints<Lanes> (&values)[Rows][Vectors], const std::int8_t* other) const {
    const Ints<Lanes> low(range.low - range.zero_point);
    const Ints<Lanes> high(range.high - range.zero_point);
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v)
        values[r][v] = Isa<Lanes>::pinned(xsimd::min(xsimd::max(values[r][v], low), high));
    }
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Ints<Lanes> centered = sum->center(1, load_vector<Lanes, Count>(other + r * Channels, v));
        values[r][v] = Isa<Lanes>::pinned(sum->template unscaled<Operation::add>(values[r][v], centered));
      }
    }
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) rescale<Key.residual_bounds>(values, v, sum->result);
  }

  // Narrows four vectors at a time, then stores pieces that lie within one such result.
  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void narrow(const Ints<Lanes> (&values)[Rows][Vectors], std::int8_t* to) const {
    constexpr int total = Rows * Vectors;
    constexpr bool dense = Count == Channels && Count == Vectors * Lanes;
    constexpr int row_bytes = dense ? total * Lanes : Count;
    constexpr int piece = Lanes * (dense || Vectors % 4 == 0 ? 4 : Vectors % 2 == 0 ? 2 : 1);
    const typename Isa<Lanes>::Narrower narrower(Key.residual ? sum->range : range);
    constexpr Bounds limits = Key.residual ? Key.residual_bounds : Key.bounds;
    typename Isa<Lanes>::Bytes bytes[ceil_div(total, 4)];
    INGOT_UNROLL
    for (int i = 0; i < total; i += 4) {
      const int b = min(i + 1, total - 1);
      const int c = min(i + 2, total - 1);
      const int d = min(i + 3, total - 1);
      bytes[i / 4] = narrower.template narrow<limits>(
          values[i / Vectors][i % Vectors], values[b / Vectors][b % Vectors],
          values[c / Vectors][c % Vectors], values[d / Vectors][d % Vectors]);
    }
    INGOT_UNROLL
    for (int r = 0; r < (dense ? 1 : Rows); ++r) {
      constexpr int done = row_bytes / piece * piece;
      const int start = r * Vectors * Lanes;
      INGOT_UNROLL
      for (int at = 0; at < done; at += piece) store_piece<piece>(bytes, start + at, to + r * Channels + at);
      if constexpr (done < row_bytes)
        store_piece<row_bytes - done>(bytes, start + done, to + r * Channels + done);
    }
  }

  template <int Count>
  INGOT_INLINE static void store_piece(const typename Isa<Lanes>::Bytes* bytes, int first, std::int8_t* to) {
    Isa<Lanes>::template store_part<Count>(bytes[first / (4 * Lanes)], first % (4 * Lanes), to);
  }
};

// Stores the sums for another kernel to finish. Integer ones start from what takes the zero point out.
template <int Lanes, int Channels, class Sum>
struct RawEpilogue {
  struct alignas(Ints<Lanes>) Vector {
    std::int32_t offsets[Lanes];
  };

  const Vector* vectors;
  Sum* output;
  std::int32_t weight_zero_point;

  INGOT_INLINE static RawEpilogue of(const auto& job) {
    return {static_cast<const Vector*>(job.channels), job.output, job.weight_zero_point};
  }

  [[nodiscard]] INGOT_INLINE Wide<Lanes, Sum> bias([[maybe_unused]] int vector) const {
    if constexpr (std::is_same_v<Sum, float>)
      return Floats<Lanes>(0.0F);
    else
      return Ints<Lanes>::load_aligned(vectors[vector].offsets);
  }

  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void finish(Wide<Lanes, Sum> (&sums)[Rows][Vectors], int pixel, int vector) const {
    Sum* const to = output + std::ptrdiff_t{pixel} * Channels + vector * Lanes;
    INGOT_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i)
      store_vector<Lanes, Count>(sums[i / Vectors][i % Vectors], to + i / Vectors * Channels, i % Vectors);
  }
};

template <int Lanes, int Channels, MatrixTypes Types, EpilogueKey Key>
using Epilogue =
    std::conditional_t<Key.raw, RawEpilogue<Lanes, Channels, Storage<Types.output>>,
                       std::conditional_t<Types.is_integer(), IntegerEpilogue<Lanes, Channels, Key>,
                                          FloatEpilogue<Lanes, Channels, Key>>>;

}  // namespace ingot::inline INGOT_ISA::detail::simd
