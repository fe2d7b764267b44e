// Attention and rotary embeddings: ONNX's own operators, and those of ONNX Runtime's transformer optimizer.
#include "model/attention.hpp"
#include "onnx/context.hpp"

namespace ingot::tool::onnx {

namespace {

// Each has its heads before its positions.
struct Operands {
  int queries;
  int keys;
  int values;
};

int split_heads(ModelBuilder& b, int x, int heads) {
  const Shape& shape = b.shape(x);
  if (shape.rank == 4) return x;
  require(shape.rank == 3 && heads > 0 && shape[2] % heads == 0, "its heads do not fit an input");
  return swap_heads(b, reshape(b, x, {shape[0], shape[1], heads, shape[2] / heads}));
}

int join_heads(ModelBuilder& b, int x) {
  return reshape(b, swap_heads(b, x), {b.shape(x)[0], b.shape(x)[2], -1});
}

float scale_of(Context& c, int queries) {
  const float given = c.real("scale", 0);
  return given != 0 ? given : 1 / std::sqrt(static_cast<float>(c.b.shape(queries).back()));
}

// Returns the length of the past.
Formula add_past(ModelBuilder& b, Operands& all, int past_keys, int past_values) {
  require((past_keys < 0) == (past_values < 0), "it needs both parts of its past, or neither");
  if (past_keys < 0) return 0;
  require(b.shape(past_keys).rank == 4, "its past needs 4 dimensions");
  all.keys = concat(b, {past_keys, all.keys}, 2);
  all.values = concat(b, {past_values, all.values}, 2);
  return b.length(past_keys, 2);
}

// Shows each query the keys from `before` places before its own to `after` places after it. A negative number
// is no limit. `places` broadcast to [batch, heads, queries, 1].
int band(ModelBuilder& b, int places, int keys, int before, int after) {
  const Formula count = b.length(keys, 2);
  Ids masks;
  if (before >= 0) masks.push_back(binary(b, Operation::greater_equal, positions(b, count, before), places));
  if (after >= 0) masks.push_back(binary(b, Operation::less_equal, positions(b, count, -after), places));
  return joined_masks(b, masks);
}

int places_from(ModelBuilder& b, int queries, const Formula& first) {
  return insert_axis(b, positions(b, b.length(queries, 2), first), 1);
}

// The first query has the place `past`.
void make_causal(ModelBuilder& b, const Operands& all, const Formula& past, AttentionOptions& options,
                 Ids& masks) {
  const Formula spare = past - (b.length(all.keys, 2) - b.length(all.queries, 2));
  if (!spare.is_fixed()) return masks.push_back(band(b, places_from(b, all.queries, past), all.keys, -1, 0));
  options.causal_offset = static_cast<int>(spare.offset) + b.shape(all.keys)[2] - b.shape(all.queries)[2];
  options.causal = b.shape(all.queries)[2] > 1 || spare.offset < 0;
  if (!options.causal) options.causal_offset = 0;
}

// The scores as a tensor, after so many of these stages: the cap, the masks and the softmax.
int written_scores(ModelBuilder& b, const Operands& all, const AttentionOptions& options, Ids masks,
                   int stages) {
  const Shape& shape = b.shape(all.keys);
  const int heads = b.shape(all.queries)[1];
  const int repeated = b.add(TileOptions{{1, 1, heads / shape[1], 1, 1}}, {insert_axis(b, all.keys, 2)});
  const int keys = reshape(b, repeated, {shape[0], heads, shape[2], shape[3]});
  int scores = unary(b, Function::linear, b.add(MatMulOptions{.transpose_b = true}, {all.queries, keys}),
                     options.scale, 0);
  if (options.softcap != 0) scores = unary(b, Function::tanh, scores, options.softcap, 1 / options.softcap);
  if (stages < 2) return scores;
  masks.insert(masks.begin(), scores);
  scores = joined_masks(b, masks);
  if (stages < 3) return scores;
  const int shares = b.add(SoftmaxOptions{}, {scores});
  const int peak = reduce(b, Reduction::max, scores, {3}, true);
  const int sees_none = binary(b, Operation::equal, peak, scalar(b, -INFINITY));
  return select(b, sees_none, scalar(b, 0), shares);
}

// A mask may end before the keys do.
int whole_mask(Context& c, int mask, int keys) {
  ModelBuilder& b = c.b;
  if (is_integer(b.type(mask))) mask = dequantize(b, mask);
  const Shape& shape = b.shape(mask);
  if (shape.rank == 0 || shape.back() >= b.shape(keys)[2]) return mask;
  PadOptions options{filled(shape.rank, 0), filled(shape.rank, 0)};
  options.after.dims[shape.rank - 1] = b.shape(keys)[2] - shape.back();
  return b.add(options, b.type(mask) == ElementType::boolean ? Ids{mask} : Ids{mask, scalar(b, -INFINITY)});
}

void standard_attention(Context& c) {
  ModelBuilder& b = c.b;
  c.ignore({"softmax_precision"});  // it is always float
  const int heads = c.integer("q_num_heads", 0);
  const int key_heads = c.integer("kv_num_heads", 0);
  Operands all{split_heads(b, c.input(), heads), split_heads(b, c.input(1), key_heads),
               split_heads(b, c.input(2), key_heads)};
  const Formula past = add_past(b, all, c.optional_input(4), c.optional_input(5));
  AttentionOptions options{scale_of(c, all.queries), std::max(c.real("softcap", 0), 0.0F)};
  Ids masks;
  if (c.has_input(3)) masks.push_back(whole_mask(c, c.input(3), all.keys));
  int places = places_from(b, all.queries, c.has_input(6) ? b.length(all.queries, 2) * -1 : past);
  if (c.has_input(6)) {
    const int real = reshape(b, c.input(6), {-1, 1, 1, 1});
    places = binary(b, Operation::add, places, real);
    masks.push_back(binary(b, Operation::less, positions(b, b.length(all.keys, 2)), real));
  }
  const bool is_causal = c.integer("is_causal", 0) != 0;
  const bool has_causal_layer = is_causal && !c.has_input(6) && !c.has_output(3);
  const int after = c.integer("right_window_size", -1);
  if (has_causal_layer) make_causal(b, all, past, options, masks);
  if (const int window = band(b, places, all.keys, c.integer("left_window_size", -1),
                              has_causal_layer ? -1
                              : is_causal      ? 0
                                               : after);
      window >= 0)
    masks.push_back(window);
  const int result = add_attention(b, options, all.queries, all.keys, all.values, masks);
  c.give_all({c.shape().rank == 3 ? join_heads(b, result) : result, all.keys, all.values});
  const int stages = c.integer("qk_matmul_output_mode", 0);
  if (c.has_output(3)) c.give(written_scores(b, all, options, masks, stages), 3);
}

// `x` is [batch, positions, heads, depth], and the cosines and sines [batch, positions, pairs]. Each element
// is multiplied by its cosine, and its partner by its sine.
int rotated(ModelBuilder& b, int x, int cosines, int sines, bool is_interleaved) {
  const Shape& shape = b.shape(x);
  const int pairs = b.shape(cosines).back();
  require(2 * pairs <= shape[3] && b.shape(cosines).rank <= 3, "its cosines do not fit its input");
  const int axis = is_interleaved ? 4 : 3;
  const auto spread = [&](int table) {
    return insert_axis(b, insert_axis(b, with_rank(b, table, 3), 2), axis);
  };
  const int own = reshape(b, slice_axis(b, x, 3, 0, 2 * pairs),
                          shape.part(0, 3).then(is_interleaved ? Shape{pairs, 2} : Shape{2, pairs}, 0, 2));
  const int signs = b.add_constant(
      constant_of({ElementType::float32, is_interleaved ? Shape{2} : Shape{2, 1}}, std::vector{-1, 1}));
  const int turns = binary(b, Operation::multiply, spread(sines), signs);
  const int crossed = binary(b, Operation::multiply, b.add(ReverseOptions{{axis}}, {own}), turns);
  const int sum = binary(b, Operation::add, binary(b, Operation::multiply, own, spread(cosines)), crossed);
  const int turned = reshape(b, sum, shape.part(0, 3).then({2 * pairs}, 0, 1));
  return concat(b, {turned, slice_axis(b, x, 3, 2 * pairs, shape[3] - 2 * pairs)}, 3);
}

// `x` has its heads first. Without `places`, the tables have a row for each position.
int rotated_at(ModelBuilder& b, int x, int cosines, int sines, int places, bool is_interleaved) {
  for (int* table : {&cosines, &sines})
    *table = places < 0 ? *table : b.add(GatherOptions{}, {*table, places});
  return swap_heads(b, rotated(b, swap_heads(b, x), cosines, sines, is_interleaved));
}

void rotate(Context& c, int cosines, int places) {
  ModelBuilder& b = c.b;
  const int width = c.integer("rotary_embedding_dim", 0);
  const int given = c.integer("num_heads", 0);
  const int x = split_heads(b, c.input(),
                            given > 0 ? given : c.shape().back() / std::max(2 * c.shape(cosines).back(), 1));
  const auto table = [&](int position) {
    return slice_axis(b, c.input(position), -1, 0, (width > 0 ? width : b.shape(x).back()) / 2);
  };
  const int own_cosines = table(cosines);
  const int result =
      rotated_at(b, x, own_cosines, table(cosines + 1), places, c.integer("interleaved", 0) != 0);
  c.give(c.shape().rank == 3 ? join_heads(b, result) : result);
}

// One number is the place of the first position.
void rotate_from(Context& c) {
  require(c.real("scale", 1) == 1 && c.integer("is_packed_batching", 0) == 0 && c.shape().rank >= 3,
          "a scale, or packed batches, are not supported");
  const int steps = positions(c.b, c.b.length(c.input(), c.shape().rank - 2));
  rotate(c, 2, c.shape(1).rank < 2 ? binary(c.b, Operation::add, steps, c.input(1)) : c.input(1));
}

// Writes each item's entries to its own `places` of [batch, entries].
int written_at(ModelBuilder& b, int cache, int entries, int places, int axis) {
  Ids items;
  for (int item = 0; item < b.shape(cache)[0]; ++item) {
    Budget::spend_operator();
    const auto own = [&](int x) { return slice_axis(b, x, 0, item, 1); };
    items.push_back(b.add(ScatterOptions{Update::replace, Addressing::axis, axis},
                          {own(cache), reshape(b, own(places), {-1}), own(entries)}));
  }
  return concat(b, items, 0);
}

void update_cache(Context& c) {
  ModelBuilder& b = c.b;
  const int axis = c.axis(-2);
  const int firsts = c.has_input(2) ? c.input(2) : zeros(b, {ElementType::int64, {c.shape()[0]}});
  const int steps = positions(b, c.shape(1)[axis]);
  int places = binary(b, Operation::add, insert_axis(b, firsts, 1), steps);
  if (c.choice("mode", {"linear", "circular"}) == "circular")
    places = binary(b, Operation::floor_modulo, places, integers(b, {c.shape()[axis]}));
  c.give(written_at(b, c.input(), c.input(1), places, axis));
}

// ONNX Runtime's masks count the real keys of each item, or have a 1 for each. The others get a low score
// added.
int padding_mask(Context& c, int mask, int keys) {
  ModelBuilder& b = c.b;
  const Shape& shape = b.shape(mask);
  require(shape.rank >= 1 && shape.rank <= 3 && shape[0] == b.shape(keys)[0],
          "this form of mask is not supported");
  int seen = dequantize(b, mask);
  if (shape.rank == 1) {
    const int places = positions(b, b.length(keys, 2), 0, 1, ElementType::float32);
    seen = binary(b, Operation::subtract, insert_axis(b, seen, 1), places);
  }
  const float filter = c.real("mask_filter_value", -10000);
  const int added = unary(b, Function::linear, b.add(Relu0To1::options, {seen}), -filter, filter);
  return insert_axis(b, shape.rank == 3 ? added : insert_axis(b, added, 1), 1);
}

int attend_as_optimized(Context& c, const Operands& all, const Formula& past, int mask, int bias) {
  c.ignore({"mask_filter_value"});
  AttentionOptions options{scale_of(c, all.queries)};
  Ids masks;
  if (mask >= 0) masks.push_back(padding_mask(c, mask, all.keys));
  if (bias >= 0) masks.push_back(bias);
  if (c.integer("unidirectional", 0) != 0) make_causal(c.b, all, past, options, masks);
  return join_heads(c.b, add_attention(c.b, options, all.queries, all.keys, all.values, masks));
}

// `sums` holds the queries, the keys and the values side by side, and the past holds keys and values.
void attend_to_projection(Context& c, int sums, int mask, int past, int bias) {
  ModelBuilder& b = c.b;
  require(c.integer("do_rotary", 0) == 0 && c.integer("past_present_share_buffer", 0) == 0,
          "do_rotary and a shared buffer are not supported");
  c.ignore({"rotary_embedding_dim"});
  if (c.has_input(2)) sums = binary(b, Operation::add, sums, c.input(2));
  const Shape widths = to_shape(c.integers("qkv_hidden_sizes", Integers(3, b.shape(sums).back() / 3)));
  require(widths.rank == 3 && widths.valid(), "it needs three sizes");
  const auto part = [&](int first, int width) {
    return split_heads(b, slice_axis(b, sums, -1, first, width), c.integer("num_heads"));
  };
  Operands all{part(0, widths[0]), part(widths[0], widths[1]), part(widths[0] + widths[1], widths[2])};
  const auto half = [&](int index) {
    return past < 0 ? -1 : remove_axes(b, slice_axis(b, past, 0, index, 1), {0});
  };
  const int past_keys = half(0);
  const Formula length = add_past(b, all, past_keys, half(1));
  c.give(attend_as_optimized(c, all, length, mask, bias));
  if (c.has_output(1)) c.give(stack(b, {all.keys, all.values}, 0), 1);
}

void projected_attention(Context& c) {
  attend_to_projection(c, matrix_product(c.b, c.input(), c.input(1)), c.optional_input(3),
                       c.optional_input(4), c.optional_input(5));
}

void quantized_attention(Context& c) {
  attend_to_projection(c, product_of_bytes(c, 3, 6, {c.input(1), c.input(4), c.optional_input(7)}),
                       c.optional_input(5), c.optional_input(8), -1);
}

void multi_head_attention(Context& c) {
  ModelBuilder& b = c.b;
  require(c.has_input(2) && !c.has_input(8) && !c.has_input(9),
          "packed inputs and a shared buffer are not supported");
  int first = 0;
  const auto operand = [&](int position) {
    int x = c.input(position);
    const Shape& shape = b.shape(x);
    const int width = shape.rank == 4 ? shape[1] * shape[3] : shape.back();
    if (c.has_input(3) && shape.rank == 3)
      x = binary(b, Operation::add, x, slice_axis(b, c.input(3), 0, first, width));
    first += width;
    return split_heads(b, x, c.integer("num_heads"));
  };
  Operands all{operand(0), operand(1), operand(2)};
  const Formula past = add_past(b, all, c.optional_input(6), c.optional_input(7));
  c.give_all(
      {attend_as_optimized(c, all, past, c.optional_input(4), c.optional_input(5)), all.keys, all.values});
}

Operands grouped_operands(Context& c) {
  ModelBuilder& b = c.b;
  const int heads = c.integer("num_heads");
  const int key_heads = c.integer("kv_num_heads");
  if (c.has_input(1))
    return {split_heads(b, c.input(), heads), split_heads(b, c.input(1), key_heads),
            split_heads(b, c.input(2), key_heads)};
  require(heads > 0 && key_heads > 0 && heads <= 1 << 16 && key_heads <= heads,
          "its heads do not fit an input");
  const int packed = split_heads(b, c.input(), heads + 2 * key_heads);
  return {slice_axis(b, packed, 1, 0, heads), slice_axis(b, packed, 1, heads, key_heads),
          slice_axis(b, packed, 1, heads + key_heads, key_heads)};
}

// Its past either grows by the new entries, or is a buffer with room for them.
void grouped_query_attention(Context& c) {
  ModelBuilder& b = c.b;
  require(std::all_of(c.node.inputs.begin() + std::min(c.input_count(), 11), c.node.inputs.end(),
                      [](const std::string& name) { return name.empty(); }) &&
              c.integer("smooth_softmax", 0) <= 0 && c.integer("qk_output", 0) == 0 &&
              c.integer("causal", 1) == 1,
          "sinks, norms, quantized caches and outputs of scores are not supported");
  Operands all = grouped_operands(c);
  const Formula count = b.length(all.queries, 2);
  const Formula room = c.has_input(3) ? b.length(c.input(3), 2) : 0;
  const std::vector<Formula> total = formulas_of(b, c.input(6)).value_or(std::vector<Formula>{});
  require(total.size() == 1,
          "its total length decides a shape, so it must be a constant or follow from lengths");
  const Formula& wanted = total.front();
  const bool grows = !room.is_fixed() || !wanted.is_fixed() || wanted.offset > room.offset;
  const int lasts = cast(b, reshape(b, c.input(5), {-1, 1}), ElementType::int64);
  int places = positions(b, count, grows ? room : count * -1 + 1);
  Ids masks;
  if (grows) b.symbols.check(wanted - room - count, 0, 0, b.scope());
  if (!grows)
    places = wanted == count ? broadcast(b, positions(b, count), {c.shape()[0], b.shape(places)[0]})
                             : binary(b, Operation::add, places, lasts);
  if (grows && room == 0)
    masks.push_back(binary(b, Operation::less_equal, positions(b, count), reshape(b, lasts, {-1, 1, 1, 1})));
  if (grows && room != 0) {
    const int is_full =
        binary(b, Operation::equal, lasts, of_formulas(b, {wanted - 1}, {ElementType::int64}));
    all.queries = b.add(Require{}, {all.queries, reduce(b, Reduction::min, is_full, {0, 1}, false)});
  }
  const bool is_interleaved = c.integer("rotary_interleaved", 0) != 0;
  if (c.integer("do_rotary", 0) != 0) {
    for (int* x : {&all.queries, &all.keys})
      *x = rotated_at(b, *x, c.input(7), c.input(8), c.has_input(9) ? c.input(9) : places, is_interleaved);
  }
  AttentionOptions options{scale_of(c, all.queries), c.real("softcap", 0)};
  if (grows) {
    make_causal(b, all, add_past(b, all, c.optional_input(3), c.optional_input(4)), options, masks);
  } else {
    all.keys = written_at(b, c.input(3), all.keys, places, 2);
    all.values = written_at(b, c.input(4), all.values, places, 2);
  }
  const int window = c.integer("local_window_size", -1);
  const int column = insert_axis(b, insert_axis(b, with_rank(b, places, 2), 1), 3);
  if (const int mask = band(b, column, all.keys, window > 0 ? window - 1 : -1, grows ? -1 : 0); mask >= 0)
    masks.push_back(mask);
  if (c.has_input(10)) masks.push_back(whole_mask(c, c.input(10), all.keys));
  c.give_all({join_heads(b, add_attention(b, options, all.queries, all.keys, all.values, masks)), all.keys,
              all.values});
}

constexpr Translator attentions[] = {
    {"Attention", standard_attention},
    {"RotaryEmbedding", [](Context& c) { rotate(c, 1, c.optional_input(3)); }},
    {"TensorScatter", update_cache},
    {"com.microsoft.Attention", projected_attention},
    {"com.microsoft.GroupQueryAttention", grouped_query_attention},
    {"com.microsoft.MultiHeadAttention", multi_head_attention},
    {"com.microsoft.QAttention", quantized_attention},
    {"com.microsoft.RotaryEmbedding", rotate_from},
};

}  // namespace

std::span<const Translator> attention_translators() { return attentions; }

}  // namespace ingot::tool::onnx
