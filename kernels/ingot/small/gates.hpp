// The elementwise steps of the integer LSTM for small cores, bit for bit as core/fixed_point_functions.hpp's.
//
// Those are written for any vector, with masks. Here a single lane branches, and Helium has eight lanes of 16
// bits.
#pragma once

#include "ingot/core/fixed_point_functions.hpp"
#include "ingot/plans/recurrent.hpp"
#include "ingot/small/lanes.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

#if defined(INGOT_HELIUM)
// It holds two vectors of 32-bit values, in its even and its odd lanes.
struct Q15Lanes {
  using Vector = int16x8_t;
  static constexpr int count = 8;

  template <int Count>
  INGOT_INLINE static Vector load(const std::int32_t* from) {
    const Vector even = vreinterpretq_s16_s32(IntegerLanes::load<min(Count, 4)>(from));
    if constexpr (Count > 4) return vmovntq_s32(even, IntegerLanes::load<Count - 4>(from + 4));
    return even;
  }
  template <int Count>
  INGOT_INLINE static void store(Vector value, std::int32_t* to) {
    IntegerLanes::store<min(Count, 4)>(vmovlbq_s16(value), to);
    if constexpr (Count > 4) IntegerLanes::store<Count - 4>(vmovltq_s16(value), to + 4);
  }
  INGOT_INLINE static Vector broadcast(std::int32_t value) {
    return vdupq_n_s16(static_cast<std::int16_t>(value));
  }
  INGOT_INLINE static Vector multiply(Vector a, Vector b) { return vqrdmulhq_s16(a, b); }
  INGOT_INLINE static Vector multiply(Vector a, std::int32_t b) {
    return vqrdmulhq_n_s16(a, static_cast<std::int16_t>(b));
  }
  INGOT_INLINE static Vector add(Vector a, std::int32_t b) {
    return vqaddq_n_s16(a, static_cast<std::int16_t>(b));
  }
  INGOT_INLINE static Vector shift_left(Vector value, int times) { return vshlq_r_s16(value, times); }
  template <int Times>
  INGOT_INLINE static Vector enlarge(Vector value) {
    return vqshlq_n_s16(value, Times);
  }
  INGOT_INLINE static Vector multiply_where(Vector value, std::int32_t factor, Vector bits, int bit) {
    return vqrdmulhq_m_n_s16(value, value, static_cast<std::int16_t>(factor),
                             vcmpltq_n_s16(shift_left(bits, 15 - bit), 0));
  }
};
#else
struct Q15Lanes : OneLane<std::int32_t> {
  INGOT_INLINE static Vector multiply(Vector a, Vector b) {
    std::int32_t half = 1 << 14;
    if constexpr (!native_machine.has_few_registers) asm("" : "+r"(half));  // for one multiply-add
    return (a * b + half) >> 15;
  }
  INGOT_INLINE static Vector add(Vector a, Vector b) { return ScalarLanes::saturate<16>(a + b); }
  INGOT_INLINE static Vector shift_left(Vector value, int times) { return value << times; }
  template <int Times>
  INGOT_INLINE static Vector enlarge(Vector value) {
    return ScalarLanes::saturate<16>(value << Times);
  }
  INGOT_INLINE static Vector multiply_where(Vector value, Vector factor, Vector bits, int bit) {
    return (bits >> bit & 1) != 0 ? multiply(value, factor) : value;
  }
};
#endif

struct Gates {
  using L = IntegerLanes;

