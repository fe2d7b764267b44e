// Turns a graph whose lengths vary into one of fixed shapes, which gives the same real entries.
#include "model/symbolic.hpp"
#include "model/varying.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool {

namespace {

int real_count(ModelBuilder& b, int x, const Shape& axes) {
  int count = scalar(b, 1);
  for (int i = 0; i < axes.rank; ++i) {
    const int own = of_formulas(b, {b.length(x, existing_axis(axes[i], b.shape(x).rank))}, {});
    count = scalar_value(b, count) == 1 ? own : binary(b, Operation::multiply, count, own);
  }
  return count;
}

// An average must divide by the real length.
std::optional<int> spell_out_averages(ModelBuilder& b, const ModelNode& node) {
  const auto* mean = node.as<MeanOptions>();
  const auto* norm = node.as<LayerNormOptions>();
  if ((mean == nullptr && norm == nullptr) || fillings_for(b, node).empty()) return std::nullopt;
  const int x = node.inputs[0];
  const Shape axes = mean != nullptr ? mean->axes : norm->axes;
  const int count = cast(b, real_count(b, x, axes), b.type(x));
  const auto average = [&](int values, bool keeps_dims) {
    return binary(b, Operation::divide, reduce(b, Reduction::sum, values, axes, keeps_dims), count);
  };
  if (mean != nullptr) return average(x, mean->keep_dims);
  const int centered = binary(b, Operation::subtract, x, average(x, true));
  const int variance =
      unary(b, Function::linear, average(unary(b, Function::square, centered), true), 1, norm->epsilon);
  return unary(b, Function::linear,
               binary(b, Operation::multiply, centered, unary(b, Function::rsqrt, variance)), norm->gamma,
               norm->beta);
}

int length_tensor(ModelBuilder& b, const Formula& length) {
  return of_formulas(b, {length}, detail::length_tensor);
}

// Returns the axis that is outermost in memory.
int leading_axis(const Shape& shape) {
  int axis = 0;
  while (axis < shape.rank && shape[axis] == 1) ++axis;
  return axis;
}

// A negative index counts from the real end, and one past that must fail as one past the bound does.
int within_lengths(ModelBuilder& b, const ModelNode& node, int indices) {
  const int data = node.inputs[0];
  const Shape axes = addressed_axes(*node.as<GatherOptions>(), b.shape(data), b.shape(indices));
  std::vector<Formula> lengths(axes.rank);
  for (int i = 0; i < axes.rank; ++i) lengths[i] = b.length(data, axes[i]);
  if (std::ranges::all_of(lengths, &Formula::is_fixed)) return indices;
  const ElementType type = b.type(indices);
  const int ends = of_formulas(b, lengths, {type, axes.rank > 1 ? Shape{axes.rank} : Shape{}});
  const int from_end = binary(b, Operation::add, indices, ends);
  const int outside = scalar(b, 0x1p30F, type);
  const int zero = scalar(b, 0, type);
  const int before = select(b, binary(b, Operation::less, from_end, zero), outside, from_end);
  const int after = select(b, binary(b, Operation::less, indices, ends), indices, outside);
  return select(b, binary(b, Operation::less, indices, zero), before, after);
}

// Each part starts at the real end of the one before it.
int join_at_lengths(ModelBuilder& b, const ModelNode& node, int axis) {
  const Shape& shape = b.shape(node.outputs[0]);
  PadOptions room{filled(shape.rank, 0), filled(shape.rank, 0)};
  room.after.dims[axis] = shape[axis] - b.shape(node.inputs[0])[axis];
  int joined = b.add(room, {node.inputs[0]});
  Formula end;
  for (std::size_t i = 1; i < node.inputs.size(); ++i) {
    end = end + b.length(node.inputs[i - 1], axis);
    joined = b.add(
        ScatterOptions{Update::replace, Addressing::axis, axis},
        {joined, positions(b, b.shape(node.inputs[i])[axis], end, 1, ElementType::int32), node.inputs[i]});
  }
  return joined;
}

// Makes a node give the right real entries, whatever the undefined ones of its inputs are.
std::optional<int> mend(ModelBuilder& b, ModelNode& node) {
  if (std::ranges::none_of(node.inputs, [&](int x) { return b.varies(x); })) return std::nullopt;
  const Ids given = node.inputs;
  const Shape& shape = b.shape(given[0]);
  const std::vector<Filling> fillings = fillings_for(b, node);
  const auto varies_on = [&](int axis) {
    return std::any_of(given.begin(), given.end() - 1, [&](int x) { return b.varies(x, axis); });
  };
  if (const auto* options = node.as<ConcatOptions>();
      options != nullptr && varies_on(existing_axis(options->axis, shape.rank)))
    return join_at_lengths(b, node, existing_axis(options->axis, shape.rank));
  b.set_scope(node.name + ".length");
  if (node.as<DynamicQuantizationOptions>() != nullptr && fillings.size() == 1 &&
      fillings[0].axis == leading_axis(shape)) {
    node.inputs.push_back(length_tensor(b, b.length(given[0], fillings[0].axis) * shape.entry_elements()));
    return std::nullopt;
  }
  if (node.as<GatherOptions>() != nullptr) node.inputs[1] = within_lengths(b, node, given[1]);
  for (const auto& [input, axis, filler] : fillings) {
    const int length = length_tensor(b, b.length(given[input], axis));
    node.inputs[input] = b.add(FillPastOptions{axis, filler}, {node.inputs[input], length});
  }
  if (const auto* options = node.as<AttentionOptions>())
    node.inputs.push_back(
        of_formulas(b, {b.length(given[0], 1), b.length(given[1], options->heads_first ? 2 : 1)},
                    {ElementType::int32, {2}}));
  if (node.as<LoopLayer>() != nullptr) node.inputs.push_back(length_tensor(b, b.length(given.back(), 0)));
  return std::nullopt;
}

// Adds the nodes that compute and check formulas in a run.
class LengthNodes {
 public:
  explicit LengthNodes(ModelBuilder& b) : b_(&b), pending_(b.symbols.checks) {
    std::map<int, int> ports;
    for (int index = 0; Symbol & symbol : b.symbols.list) {
      if (symbol.kind == Symbol::Kind::given) {
        ModelTensor tensor;
        tensor.info = detail::length_tensor;
        ports[index] = static_cast<int>(b.inputs().size());
        symbol.tensor = b.add_input(std::move(tensor), symbol.name);
        b.inputs().back().range = {static_cast<int>(symbol.least), static_cast<int>(symbol.most)};
      }
      ++index;
    }
    for (Port& input : b.inputs()) {
      for (const auto& [axis, length] : b[input.tensor].lengths) {
        PortLength own{axis, static_cast<int>(length.offset)};
        for (const auto& [symbol, factor] : length.factors)
          own.ports.insert(own.ports.end(), factor, ports.contains(symbol) ? ports[symbol] : -1);
        if (std::ranges::count(own.ports, -1) == 0) input.lengths.push_back(own);
      }
    }
  }

