#include "rewrite/rules.hpp"

namespace ingot::tool {
namespace {

// Looks through the layers that leave the elements in their order.
int viewed(ModelBuilder& b, int x) {
  for (const ModelNode* node = b.producer(x); node != nullptr; node = b.producer(x)) {
    const auto* transposition = node->as<TransposeOptions>();
    const bool is_view = node->as<ReshapeOptions>() != nullptr ||
                         (transposition != nullptr &&
                          transposition->walk(b.shape(node->inputs[0])).is_identity(b.shape(x).elements()));
    if (!is_view) break;
    x = node->inputs[0];
  }
  return x;
}

int composed(ModelBuilder& b, int x, Shape order) {
  if (const ModelNode* earlier = b.producer_of_kind<TransposeOptions>(x)) {
    for (int axis = 0; axis < order.rank; ++axis)
      order.dims[axis] = earlier->as<TransposeOptions>()->order[order[axis]];
    x = earlier->inputs[0];
  }
  return transpose(b, x, order);
}

bool came_from_channels_last(ModelBuilder& b, int x) {
  const ModelNode* node = b.producer_of_kind<TransposeOptions>(x);
  const int rank = b.shape(x).rank;
  return node != nullptr && rank > 2 &&
         node->as<TransposeOptions>()->order == detail::channels_to_last(rank).inverse().order;
}

// Changes a layer's options from channels-first to channels-last. False if it has no such form.
class Reorder {
 public:
  explicit Reorder(const TransposeOptions& to_last) : to_last_(to_last) {}

  template <class Options>
  bool operator()([[maybe_unused]] Options& options) const {
    using std::is_same_v;
    if constexpr (is_same_v<Options, PadOptions> || is_same_v<Options, MirrorPadOptions>) {
      lists({&options.before, &options.after});
    } else if constexpr (is_same_v<Options, SliceOptions>) {
      lists({&options.begin, &options.size, &options.step});
    } else if constexpr (is_same_v<Options, TileOptions>) {
      lists({&options.multiples});
    } else if constexpr (is_same_v<Options, BroadcastToOptions>) {
      lists({&options.shape});
    } else if constexpr (requires { options.axes; }) {
      for (int i = 0; i < options.axes.rank; ++i) move(options.axes.dims[i]);
    } else if constexpr (requires { options.axis; } && !is_same_v<Options, ScatterOptions>) {
      move(options.axis);
    } else {
      return is_same_v<Options, UnaryOptions> || is_same_v<Options, BinaryOptions> ||
             is_same_v<Options, Select> || is_same_v<Options, If> || is_same_v<Options, ConvertOptions> ||
             is_same_v<Options, CastOptions>;
    }
    return true;
  }

 private:
  void move(int& axis) const { axis = to_last_.inverse().order[existing_axis(axis, to_last_.order.rank)]; }
  void lists(std::initializer_list<Shape*> all) const {
    for (Shape* list : all) *list = list->rank == 0 ? *list : detail::transposed(*list, to_last_);
  }

