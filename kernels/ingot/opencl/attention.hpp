// Attention. A block of queries meets a chunk of keys at a time, so the scores never exist whole.
#pragma once

#include <numeric>

#include "ingot/common/attention_key.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A group has ROWS queries of one head. Its work-items share out a chunk's keys to score them, and then the
// channels of the values to add them up. Each keeps the running peak and total for itself.
inline constexpr const char* attention_rows = R"(
  local float scores[CHUNK][ROWS];
  const int head = item % HEADS, first_query = item / HEADS % QUERY_TILES * ROWS, batch = item / (HEADS * QUERY_TILES);
  const int first_key = batch * KEYS * KEY_HEADS + head / (HEADS / KEY_HEADS) * HEAD_STRIDE;
  const int query_count = QUERY_COUNT, key_count = KEY_COUNT;
  int own[ROWS], visible[ROWS];
  float peaks[ROWS], totals[ROWS];
  float$ sums[OWNED][ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    own[r] = max(min(first_query + r, query_count - 1), 0);
    const int diagonal = own[r] + CAUSAL_OFFSET + (key_count - KEYS) - (query_count - QUERIES);
    visible[r] = IS_CAUSAL ? clamp(diagonal + 1, 0, key_count) : key_count;
    peaks[r] = -FLT_MAX;
    totals[r] = 0;
    for (int i = 0; i < OWNED; ++i) sums[i][r] = 0;
  }
  const int end = first_query < query_count ? visible[ROWS - 1] : 0;
  for (int first = 0; first < end; first += CHUNK) {
    const int count = min(CHUNK, end - first);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = share; j < count; j += SHARES) {
      const int key = first + j;
      float$ dots[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) dots[r] = 0;
      for (int d = 0; d < DEPTH; d += LANES) {
        const float$ k = load_keys((first_key + key * KEY_STRIDE) * DEPTH + d);
        UNROLL for (int r = 0; r < ROWS; ++r) dots[r] += k * load_queries(row_of(own[r]) * DEPTH + d);
      }
      UNROLL for (int r = 0; r < ROWS; ++r) {
        const float score = capped(add_lanes(dots[r]) * SCALE);
        scores[j][r] = key < visible[r] ? masked(score, own[r], key) : -INFINITY;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int r = 0; r < ROWS; ++r) {
      float peak = peaks[r];
      for (int j = 0; j < count; ++j) peak = peak < scores[j][r] ? scores[j][r] : peak;
      const float decay = exp(peaks[r] - peak);
      peaks[r] = peak;
      totals[r] *= decay;
      for (int i = 0; i < OWNED; ++i) sums[i][r] *= decay;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = share; j < count; j += SHARES) {
      UNROLL for (int r = 0; r < ROWS; ++r) scores[j][r] = exp(scores[j][r] - peaks[r]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < count; ++j) {
      UNROLL for (int r = 0; r < ROWS; ++r) totals[r] += scores[j][r];
      for (int i = 0; i < OWNED; ++i) {
        const int channel = min((share + i * SHARES) * LANES, VALUE_DEPTH - LANES);
        const float$ v = load_values((first_key + (first + j) * KEY_STRIDE) * VALUE_DEPTH + channel);
        UNROLL for (int r = 0; r < ROWS; ++r) sums[i][r] += v * scores[j][r];
      }
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) {
    const float factor = totals[r] == 0 ? 0.0f : 1 / totals[r];
    for (int i = 0; i < OWNED; ++i) {
      const int channel = (share + i * SHARES) * LANES;
      if (channel < VALUE_DEPTH && first_query + r < query_count)
        store_output(sums[i][r] * factor, row_of(own[r]) * VALUE_DEPTH + channel);
    }
  }
)";

struct AttentionOperands {
  TensorAt queries;
  TensorAt keys;
  TensorAt values;
  TensorAt output;
  TensorAt mask{};
  Place lengths{};
};

inline Kernel attention_kernel(const AttentionKey& key, const AttentionOperands& at, const Tile& tile) {
  const int query_tiles = ceil_div(key.queries, tile.rows);
  Kernel kernel(tile, key.batch * query_tiles * key.heads, tile.group);
  kernel("ROWS", tile.rows)("CHUNK", max(tile.group, 32))("QUERY_TILES", query_tiles);
  kernel("QUERIES", key.queries)("KEYS", key.keys)("HEADS", key.heads)("KEY_HEADS", key.key_heads);
  kernel("DEPTH", key.depth)("VALUE_DEPTH", key.value_depth)("SCALE", literal(key.scale));
  kernel("HEAD_STRIDE", key.heads_first ? key.keys : 1)("KEY_STRIDE", key.key_stride());
  kernel("OWNED", ceil_div(key.value_depth / tile.lanes, tile.group));
  kernel("IS_CAUSAL", key.causal)("CAUSAL_OFFSET", cat("(", key.causal_offset, ")"));
  kernel("QUERY_COUNT", key.has_lengths ? "clamp(lengths[0], 0, QUERIES)" : "QUERIES");
  kernel("KEY_COUNT", key.has_lengths ? "clamp(lengths[1], 0, KEYS)" : "KEYS");
  kernel("row_of(query)", "((batch * QUERIES + (query)) * HEADS + head)");
  kernel("add_lanes(v)",
         cat("(", for_lanes(tile.lanes, " + ", [](const std::string& lane) { return "(v)" + lane; }), ")"));
  kernel("capped(score)", key.softcap == 0
                              ? "(score)"
                              : cat(literal(key.softcap), " * tanh((score) / ", literal(key.softcap), ")"));
  const std::string entry = cat("one_mask(batch * ", key.mask_strides[0], " + head * ", key.mask_strides[1],
                                " + (query) * ", key.mask_strides[2], " + (key))");
  kernel("masked(score, query, key)",
         key.mask == MaskKind::none    ? "(score)"
         : key.mask == MaskKind::added ? cat("((score) + ", entry, ")")
                                       : cat("(", entry, " != 0 ? (score) : ", literal(key.hidden()), ")"));
  kernel.reads("queries", at.queries).reads("keys", at.keys).reads("values", at.values);
  if (key.mask != MaskKind::none) kernel.reads("mask", at.mask);
  if (key.has_lengths) kernel.reads("lengths", "int", at.lengths);
  return kernel.writes("output", at.output).add(attention_rows);
}

inline Launch attention(const AttentionKey& key, const AttentionOperands& at, const Profile& profile) {
  const std::vector<Tile> for_gpu = {
      {4, 4, 1, 32}, {4, 4, 1, 64}, {8, 4, 1, 32}, {2, 4, 1, 64}, {1, 4, 1, 128}};
  const std::vector<Tile> for_cpu = {{4, 8, 1, 1}, {4, 16, 1, 1}, {8, 8, 1, 1}};
  const auto shrink = [&](Tile& tile) {
    tile.rows = min(tile.rows, key.queries);
    tile.lanes = std::gcd(tile.lanes, std::gcd(key.depth, key.value_depth));
    // Narrower vectors give every work-item some channels of the values.
    while (tile.lanes > 1 && key.value_depth / tile.lanes < tile.group) tile.lanes /= 2;
    return sizeof(float) * tile.rows * max(tile.group, 32) <= profile.local_bytes;
  };
  return {[=](const Tile& tile) { return attention_kernel(key, at, tile); },
          profile.is_cpu ? for_cpu : for_gpu, shrink};
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
