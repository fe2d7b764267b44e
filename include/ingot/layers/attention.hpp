// Scaled dot-product attention.
#pragma once

#include "ingot/common/attention_key.hpp"
#include "ingot/core/layer.hpp"

namespace ingot::inline INGOT_ISA {

// Inputs: queries of [batch, queries, heads, depth], keys of [batch, keys, key heads, depth] and values of
// [batch, keys, key heads, value depth]. Neighbouring heads share a key head. The output is
// [batch, queries, heads, value depth], and is zero for a query that sees no key.
//
// Two more inputs are optional. A mask broadcasts to [batch, heads, queries, keys], and is either float and
// added to the scores, or bool and true for the keys to see. Two int32_t say how many queries and keys are
// real. The causal diagonal then keeps its distance from the last real query and key.
struct AttentionOptions {
  float scale = 1;
  float softcap = 0;    // if not 0, a score becomes softcap * tanh(score / softcap) before it is masked
  bool causal = false;  // query i sees only the keys up to i + causal_offset
  int causal_offset = 0;
  bool heads_first = false;  // the keys and the values have their heads before their positions
  float hidden_score = 0;    // if not 0, the score of the keys that a bool mask hides
  INGOT_FIELDS(scale, softcap, causal, causal_offset, heads_first, hidden_score)

  static constexpr const char* name = "Attention";

  // `inputs[i]` is a TensorInfo.
  [[nodiscard]] constexpr detail::AttentionKey key(const auto& inputs, int count) const {
    const Shape& q = inputs[0].shape;
    const Shape& v = inputs[2].shape;
    detail::AttentionKey result{.batch = q[0],
                                .queries = q[1],
                                .keys = v[heads_first ? 2 : 1],
                                .heads = q[2],
                                .key_heads = v[heads_first ? 1 : 2],
                                .depth = q[3],
                                .value_depth = v[3],
                                .heads_first = heads_first,
                                .has_lengths = inputs[count - 1].type == ElementType::int32,
                                .scale = scale,
                                .softcap = softcap,
                                .causal = causal,
                                .causal_offset = causal_offset,
                                .hidden_score = hidden_score};
    if (count == (result.has_lengths ? 4 : 3)) return result;
    const Shape& mask = inputs[3].shape;
    result.mask = inputs[3].type == ElementType::boolean ? detail::MaskKind::chosen : detail::MaskKind::added;
    for (int axis = 0; axis < 3; ++axis)
      result.mask_strides[axis] = mask[axis] == 1 ? 0 : mask.product(axis + 1, 4);
    return result;
  }

  [[nodiscard]] constexpr Inference infer(Inputs inputs) const {
    const bool has_lengths =
        inputs.count > 3 && inputs[inputs.count - 1] == TensorInfo{ElementType::int32, {2}};
    const int tensors = inputs.count - (has_lengths ? 1 : 0);
    if (tensors != 3 && tensors != 4)
      return "takes queries, keys, values, an optional mask and two optional lengths";
    for (int i = 0; i < tensors; ++i) {
      if (inputs[i].shape.rank != 4) return "the inputs must have 4 dimensions";
      if (inputs[i].type != ElementType::float32 && (i < 3 || inputs[i].type != ElementType::boolean))
        return "the inputs must be float, or for the mask bool";
    }
    const detail::AttentionKey sizes = key(inputs, inputs.count);
    if (inputs[1].shape.part(0, 3) != inputs[2].shape.part(0, 3) || inputs[1].shape[0] != sizes.batch ||
        inputs[1].shape[3] != sizes.depth || sizes.heads % sizes.key_heads != 0)
      return "the queries, the keys and the values do not fit each other";
    const Shape scores{sizes.batch, sizes.heads, sizes.queries, sizes.keys};
    for (int axis = 0; tensors == 4 && axis < 4; ++axis) {
      if (inputs[3].shape[axis] != scores[axis] && (axis == 3 || inputs[3].shape[axis] != 1))
        return "the mask must have an entry for each key, and broadcast to the scores";
    }
    if (!detail::is_finite(scale) || !detail::is_finite(softcap) || !detail::is_finite(hidden_score))
      return "`scale`, `softcap` and `hidden_score` must be finite";
    if (causal_offset < -max_elements || causal_offset > max_elements) return "`causal_offset` is too large";
    return TensorInfo{ElementType::float32, {sizes.batch, sizes.queries, sizes.heads, sizes.value_depth}};
  }

  [[nodiscard]] constexpr std::int64_t macs(Inputs inputs, const TensorInfo& output) const {
    const detail::AttentionKey sizes = key(inputs, inputs.count);
    return std::int64_t{output.shape.product(0, 3)} * sizes.keys * (sizes.depth + sizes.value_depth);
  }
};

template <AttentionOptions Options = AttentionOptions{}>
struct Attention {
  static constexpr AttentionOptions options = Options;
};

}  // namespace ingot::inline INGOT_ISA
