#include "model/varying.hpp"
#include "model/shorthand.hpp"

namespace ingot::tool {

namespace {

template <class T, class... Listed>
concept IsAmong = (std::is_same_v<T, Listed> || ...);

class LengthRules {
 public:
  LengthRules(ModelBuilder& b, Ids inputs, const Shape& output)
      : b_(&b), inputs_(std::move(inputs)), output_(output) {}

  Lengths result;
  std::vector<Filling> fillings;
  bool mixes = false;  // in a way that fillings alone do not mend

  void operator()(const Narrowing& options) { result = options.lengths; }

  void operator()(const TransposeOptions& options) {
    for (int axis = 0; axis < output_.rank; ++axis) pass(0, options.order[axis], axis);
  }

  // The real elements stay where they are in memory, so some axis of the output must describe them.
  void operator()(const ReshapeOptions& /*options*/) {
    for (const auto& [axis, length] : lengths()) {
      int own = 0;
      const auto fits = [&] {
        return output_.product(0, own) == shape().product(0, axis) &&
               (output_[own] > 1 || shape()[axis] == 1);
      };
      while (own < output_.rank && !fits()) ++own;
      const auto scaled = own == output_.rank ? std::nullopt
                                              : exact_quotient(length * detail::stride_of(shape(), axis),
                                                               detail::stride_of(output_, own));
      if (!scaled || result.contains(own))
        throw Refusal{
            "it joins or cuts an axis whose length varies, and its entries would not stay together"};
      result[own] = *scaled;
    }
  }

  void operator()(const SliceOptions& options) {
    keep_where([&](int axis) { return options.size[axis] == shape()[axis] && options.step_on(axis) == 1; });
  }
  void operator()(const SplitOptions& options) { keep_all_but({options.axis}); }
  void operator()(const ReverseOptions& options) { keep_all_but(options.axes); }
  void operator()(const NormalizationOptions& options) {
    keep_where([&](int axis) { return axis == 0 || (!options.within_channel && axis < 3); });
  }

  template <IsAmong<TileOptions, MirrorPadOptions, NearestOptions, BilinearOptions> Options>
  void operator()([[maybe_unused]] const Options& options) {
    keep_where([&](int axis) {
      return output_[axis] == shape()[axis] &&
             (axis == 0 || !IsAmong<Options, NearestOptions, BilinearOptions>);
    });
  }

  void operator()(const BroadcastToOptions& /*options*/) {
    for (const auto& [axis, length] : lengths()) {
      const int own = axis + output_.rank - shape().rank;
      refuse_unless(output_[own] == shape()[axis]);
      result[own] = length;
    }
  }

  void operator()(const PadOptions& options) {
    for (const auto& [axis, length] : lengths()) {
      result[axis] = length + options.before[axis] + options.after[axis];
      if (options.after[axis] == 0) continue;
      refuse_unless(inputs_.size() == 1);
      fill(0, axis);
    }
  }

  void operator()(const ConcatOptions& options) {
    const int joined = existing_axis(options.axis, output_.rank);
    Formula sum;
    for (int input = 0; input < count(); ++input) {
      mixes = mixes || !sum.is_fixed();
      sum = sum + b_->length(inputs_[input], joined);
      for (int axis = 0; axis < output_.rank; ++axis) {
        if (axis != joined) meet(input, axis, axis);
      }
    }
    if (!sum.is_fixed()) result[joined] = sum;
  }

  void operator()(const GatherOptions& options) {
    const Shape addressed = addressed_axes(options, shape(), shape(1));
    const bool by_elements = options.addressing == Addressing::elements;
    const int first = by_elements ? 0 : addressed[0];
    const int own = shape(1).rank - (options.addressing == Addressing::coordinates ? 1 : 0);
    refuse_unless(!b_->varies(inputs_[1], own));
    for (int axis = 0; axis < own; ++axis)
      meet(1, axis, axis < options.batch_dims ? axis : first + axis - options.batch_dims);
    for (int axis = 0; !by_elements && axis < shape().rank; ++axis) {
      if (axis < first) meet(0, axis, axis);
      if (axis > addressed.back()) meet(0, axis, axis + output_.rank - shape().rank);
    }
    for (const auto& [axis, length] : lengths(1)) fill(1, axis);
    for (int i = 0; i < addressed.rank; ++i) mixes = mixes || b_->varies(inputs_[0], addressed[i]);
  }

