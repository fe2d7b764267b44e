// What the code of an attention kernel depends on, and where its operands lie.
#pragma once

#include "ingot/core/division.hpp"
#include "ingot/core/element.hpp"

namespace ingot::inline INGOT_ISA::detail {

enum class MaskKind : std::uint8_t { none, added, chosen };

struct AttentionKey {
  int batch = 1;
  int queries = 1;
  int keys = 1;
  int heads = 1;
  int key_heads = 1;
  int depth = 1;
  int value_depth = 1;
  bool heads_first = false;
  MaskKind mask = MaskKind::none;
  int mask_strides[3] = {};  // for the batch, the head and the query; 0 where it repeats
  bool has_lengths = false;
  // As in the layer's options.
  float scale = 1;
  float softcap = 0;
  bool causal = false;
  int causal_offset = 0;
  float hidden_score = 0;

  // These count whole vectors: of `depth` for queries and keys, and of `value_depth` for values and results.
  [[nodiscard]] constexpr int query_at(int item, int query, int head) const {
    return (item * queries + query) * heads + head;
  }
  [[nodiscard]] constexpr int first_key(int item, int head) const {
    return item * keys * key_heads + head / (heads / key_heads) * (heads_first ? keys : 1);
  }
  [[nodiscard]] constexpr int key_stride() const { return heads_first ? 1 : key_heads; }

  [[nodiscard]] constexpr int mask_at(int item, int query, int head) const {
    return item * mask_strides[0] + head * mask_strides[1] + query * mask_strides[2];
  }
  [[nodiscard]] constexpr float hidden() const { return hidden_score != 0 ? hidden_score : -highest<float>; }

  // The panels are the heads. In a batch the row blocks are its items.
  [[nodiscard]] constexpr Division division(int queries_per_row_block) const {
    Division result = Division::of_rows(batch * queries, 0, heads * value_depth,
                                        batch > 1 ? queries : queries_per_row_block);
    result.panels = heads;
    return result;
  }
};

template <AttentionKey Key>
struct AttentionJob {
  const float* queries;
  const float* keys;
  const float* values;
  float* output;
  float* scratch;
  const std::conditional_t<Key.mask == MaskKind::chosen, bool, float>* mask = nullptr;
  int query_count = Key.queries;
  int key_count = Key.keys;

  // Returns how many keys a query sees.
  [[nodiscard]] constexpr int visible(int query) const {
    const int offset = Key.causal_offset + (key_count - Key.keys) - (query_count - Key.queries);
    return Key.causal ? clamp(query + offset + 1, 0, key_count) : key_count;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
