// Reductions, softmax and normalizations.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {
namespace {

struct Reducer {
  explicit Reducer(Context& c)
      : b(c.b),
        axes(to_shape(c.list("axes", 1).value_or(Integers{}))),
        keep_dims(c.integer("keepdims", 1) != 0) {
    if (c.integer("noop_with_empty_axes", 0) == 0 && axes.rank == 0) axes = all_axes(c.shape().rank);
  }
  int operator()(Reduction kind, int x) const { return reduce(b, kind, x, axes, keep_dims); }

  ModelBuilder& b;
  Shape axes;
  bool keep_dims;
};

// Function::clamp stands for none.
template <Reduction Kind, Function Before = Function::clamp, Function After = Function::clamp>
void reduction(Context& c) {
  const int result = Reducer(c)(Kind, Before == Function::clamp ? c.input() : unary(c.b, Before, c.input()));
  c.give(After == Function::clamp
             ? result
             : to_exact_integer(c, unary(c.b, After, dequantize(c.b, result)), c.b.type(result)));
}

void log_sum_exp(Context& c) {
  const Reducer over(c);
  constexpr float most = detail::Bounds::unbounded / 2;
  const int peak =
      unary(c.b, Function::clip, reduce(c.b, Reduction::max, c.input(), over.axes, true), -most, most);
  const int sum =
      over(Reduction::sum, unary(c.b, Function::exp, binary(c.b, Operation::subtract, c.input(), peak)));
  const int offset = reshape(c.b, peak, c.b.shape(sum));
  c.give(binary(c.b, Operation::add, unary(c.b, Function::log, sum), offset));
}

template <Reduction Kind>
void global_pool(Context& c) {
  c.give(reduce(c.b, Kind, c.input(), all_axes(c.shape().rank, 2), true));
}

void global_norm(Context& c) {
  const auto p = static_cast<float>(c.integer("p", 2));
  const int powers = binary(c.b, Operation::power, unary(c.b, Function::abs, c.input()), scalar(c.b, p));
  const int sum = reduce(c.b, Reduction::sum, powers, all_axes(c.shape().rank, 2), true);
  c.give(binary(c.b, Operation::power, sum, scalar(c.b, 1 / p)));
}

template <bool Largest>
void place_of_extreme(Context& c) {
  c.give(c.b.add(ArgOptions<Largest>{c.axis(0), c.integer("keepdims", 1) != 0,
                                     c.integer("select_last_index", 0) != 0, true},
                 {c.input()}));
}

void top(Context& c) {
  c.ignore({"sorted"});
  const int count = c.has_input(1) ? detail::saturate_to_int32(c.known_integer(1)) : c.integer("k");
  const Ids results = c.b.add_all(TopKOptions{count, c.axis(-1), c.integer("largest", 1) == 0}, {c.input()});
  c.give_all({results[0], cast(c.b, results[1], ElementType::int64)});
}

void running_sum(Context& c) {
  c.give(c.b.add(CumSumOptions{detail::saturate_to_int32(c.known_integer(1)), c.integer("exclusive", 0) != 0,
                               c.integer("reverse", 0) != 0},
                 {c.input()}));
}

// Before opset 13 the axis takes in all those after it.
template <int (*Apply)(ModelBuilder&, int x, int axis)>
void along_one_axis(Context& c) {
  const Shape& shape = c.shape();
  const int axis = c.axis(c.opset() < 13 ? 1 : -1);
  if (c.opset() >= 13 || axis + 1 == shape.rank) return c.give(Apply(c.b, c.input(), axis));
  c.give(reshape(c.b, Apply(c.b, reshape(c.b, c.input(), {shape.product(0, axis), -1}), 1), shape));
}

template <class Options>
int softmax(ModelBuilder& b, int x, int axis) {
  return b.add(Options{.axis = axis}, {x});
}

int hardmax(ModelBuilder& b, int x, int axis) {
  return one_hot(b, b.add(ArgOptions<true>{axis}, {x}), b.shape(x)[axis], axis, scalar(b, 1), scalar(b, 0));
}

void unit_length(Context& c) {
  const int p = c.integer("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  if (p == 2) return c.give(c.b.add(L2NormOptions{c.axis(-1), 0x1p-126F}, {c.input()}));
  const int length = reduce(c.b, Reduction::sum, unary(c.b, Function::abs, c.input()), {c.axis(-1)}, true);
  c.give(binary(c.b, Operation::divide, c.input(),
                binary(c.b, Operation::maximum, length, scalar(c.b, 0x1p-126F))));
}

void local_response(Context& c) {
  const int size = c.integer("size");
  require(size % 2 == 1, "only an odd size is supported");
  const NormalizationOptions options{size, c.real("alpha", 1e-4F) / static_cast<float>(size),
                                     c.real("beta", 0.75F), c.real("bias", 1)};
  c.give(to_channels_first(c.b, c.b.add(options, {to_channels_last(c.b, c.input())})));
}

int per_channel(Context& c, int list) {
  return along_axis(c.b, list, c.shape().rank > 1 ? 1 : 0, c.shape().rank);
}

int scaled_per_channel(Context& c, int x, int gain, int offset) {
  const int shift = per_channel(c, offset);
  return binary(c.b, Operation::add, binary(c.b, Operation::multiply, x, per_channel(c, gain)), shift);
}

int inverse_deviation(Context& c, int variance) {
  return unary(c.b, Function::rsqrt,
               binary(c.b, Operation::add, variance, scalar(c.b, c.real("epsilon", 1e-5F))));
}

void batch_norm(Context& c) {
  c.ignore({"momentum", "is_test"});
  require(c.integer("training_mode", 0) == 0 && c.integer("spatial", 1) == 1,
          "training, and statistics per pixel, are not supported");
  const int gain = binary(c.b, Operation::multiply, c.input(1), inverse_deviation(c, c.input(4)));
  const int offset =
      binary(c.b, Operation::subtract, c.input(2), binary(c.b, Operation::multiply, c.input(3), gain));
  c.give(scaled_per_channel(c, c.input(), gain, offset));
}

int normalized(Context& c, int x, int first_axis) {
  return c.b.add(LayerNormOptions{all_axes(c.b.shape(x).rank, first_axis), c.real("epsilon", 1e-5F)}, {x});
}

void instance_norm(Context& c) {
  c.give(scaled_per_channel(c, normalized(c, c.input(), 2), c.input(1), c.input(2)));
}

// Before opset 21 the scale and the bias are per group.
void group_norm(Context& c) {
  c.ignore({"stash_type"});
  const int groups = c.integer("num_groups");
  Shape grouped{c.shape()[0], groups, -1};
  for (int axis = 2; c.b.varies(c.input()) && axis < c.shape().rank; ++axis) grouped.append(c.shape()[axis]);
  const int x = normalized(c, reshape(c.b, c.input(), grouped), 2);
  if (c.shape(1).elements() != groups)
    return c.give(scaled_per_channel(c, reshape(c.b, x, c.shape()), c.input(1), c.input(2)));
  const int scaled = binary(c.b, Operation::multiply, x, along_axis(c.b, c.input(1), 1, grouped.rank));
  c.give(reshape(c.b, binary(c.b, Operation::add, scaled, along_axis(c.b, c.input(2), 1, grouped.rank)),
                 c.shape()));
}

void layer_norm(Context& c) {
  c.ignore({"stash_type"});
  const Shape axes = all_axes(c.shape().rank, c.axis(-1));
  const int scaled = binary(c.b, Operation::multiply, normalized(c, c.input(), axes[0]), c.input(1));
  const int mean = reduce(c.b, Reduction::mean, c.input(), axes, true);
  const int variance =
      reduce(c.b, Reduction::mean, binary(c.b, Operation::squared_difference, c.input(), mean), axes, true);
  c.give_all({c.has_input(2) ? binary(c.b, Operation::add, scaled, c.input(2)) : scaled, mean,
              inverse_deviation(c, variance)});
}

void rms_norm(Context& c) {
  c.ignore({"stash_type"});
  const int power = reduce(c.b, Reduction::mean, unary(c.b, Function::square, c.input()),
                           all_axes(c.shape().rank, c.axis(-1)), true);
  c.give(binary(c.b, Operation::multiply,
                binary(c.b, Operation::multiply, c.input(), inverse_deviation(c, power)), c.input(1)));
}

void mean_variance_norm(Context& c) {
  Shape axes = to_shape(c.integers("axes", {0, 2, 3}));
  if (axes.rank == 0 && c.corrects()) axes = all_axes(c.shape().rank);
  const int centered =
      binary(c.b, Operation::subtract, c.input(), reduce(c.b, Reduction::mean, c.input(), axes, true));
  const int deviation = unary(
      c.b, Function::sqrt, reduce(c.b, Reduction::mean, unary(c.b, Function::square, centered), axes, true));
  c.give(binary(c.b, Operation::divide, centered,
                binary(c.b, Operation::add, deviation, scalar(c.b, c.real("epsilon", 1e-9F)))));
}

constexpr Translator reductions[] = {
    {"ArgMax", place_of_extreme<true>},
    {"ArgMin", place_of_extreme<false>},
    {"BatchNormalization", batch_norm},
    {"CumSum", running_sum},
    {"GlobalAveragePool", global_pool<Reduction::mean>},
    {"GlobalLpPool", global_norm},
    {"GlobalMaxPool", global_pool<Reduction::max>},
    {"GroupNormalization", group_norm},
    {"Hardmax", along_one_axis<hardmax>},
    {"InstanceNormalization", instance_norm},
    {"LRN", local_response},
    {"LayerNormalization", layer_norm},
    {"LogSoftmax", along_one_axis<softmax<LogSoftmaxOptions>>},
    {"LpNormalization", unit_length},
    {"MeanVarianceNormalization", mean_variance_norm},
    {"RMSNormalization", rms_norm},
    {"ReduceL1", reduction<Reduction::sum, Function::abs>},
    {"ReduceL2", reduction<Reduction::sum, Function::square, Function::sqrt>},
    {"ReduceLogSum", reduction<Reduction::sum, Function::clamp, Function::log>},
    {"ReduceLogSumExp", log_sum_exp},
    {"ReduceMax", reduction<Reduction::max>},
    {"ReduceMean", reduction<Reduction::mean>},
    {"ReduceMin", reduction<Reduction::min>},
    {"ReduceProd", reduction<Reduction::product>},
    {"ReduceSum", reduction<Reduction::sum>},
    {"ReduceSumSquare", reduction<Reduction::sum, Function::square>},
    {"SimplifiedLayerNormalization", rms_norm},
    {"Softmax", along_one_axis<softmax<SoftmaxOptions>>},
    {"TopK", top},
};

}  // namespace

std::span<const Translator> reduction_translators() { return reductions; }

}  // namespace ingot::tool::onnx
