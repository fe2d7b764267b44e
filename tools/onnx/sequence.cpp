// Recurrent operators and control flow.
#include "onnx/context.hpp"
#include "onnx/order.hpp"
#include "rewrite/control_flow.hpp"

namespace ingot::tool::onnx {
namespace {

// One direction's part of an input, as equal blocks of rows in another order.
int blocks_of(Context& c, int position, int direction, int count, std::initializer_list<int> order) {
  const int own = remove_axes(c.b, slice_axis(c.b, c.input(position), 0, direction, 1), {0});
  require(c.b.shape(own).rank > 0 && c.b.shape(own)[0] % count == 0,
          cat("its input ", position, " has a wrong shape"));
  const int rows = c.b.shape(own)[0] / count;
  Ids parts;
  for (const int block : order) parts.push_back(slice_axis(c.b, own, 0, block * rows, rows));
  return concat(c.b, parts, 0);
}

// The weights, the recurrent weights and the bias, in ingot's order of gates.
template <Cell Kind>
Ids cell_weights(Context& c, int direction, int units) {
  const RecurrentOptions<Kind> options;
  const auto rows = [&](int position, int count, int first) {
    if (Kind == Cell::lstm)
      return blocks_of(c, position, direction, count, {first, first + 2, first + 3, first + 1});
    return Kind == Cell::gru ? blocks_of(c, position, direction, count, {first, first + 1, first + 2})
                             : blocks_of(c, position, direction, count, {first});
  };
  const int gates = options.gates();
  Ids weights = {rows(1, gates, 0), rows(2, gates, 0)};
  if (!c.has_input(3)) {
    weights.push_back(zeros(c.b, {ElementType::float32, {options.bias_length(units)}}, "bias"));
  } else if (Kind == Cell::gru) {
    const int recurrent = blocks_of(c, 3, direction, 6, {3, 4});
    const int both = binary(c.b, Operation::add, blocks_of(c, 3, direction, 6, {0, 1}), recurrent);
    weights.push_back(concat(c.b, {both, blocks_of(c, 3, direction, 6, {2, 5})}, 0));
  } else {
    const int recurrent = rows(3, 2 * gates, gates);
    weights.push_back(binary(c.b, Operation::add, rows(3, 2 * gates, 0), recurrent));
  }
  return weights;
}

// The layers' gates are sigmoids, and their other activations one function. Gives nothing for another choice.
template <Cell Kind>
std::optional<UnaryOptions> cell_activation(Context& c, int direction) {
  const Attribute* given = c.attribute("activations");
  if (given == nullptr) return Tanh::options;
  const std::size_t each = Kind == Cell::lstm ? 3 : Kind == Cell::gru ? 2 : 1;
  require(given->strings.size() >= each * (direction + 1), "it has too few activations");
  const std::string* names = &given->strings[each * direction];
  const std::string& last = names[each - 1];
  if ((each > 1 && (names[0] != "Sigmoid" || names[1] != last)) ||
      (last != "Tanh" && last != "Relu" && last != "Sigmoid"))
    return std::nullopt;
  return last == "Tanh" ? Tanh::options : last == "Relu" ? Relu::options : Sigmoid::options;
}

template <Cell Kind>
void recurrent(Context& c) {
  ModelBuilder& b = c.b;
  c.ignore({"hidden_size"});
  require(c.shape().rank == 3 && c.shape(2).rank == 3, "the input and the weights need 3 dimensions");

  const std::string direction = c.choice("direction", {"forward", "reverse", "bidirectional"});
  const int batch_axis = c.integer("layout", 0) == 0 ? 1 : 0;
  const int state_axis = 1 - batch_axis;  // of the directions, as of time in the input
  const int units = c.shape(2).back();
  const int directions = direction == "bidirectional" ? 2 : 1;
  const auto is_whole = [&](int length) { return length == c.shape()[state_axis]; };
  const bool has_lengths = c.has_input(4) && !(b[c.input(4)].is_constant() &&
                                               std::ranges::all_of(elements_of<int>(c.known(4)), is_whole));
  if (has_lengths || b.varies(c.input()) || c.attribute("clip") != nullptr ||
      (Kind == Cell::lstm && c.integer("input_forget", 0) != 0) || !cell_activation<Kind>(c, 0) ||
      !cell_activation<Kind>(c, directions - 1))
    return recurrent_as_scan(c, Kind);
  c.ignore({"activation_alpha", "activation_beta"});  // of other activations
  Ids results[3];
  for (int own = 0; own < directions; ++own) {
    const RecurrentOptions<Kind> options{
        .time_major = batch_axis == 1,
        .backwards = own == 1 || direction == "reverse",
        .external_state = true,
        .activation = cell_activation<Kind>(c, own).value_or(Tanh::options),
        .resets_first = Kind == Cell::gru && c.integer("linear_before_reset", 0) == 0,
        .peephole = Kind == Cell::lstm && c.has_input(7)};
    Ids inputs = cell_weights<Kind>(c, own, units);
    inputs.insert(inputs.begin(), c.input());
    if (options.peephole) inputs.push_back(reshape(b, blocks_of(c, 7, own, 3, {0, 2, 1}), {3, units}));
    for (int position = 5; position < 5 + options.state_count(); ++position) {
      inputs.push_back(
          c.has_input(position)
              ? remove_axes(b, slice_axis(b, c.input(position), state_axis, own, 1), {state_axis})
              : zeros(b, {ElementType::float32, {c.shape()[batch_axis], units}}, "state"));
    }
    for (int i = 0; const int result : b.add_all(options, inputs)) results[i++].push_back(result);
  }
  for (int i = 0; i < 3 && !results[i].empty(); ++i)
    c.give(stack(b, results[i], state_axis + (i == 0 ? 1 : 0)), i);
}

void branch(Context& c) {
  const FileGraph* graphs[] = {&c.graph("else_branch"), &c.graph("then_branch")};
  const auto add_side = [&](bool which) {
    return Scope(c.scope.source, *graphs[which ? 1 : 0], c.b, &c.scope).run({});
  };
  c.give_all(choose(c.b, c.input(), add_side, c.scope.source.options.corrects()));
}

// Its values are: whether to go on, the round, the limit, the carried ones, and those that the body captures.
void loop(Context& c) {
  const FileGraph& body = c.graph("body");
  const std::set<std::string> captured = captured_by(body);
  const int carried = std::max(c.input_count() - 2, 0);
  require(std::ssize(body.outputs) > carried, "its body has too few outputs");
  const auto goes_on = [](ModelBuilder& b, int condition, int round, int limit) {
    return binary(b, Operation::logical_and, condition, binary(b, Operation::less, round, limit));
  };
  const int yes = scalar(c.b, 1, ElementType::boolean);
  Ids values = {yes, scalar(c.b, 0, ElementType::int64),
                c.has_input(0) ? c.input() : scalar(c.b, 0x1p62F, ElementType::int64)};
  values[0] = goes_on(c.b, c.has_input(1) ? c.input(1) : yes, values[1], values[2]);
  for (const int input : c.all_inputs(2)) values.push_back(input);
  for (const std::string& name : captured) values.push_back(c.scope.find(name));

  std::vector<Ids> scanned(body.outputs.size() - 1 - carried);
  values = repeat(c.b, values, [&](ModelBuilder& b, Ids next) {
    require(scanned.empty() || &b == &c.b,
            "the shape of its scan outputs depends on data, or it has too many rounds");
    Scope inner(c.scope.source, body, b);
    for (int place = 3 + carried; const std::string& name : captured) {
      inner.define(name, next[place++]);
      inner.set_precision(name, c.scope.precision(name));
    }
    Ids arguments = {next[1], scalar(b, 1, ElementType::boolean)};
    const int holds = arguments[1];
    arguments.insert(arguments.end(), next.begin() + 3, next.begin() + 3 + carried);
    const Ids results = inner.run(arguments);
    std::copy_n(results.begin() + 1, carried, next.begin() + 3);
    for (std::size_t i = 0; i < scanned.size(); ++i) scanned[i].push_back(results[1 + carried + i]);
    next[1] = binary(b, Operation::add, next[1], scalar(b, 1, ElementType::int64));
    next[0] = goes_on(b, c.has_input(1) ? results[0] : holds, next[1], next[2]);
    return next;
  });
  Ids results(values.begin() + 3, values.begin() + 3 + carried);
  for (const Ids& rounds : scanned) results.push_back(stack(c.b, rounds, 0));
  c.give_all(results);
}

void scan(Context& c) {
  require(c.opset() >= 9, "opset 8's form is not supported");
  const FileGraph& body = c.graph("body");
  const int states = c.input_count() - c.integer("num_scan_inputs");
  require(states >= 0 && states < c.input_count() && states <= std::ssize(body.outputs),
          "num_scan_inputs does not fit its inputs");
  const auto setting = [&](const char* name, int index) {
    const Integers list = c.integers(name);
    return index < std::ssize(list) ? detail::saturate_to_int32(list[index]) : 0;
  };
  const int length = c.shape(states)[existing_axis(setting("scan_input_axes", 0), c.shape(states).rank)];
  require(length <= 1024, "it has more than 1,024 steps");
  Ids values = c.all_inputs();
  std::vector<Ids> scanned(body.outputs.size() - states);
  for (int step = 0; step < length; ++step) {
    for (int i = states; i < c.input_count(); ++i) {
      const int axis = setting("scan_input_axes", i - states);
      values[i] = remove_axes(
          c.b,
          slice_axis(c.b, c.input(i), axis,
                     setting("scan_input_directions", i - states) != 0 ? length - 1 - step : step, 1),
          {axis});
    }
    const Ids results = Scope(c.scope.source, body, c.b, &c.scope).run(values);
    std::copy_n(results.begin(), states, values.begin());
    for (int i = 0; Ids & own : scanned) {
      own.insert(setting("scan_output_directions", i) != 0 ? own.begin() : own.end(), results[states + i]);
      ++i;
    }
  }
  values.resize(states);
  for (int i = 0; const Ids& own : scanned)
    values.push_back(stack(c.b, own, setting("scan_output_axes", i++)));
  c.give_all(values);
}

constexpr Translator sequences[] = {
    {"GRU", recurrent<Cell::gru>}, {"If", branch}, {"LSTM", recurrent<Cell::lstm>}, {"Loop", loop},
    {"RNN", recurrent<Cell::rnn>}, {"Scan", scan},
};

}  // namespace

std::span<const Translator> sequence_translators() { return sequences; }

}  // namespace ingot::tool::onnx
