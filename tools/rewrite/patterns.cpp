#include <cmath>
#include <set>

#include "ingot/backends/cpu_ref/binary.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool {
namespace {

// The operands of the plain operation that gives `x`, or none.
Ids operands_of(ModelBuilder& b, int x, Operation operation) {
  const ModelNode* node = b.producer_of_kind<BinaryOptions>(x);
  const bool is_it = node != nullptr && node->as<BinaryOptions>()->operation == operation &&
                     node->as<BinaryOptions>()->activation == Clamp::none;
  return is_it ? node->inputs : Ids{};
}

int argument_of(ModelBuilder& b, int x, Function function) {
  const ModelNode* node = x < 0 ? nullptr : b.producer_of_kind<UnaryOptions>(x);
  return node != nullptr && node->as<UnaryOptions>()->function == function ? node->inputs[0] : -1;
}

// One spelling for squares, reciprocal roots and operands that broadcast anyway.
std::optional<int> canonical(ModelBuilder& b, const ModelNode& node) {
  if (const auto* options = node.as<UnaryOptions>();
      options != nullptr && options->function == Function::reciprocal) {
    if (const int under = argument_of(b, node.inputs[0], Function::sqrt); under >= 0)
      return unary(b, Function::rsqrt, under);
  }
  const auto* options = node.as<BinaryOptions>();
  if (options == nullptr) return std::nullopt;
  const int x = node.inputs[0];
  const bool squares = options->operation == Operation::power && scalar_value(b, node.inputs[1]) == 2 &&
                       b.shape(x) == b.shape(node.outputs[0]);
  if (squares && options->activation == Clamp::none) return unary(b, Function::square, x);
  for (const int side : {0, 1}) {
    const ModelNode* repeated = b.producer_of_kind<BroadcastToOptions>(node.inputs[side]);
    if (repeated == nullptr) continue;
    Ids inputs = node.inputs;
    inputs[side] = repeated->inputs[0];
    return broadcast(b, b.add(*options, inputs, b[node.outputs[0]].scaling()), b.shape(node.outputs[0]));
  }
  return std::nullopt;
}

// Converters order GELU's factors in many ways. So this follows the smooth layers before a node back to one
// tensor, and compares the function that they make with the two forms.
class GeluFinder {
 public:
  GeluFinder(ModelBuilder& b, const ModelNode& last) : b_(&b), last_(&last) {}

  std::optional<int> find() {
    int budget = 24;
    if (!collect(*last_, budget)) return std::nullopt;
    for (const int x : candidates_) {
      for (const UnaryOptions& form : {Gelu::options, GeluTanh::options}) {
        if (b_->shape(x) == b_->shape(last_->outputs[0]) && is_form(x, form)) return b_->add(form, {x});
      }
    }
    return std::nullopt;
  }

 private:
  static bool is_smooth(const ModelNode& node) {
    using enum Function;
    const auto* one = node.as<UnaryOptions>();
    const auto* two = node.as<BinaryOptions>();
    if (one != nullptr)
      return one->function == erf || one->function == tanh || one->function == square ||
             one->function == negate || one->function == linear;
    return two != nullptr && two->activation == Clamp::none &&
           (two->operation <= Operation::divide || two->operation == Operation::power);
  }

  bool collect(const ModelNode& node, int& budget) {  // NOLINT(misc-no-recursion): the budget ends it
    if (!is_smooth(node) || --budget < 0) return false;
    for (const int input : node.inputs) {
      if ((*b_)[input].is_constant() || !candidates_.insert(input).second) continue;
      if (const ModelNode* earlier = b_->producer(input)) collect(*earlier, budget);
    }
    return true;
  }

  // NaN if it depends on anything but `x`.
  float value_of(const ModelNode& node, int x, float at, int depth = 0) {  // NOLINT(misc-no-recursion)
    float operands[2] = {};
    for (int i = 0; const int input : node.inputs) {
      const ModelNode* earlier = b_->producer(input);
      const bool follows = depth < 10 && earlier != nullptr && is_smooth(*earlier);
      operands[i] = input == x ? at
                    : follows  ? value_of(*earlier, x, at, depth + 1)
                               : scalar_value(*b_, input).value_or(NAN);
      if (std::isnan(operands[i++])) return NAN;
    }
    const auto* one = node.as<UnaryOptions>();
    return one != nullptr ? detail::ref::apply(*one, operands[0])
                          : detail::ref::calculate(*node.as<BinaryOptions>(), operands[0], operands[1]);
  }