  template <Reduction Kind>
  void operator()(const ReduceOptions<Kind>& options) {
    const Filler filler = Kind == Reduction::max       ? Filler::lowest
                          : Kind == Reduction::min     ? Filler::highest
                          : Kind == Reduction::product ? Filler::one
                                                       : Filler::zero;
    reduce(options.axes, options.keep_dims, filler);
    refuse_unless(fillings.empty() || options.picks || !is_quantized(type()));
  }

  template <bool Largest>
  void operator()(const ArgOptions<Largest>& options) {
    reduce({options.axis}, output_.rank == shape().rank, Largest ? Filler::lowest : Filler::highest);
    refuse_unless(fillings.empty() || !options.last_of_ties);
  }

  void operator()(const TopKOptions& options) {
    reduce({options.axis}, true, options.smallest ? Filler::highest : Filler::lowest);
    b_->symbols.check(b_->length(inputs_[0], existing_axis(options.axis, shape().rank)), options.count,
                      max_elements, b_->scope());
  }

  void operator()(const CumSumOptions& options) {
    work_along(options.reverse ? Shape{options.axis} : Shape{}, Filler::zero);
  }
  void operator()(const L2NormOptions& options) { work_along({options.axis}, Filler::zero); }
  void operator()(const LayerNormOptions& options) { work_along(options.axes, Filler::zero); }
  template <bool Logarithm>
  void operator()(const SoftmaxOptionsOf<Logarithm>& options) {
    work_along({options.axis}, Filler::lowest);
    refuse_unless(fillings.empty() || (!is_quantized(type()) && options.beta > 0));
  }

  void operator()(const DynamicQuantizationOptions& options) {
    refuse_unless(options.ranges == 1);
    work_along(all_axes(shape().rank), Filler::zero);
  }

  void operator()(const MatMulOptions& options) {
    const int a = shape(0).rank - 2;
    const int b = shape(1).rank - 2;
    for (const int input : {0, 1}) broadcast(input, 2);
    pass(0, a + (options.transpose_a ? 1 : 0), output_.rank - 2);
    pass(1, b + (options.transpose_b ? 0 : 1), output_.rank - 1);
    const int depths[] = {a + (options.transpose_a ? 0 : 1), b + (options.transpose_b ? 1 : 0)};
    require_equal(b_->length(inputs_[0], depths[0]), b_->length(inputs_[1], depths[1]));
    for (const int input : {0, 1}) fill(input, depths[input]);
  }

  template <IsAmong<FullyConnectedOptions, BlockwiseOptions> Options>
  void operator()(const Options& /*options*/) {
    refuse_unless(only_first_varies() && !b_->varies(inputs_[0], shape().rank - 1));
    output_.dims[output_.rank - 1] = shape().elements() / output_.product(0, output_.rank - 1);
    (*this)(ReshapeOptions{});
    refuse_unless(!result.contains(output_.rank - 1));
  }

  template <IsAmong<Conv2dOptions, DepthwiseConv2dOptions> Options>
  void operator()(const Options& options) {
    refuse_unless(!options.padding.automatic);
    slide(detail::convolution_window(options, shape(), shape(1)), options.padding, Filler::zero);
  }

  template <Pooling Kind>
  void operator()(const PoolOptions<Kind, 2>& options) {
    refuse_unless(!options.padding.automatic &&
                  (!options.rounds_up || (!b_->varies(inputs_[0], 1) && !b_->varies(inputs_[0], 2))));
    slide(options.geometry(shape()), options.padding, Kind == Pooling::max ? Filler::lowest : Filler::zero);
    refuse_unless(fillings.empty() || Kind == Pooling::max || options.counts_padding);
  }

