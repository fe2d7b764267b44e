// Shapes, slices and ranges whose lengths vary.
#include "onnx/context.hpp"

namespace ingot::tool::onnx {

namespace {

// Those that reach the lengths only through the rules of model/varying.cpp, or that heed them.
constexpr std::string_view follows_lengths =
    " Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh Attention AveragePool BatchNormalization "
    "BiasGelu Cast CastLike Ceil Celu Clip Concat Conv ConvTranspose Cos Cosh CumSum DequantizeLinear Div "
    "Dropout DynamicQuantizeLSTM DynamicQuantizeLinear DynamicQuantizeMatMul Einsum Elu "
    "EmbedLayerNormalization Equal Erf Exp Expm1 FastGelu Flatten Floor FusedConv FusedGemm FusedMatMul GRU "
    "Gather GatherBlockQuantized GatherElements GatherND GeGLU Gelu Gemm GlobalAveragePool GlobalLpPool "
    "GlobalMaxPool Greater GreaterOrEqual GroupNormalization GroupQueryAttention HardSigmoid HardSwish "
    "Identity If "
    "InstanceNormalization IsInf IsNaN LSTM LayerNormalization LeakyRelu Less LessOrEqual Log Log1p "
    "LogSoftmax LpNormalization MatMul MatMulInteger MatMulIntegerToFloat MatMulNBits ConvInteger Max "
    "MaxPool Mean Min Mish Mod Mul MultiHeadAttention Neg NonMaxSuppression Not OneHot Or PRelu Pad Pow "
    "QAttention QGemm QLinearAdd QLinearConcat QLinearConv QLinearLeakyRelu QLinearMatMul QLinearMul "
    "QLinearSigmoid QuantizeLinear QuickGelu RMSNormalization RNN Reciprocal Relu RotaryEmbedding Round Selu "
    "Shrink Sigmoid Sign SimplifiedLayerNormalization Sin Sinh SkipLayerNormalization "
    "SkipSimplifiedLayerNormalization Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum SwiGLU Swish Tan "
    "Tanh ThresholdedRelu TopK Transpose Trilu Unsqueeze Where Xor ";

std::vector<Formula> lengths_of(Context& c) {
  std::vector<Formula> lengths;
  lengths.reserve(c.shape().rank);
  for (int axis = 0; axis < c.shape().rank; ++axis) lengths.push_back(c.b.length(c.input(), axis));
  return lengths;
}

Shape bounds_of(const ModelBuilder& b, const std::vector<Formula>& lengths) {
  Integers sizes;
  for (const Formula& length : lengths) sizes.push_back(b.symbols.dimension(length));
  return to_shape(sizes);
}

void require_same(Context& c, const Formula& own, const Formula& wanted) {
  require(own.is_fixed() == wanted.is_fixed(),
          "it fixes a length that varies, or the reverse; export the model with that dimension open");
  c.b.symbols.check(own - wanted, 0, 0, c.b.scope());
}

int measure(Context& c) {
  const std::vector<Formula> all = lengths_of(c);
  SliceOptions part = whole({c.shape().rank});
  set_range(part, 0, c.integer("start", 0), c.integer("end", c.shape().rank), 1);
  return of_formulas(c.b, {all.begin() + part.begin[0], all.begin() + part.begin[0] + part.size[0]},
                     {ElementType::int64, part.size});
}

int count_elements(Context& c) { return reduce(c.b, Reduction::product, measure(c), {0}, false); }

int reshape_varying(Context& c) {
  std::vector<Formula> wanted = c.sizes("shape", 1);
  const bool keeps_zeros = c.integer("allowzero", 0) != 0;
  for (int axis = 0; Formula & length : wanted) {
    if (length == 0 && !keeps_zeros && axis < c.shape().rank) length = c.b.length(c.input(), axis);
    ++axis;
  }
  const int result = reshape(c.b, c.input(), bounds_of(c.b, wanted));
  for (int axis = 0; axis < std::ssize(wanted); ++axis) {
    if (wanted[axis] != -1) require_same(c, c.b.length(result, axis), wanted[axis]);
  }
  return result;
}

int expanded(Context& c, int x, std::vector<Formula> wanted) {
  ModelBuilder& b = c.b;
  x = with_rank(b, x, static_cast<int>(wanted.size()));
  wanted.insert(wanted.begin(), b.shape(x).rank - wanted.size(), 1);
  Shape shape = bounds_of(b, wanted);
  require(detail::broadcast_with(shape, b.shape(x)), "the shapes do not broadcast");
  int result = broadcast(b, x, shape);
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (wanted[axis] == 1) continue;
    if (b.length(x, axis) == 1)
      result = with_length(b, result, axis, wanted[axis]);
    else
      require_same(c, b.length(x, axis), wanted[axis]);
  }
  return result;
}

int expand_varying(Context& c) { return expanded(c, c.input(), c.sizes("shape", 1)); }

int fill(Context& c) {
  const Attribute* value = c.attribute("value");
  const int one = value == nullptr || !value->tensor ? scalar(c.b, 0)
                                                     : reshape(c.b, c.scope.add_constant(*value->tensor), {});
  return expanded(c, one, c.sizes("shape", 0));
}

int tile(Context& c) {
  std::vector<Formula> repeats = c.sizes("repeats", 1);
  require(std::ssize(repeats) == c.shape().rank, "it needs one count per axis");
  Shape fixed = filled(c.shape().rank, 1);
  for (int axis = 0; Formula & count : repeats) {
    if (count.is_fixed()) fixed.dims[axis] = c.b.symbols.dimension(std::exchange(count, 1));
    require(count == 1 || c.b.length(c.input(), axis) == 1,
            "only an axis of one entry can be repeated by a length that varies");
    ++axis;
  }
  return expanded(c, c.b.add(TileOptions{fixed}, {c.input()}), repeats);
}

// Returns how many steps lie from `start` up to `end`.
Formula count_of(Symbols& symbols, const Formula& start, const Formula& end, std::int64_t step) {
  require(step != 0 && step >= -max_elements && step <= max_elements, "a step is 0, or too large");
  const std::int64_t size = std::abs(step);
  return symbols.larger(symbols.divided((end - start) * (step / size) + (size - 1), size), 0);
}

int count_up(Context& c) {
  const auto operand = [&](int position) {
    const auto own = formulas_of(c.b, c.input(position));
    if (!own || own->size() != 1)
      throw Refusal{"its inputs decide a shape, so each must be a constant or follow from lengths"};
    return own->front();
  };
  const Formula start = operand(0);
  const std::int64_t step = c.known_integer(2);
  require(operand(2) == step, "its step must be whole");
  return positions(c.b, count_of(c.b.symbols, start, operand(1), step), start, step, c.b.type(c.input()));
}

int cut(Context& c) {
  Symbols& symbols = c.b.symbols;
  const std::vector<Formula> starts = c.sizes("starts", 1);
  const std::vector<Formula> ends = c.sizes("ends", 2);
  const std::optional<Integers> axes = c.list("axes", 3);
  const Integers steps = c.list("steps", 4).value_or(Integers(starts.size(), 1));
  require(ends.size() == starts.size() && steps.size() == starts.size() &&
              axes.value_or(steps).size() == starts.size(),
          "its lists differ in length");
  int x = c.input();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const int axis = existing_axis(axes ? (*axes)[i] : static_cast<std::int64_t>(i), c.shape().rank);
    const Formula length = c.b.length(x, axis);
    const int back = steps[i] < 0 ? 1 : 0;
    const auto place = [&](Formula index, int least) {
      const int size = c.b.shape(x)[axis];
      if (index.is_fixed()) index.offset = std::clamp<std::int64_t>(index.offset, -size - 1, size);
      require(symbols.least(index) >= 0 || symbols.most(index) < 0,
              "an end of its slice may be negative in some runs only, which is not supported");
      return symbols.most(index) < 0 ? symbols.larger(index + length, least)
                                     : symbols.smaller(index, length - back);
    };
    const Formula start = place(starts[i], 0);
    x = take(c.b, x, axis, count_of(symbols, start, place(ends[i], -back), steps[i]), start, steps[i]);
  }
  return x;
}

