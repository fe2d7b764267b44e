// Attention that never holds more than a small block of scores.
//
// Each lane is one query, so the softmax needs no sum across lanes, and the tile reads keys and values where
// they lie. The sums of the earlier keys are scaled down whenever a later block has a larger score.
#pragma once

#include "ingot/common/attention.hpp"
#include "ingot/simd/plans/attention.hpp"
#include "ingot/simd/rows.hpp"
#include "ingot/simd/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <AttentionKey Key>
class Attention {
 public:
  static constexpr AttentionPlan plan{Key, native_machine};

  static void run(const AttentionJob<Key>& job, const auto& part) {
    each_query_block<Key, plan.block()>(job, part, [&](int item, int first, int count, int head) {
      if constexpr (Key.has_lengths || last_block <= plan.few) {
        for (int i = 0; count <= plan.few && i < count; ++i)
          attend<Key, VectorRows>(job, item, first + i, head);
      }
      repeat<plan.vectors>([&](auto index) {
        constexpr int vectors = decltype(index)::value + 1;
        if constexpr (may_have(vectors)) {
          if (count > plan.few && ceil_div(count, lanes) == vectors)
            Block<vectors>(job, item, first, count, head).run();
        }
      });
    });
  }

 private:
  static constexpr int lanes = plan.lanes;
  static constexpr int last_block = (Key.queries - 1) % plan.block() + 1;
  static constexpr int key_stride = Key.key_stride() * Key.depth;
  static constexpr int value_stride = Key.key_stride() * Key.value_depth;
  using Dot = DotFor<lanes, Word::float32, 1>;
  using V = Floats<lanes>;

  static constexpr bool may_have(int vectors) {
    if (Key.queries <= plan.few) return false;
    return Key.has_lengths || (vectors == plan.vectors && Key.queries >= plan.block()) ||
           (last_block > plan.few && vectors == ceil_div(last_block, lanes));
  }

  template <int Vectors>
  class Block {
   public:
    Block(const AttentionJob<Key>& job, int item, int first, int count, int head)
        : job_(&job),
          item_(item),
          first_(first),
          count_(count),
          head_(head),
          queries_(reinterpret_cast<Line*>(job.scratch)) {}

    [[gnu::noinline]] void run() {
      for (int v = 0; v < Vectors; ++v) {
        peaks_[v] = V(std::numeric_limits<float>::lowest());
        totals_[v] = V(0.0F);
      }
      __builtin_memset(queries_, 0, (Key.depth + Key.value_depth) * sizeof(Line));
      for (int lane = 0; lane < count_; ++lane) {
        const float* query = job_->queries + Key.query_at(item_, first_ + lane, head_) * Key.depth;
        INGOT_UNROLL_BY(8)
        for (int i = 0; i < Key.depth; ++i) queries_[i].weights[lane] = query[i] * Key.scale;
      }
      const int end = job_->visible(first_ + count_ - 1);
      for (int key = 0; key < end; key += AttentionPlan::key_block) {
        const int keys = min(AttentionPlan::key_block, end - key);
        score(job_->keys + Key.first_key(item_, head_) * Key.depth + key * key_stride, keys);
        if constexpr (Key.mask_strides[2] != 0) transpose_mask(key, keys);
        soften(key, keys);
        add_values(job_->values + Key.first_key(item_, head_) * Key.value_depth + key * value_stride, keys);
      }
      finish();
    }

   private:
    using Line = PanelStep<Dot, lanes, Vectors>;  // a number for each query

    [[nodiscard]] Line* sums() const { return queries_ + Key.depth; }
    [[nodiscard]] Line* scores() const { return sums() + Key.value_depth; }
    [[nodiscard]] Line* masks() const { return scores() + AttentionPlan::key_block; }
    INGOT_INLINE static V get(const Line& line, int v) { return V::load_aligned(line.weights + v * lanes); }
    INGOT_INLINE static void put(V value, Line& line, int v) {
      value.store_aligned(line.weights + v * lanes);
    }

    [[gnu::noinline]] void score(const float* keys, int count) const {
      const Line* const queries = queries_;
      Line* const lines = scores();
      for (int first = 0; first < count; first += plan.rows) {
        const float* rows[plan.rows];
        V tile[plan.rows][Vectors];
        INGOT_UNROLL
        for (int r = 0; r < plan.rows; ++r) rows[r] = keys + min(first + r, count - 1) * key_stride;
        INGOT_UNROLL
        for (int i = 0; i < plan.rows * Vectors; ++i) tile[i / Vectors][i % Vectors] = V(0.0F);
        separate<lanes>(tile);
        Fetcher<0> none(nullptr);
        accumulate<Dot, Key.depth>(tile, rows, 0, queries, none);
        separate<lanes>(tile);
        INGOT_UNROLL
        for (int i = 0; i < plan.rows * Vectors; ++i)
          put(tile[i / Vectors][i % Vectors], lines[first + i / Vectors], i % Vectors);
      }
    }

