// One step of a float LSTM or GRU, in which a unit's sums never leave the registers.
//
// A small layer waits for its own last result rather than for the multipliers. So sums are split into short
// chains, and whatever does not depend on a division is done while that runs.
#pragma once

#include "ingot/simd/plans/cells.hpp"
#include "ingot/simd/transcendental.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

struct CellJob {
  const float* input;
  const float* bias;
  const float* whole;
  const float* rest;
  float* hidden;
  float* cell;
  float* output;
};

template <CellKey Key>
class FusedCell {
  static constexpr CellPlan plan{Key, native_machine};

 public:
  INGOT_INLINE static void run(const CellJob& job) {
    constexpr int lanes = plan.whole.lanes;
    constexpr int at_once = plan.blocks_at_once * lanes;
    // Every pass reads the whole old state, so only the last one can replace it.
    constexpr int last = plan.rest.units > 0 ? plan.rest.first : (Key.units - 1) / at_once * at_once;
    for_blocks<last, at_once>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      Pass<lanes, count, false>(job, job.whole + first * Key.lines() * Key.gates, first).run();
    });
    if constexpr (plan.rest.units > 0)
      Pass<plan.rest.lanes, plan.rest.units, true>(job, job.rest, last).run();
    else
      Pass<lanes, Key.units - last, true>(job, job.whole + last * Key.lines() * Key.gates, last).run();
  }

 private:
  template <int Lanes, int Units, bool IsLast>
  class Pass {
    using V = Floats<Lanes>;
    using I = Isa<Lanes>;
    using Tanh = TanhQuotient<Lanes>;
    using Gate = TanhQuotient<Lanes, 2>;  // twice the sigmoid, less one
    static constexpr int blocks = ceil_div(Units, Lanes);
    static constexpr int count = min(Units, Lanes);
    static constexpr int line = Key.gates * Lanes;

   public:
    INGOT_INLINE Pass(const CellJob& job, const float* weights, int first)
        : job_(&job), weights_(weights), first_(first) {
      repeat<4 * blocks>([&](auto i) INGOT_INLINE_LAMBDA {
        sums_[i / 4][i % 4] = load<Lanes, count>(job.bias + i % 4 * Key.units + place(i / 4));
      });
    }

    INGOT_INLINE void run() {
      add_products<false>();
      add_products<true>();
      if constexpr (IsLast) {
        constexpr int lanes = plan.whole.lanes;
        INGOT_UNROLL_BY(8)
        for (int first = 0; first < first_; first += lanes)
          store<lanes>(load<lanes>(job_->output + first), job_->hidden + first);
      }
      V next[blocks];
      if constexpr (Key.gates == 4)
        lstm(next);
      else
        gru(next);
      repeat<blocks>([&](auto block) INGOT_INLINE_LAMBDA {
        if constexpr (IsLast) store<Lanes, count>(next[block], job_->hidden + place(block));
        store<Lanes, count>(next[block], job_->output + place(block));
      });
    }

   private:
    [[nodiscard]] INGOT_INLINE int place(int block) const { return first_ + block * Lanes; }

    // The gates that keep and add to state must close and open exactly, or the state would drift.
    INGOT_INLINE void lstm(V (&next)[blocks]) const {
      constexpr Bounds limits = Key.cell_clip > 0 ? Bounds{-Key.cell_clip, Key.cell_clip} : Bounds{};
      repeat<blocks>([&](auto block) INGOT_INLINE_LAMBDA {
        const V half_past = load<Lanes, count>(job_->cell + place(block)) * 0.5F;
        const V half_candidate = Tanh(sums_[block][2]).times(V(0.5F));
        const V kept = I::fma(Gate(sums_[block][1]).saturated(), half_past, half_past);
        const V added = I::fma(Gate(sums_[block][0]).saturated(), half_candidate, half_candidate);
        next[block] = bound<Lanes, limits>(I::settled(kept) + I::settled(added));
        store<Lanes, count>(next[block], job_->cell + place(block));
      });
      repeat<blocks>([&](auto block) INGOT_INLINE_LAMBDA {
        next[block] = Tanh(next[block]).times(Gate(sums_[block][3]).times(V(0.5F)) + 0.5F);
      });
    }

    // The sums are the update gate, the reset gate, and the input's and the state's shares of the candidate.
    INGOT_INLINE void gru(V (&next)[blocks]) const {
      repeat<blocks>([&](auto block) INGOT_INLINE_LAMBDA {
        const V half_recalled = sums_[block][3] * 0.5F;
        next[block] = Gate(sums_[block][1]).times(half_recalled) + (sums_[block][2] + half_recalled);
      });
      repeat<blocks>([&](auto block) INGOT_INLINE_LAMBDA {
        const V update = Gate(sums_[block][0]).saturated();
        const V kept = I::fma(update, V(0.5F), V(0.5F)) * load<Lanes, count>(job_->hidden + place(block));
        next[block] = I::fma(Tanh(next[block]).times(V(0.5F)), 1.0F - update, kept);
      });
    }

    template <bool OfState>
    INGOT_INLINE void add_products() {
      constexpr int length = OfState ? Key.units : Key.depth;
      constexpr int width = Key.gates * blocks;
      constexpr int chains = clamp(min(plan.sums / width, length / 2), 1, 4);
      const float* values = OfState ? job_->hidden : job_->input;
      const float* weights = weights_ + (OfState ? Key.depth : 0) * line;
      const auto total = [&](int i) INGOT_INLINE_LAMBDA -> V& {
        const int gate = i % Key.gates;
        return sums_[i / Key.gates][OfState && Key.gates == 3 && gate == 2 ? 3 : gate];
      };
      V parts[chains][width];
      repeat<chains * width>(
          [&](auto i) INGOT_INLINE_LAMBDA { parts[i / width][i % width] = i < width ? total(i) : V(0.0F); });
      for_blocks<length, 8>([&](int first, auto taken) INGOT_INLINE_LAMBDA {
        repeat<taken>([&](auto k) INGOT_INLINE_LAMBDA {
          constexpr int quad = k / 4 * 4;
          constexpr bool is_whole = quad + 4 <= std::remove_reference_t<decltype(taken)>::value;
          const V value =
              is_whole ? I::template one_of_four<k % 4>(values + first + quad) : V(values[first + k]);
          repeat<width>([&](auto i) INGOT_INLINE_LAMBDA {
            const int at = (i / Key.gates * Key.lines() + first + k) * line + i % Key.gates * Lanes;
            parts[k % chains][i] = I::fma(V::load_aligned(weights + at), value, parts[k % chains][i]);
          });
        });
      });
      repeat<width>([&](auto i) INGOT_INLINE_LAMBDA {
        V sum = parts[0][i];
        if constexpr (chains > 1) sum += parts[1][i];
        if constexpr (chains == 3) sum += parts[2][i];
        if constexpr (chains == 4) sum += parts[2][i] + parts[3][i];
        total(i) = sum;
      });
    }

    const CellJob* job_;
    const float* weights_;
    int first_;
    V sums_[blocks][4];
  };
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
