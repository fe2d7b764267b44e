// What happens to a tile of sums on its way to memory: bias, requantization, residual add, activation.
//
// A tile is `Rows` neighbouring pixels by `Count` channels, starting at `vector * Lanes`.
#pragma once

#include "ingot/common/matrix.hpp"
#include "ingot/simd/rescale.hpp"
#include "ingot/simd/shortcuts.hpp"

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
    return load_bias<Floats<Lanes>>(vectors[vector].bias);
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

// The biases and the rescale of one vector of an int8 layer's channels.
template <int Lanes, bool RoundsOnce, bool MayFuse>
struct IntegerChannels {
  std::int32_t bias[Lanes];
  std::conditional_t<RoundsOnce, FloatRescaler<Lanes>, Rescaler<Lanes>> rescaler;
};
template <int Lanes>
struct IntegerChannels<Lanes, false, true> {
  std::int32_t bias[Lanes];
  std::int32_t is_fused;  // a mask
  union {
    FusedRescaler<Lanes> fused;
    Rescaler<Lanes> rescaler;
  };
};

template <int Lanes, int Channels, EpilogueKey Key>
struct IntegerEpilogue {
  static constexpr bool may_fuse = may_fuse_rescale(native_machine, Key.rounds_once);
  using Vector = IntegerChannels<Lanes, Key.rounds_once, may_fuse>;
  struct Adder {
    Combiner<Lanes> general;  // operand 0 is this layer's result, operand 1 the residual
    LinearSum linear;
  };

  const Vector* vectors;
  const std::int8_t* residual;
  std::int8_t* output;
  OutputRange<> range;
  const Adder* adder;
  std::int32_t weight_zero_point;

  INGOT_INLINE static IntegerEpilogue of(const auto& job) {
    return {static_cast<const Vector*>(job.channels), job.residual,         job.output, *job.range,
            static_cast<const Adder*>(job.adder),     job.weight_zero_point};
  }

  [[nodiscard]] INGOT_INLINE Ints<Lanes> bias(int vector) const {
    return load_bias<Ints<Lanes>>(vectors[vector].bias);
  }
  // Sums in float start from this, which is the bias only where they stay exact with it.
  [[nodiscard]] INGOT_INLINE Floats<Lanes> float_start([[maybe_unused]] int vector) const {
    if constexpr (may_fuse) return xsimd::to_float(bias(vector) & Ints<Lanes>(vectors[vector].is_fused));
    return Floats<Lanes>(0.0F);
  }

  template <int Count, class Sums, int Rows, int Vectors>
  INGOT_INLINE void finish(const Sums (&sums)[Rows][Vectors], int pixel, int vector) const {
    const std::ptrdiff_t first = std::ptrdiff_t{pixel} * Channels + vector * Lanes;
    Ints<Lanes> values[Rows][Vectors];
    INGOT_UNROLL
    for (int v = 0; v < Vectors; ++v) rescale(sums, values, v, vector + v);
    if constexpr (Key.residual) add_residual<Count>(values, residual + first);
    narrow<Count>(values, output + first);
  }

 private:
  static constexpr std::int32_t lift = may_fuse ? fused_lift : 0;  // of what `rescale` gives

