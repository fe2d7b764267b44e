#include "model/attention.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool {

namespace {

// A tensor as [batch, heads, positions, depth], followed back through the layers that only rearrange it.
class Heads {
 public:
  // One that holds the same numbers in a layout that the layer can read.
  struct Source {
    int tensor;
    int heads;
    bool heads_first;
  };

  Heads(ModelBuilder& b, int x, bool heads_first)
      : b_(&b),
        given_(b.shape(x)),
        heads_first_(heads_first),
        shape_(heads_first ? given_ : detail::transposed(given_, {{0, 2, 1, 3}})) {
    for (const ModelNode* node = nullptr;; x = node->inputs[0]) {
      for (const bool layout : {true, false}) {
        if (const std::optional<Source> own = as_source(x, layout)) sources.insert(sources.begin(), *own);
      }
      node = b.producer(x);
      if (node == nullptr || !follow(*node)) break;
    }
  }

  std::vector<Source> sources;  // the earliest first

  [[nodiscard]] int view(const Source& source) const {
    const Shape shape{shape_[0], source.heads, shape_[2], shape_[3]};
    return reshape(*b_, source.tensor,
                   source.heads_first ? shape : detail::transposed(shape, {{0, 2, 1, 3}}));
  }

 private:
  bool follow(const ModelNode& node) {
    return std::visit(
        [&]<class Options>([[maybe_unused]] const Options& options) {
          constexpr bool walks = std::is_same_v<Options, TransposeOptions> ||
                                 std::is_same_v<Options, BroadcastToOptions> ||
                                 std::is_same_v<Options, TileOptions>;
          if constexpr (walks) walks_.push_back(options.walk(b_->shape(node.inputs[0])));
          return walks || std::is_same_v<Options, ReshapeOptions>;
        },
        node.layer);
  }

  static int place_in(const Shape& shape, bool heads_first, const Shape& at) {
    const int row = heads_first ? at[1] * shape[2] + at[2] : at[2] * shape[1] + at[1];
    return (at[0] * shape[1] * shape[2] + row) * shape[3] + at[3];
  }

  // Returns where an element lies in the tensor that has been reached.
  [[nodiscard]] int traced(const Shape& at) const {
    int place = place_in(shape_, heads_first_, at);
    for (const detail::Walk& walk : walks_) {
      int rest = std::exchange(place, walk.first);
      for (int loop = walk.rank; loop-- > 0; rest /= walk.dims[loop])
        place += rest % walk.dims[loop] * walk.strides[loop];
    }
    return place;
  }

  // It follows every axis through the first element and through the last.
  [[nodiscard]] std::optional<Source> as_source(int x, bool heads_first) const {
    const int repeats = given_.elements() / b_->shape(x).elements();
    if (shape_[1] % repeats != 0) return std::nullopt;
    const Shape own{shape_[0], shape_[1] / repeats, shape_[2], shape_[3]};
    for (int line = 0; line < 8; ++line) {
      Shape at = line < 4 ? filled(4, 0) : Shape{shape_[0] - 1, shape_[1] - 1, shape_[2] - 1, shape_[3] - 1};
      for (int& i = at.dims[line % 4] = 0; i < shape_[line % 4]; ++i) {
        if (traced(at) != place_in(own, heads_first, {at[0], at[1] / repeats, at[2], at[3]}))
          return std::nullopt;
      }
    }
    return Source{x, own[1], heads_first};
  }

  ModelBuilder* b_;
  Shape given_;
  bool heads_first_;
  Shape shape_;
  std::vector<detail::Walk> walks_;
};

// Follows the probabilities of a product with values back to a product of queries and keys.
class ScoreReader {
 public:
  ScoreReader(ModelBuilder& b, const ModelNode& last)
      : b_(&b), last_(&last), scores_(b.shape(last.inputs[0])) {}

  std::optional<int> read() {
    const ModelNode* softmax = step_to(without_nan_guard(last_->inputs[0]));
    const auto* options = softmax == nullptr ? nullptr : softmax->as<SoftmaxOptions>();
    if (options == nullptr || existing_axis(options->axis, b_->shape(softmax->inputs[0]).rank) + 1 !=
                                  b_->shape(softmax->inputs[0]).rank)
      return std::nullopt;
    gain_ = options->beta;
    const ModelNode* first = product_behind(softmax->inputs[0]);
    if (first == nullptr) return std::nullopt;
    for (const ModelNode* node = step_to(softmax->inputs[0]); node != first;) node = step_to(undo(*node));
    return build(*first);
  }

 private:
  struct Mask {
    int tensor;
    Shape over;  // the shape of the scores that it met
  };