  TransposeOptions to_last_;
};

// The axes that stay when a reduction drops some of a channels-last tensor, back in channels-first order.
Shape order_after_dropping(const Shape& axes, int rank) {
  const detail::Axes dropped(axes, rank);
  Shape order;
  if (!dropped.has(0)) order.append(0);
  const int left = dropped.removed(all_axes(rank)).rank;
  if (!dropped.has(rank - 1)) order.append(left - 1);
  for (int next = dropped.has(0) ? 0 : 1; order.rank < left;) order.append(next++);
  return order;
}

std::optional<int> sink_through(ModelBuilder& b, const ModelNode& node) {
  const auto* gather = node.as<GatherOptions>();
  const bool has_operands = node.as<BinaryOptions>() != nullptr || node.as<Select>() != nullptr ||
                            node.as<If>() != nullptr || node.as<ConcatOptions>() != nullptr;
  const Shape& result = b.shape(node.outputs[0]);
  const auto leader = std::ranges::find_if(node.inputs, [&](int x) {
    return came_from_channels_last(b, x) &&
           (has_operands ? node.as<ConcatOptions>() != nullptr || b.shape(x) == result : x == node.inputs[0]);
  });
  if (leader == node.inputs.end() || result.rank > b.shape(*leader).rank) return std::nullopt;
  if (gather != nullptr &&
      (gather->addressing != Addressing::axis || gather->batch_dims > 0 || b.shape(node.inputs[1]).rank != 1))
    return std::nullopt;
  const int rank = b.shape(*leader).rank;
  Layer layer = node.layer;
  if (!std::visit(Reorder(detail::channels_to_last(rank)), layer)) return std::nullopt;
  Ids inputs = node.inputs;
  for (std::size_t i = 0; i < (has_operands ? inputs.size() : 1); ++i)
    inputs[i] = composed(b, with_rank(b, inputs[i], rank), detail::channels_to_last(rank).order);
  const int moved = b.add(layer, inputs, b[node.outputs[0]].scaling());
  if (result.rank == rank) return to_channels_first(b, moved);
  const Shape dropped = std::visit(
      [](const auto& options) {
        if constexpr (requires { options.axes; })
          return options.axes;
        else if constexpr (requires { options.axis; })
          return Shape{options.axis};
        else
          return Shape{};
      },
      layer);
  return transpose(b, moved, order_after_dropping(dropped, rank));
}

// Attention's heads go before the positions in most files, and rotary embeddings work on them there. This
// moves such work in front of that transposition, if no other operand then needs one.
std::optional<int> sink_heads(ModelBuilder& b, const ModelNode& node) {
  const TransposeOptions swap{{0, 2, 1, 3}};
  const auto is_swapped = [&](int x) {
    const ModelNode* own = b.producer_of_kind<TransposeOptions>(x);
    return own != nullptr && own->as<TransposeOptions>()->order == swap.order;
  };
  const auto is_free = [&](int x) {
    return is_swapped(x) || b.shape(x).rank < 2 || b.shape(x)[b.shape(x).rank - 2] == 1 ||
           b.shape(x).rank == 2 || b.shape(x)[b.shape(x).rank - 3] == 1;
  };
  const auto* joins = node.as<ConcatOptions>();
  const bool is_simple = node.as<UnaryOptions>() != nullptr || node.as<BinaryOptions>() != nullptr ||
                         node.as<SliceOptions>() != nullptr || node.as<MeanOptions>() != nullptr ||
                         (joins != nullptr && existing_axis(joins->axis, b.shape(node.outputs[0]).rank) == 3);
  if (!is_simple || b.shape(node.outputs[0]).rank != 4 || std::ranges::none_of(node.inputs, is_swapped) ||
      !std::ranges::all_of(node.inputs, is_free))
    return std::nullopt;
  Layer layer = node.layer;
  std::visit(Reorder(swap), layer);
  Ids inputs = node.inputs;
  for (int& input : inputs) {
    if (b.shape(input).rank > 1) input = composed(b, with_rank(b, input, 4), swap.order);
  }
  return transpose(b, b.add(layer, inputs, b[node.outputs[0]].scaling()), swap.order);
}

}  // namespace

std::optional<int> sink_transposes(ModelBuilder& b, const ModelNode& node) {
  if (node.inputs.empty()) return std::nullopt;
  const int x = node.inputs[0];
  const Shape& result = b.shape(node.outputs[0]);
  if (const auto* options = node.as<TransposeOptions>()) {
    if (b.producer_of_kind<TransposeOptions>(x) == nullptr) return std::nullopt;
    return composed(b, x, options->order);
  }
  if (node.as<ReshapeOptions>() != nullptr) {
    if (came_from_channels_last(b, x) && result.rank > 2 && result.part(0, 2) == b.shape(x).part(0, 2)) {
      const Shape last = detail::transposed(result, detail::channels_to_last(result.rank));
      return to_channels_first(b, reshape(b, viewed(b, b.producer(x)->inputs[0]), last));
    }
    if (viewed(b, x) == x) return std::nullopt;
    return reshape(b, viewed(b, x), result);
  }
  if (const auto* options = node.as<CastOptions>();
      options != nullptr && b.producer_of_kind<CastOptions>(x) != nullptr)
    return cast(b, x, options->to, b[node.outputs[0]].scaling());
  const std::optional<int> sunk = sink_through(b, node);
  return sunk || b.level() < attention_level ? sunk : sink_heads(b, node);
}

}  // namespace ingot::tool
