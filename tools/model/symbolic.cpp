#include <numeric>

#include "model/folding.hpp"
#include "model/shorthand.hpp"
#include "model/symbolic.hpp"

namespace ingot::tool {

namespace {

using Formulas = std::vector<Formula>;
constexpr int most_formulas = 2 * max_rank;

// Gives nothing where the result is no formula, or where a comparison depends on the run.
std::optional<Formula> calculate(Symbols& symbols, Operation operation, const Formula& x, const Formula& y) {
  using enum Operation;
  const auto is_huge = [](const Formula& one) {
    return one.offset < -max_elements || one.offset > max_elements;
  };
  if (is_huge(x) || is_huge(y)) return std::nullopt;
  const std::int64_t least = symbols.least(x - y);
  const std::int64_t most = symbols.most(x - y);
  const auto decided = [](bool holds, bool fails) {
    return holds || fails ? std::optional<Formula>(holds ? 1 : 0) : std::nullopt;
  };
  const bool divides = y.is_fixed() && y.offset > 0 && symbols.least(x) >= 0;
  switch (operation) {
    case add:
      return x + y;
    case subtract:
      return x - y;
    case multiply:
      return x.is_fixed() ? y * x.offset : y.is_fixed() ? std::optional(x * y.offset) : std::nullopt;
    case divide:
      return divides ? std::optional(symbols.divided(x, y.offset)) : std::nullopt;
    case floor_modulo:
    case remainder:
      return divides ? std::optional(x - symbols.divided(x, y.offset) * y.offset) : std::nullopt;
    case minimum:
      return symbols.smaller(x, y);
    case maximum:
      return symbols.larger(x, y);
    case equal:
      return decided(x == y, least > 0 || most < 0);
    case less:
      return decided(most < 0, least >= 0);
    case less_equal:
      return decided(most <= 0, least > 0);
    case greater:
      return decided(least > 0, most <= 0);
    case greater_equal:
      return decided(least >= 0, most < 0);
    default:
      return std::nullopt;
  }
}

// Runs a layer that only moves elements on their places in one list. Input `control` holds indices or
// conditions.
std::optional<Formulas> moved(const ModelBuilder& b, const Layer& layer, const Ids& inputs,
                              const std::vector<Formulas>& operands, const Shape& shape,
                              std::size_t control) {
  Formulas all;
  std::deque<ModelTensor> places;
  std::vector<const ModelTensor*> read;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i == control && !b[inputs[i]].is_constant()) return std::nullopt;
    std::vector<int> own(operands[i].size());
    std::iota(own.begin(), own.end(), static_cast<int>(all.size()));
    all.insert(all.end(), operands[i].begin(), operands[i].end());
    read.push_back(i == control
                       ? &b[inputs[i]]
                       : &places.emplace_back(constant_of({ElementType::int32, b.shape(inputs[i])}, own)));
  }
  ModelTensor output;
  output.info = {ElementType::int32, shape};
  fold(layer, read, output);
  Formulas result;
  for (const int place : elements_of<int>(output)) result.push_back(all[place]);
  return result;
}

std::optional<Formulas> evaluated(ModelBuilder& b, const Layer& layer, const Ids& inputs,
                                  const std::vector<Formulas>& operands, const TensorInfo& output) {
  const auto is = [&]<class... Options>(Options...) {
    return (std::holds_alternative<Options>(layer) || ...);
  };
  if (is(CastOptions{}))
    return size_of(output.type) >= 4 && !is_quantized(output.type) ? std::optional(operands[0])
                                                                   : std::nullopt;
  if (is(ReshapeOptions{}, TransposeOptions{}, SliceOptions{}, BroadcastToOptions{}, ConcatOptions{},
         GatherOptions{}, Select{}))
    return moved(b, layer, inputs, operands, output.shape,
                 is(GatherOptions{}) ? 1
                 : is(Select{})      ? 0
                                     : SIZE_MAX);
  if (!is_integer(b.type(inputs[0]))) return std::nullopt;
  const auto* one = std::get_if<UnaryOptions>(&layer);
  const auto* two = std::get_if<BinaryOptions>(&layer);
  const bool multiplies_all = is(ReduceOptions<Reduction::product>{}) && output.shape.elements() == 1;
  Formulas result;
  for (int i = 0; i < output.shape.elements(); ++i) {
    const auto operand = [&](int input) {
      return operands[input][detail::broadcast_index(b.shape(inputs[input]), output.shape, i)];
    };
    std::optional<Formula> own;
    if (two != nullptr) own = calculate(b.symbols, two->operation, operand(0), operand(1));
    if (one != nullptr && one->function == Function::negate) own = operand(0) * -1;
    if (one != nullptr && one->function == Function::abs && b.symbols.least(operand(0)) >= 0)
      own = operand(0);
    if (multiplies_all) own = 1;
    for (std::size_t k = 0; multiplies_all && own && k < operands[0].size(); ++k)
      own = calculate(b.symbols, Operation::multiply, *own, operands[0][k]);
    if (!own) return std::nullopt;
    result.push_back(*own);
  }
  return result;
}

}  // namespace