  // Returns the layer that only these scores come from, past views that keep their last two axes.
  const ModelNode* step_to(int x) {
    for (;; x = b_->producer(x)->inputs[0]) {
      const Shape& shape = b_->shape(x);
      const bool fits =
          shape.rank >= 2 && shape.elements() == scores_.elements() &&
          shape.part(shape.rank - 2, shape.rank) == scores_.part(scores_.rank - 2, scores_.rank);
      if (!fits || (!b_->has_one_use(x) && x != guarded_)) return nullptr;
      if (shape.rank == 4) lead_ = shape.part(0, 2);
      if (b_->producer_of_kind<ReshapeOptions>(x) == nullptr) return b_->producer(x);
    }
  }

  // PyTorch replaces the NaN of a query that sees no key with the zeros that the layer gives.
  int without_nan_guard(int x) {
    const ModelNode* choice = step_to(x);
    if (choice == nullptr || choice->as<Select>() == nullptr || scalar_value(*b_, choice->inputs[1]) != 0)
      return x;
    const ModelNode* test = b_->producer_of_kind<BinaryOptions>(choice->inputs[0]);
    const int own = choice->inputs[2];
    const bool is_guard = test != nullptr && test->as<BinaryOptions>()->operation == Operation::not_equal &&
                          test->inputs == Ids{own, own} && b_->uses(own) == 3;
    return is_guard ? guarded_ = own : x;
  }

  // Returns the inputs of a layer that could be the scores.
  Ids ways_back(const ModelNode& node) {
    const auto* two = node.as<BinaryOptions>();
    const auto* one = node.as<UnaryOptions>();
    if (one != nullptr)
      return one->function == Function::tanh && !one->has_coefficients() ? node.inputs : Ids{};
    const int first = node.as<Select>() != nullptr ? 1 : 0;
    if (first == 0 && (two == nullptr || two->activation != Clamp::none ||
                       two->operation > Operation::divide || two->operation == Operation::subtract))
      return {};
    Ids ways;
    for (const int side : {0, 1}) {
      const bool adds = two != nullptr && two->operation == Operation::add;
      const bool is_divisor = two != nullptr && two->operation == Operation::divide && side == 1;
      if (adds || (!is_divisor && scalar_value(*b_, node.inputs[first + 1 - side])))
        ways.push_back(node.inputs[first + side]);
    }
    return ways;
  }

  const ModelNode* product_behind(int x, int depth = 0) {  // NOLINT(misc-no-recursion): the depth ends it
    const ModelNode* node = depth < 8 ? step_to(x) : nullptr;
    if (node == nullptr || node->as<MatMulOptions>() != nullptr) return node;
    for (const int way : ways_back(*node)) {
      if (const ModelNode* found = product_behind(way, depth + 1)) return found;
    }
    return nullptr;
  }

  float settled_value(int constant) {
    b_->settle(constant);
    return scalar_value(*b_, constant).value_or(0);
  }

  // Notes what a layer does to the scores, and returns its input that holds them.
  int undo(const ModelNode& node) {
    const Ids ways = ways_back(node);
    const int x = *std::ranges::find_if(ways, [&](int way) { return product_behind(way) != nullptr; });
    if (node.as<UnaryOptions>() != nullptr) {
      require(options_.softcap == 0, "it has two caps");
      options_.softcap = gain_;
      return x;
    }
    const int other = node.inputs[node.inputs.back() == x ? node.inputs.size() - 2 : node.inputs.size() - 1];
    const auto* two = node.as<BinaryOptions>();
    if (two != nullptr && two->operation != Operation::add) {
      gain_ =
          two->operation == Operation::divide ? gain_ / settled_value(other) : gain_ * settled_value(other);
      return x;
    }
    require(options_.softcap == 0 && gain_ > 0, "a mask comes before the cap");
    b_->set_scope(node.name);
    int mask = other;
    if (two == nullptr)
      mask = choice(node.inputs[0], node.inputs[1] == x, settled_value(other) * gain_);
    else if (gain_ != 1)
      mask = unary(*b_, Function::linear, other, gain_, 0);
    masks_.push_back({mask, b_->shape(node.outputs[0])});
    return x;
  }

  int choice(int condition, bool keeps_if_true, float score) {
    require(score != 0 && hidden_.value_or(score) == score, "its masks hide keys in different ways");
    hidden_ = score;
    return keeps_if_true ? condition : unary(*b_, Function::logical_not, condition);
  }

