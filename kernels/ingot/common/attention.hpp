// Attention for one query at a time, which holds one row of scores.
//
// `Rows` has the loops over keys: `dots`, `exponentiate` and `combine`, as CpuRef defines them.
#pragma once

#include <cmath>

#include "ingot/common/attention_key.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <AttentionKey Key, class Rows>
void attend(const AttentionJob<Key>& job, int item, int query, int head) {
  const int count = job.visible(query);
  const int own = Key.query_at(item, query, head);
  const int first = Key.first_key(item, head);
  float* const scores = job.scratch;
  Rows::template dots<Key.depth, Key.key_stride() * Key.depth>(job.queries + own * Key.depth,
                                                               job.keys + first * Key.depth, count, scores);
  float peak = std::numeric_limits<float>::lowest();
  for (int key = 0; key < count; ++key) {
    float score = scores[key] * Key.scale;
    if constexpr (Key.softcap != 0) score = Key.softcap * std::tanh(score / Key.softcap);
    if constexpr (Key.mask == MaskKind::added) score += job.mask[Key.mask_at(item, query, head) + key];
    if constexpr (Key.mask == MaskKind::chosen)
      score = job.mask[Key.mask_at(item, query, head) + key] ? score : Key.hidden();
    scores[key] = score;
    peak = max(peak, score);
  }
  const float total = Rows::exponentiate(scores, count, peak);
  Rows::template combine<Key.value_depth, Key.key_stride() * Key.value_depth>(
      scores, job.values + first * Key.value_depth, count, total == 0 ? 0 : 1 / total,
      job.output + own * Key.value_depth);
}

// Calls `body(item, first query, their count, head)` for each block of a part's real queries.
template <AttentionKey Key, int Block>
void each_query_block(const AttentionJob<Key>& job, const auto& part, auto body) {
  const Range heads = part.panels(Key.heads);
  for (int item = 0; item < Key.batch; ++item) {
    const Range own = units_of_item<Key.batch>(part, item, Key.queries, Block);
    const int end = min(own.end, job.query_count);
    for (int head = heads.begin; head < heads.end; ++head) {
      for (int first = own.begin; first < end; first += Block)
        body(item, first, min(Block, end - first), head);
    }
  }
}

template <AttentionKey Key, class Rows>
void attend_each(const AttentionJob<Key>& job, const auto& part) {
  each_query_block<Key, 1>(job, part, [&](int item, int query, int /*count*/, int head) {
    attend<Key, Rows>(job, item, query, head);
  });
}

}  // namespace ingot::inline INGOT_ISA::detail