  // Returns `x` itself unless it holds formulas.
  int computed(int x) {
    const ModelTensor& tensor = (*b_)[x];
    if (tensor.formulas.empty()) return x;
    const auto [known, is_new] = lists_.try_emplace(tensor.formulas, -1);
    if (is_new) {
      Ids parts;
      for (const Formula& formula : tensor.formulas) {
        const bool is_huge = formula.offset != detail::saturate_to_int32(formula.offset);
        require(!is_huge, "a list holds both a length and a number beyond 32 bits");
        parts.push_back(formula.is_fixed() ? length_tensor(*b_, formula) : computed(formula));
      }
      known->second = parts.size() == 1 ? parts[0] : stack(*b_, parts, 0);
    }
    return cast(*b_, reshape(*b_, known->second, tensor.info.shape), tensor.info.type);
  }

  int computed(const Formula& formula) {  // NOLINT(misc-no-recursion): a symbol is derived from earlier ones
    if (const auto known = values_.find(formula); known != values_.end()) return known->second;
    if (formula != Formula::of_symbol(formula.factors.begin()->first))
      return values_[formula] = add("length", formula, {.least = lowest(formula)});
    Symbol& symbol = b_->symbols.list[formula.factors.begin()->first];
    if (symbol.kind == Symbol::Kind::counted) return symbol.tensor;
    if (symbol.kind == Symbol::Kind::derived)
      return values_[formula] = add("length", symbol.formula,
                                    {.divisor = symbol.divisor, .cap = symbol.cap, .least = lowest(formula)});
    b_->set_scope(symbol.name);
    if (symbol.kind == Symbol::Kind::kept)
      symbol.tensor = b_->add(VariableOptions{detail::length_tensor}, {});
    b_->set_scope(symbol.name + ".checked");
    return values_[formula] = b_->add(
               LengthOptions{.least = static_cast<int>(symbol.least), .most = static_cast<int>(symbol.most)},
               {symbol.tensor});
  }