  // Leaves a gate's sum in 16 bits.
  template <int Count, bool HasBias>
  static void join(const LstmRow* factors, const std::int32_t* bias, const std::int32_t* recalled,
                   std::int32_t* sums) {
    each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      L::Vector fresh = L::load<count>(sums + i);
      if constexpr (HasBias) fresh = L::add(fresh, L::load<count>(bias + i));
      fresh = L::saturate<16>(L::rescale<count, 2>(fresh, &factors[i].fresh));
      const L::Vector past =
          L::saturate<17>(L::rescale<count, 2>(L::load<count>(recalled + i), &factors[i].recalled));
      L::store<count>(L::saturate<16>(fresh + past), sums + i);
    });
  }

  template <int Count>
  [[gnu::noinline]] static void sigmoid(std::int32_t* values) {
    each<Count>(values, [](V x) INGOT_INLINE_LAMBDA {
      const V upper = Q::enlarge<1>(twice_reciprocal(decay(x, 3)));
      return x < V{} ? Q::broadcast(INT16_MAX) - upper : x == V{} ? Q::broadcast(1 << 14) : upper;
    });
  }

  // The values have `whole` integer bits.
  template <int Count>
  INGOT_INLINE static void tanh(std::int32_t* values, auto whole) {
    each<Count>(values, [&](V x) INGOT_INLINE_LAMBDA {
      const V size = Q::enlarge<2>(twice_reciprocal(decay(x, whole + 1)) - Q::broadcast(1 << 13));
      return x < V{} ? -size : x == V{} ? x : size;
    });
  }

  // `taken` is the input gate. The new cell also goes to `widened`.
  template <int Count, bool Coupled>
  static void update_cell(const LstmEdges& own, const std::int32_t* kept, const std::int32_t* taken,
                          const std::int32_t* candidate, std::int16_t* cell, std::int32_t* widened) {
    const int shift = 15 + own.cell_whole_bits;
    const std::int32_t high = own.cell_limit > 0 ? own.cell_limit : INT16_MAX;
    const std::int32_t low = own.cell_limit > 0 ? -high : INT16_MIN;
    const auto halve = [](L::Vector value, int times) INGOT_INLINE_LAMBDA {
      return (value + (value >> 31) + (1 << (times - 1))) >> times;
    };
    each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      const L::Vector keep = L::load<count>(kept + i);
      const L::Vector take = Coupled ? INT16_MAX - keep : L::load<count>(taken + i);
      const L::Vector value = L::limit(
          halve(keep * L::load<count>(cell + i), 15) + halve(take * L::load<count>(candidate + i), shift),
          low, high);
      L::store<count>(value, widened + i);
      L::store<count>(value, cell + i);
    });
  }

  // It overwrites `cell`, and `hidden` may lie anywhere else.
  template <int Count>
  static void give(const LstmEdges& own, std::int32_t* cell, const std::int32_t* gate, std::int8_t* hidden) {
    if (own.cell_whole_bits == 3)
      candidate<Count>(cell);
    else
      tanh<Count>(cell, own.cell_whole_bits);
    const Rescale factor = own.hidden;
    const OutputRange<> range{own.hidden_range.zero_point};
    each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      L::store<count>(
          L::place(L::rescale(L::load<count>(cell + i) * L::load<count>(gate + i), &factor), range),
          hidden + i);
    });
  }

  template <int Count>
  [[gnu::noinline]] static void candidate(std::int32_t* values) {
    tanh<Count>(values, Int<3>{});
  }

 private:
  using Q = Q15Lanes;
  using V = Q::Vector;

  static consteval std::int32_t q15(double value) { return Q15<std::int32_t>::constant(to_q31(value)); }

  template <int Count>
  INGOT_INLINE static void each(std::int32_t* values, auto function) {
    each_vector<Q, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      Q::store<count>(function(Q::load<count>(values + i)), values + i);
    });
  }

  // exp(-|x|), for any x but 0.
  INGOT_INLINE static V decay(V x, int whole) {
    constexpr std::int32_t centre = q15(exp(-0.125));
    constexpr std::int32_t factors[] = {q15(exp(-0.25)), q15(exp(-0.5)), q15(exp(-1)), q15(exp(-2)),
                                        q15(exp(-4)),    q15(exp(-8)),   q15(exp(-16))};
    const int quarter_bit = 13 - whole;
    const V below = x < V{} ? x : -x;
    const V t = (Q::shift_left(below, whole) & Q::broadcast(8191)) - Q::broadcast(4096);
    const V t2 = Q::multiply(t, t);
    const V t3_and_t4 = ((Q::multiply(t2, t2) + 2) >> 2) + Q::multiply(t2, t);
    const V higher = (Q::multiply(t3_and_t4, q15(1.0 / 3)) + t2 + 1) >> 1;  // it is never negative
    V result = Q::add(Q::multiply(t + higher, centre), centre);
    const V quarters = ~below;
    INGOT_UNROLL
    for (int bit = 0; bit < 7; ++bit) {
      if (bit < whole + 2) result = Q::multiply_where(result, factors[bit], quarters, quarter_bit + bit);
    }
    if (whole > 5) result = below < Q::broadcast(-(128 << quarter_bit)) ? V{} : result;
    return result;
  }

  INGOT_INLINE static V twice_reciprocal(V x) {
    const V half = (x >> 1) + Q::broadcast(1 << 14);
    V estimate = Q::multiply(half, q15(-32.0 / 17 / 4)) + Q::broadcast(q15(48.0 / 17 / 4));
    INGOT_UNROLL
    for (int round = 0; round < 3; ++round)
      estimate += Q::multiply(estimate, Q::broadcast(1 << 13) - Q::multiply(half, estimate)) << 2;
    return estimate;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