int pick(Context& c) {
  const int axis = c.axis(0);
  const Formula length = c.b.length(c.input(), axis);
  Formula index = c.sizes("indices", 1).front();
  if (c.b.symbols.most(index) < 0) index = index + length;
  c.b.symbols.check(index, 0, max_elements, c.b.scope());
  c.b.symbols.check(length - index, 1, max_elements, c.b.scope());
  return remove_axes(c.b, take(c.b, c.input(), axis, 1, index), {axis});
}

}  // namespace

bool translate_varying(Context& c) {
  if (c.b.symbols.list.empty()) return false;
  bool has_lengths = false;
  bool has_sizes = false;  // beside the data
  for (int position = 0; position < c.input_count(); ++position) {
    if (!c.has_input(position)) continue;
    const ModelTensor& own = c.b[c.scope.find(c.node.inputs[position])];
    has_lengths = has_lengths || !own.lengths.empty();
    has_sizes = has_sizes || (!own.formulas.empty() &&
                              (position > 0 || c.node.type == "Range" || c.node.type == "ConstantOfShape"));
  }
  if (!has_lengths && !has_sizes) return false;
  static const std::map<std::string, int (*)(Context&)> own = {{"ConstantOfShape", fill},
                                                               {"Expand", expand_varying},
                                                               {"Range", count_up},
                                                               {"Reshape", reshape_varying},
                                                               {"Shape", measure},
                                                               {"Size", count_elements},
                                                               {"Slice", cut},
                                                               {"Tile", tile}};
  const bool picks_one = c.node.type == "Gather" && c.shape(1).rank == 0 && formulas_of(c.b, c.input(1));
  if (picks_one || own.contains(c.node.type)) {
    c.give(picks_one ? pick(c) : own.at(c.node.type)(c));
    return true;
  }
  const bool only_batch_varies =
      c.node.type == "Resize" && c.b[c.input()].lengths.size() == c.b[c.input()].lengths.count(0);
  require(!has_lengths || only_batch_varies || c.node.type.starts_with("Reduce") ||
              follows_lengths.find(cat(" ", c.node.type, " ")) != std::string_view::npos,
          "it is not supported on a tensor whose length varies");
  return false;
}

}  // namespace ingot::tool::onnx