  void operator()(const TransposeConv2dOptions& options) {
    keep_where([](int axis) { return axis < 3; });
    for (const auto& [axis, stride] :
         {std::pair(1, options.stride.height), std::pair(2, options.stride.width)}) {
      if (!result.contains(axis)) continue;
      result[axis] = (result[axis] - shape()[axis]) * stride + output_[axis];
      b_->symbols.check(result[axis], 1, max_elements, b_->scope());
      fill(0, axis);
    }
  }

  void operator()(const AttentionOptions& options) {
    const int key_axis = options.heads_first ? 2 : 1;
    for (int input = 0; input < count(); ++input) {
      const int queries = input == 0 ? 1 : input == 3 ? 2 : -1;
      const int keys = input == 0 ? -1 : input == 3 ? 3 : key_axis;
      for (const auto& [axis, length] : lengths(input))
        refuse_unless(axis == 0 || axis == queries || axis == keys);
      if (shape(input)[0] == output_[0]) meet(input, 0, 0);
      if (queries >= 0 && shape(input)[queries] == output_[1]) meet(input, queries, 1);
      if (keys >= 0) require_equal(b_->length(inputs_[input], keys), b_->length(inputs_[1], key_axis));
    }
  }

  // The caller gives a Scan's collected outputs the length of its sequences.
  void operator()(const LoopLayer& options) {
    refuse_unless(options.scans);
    for (int input = 0; input < count(); ++input) {
      refuse_unless(lengths(input).size() == (input < options.count ? 0 : lengths(input).count(0)));
      if (input >= options.count) meet(input, 0, 0);
    }
  }

  void operator()(const SuppressionOptions& /*options*/) {
    refuse_unless(!b_->varies(inputs_[0], 0) && !b_->varies(inputs_[1], 0) && !b_->varies(inputs_[1], 1));
    require_equal(b_->length(inputs_[0], 1), b_->length(inputs_[1], 2));
    fill(1, 2, Filler::lowest);
  }

  template <class Options>
  void operator()([[maybe_unused]] const Options& options) {
    refuse_unless(
        IsAmong<Options, UnaryOptions, BinaryOptions, Select, If, Require, ConvertOptions, CastOptions>);
    for (int input = 0; input < count(); ++input) broadcast(input);
    if constexpr (std::is_same_v<Options, BinaryOptions>) {
      using enum Operation;
      const bool divides = options.operation == divide ||
                           (options.operation >= floor_divide && options.operation <= remainder);
      for (const auto& [axis, length] : divides&& is_integer(type()) ? lengths(1) : Lengths{})
        fill(1, axis, Filler::one);
    }
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(inputs_.size()); }
  [[nodiscard]] ElementType type() const { return b_->type(inputs_[0]); }
  [[nodiscard]] const Shape& shape(int input = 0) const { return b_->shape(inputs_[input]); }
  [[nodiscard]] const Lengths& lengths(int input = 0) const { return (*b_)[inputs_[input]].lengths; }
  [[nodiscard]] bool only_first_varies() const {
    return std::none_of(inputs_.begin() + 1, inputs_.end(), [&](int x) { return b_->varies(x); });
  }

  static void refuse_unless(bool holds) {
    require(holds, "it is not supported in this form on an axis whose length varies");
  }

  void fill(int input, int axis, Filler filler = Filler::zero) {
    if (b_->varies(inputs_[input], axis)) fillings.push_back({input, axis, filler});
  }

  void pass(int input, int axis, int to) {
    if (b_->varies(inputs_[input], axis)) result[to] = lengths(input).at(axis);
  }

  void require_equal(const Formula& a, const Formula& b) {
    require(a.is_fixed() == b.is_fixed(),
            "an axis whose length varies meets one whose length is fixed; if that one is open too, give it a "
            "--bound");
    b_->symbols.check(a - b, 0, 0, b_->scope());
  }