    void transpose_mask(int key, int count) const {
      Line* const lines = masks();
      for (int lane = 0; lane < Vectors * lanes; ++lane) {
        const auto* row = job_->mask + Key.mask_at(item_, first_ + min(lane, count_ - 1), head_) + key;
        INGOT_UNROLL_BY(8)
        for (int i = 0; i < count; ++i) lines[i].weights[lane] = static_cast<float>(row[i]);
      }
    }

    // Applies the cap and the mask to the score of key `first + i`.
    [[nodiscard]] INGOT_INLINE V masked(V score, [[maybe_unused]] int first, [[maybe_unused]] int i,
                                        [[maybe_unused]] int v) const {
      if constexpr (Key.softcap != 0) score = tanh<lanes>(score * (1 / Key.softcap)) * Key.softcap;
      if constexpr (Key.mask == MaskKind::none) {
        return score;
      } else {
        const V mask = Key.mask_strides[2] != 0
                           ? get(masks()[i], v)
                           : V(static_cast<float>(job_->mask[Key.mask_at(item_, 0, head_) + first + i]));
        return Key.mask == MaskKind::added ? score + mask
                                           : xsimd::select(mask > V(0.0F), score, V(Key.hidden()));
      }
    }

    // Turns the scores into their shares of the largest so far.
    [[gnu::noinline]] void soften(int first, int count) {
      Line* const lines = scores();
      const Block own = *this;  // which no store can change
      if constexpr (Key.softcap != 0 || Key.mask != MaskKind::none) {
        for (int i = 0; i < count; ++i) {
          INGOT_UNROLL
          for (int v = 0; v < Vectors; ++v) put(own.masked(get(lines[i], v), first, i, v), lines[i], v);
        }
      }
      for (int lane = 0; Key.causal && lane < count_; ++lane) {
        for (int i = max(job_->visible(first_ + lane) - first, 0); i < count; ++i)
          lines[i].weights[lane] = -highest<float>;
      }
      V peaks[Vectors];
      V totals[Vectors];
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) peaks[v] = peaks_[v];
      for (int i = 0; i < count; ++i) {
        INGOT_UNROLL
        for (int v = 0; v < Vectors; ++v) peaks[v] = Isa<lanes>::at_least(peaks[v], get(lines[i], v));
      }
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        decays_[v] = share_of<lanes>(peaks_[v] - peaks[v]);
        peaks_[v] = peaks[v];
        totals[v] = totals_[v] * decays_[v];
      }
      for (int i = 0; i < count; ++i) {
        INGOT_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const V share = share_of<lanes>(Isa<lanes>::settled(get(lines[i], v) - peaks[v]));
          put(share, lines[i], v);
          totals[v] += share;
        }
      }
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) totals_[v] = totals[v];
    }

    [[gnu::noinline]] void add_values(const float* values, int count) const {
      const Line* const shares = scores();
      Line* const lines = sums();
      for_blocks<Key.value_depth, plan.rows>([&](int first, auto height) INGOT_INLINE_LAMBDA {
        constexpr int size = decltype(height)::value;
        V tile[size][Vectors];
        INGOT_UNROLL
        for (int i = 0; i < size * Vectors; ++i)
          tile[i / Vectors][i % Vectors] =
              get(lines[first + i / Vectors], i % Vectors) * decays_[i % Vectors];
        separate<lanes>(tile);
        const float* value = values + first;
        INGOT_UNROLL_BY(1)
        for (const Line* share = shares; share != shares + count; ++share, value += value_stride) {
          const float* rows[size];
          INGOT_UNROLL
          for (int r = 0; r < size; ++r) rows[r] = value + r;
          Dot::template add<1>(tile, rows, 0, share);
        }
        separate<lanes>(tile);
        INGOT_UNROLL
        for (int i = 0; i < size * Vectors; ++i)
          put(tile[i / Vectors][i % Vectors], lines[first + i / Vectors], i % Vectors);
      });
    }

    void finish() const {
      Line totals;
      for (int v = 0; v < Vectors; ++v) put(totals_[v], totals, v);
      const Line* const lines = sums();
      for (int lane = 0; lane < count_; ++lane) {
        const float factor = totals.weights[lane] == 0 ? 0 : 1 / totals.weights[lane];
        float* const output = job_->output + Key.query_at(item_, first_ + lane, head_) * Key.value_depth;
        INGOT_UNROLL_BY(8)
        for (int i = 0; i < Key.value_depth; ++i) output[i] = lines[i].weights[lane] * factor;
      }
    }

    V peaks_[Vectors] = {};
    V totals_[Vectors] = {};
    V decays_[Vectors] = {};
    const AttentionJob<Key>* job_;
    int item_;
    int first_;
    int count_;
    int head_;
    Line* queries_;
  };
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