  template <class Sums, int Rows, int Vectors>
  INGOT_INLINE void rescale(const Sums (&sums)[Rows][Vectors], Ints<Lanes> (&values)[Rows][Vectors], int v,
                            int vector) const {
    constexpr bool in_float = std::is_same_v<Sums, Floats<Lanes>>;
    constexpr bool rectifies = Key.bounds.rectifies();
    const Vector& own = vectors[vector];
    const auto whole = [&](Sums sum) INGOT_INLINE_LAMBDA {
      if constexpr (in_float)
        return xsimd::to_int(sum) + bias(vector);
      else
        return sum;
    };
    if constexpr (!may_fuse) {
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) values[r][v] = whole(sums[r][v]);
      rescale_in_place(values, v, own.rescaler);
    } else if (own.is_fused != 0) [[likely]] {
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if constexpr (in_float)
          values[r][v] = own.fused.template apply<rectifies>(sums[r][v]);
        else
          values[r][v] = own.fused.template apply<rectifies>(xsimd::to_float(sums[r][v]));
      }
    } else {
      in_a_loop<Rows>([&](int r) INGOT_INLINE_LAMBDA { return whole(sums[r][v]); },
                      [&](Ints<Lanes> sum, int /*r*/) INGOT_INLINE_LAMBDA {
                        return xsimd::min(own.rescaler.template apply<rectifies>(sum), Ints<Lanes>(lift)) +
                               Ints<Lanes>(lift);
                      },
                      [&](int r, Ints<Lanes> value) INGOT_INLINE_LAMBDA { values[r][v] = value; });
    }
  }

  // For a rare path. It goes through memory, so that there is one copy of `change`, with registers to spare.
  template <int Count>
  INGOT_INLINE static void in_a_loop(auto get, auto change, auto set) {
    Ints<Lanes> stored[Count];
    INGOT_UNROLL
    for (int i = 0; i < Count; ++i) stored[i] = get(i);
    INGOT_UNROLL_BY(1)
    for (int i = 0; i < Count; ++i) stored[i] = change(stored[i], i);
    INGOT_UNROLL
    for (int i = 0; i < Count; ++i) set(i, stored[i]);
  }

  template <int Rows, int Vectors>
  INGOT_INLINE static void rescale_in_place(Ints<Lanes> (&values)[Rows][Vectors], int v,
                                            const Rescaler<Lanes>& rescaler) {
    if (rescaler.amplifies != 0) [[unlikely]] {
      INGOT_UNROLL
      for (int r = 0; r < Rows; ++r) values[r][v] = rescaler.amplify(values[r][v]);
    }
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r)
      values[r][v] = rescaler.multipliers.template apply<Key.bounds.rectifies()>(values[r][v]);
  }

  template <int Rows, int Vectors>
  INGOT_INLINE static void rescale_in_place(Ints<Lanes> (&values)[Rows][Vectors], int v,
                                            const FloatRescaler<Lanes>& rescaler) {
    INGOT_UNROLL
    for (int r = 0; r < Rows; ++r) values[r][v] = rescaler.apply(values[r][v]);
  }

  // This works in passes, each of which needs few constants beside the tile.
  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void add_residual(Ints<Lanes> (&values)[Rows][Vectors], const std::int8_t* other) const {
    const auto each = [&](auto change) INGOT_INLINE_LAMBDA {
      INGOT_UNROLL
      for (int i = 0; i < Rows * Vectors; ++i)
        values[i / Vectors][i % Vectors] = Isa<Lanes>::pinned(change(values[i / Vectors][i % Vectors], i));
    };
    const auto other_at = [&](int i) INGOT_INLINE_LAMBDA {
      return load_vector<Lanes, Count>(other + i / Vectors * Channels, i % Vectors);
    };
    const Ints<Lanes> low(range.low - range.zero_point + lift);
    const Ints<Lanes> high(range.high - range.zero_point + lift);
    each([&](Ints<Lanes> value, int /*i*/)
             INGOT_INLINE_LAMBDA { return xsimd::min(xsimd::max(value, low), high); });
    const Combiner<Lanes>& general = adder->general;
    if (const LinearSum linear = adder->linear; linear.shift != 0) [[likely]] {
      each([&](Ints<Lanes> value, int i)
               INGOT_INLINE_LAMBDA { return add_linearly<Lanes, may_fuse>(linear, value, other_at(i)); });
    } else {
      in_a_loop<Rows * Vectors>(
          [&](int i) INGOT_INLINE_LAMBDA { return values[i / Vectors][i % Vectors]; },
          [&](Ints<Lanes> value, int i) INGOT_INLINE_LAMBDA {
            return general.template apply<Operation::add, Key.residual_bounds.rectifies()>(
                value - Ints<Lanes>(lift), general.center(1, other_at(i)));
          },
          [&](int i, Ints<Lanes> value) INGOT_INLINE_LAMBDA { values[i / Vectors][i % Vectors] = value; });
    }
  }

  // Narrows four vectors at a time, then stores pieces that lie within one such result.
  template <int Count, int Rows, int Vectors>
  INGOT_INLINE void narrow(const Ints<Lanes> (&values)[Rows][Vectors], std::int8_t* to) const {
    constexpr int total = Rows * Vectors;
    constexpr bool dense = Count == Channels && Count == Vectors * Lanes;
    constexpr int row_bytes = dense ? total * Lanes : Count;
    constexpr int piece = Lanes * (dense || Vectors % 4 == 0 ? 4 : Vectors % 2 == 0 ? 2 : 1);
    const typename Isa<Lanes>::Narrower narrower(
        Key.residual ? adder->general.range : OutputRange<>{range.zero_point - lift, range.low, range.high});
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

  INGOT_INLINE static Floats<Lanes> float_start(int /*vector*/) { return Floats<Lanes>(0.0F); }

  template <int Count, class Sums, int Rows, int Vectors>
  INGOT_INLINE void finish(const Sums (&sums)[Rows][Vectors], int pixel, int vector) const {
    Sum* const to = output + std::ptrdiff_t{pixel} * Channels + vector * Lanes;
    INGOT_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) {
      const int v = i % Vectors;
      if constexpr (std::is_same_v<Sums, Wide<Lanes, Sum>>)
        store_vector<Lanes, Count>(sums[i / Vectors][v], to + i / Vectors * Channels, v);
      else
        store_vector<Lanes, Count>(xsimd::to_int(sums[i / Vectors][v]) + bias(vector + v),
                                   to + i / Vectors * Channels, v);
    }
  }
};

template <int Lanes, int Channels, MatrixTypes Types, EpilogueKey Key>
using Epilogue =
    std::conditional_t<Key.raw, RawEpilogue<Lanes, Channels, Storage<Types.output>>,
                       std::conditional_t<Types.is_integer(), IntegerEpilogue<Lanes, Channels, Key>,
                                          FloatEpilogue<Lanes, Channels, Key>>>;

}  // namespace ingot::inline INGOT_ISA::detail::simd