int of_formulas(ModelBuilder& b, const Formulas& formulas, const TensorInfo& info) {
  if (std::ranges::all_of(formulas, &Formula::is_fixed)) {
    std::vector<std::int64_t> values(formulas.size());
    std::ranges::transform(formulas, values.begin(), &Formula::offset);
    return b.add_constant(constant_of(info, values));
  }
  ModelTensor tensor;
  tensor.info = info;
  tensor.formulas = formulas;
  return b.add_placeholder(std::move(tensor));
}

std::optional<Formulas> formulas_of(const ModelBuilder& b, int x) {
  if (!b[x].formulas.empty()) return b[x].formulas;
  if (!b[x].is_constant() || b.varies(x)) return std::nullopt;
  const std::vector<std::int64_t> values = elements_of<std::int64_t>(b[x]);
  const bool is_whole =
      !is_floating(b.type(x)) || elements_of<float>(b[x]) == std::vector<float>(values.begin(), values.end());
  return is_whole ? std::optional(Formulas(values.begin(), values.end())) : std::nullopt;
}

std::optional<int> evaluate_formulas(ModelBuilder& b, const Layer& layer, const Ids& inputs,
                                     const TensorInfo& output) {
  if (output.shape.elements() > most_formulas ||
      std::ranges::all_of(inputs, [&](int x) { return b[x].formulas.empty(); }))
    return std::nullopt;
  std::vector<Formulas> operands;
  for (const int input : inputs) {
    std::optional<Formulas> own =
        b.shape(input).elements() <= most_formulas ? formulas_of(b, input) : std::nullopt;
    if (!own) return std::nullopt;
    operands.push_back(std::move(*own));
  }
  const std::optional<Formulas> result = evaluated(b, layer, inputs, operands, output);
  return result ? std::optional(of_formulas(b, *result, output)) : std::nullopt;
}

int with_length(ModelBuilder& b, int x, int axis, const Formula& length) {
  Lengths lengths = b[x].lengths;
  lengths.erase(axis);
  if (!length.is_fixed()) {
    b.symbols.check(length, 0, b.shape(x)[axis], b.scope());
    lengths[axis] = length;
  }
  return lengths == b[x].lengths ? x : b.add(Narrowing{lengths}, {x});
}

int positions(ModelBuilder& b, const Formula& count, const Formula& start, std::int64_t step,
              ElementType type) {
  const int size = std::max(b.symbols.dimension(count), 0);
  require(size <= 1 << 24, "the range is endless or too long");
  std::vector<std::int64_t> values(size);
  for (std::int64_t next = start.offset; std::int64_t& value : values)
    value = std::exchange(next, next + step);
  ModelTensor fixed = constant_of({type, {size}}, values);
  fixed.follows_shapes = true;
  const int own = with_length(b, b.add_constant(std::move(fixed)), 0, count);
  return start.is_fixed() ? own
                          : binary(b, Operation::add, own, of_formulas(b, {start - start.offset}, {type}));
}

int take(ModelBuilder& b, int x, int axis, const Formula& count, const Formula& start, std::int64_t step) {
  if (start == 0 && step == 1 && count == b.length(x, axis)) return x;
  x = with_length(b, x, axis, b.shape(x)[axis]);
  if (!start.is_fixed() || step != 1)
    return b.add(GatherOptions{axis}, {x, positions(b, count, start, step)});
  return with_length(b, slice_axis(b, x, axis, static_cast<int>(start.offset), b.symbols.dimension(count)),
                     axis, count);
}

}  // namespace ingot::tool