  // The checks come as early as they can, so that nothing runs on a wrong length.
  void add_checks() {
    for (int symbol = 0; symbol < std::ssize(b_->symbols.list); ++symbol) {
      if (b_->symbols.list[symbol].kind <= Symbol::Kind::kept) computed(Formula::of_symbol(symbol));
    }
    std::erase_if(pending_, [&](const Symbols::Check& check) {
      if (!is_ready(check.formula)) return false;
      add(check.subject + ".length", check.formula,
          {.least = static_cast<int>(check.least), .most = static_cast<int>(check.most)});
      return true;
    });
  }

  // These come last, so that a run that fails leaves the lengths as they were.
  void advance_state() {
    for (const Symbol& symbol : b_->symbols.list) {
      if (symbol.kind == Symbol::Kind::kept)
        b_->add(Assign{}, {symbol.tensor, add(symbol.name + ".next", symbol.formula, {})});
    }
  }

 private:
  [[nodiscard]] int lowest(const Formula& formula) const {
    return b_->symbols.least(formula) < 0 ? -INT32_MAX : 0;
  }

  [[nodiscard]] bool is_ready(const Formula& formula) const {            // NOLINT(misc-no-recursion)
    return std::ranges::all_of(formula.factors, [&](const auto& term) {  // NOLINT(misc-no-recursion)
      const Symbol& symbol = b_->symbols.list[term.first];
      return symbol.kind == Symbol::Kind::derived
                 ? is_ready(symbol.formula)
                 : symbol.kind != Symbol::Kind::counted || b_->producer(symbol.tensor) != nullptr;
    });
  }

  // NOLINTNEXTLINE(misc-no-recursion): a symbol is derived from earlier ones
  int add(const std::string& name, const Formula& formula, LengthOptions options) {
    Ids terms;
    options.factors = {};
    options.offset = static_cast<int>(formula.offset);
    for (const auto& [symbol, factor] : formula.factors) {
      terms.push_back(computed(Formula::of_symbol(symbol)));
      options.factors.append(static_cast<int>(factor));
    }
    b_->set_scope(name);
    return b_->add(options, terms);
  }

  ModelBuilder* b_;
  std::vector<Symbols::Check> pending_;
  std::map<Formula, int> values_;
  std::map<std::vector<Formula>, int> lists_;
};

// Appends an output for each length that the others have.
void add_length_outputs(ModelBuilder& b) {
  std::vector<Port> outputs = b.outputs();
  std::map<Formula, int> ports;
  for (std::size_t index = 0; index < b.outputs().size(); ++index) {
    const Port& own = b.outputs()[index];
    for (const auto& [axis, length] : b[own.tensor].lengths) {
      const auto [port, is_new] = ports.try_emplace(length, static_cast<int>(outputs.size()));
      const std::string label =
          cat(own.label, "_length", b[own.tensor].lengths.size() > 1 ? cat("_", axis) : "");
      if (is_new) outputs.push_back({length_tensor(b, length), label, {}, {0, b.shape(own.tensor)[axis]}});
      outputs[index].lengths.push_back({axis, 0, {port->second}});
    }
  }
  b.set_outputs(std::move(outputs));
}

}  // namespace

void lower_lengths(ModelBuilder& b) {
  if (b.symbols.list.empty()) return;
  b.edit([&](const ModelNode& node) { return spell_out_averages(b, node); });
  add_length_outputs(b);
  b.stop_following_lengths();
  b.edit([&](ModelNode& node) { return mend(b, node); });
  b.rewrite(use_plain_convolutions);
  b.rewrite([](ModelBuilder& /*b*/, const ModelNode& node) {
    return node.as<Narrowing>() == nullptr ? std::nullopt : std::optional(node.inputs[0]);
  });

  LengthNodes nodes(b);
  b.edit([&](ModelNode& node) {
    nodes.add_checks();
    for (int& input : node.inputs) input = nodes.computed(input);
    // Undefined bytes would not be valid bools.
    const int output = node.outputs[0];
    const int axis = leading_axis(b.shape(output));
    if (b.varies(output, axis) && node.outputs.size() == 1 && b.type(output) != ElementType::boolean &&
        node.as<ReshapeOptions>() == nullptr)
      node.length = nodes.computed(b.length(output, axis));
    return std::nullopt;
  });
  nodes.add_checks();
  std::vector<Port> outputs = b.outputs();
  for (Port& output : outputs) output.tensor = nodes.computed(output.tensor);
  b.set_outputs(std::move(outputs));
  nodes.advance_state();
}

}  // namespace ingot::tool
