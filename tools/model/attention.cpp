#include "model/attention.hpp"
#include "model/shorthand.hpp"
#include "model/symbolic.hpp"

namespace ingot::tool {

namespace {

// Beside a score so low, no other makes a difference.
constexpr float hopeless = -1e15F;

// Returns the offset of a constant mask that shows each query just the keys up to its own place plus that
// offset.
std::optional<int> causal_offset_of(const ModelBuilder& b, int mask) {
  const Shape& shape = b.shape(mask);
  if (!b[mask].is_constant()) return std::nullopt;
  const bool is_bool = b.type(mask) == ElementType::boolean;
  const std::vector<float> values = elements_of<float>(b[mask]);
  const auto is_seen = [&](float value) { return is_bool ? value != 0 : value == 0; };
  const auto offset = static_cast<int>(std::find_if_not(values.begin(), values.begin() + shape[3], is_seen) -
                                       values.begin()) -
                      1;
  for (int i = 0; i < shape.elements(); ++i) {
    const bool fits = i % shape[3] <= i / shape[3] % shape[2] + offset ? is_seen(values[i])
                      : is_bool                                        ? values[i] == 0
                                                                       : values[i] <= hopeless;
    if (!fits || offset < 0) return std::nullopt;
  }
  return offset;
}

}  // namespace

int swap_heads(ModelBuilder& b, int x) { return transpose(b, x, {0, 2, 1, 3}); }

int joined_masks(ModelBuilder& b, const Ids& masks) {
  int joined = -1;
  for (const int mask : masks) {
    const auto is_bool = [&](int x) { return b.type(x) == ElementType::boolean; };
    if (joined < 0)
      joined = mask;
    else if (is_bool(joined) == is_bool(mask))
      joined = binary(b, is_bool(mask) ? Operation::logical_and : Operation::add, joined, mask);
    else
      joined = select(b, is_bool(mask) ? mask : joined, is_bool(mask) ? joined : mask, scalar(b, -INFINITY));
  }
  return joined;
}

int add_attention(ModelBuilder& b, AttentionOptions options, int queries, int keys, int values,
                  const Ids& masks) {
  const int key_count = b.shape(keys)[2];
  Ids kept;
  for (int mask : masks) {
    const int given = mask;
    mask = with_rank(b, mask, 4);
    if (b.shape(mask)[3] == 1 && key_count > 1)
      mask = with_length(b, broadcast(b, mask, b.shape(mask).part(0, 3).then({key_count}, 0, 1)), 3,
                         b.length(keys, 2));
    const bool may_go = options.hidden_score == 0 || (masks.size() == 1 && options.hidden_score <= hopeless);
    const std::optional<int> offset = may_go ? causal_offset_of(b, mask) : std::nullopt;
    const bool hides_none = offset && *offset + 1 >= key_count;
    const bool is_causal = offset && !options.causal && b.shape(mask)[2] == b.shape(queries)[2] &&
                           (b.length(keys, 2) - b.length(queries, 2)).is_fixed();
    if (!hides_none && !is_causal) {
      kept.push_back(mask);
      continue;
    }
    if (!b[given].follows_shapes) b.settle(given);
    options.hidden_score = 0;
    if (!hides_none) std::tie(options.causal, options.causal_offset) = std::pair(true, offset.value_or(0));
  }
  options.heads_first = true;
  Ids inputs = {swap_heads(b, queries), keys, values};
  if (!kept.empty()) inputs.push_back(joined_masks(b, kept));
  return swap_heads(b, b.add(options, inputs));
}

}  // namespace ingot::tool