  bool is_form(int x, const UnaryOptions& form) {
    return std::ranges::all_of(
        std::initializer_list<float>{-30, -4, -2.7F, -1.6F, -0.6F, 0, 0.3F, 1, 2.2F, 3.1F, 30},
        [&](float at) {
          return std::abs(value_of(*last_, x, at) - detail::ref::apply(form, at)) <=
                 4e-6F * std::max(at, 1.0F);
        });
  }

  ModelBuilder* b_;
  const ModelNode* last_;
  std::set<int> candidates_;
};

// What `variance + epsilon` was computed from.
struct Statistics {
  int x = -1;
  int mean = -1;
  LayerNormOptions options;
};

std::optional<Statistics> statistics_of(ModelBuilder& b, int sum) {
  Ids terms = sum < 0 ? Ids{} : operands_of(b, sum, Operation::add);
  if (terms.empty()) return std::nullopt;
  if (b[terms[0]].is_constant()) std::swap(terms[0], terms[1]);
  const ModelNode* variance = b.producer_of_kind<MeanOptions>(terms[0]);
  const std::optional<float> epsilon = scalar_value(b, terms[1]);
  if (variance == nullptr || !epsilon) return std::nullopt;
  const int squares = variance->inputs[0];
  const Ids factors = operands_of(b, squares, Operation::multiply);
  const int difference =
      !factors.empty() && factors[0] == factors[1] ? factors[0] : argument_of(b, squares, Function::square);
  const Ids pair = difference >= 0 ? operands_of(b, difference, Operation::subtract)
                                   : operands_of(b, squares, Operation::squared_difference);
  const ModelNode* mean = pair.empty() ? nullptr : b.producer_of_kind<MeanOptions>(pair[1]);
  if (mean == nullptr || mean->inputs[0] != pair[0]) return std::nullopt;
  const MeanOptions& options = *mean->as<MeanOptions>();
  const Shape kept = options.kept_shape(b.shape(pair[0]));
  if (b.shape(pair[1]) != kept || b.shape(terms[0]) != kept || b.shape(sum) != kept) return std::nullopt;
  return Statistics{pair[0], pair[1], {options.axes, *epsilon}};
}

// `gain` is 1 / sqrt(variance + epsilon), or that times a gamma. Gives the normalized tensor, if `accepts`
// agrees.
std::optional<int> normalized_by(ModelBuilder& b, int gain,
                                 const std::function<bool(const Statistics&)>& accepts) {
  Ids factors = operands_of(b, gain, Operation::multiply);
  if (!factors.empty() && argument_of(b, factors[0], Function::rsqrt) < 0) std::swap(factors[0], factors[1]);
  const auto found = statistics_of(b, argument_of(b, factors.empty() ? gain : factors[0], Function::rsqrt));
  if (!found || !accepts(*found)) return std::nullopt;
  const int normalized = b.add(found->options, {found->x});
  return factors.empty() ? normalized : binary(b, Operation::multiply, normalized, factors[1]);
}

std::optional<int> layer_norm(ModelBuilder& b, const ModelNode& node) {
  const BinaryOptions& options = *node.as<BinaryOptions>();
  const auto is_product = [&](int product, int x, int y) {
    const Ids factors = operands_of(b, product, Operation::multiply);
    return factors == Ids{x, y} || factors == Ids{y, x};
  };
  for (const int side : {0, 1}) {
    const int own = node.inputs[side];
    const int other = node.inputs[1 - side];
    const auto is_centered = [&](const Statistics& found) {
      return operands_of(b, own, Operation::subtract) == Ids{found.x, found.mean};
    };
    if (options.operation == Operation::divide && side == 0) {
      const auto found = statistics_of(b, argument_of(b, other, Function::sqrt));
      if (found && is_centered(*found)) return b.add(found->options, {found->x});
    }
    if (options.operation == Operation::multiply) {
      if (const auto result = normalized_by(b, other, is_centered)) return result;
    }
    // Keras writes x * gain + (beta - mean * gain).
    const Ids offset = operands_of(b, other, Operation::subtract);
    if (options.operation != Operation::add || offset.empty()) continue;
    for (const int gain : operands_of(b, own, Operation::multiply)) {
      const auto result = normalized_by(b, gain, [&](const Statistics& found) {
        return is_product(own, found.x, gain) && is_product(offset[1], found.mean, gain);
      });
      if (result) return binary(b, Operation::add, *result, offset[0]);
    }
  }
  return std::nullopt;
}

// SpaceToBatch, a convolution and BatchToSpace. A 1-D one has an axis of 1 added around the convolution.
std::optional<int> dilated_convolution(ModelBuilder& b, const ModelNode& node) {
  const auto& back = *node.as<BatchBlockOptions<false>>();
  const auto unreshaped = [&](int x) {
    return b.producer_of_kind<ReshapeOptions>(x) != nullptr ? b.producer(x)->inputs[0] : x;
  };
  const ModelNode* convolution = b.producer(unreshaped(node.inputs[0]));
  if (convolution == nullptr || convolution->inputs.empty()) return std::nullopt;
  const ModelNode* first = b.producer_of_kind<BatchBlockOptions<true>>(unreshaped(convolution->inputs[0]));
  if (first == nullptr || first->as<BatchBlockOptions<true>>()->block != back.block) return std::nullopt;
  const auto& forth = *first->as<BatchBlockOptions<true>>();
  const Shape& image = b.shape(convolution->inputs[0]);
  const int added = back.block.rank == 2 ? -1 : image[1] == 1 ? 1 : 2;
  const auto as_image = [&](int x) { return added < 0 ? x : insert_axis(b, x, added); };
  if (back.block.rank > 2 || b.shape(as_image(first->outputs[0])) != image ||
      b.shape(as_image(node.inputs[0])) != b.shape(convolution->outputs[0]))
    return std::nullopt;
  int dilation[2] = {1, 1};
  int padding[4] = {};
  for (int i = 0; i < back.block.rank; ++i) {
    const int axis = added == 1 ? 1 : i;
    dilation[axis] = back.block[i];
    padding[2 * axis] = forth.before[i] - back.before[i];
    padding[2 * axis + 1] = forth.after[i] - back.after[i];
  }
  Layer layer = convolution->layer;
  const auto dilate = [&](auto* options) {
    if (options == nullptr || options->stride != Size2d{1, 1} || options->dilation != Size2d{1, 1})
      return false;
    const Padding& own = options->padding;
    if (own.automatic || own.top + own.bottom + own.left + own.right > 0) return false;
    options->dilation = {dilation[0], dilation[1]};
    options->padding = {padding[0], padding[1], padding[2], padding[3]};
    return true;
  };
  if (!dilate(std::get_if<Conv2dOptions>(&layer)) && !dilate(std::get_if<DepthwiseConv2dOptions>(&layer)))
    return std::nullopt;
  Ids inputs = convolution->inputs;
  inputs[0] = as_image(first->inputs[0]);
  return reshape(b, b.add(layer, inputs, b[node.outputs[0]].scaling()), b.shape(node.outputs[0]));
}

}  // namespace

std::optional<int> recognize_patterns(ModelBuilder& b, const ModelNode& node) {
  if (node.as<BatchBlockOptions<false>>() != nullptr) return dilated_convolution(b, node);
  if (node.inputs.empty() || is_quantized(b.type(node.inputs[0]))) return std::nullopt;
  const auto* options = node.as<BinaryOptions>();
  if (options != nullptr && options->activation == Clamp::none &&
      b.type(node.outputs[0]) == ElementType::float32) {
    if (const auto result = layer_norm(b, node)) return result;
    if (const auto result =
            options->operation == Operation::multiply ? GeluFinder(b, node).find() : std::nullopt)
      return result;
  }
  return canonical(b, node);
}

}  // namespace ingot::tool