  // Gives a tensor that broadcasts against `over` the axes of the batch and of the heads.
  int as_heads(int x, const Shape& over) {
    x = with_rank(*b_, x, over.rank);
    const Shape& own = b_->shape(x);
    const int outer = own.product(0, own.rank - 2);
    const bool is_whole = outer == lead_.elements();
    require(is_whole || outer == 1 || over.part(0, over.rank - 2) == lead_, "it broadcasts in another way");
    return reshape(*b_, x,
                   (is_whole     ? lead_
                    : outer == 1 ? Shape{1, 1}
                                 : own.part(0, 2))
                       .then(own, own.rank - 2, own.rank));
  }

  // Returns [batch, heads, positions, depth], without the factor that exporters split between queries and
  // keys.
  int operand(const ModelNode& product, int side, bool is_transposed, bool may_scale) {
    int x = product.inputs[side];
    const ModelNode* node = may_scale ? b_->producer_of_kind<BinaryOptions>(x) : nullptr;
    if (node != nullptr && node->as<BinaryOptions>()->operation == Operation::multiply &&
        node->as<BinaryOptions>()->activation == Clamp::none && scalar_value(*b_, node->inputs[1]) &&
        b_->shape(node->inputs[0]) == b_->shape(x)) {
      gain_ *= settled_value(node->inputs[1]);
      x = node->inputs[0];
    }
    x = as_heads(x, b_->shape(product.outputs[0]));
    return is_transposed ? transpose(*b_, x, {0, 1, 3, 2}) : x;
  }

  int build(const ModelNode& first) {
    const auto& scoring = *first.as<MatMulOptions>();
    if (lead_.rank == 0) lead_ = {1, scores_.product(0, scores_.rank - 2)};
    b_->set_scope(last_->name);
    const int queries = operand(first, 0, scoring.transpose_a, true);
    const int keys = operand(first, 1, !scoring.transpose_b, true);
    const int values = operand(*last_, 1, last_->as<MatMulOptions>()->transpose_b, false);
    require(b_->shape(queries).part(0, 2) == lead_, "the queries broadcast");
    Ids masks;
    for (const Mask& mask : masks_) masks.push_back(as_heads(mask.tensor, mask.over));
    if (hidden_ && *hidden_ != -INFINITY) settle_hidden_score(masks);
    options_.scale = gain_;
    return reshape(*b_, add_attention(*b_, options_, queries, keys, values, masks),
                   b_->shape(last_->outputs[0]));
  }

  // Beside a mask that is added, a score can replace another only by being so low that it swallows it.
  void settle_hidden_score(Ids& masks) {
    const float score = hidden_.value_or(0);
    if (masks.size() == 1) {
      options_.hidden_score = score;
      return;
    }
    require(score <= -1e15F, "a replaced score meets another mask");
    for (int& mask : masks) {
      if (b_->type(mask) != ElementType::boolean) continue;
      const int zero = scalar(*b_, 0);
      mask = select(*b_, mask, zero, scalar(*b_, score));
    }
  }

  ModelBuilder* b_;
  const ModelNode* last_;
  Shape scores_;
  Shape lead_;  // the batch and the heads
  int guarded_ = -1;
  float gain_ = 1;  // of the scores from the layer at hand on
  std::optional<float> hidden_;
  std::vector<Mask> masks_;
  AttentionOptions options_;
};

}  // namespace

std::optional<int> recognize_attention(ModelBuilder& b, const ModelNode& node) {
  const auto* options = node.as<MatMulOptions>();
  if (options == nullptr || options->transpose_a || b.type(node.outputs[0]) != ElementType::float32)
    return std::nullopt;
  return ScoreReader(b, node).read();
}

std::optional<int> attend_in_place(ModelBuilder& b, const ModelNode& node) {
  if (node.as<AttentionOptions>() == nullptr) return std::nullopt;
  AttentionOptions options = *node.as<AttentionOptions>();
  Ids inputs = node.inputs;
  const Heads queries(b, inputs[0], false);
  inputs[0] = queries.view(*std::ranges::find_if(queries.sources, [&](const Heads::Source& one) {
    return !one.heads_first && one.heads == b.shape(inputs[0])[2];
  }));
  const Heads keys(b, inputs[1], options.heads_first);
  const Heads values(b, inputs[2], options.heads_first);
  for (const Heads::Source& key : keys.sources) {
    const auto value = std::ranges::find_if(values.sources, [&](const Heads::Source& one) {
      return one.heads == key.heads && one.heads_first == key.heads_first;
    });
    if (value == values.sources.end()) continue;
    options.heads_first = key.heads_first;
    inputs[1] = keys.view(key);
    inputs[2] = values.view(*value);
    break;
  }
  return b.add(options, inputs);
}

}  // namespace ingot::tool