  // Several inputs may give one axis of the output its length, and must then agree.
  void meet(int input, int axis, int to) {
    const Formula own = b_->length(inputs_[input], axis);
    require_equal(met_.try_emplace(to, own).first->second, own);
    if (!own.is_fixed()) result.try_emplace(to, own);
  }

  void broadcast(int input, int without_last = 0) {
    for (int axis = 0; axis < shape(input).rank - without_last; ++axis) {
      const int to = axis + output_.rank - shape(input).rank;
      if (shape(input)[axis] == 1 && !b_->varies(inputs_[input], axis)) continue;
      refuse_unless(shape(input)[axis] == output_[to]);
      meet(input, axis, to);
    }
  }

  void keep_where(auto is_kept) {
    refuse_unless(only_first_varies());
    for (const auto& [axis, length] : lengths()) refuse_unless(is_kept(axis));
    result = lengths();
  }

  void keep_all_but(const Shape& axes) {
    keep_where([&](int axis) { return !detail::Axes(axes, shape().rank).has(axis); });
  }

  void work_along(const Shape& axes, Filler filler) {
    result = lengths();
    for (const auto& [axis, length] : lengths()) {
      if (detail::Axes(axes, shape().rank).has(axis)) fill(0, axis, filler);
    }
  }

  void reduce(const Shape& axes, bool keeps_dims, Filler filler) {
    for (int axis = 0, to = 0; axis < shape().rank; ++axis) {
      const bool is_reduced = detail::Axes(axes, shape().rank).has(axis);
      is_reduced ? fill(0, axis, filler) : pass(0, axis, to);
      to += keeps_dims || !is_reduced ? 1 : 0;
    }
  }

  void slide(const detail::Window& window, const Padding& padding, Filler filler) {
    keep_where([](int axis) { return axis < 3; });
    for (const auto& [axis, own, after] :
         {std::tuple(1, window.y, padding.bottom), std::tuple(2, window.x, padding.right)}) {
      if (!result.contains(axis)) continue;
      const Formula spare = result[axis] + (own.before + after - own.span());
      b_->symbols.check(spare, 0, max_elements, b_->scope());
      result[axis] = b_->symbols.divided(spare + own.stride, own.stride);
      if (result[axis].is_fixed()) result.erase(axis);
      if (after > 0) fill(0, axis, filler);
    }
  }

  ModelBuilder* b_;
  Ids inputs_;
  Shape output_;
  Lengths met_;
};

}  // namespace

bool follow_lengths(ModelBuilder& b, const Layer& layer, const Ids& inputs,
                    std::vector<ModelTensor>& outputs) {
  LengthRules rules(b, inputs, outputs[0].info.shape);
  std::visit(rules, layer);
  const auto* scan = std::get_if<LoopLayer>(&layer);
  const std::size_t end = std::holds_alternative<DynamicQuantizationOptions>(layer) ? 1 : outputs.size();
  for (std::size_t i = scan == nullptr ? 0 : scan->count; i < end; ++i) outputs[i].lengths = rules.result;
  // A constant's own undefined entries are the numbers that it has at its bounds, and so are valid indices.
  return rules.mixes || (!rules.fillings.empty() && !std::holds_alternative<GatherOptions>(layer));
}

std::vector<Filling> fillings_for(ModelBuilder& b, const ModelNode& node) {
  if (std::ranges::none_of(node.inputs, [&](int x) { return b.varies(x); }) ||
      node.as<AppendOptions>() != nullptr)
    return {};
  LengthRules rules(b, node.inputs, b.shape(node.outputs[0]));
  std::visit(rules, node.layer);
  return rules.fillings;
}

Shape addressed_axes(const GatherOptions& options, const Shape& data, const Shape& indices) {
  if (options.addressing != Addressing::coordinates) return {existing_axis(options.axis, data.rank)};
  return all_axes(options.batch_dims + indices.back(), options.batch_dims);
}

}  // namespace ingot::tool
