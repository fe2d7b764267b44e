// LSTM, GRU and RNN with lengths, a clip or other activations. The inputs of all steps are multiplied at
// once, and a Scan does the rest.
#include "onnx/context.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool::onnx {

namespace {

struct Activation {
  std::string name;
  float alpha = 0;
  float beta = 0;

  int operator()(ModelBuilder& b, int x) const {
    static const std::map<std::string, Function> functions = {{"Affine", Function::linear},
                                                              {"Elu", Function::elu},
                                                              {"HardSigmoid", Function::hard_sigmoid},
                                                              {"LeakyRelu", Function::leaky_relu},
                                                              {"ScaledTanh", Function::tanh},
                                                              {"Sigmoid", Function::sigmoid},
                                                              {"Softplus", Function::softplus},
                                                              {"Softsign", Function::softsign},
                                                              {"Tanh", Function::tanh}};
    if (name == "Relu") return b.add(Relu::options, {x});
    if (name == "ThresholdedRelu") {
      const int passes = binary(b, Operation::greater, x, scalar(b, alpha));
      return select(b, passes, x, scalar(b, 0));
    }
    require(functions.contains(name), cat("its activation '", name, "' is not supported"));
    return unary(b, functions.at(name), x, alpha, beta);
  }
};

// The functions that have coefficients take them from the two lists in turn.
std::vector<Activation> activations_of(Context& c, Cell kind) {
  std::vector<std::string> names = kind == Cell::lstm  ? std::vector<std::string>{"Sigmoid", "Tanh", "Tanh"}
                                   : kind == Cell::gru ? std::vector<std::string>{"Sigmoid", "Tanh"}
                                                       : std::vector<std::string>{"Tanh"};
  for (const std::string& name : std::vector(names)) names.push_back(name);
  if (const Attribute* given = c.attribute("activations")) names = given->strings;
  static const std::map<std::string, std::vector<float>> usual = {
      {"Affine", {1, 0}},     {"Elu", {1}},           {"HardSigmoid", {0.2F, 0.5F}},
      {"LeakyRelu", {0.01F}}, {"ScaledTanh", {1, 1}}, {"ThresholdedRelu", {1}}};
  const Attribute* lists[] = {c.attribute("activation_alpha"), c.attribute("activation_beta")};
  std::size_t taken[2] = {};
  std::vector<Activation> all;
  for (const std::string& name : names) {
    float own[2] = {1, 1};
    for (std::size_t i = 0; usual.contains(name) && i < usual.at(name).size(); ++i)
      own[i] = lists[i] != nullptr && taken[i] < lists[i]->floats.size() ? lists[i]->floats[taken[i]++]
                                                                         : usual.at(name)[i];
    all.push_back({name, own[0], own[1]});
  }
  return all;
}

// One direction's cell, in a graph of its own.
class CellBody {
 public:
  CellBody(Context& c, Cell kind, int direction)
      : c_(&c),
        kind_(kind),
        direction_(direction),
        units_(c.shape(2).back()),
        body_(c.b.level()),
        clip_(c.real("clip", 0)) {
    const std::vector<Activation> all = activations_of(c, kind);
    const int each = kind == Cell::lstm ? 3 : kind == Cell::gru ? 2 : 1;
    require(std::ssize(all) >= each * (direction + 1), "it has too few activations");
    activations_.assign(all.begin() + each * direction, all.begin() + each * (direction + 1));
  }

  // `x` is [steps, batch, depth], and `lives` tells for each step and sequence whether it is real, or is -1.
  // Gives the outputs of all steps, and then the last states.
  Ids run(int x, Ids states, int lives) {
    ModelBuilder& b = c_->b;
    const int rows = c_->shape(2)[1];
    const int biases = c_->has_input(3) ? own(3) : zeros(b, {ElementType::float32, {2 * rows}}, "bias");
    const int weights = own(1);
    const int sums =
        b.add(FullyConnectedOptions{.keep_dims = true}, {x, weights, slice_axis(b, biases, 0, 0, rows)});
    const auto state_count = static_cast<std::ptrdiff_t>(states.size());
    for (const int state : states) values_.push_back(step_input(b[state].info));
    Ids carried = values_;
    // Weights that are no constants go from step to step like states.
    const auto inside = [&](int outer) {
      if (b[outer].is_constant()) return body_.add_constant(b[outer], "weights");
      states.push_back(outer);
      return carried.emplace_back(step_input(b[outer].info));
    };
    recurrent_ = inside(own(2));
    bias_ = inside(slice_axis(b, biases, 0, rows, rows));
    if (kind_ == Cell::lstm && c_->has_input(7)) peepholes_ = inside(own(7));
    const auto one_step = [&](int sequence) {
      states.push_back(sequence);
      return step_input({b.type(sequence), b.shape(sequence).part(1, 3)});
    };
    const int given = one_step(sums);
    const int is_real = lives < 0 ? -1 : one_step(lives);
    body_.set_scope("cell");
    const Ids next =
        kind_ == Cell::lstm
            ? lstm(given)
            : Ids{kind_ == Cell::gru ? gru(given) : activate(0, add(given, recur(values_[0], 0, 1)))};
    std::vector<Port> outputs;
    outputs.reserve(carried.size() + 1);
    for (std::size_t i = 0; i < carried.size(); ++i)
      outputs.push_back({i >= next.size() ? carried[i]
                         : is_real < 0    ? next[i]
                                          : select(body_, is_real, next[i], carried[i]),
                         ""});
    outputs.push_back({is_real < 0 ? next[0] : select(body_, is_real, next[0], scalar(body_, 0)), ""});
    body_.set_outputs(outputs);
    simplify(body_);
    const TensorInfo all{ElementType::float32, b.shape(x).part(0, 2).then({units_}, 0, 1)};
    Ids results = b.add_all(LoopLayer{std::make_shared<Model>(std::move(body_).finish()),
                                      static_cast<int>(carried.size()),
                                      true,
                                      {all}},
                            states);
    results.insert(results.begin(), results.back());
    return {results.begin(), results.begin() + 1 + state_count};
  }

 private:
  int own(int position) {
    return remove_axes(c_->b, slice_axis(c_->b, c_->input(position), 0, direction_, 1), {0});
  }

  int step_input(const TensorInfo& info) {
    ModelTensor tensor;
    tensor.info = info;
    return body_.add_input(std::move(tensor), "value");
  }

  int add(int x, int y) { return binary(body_, Operation::add, x, y); }
  int times(int x, int y) { return binary(body_, Operation::multiply, x, y); }
  int gates(int x, int axis, int first, int count = 1) {
    return slice_axis(body_, x, axis, first * units_, count * units_);
  }
  int activate(int which, int x) {
    return activations_[which](body_, clip_ > 0 ? unary(body_, Function::clip, x, -clip_, clip_) : x);
  }

  int recur(int state, int first, int count) {
    const int weights = gates(recurrent_, 0, first, count);
    return body_.add(FullyConnectedOptions{}, {state, weights, gates(bias_, 0, first, count)});
  }

  int gru(int given) {
    const int both = recur(values_[0], 0, 2);
    const int opened = activate(0, add(gates(given, 1, 0, 2), both));
    const int update = gates(opened, 1, 0);
    const int reset = gates(opened, 1, 1);
    const int earlier = c_->integer("linear_before_reset", 0) != 0 ? times(recur(values_[0], 2, 1), reset)
                                                                   : recur(times(values_[0], reset), 2, 1);
    const int candidate = activate(1, add(gates(given, 1, 2), earlier));
    return add(times(binary(body_, Operation::subtract, values_[0], candidate), update), candidate);
  }

  // The file's gates are input, output, forget and cell.
  Ids lstm(int given) {
    const int sums = add(recur(values_[0], 0, 4), given);
    const auto gate = [&](int which, int cell) {
      const int sum = gates(sums, 1, which);
      return activate(0, peepholes_ < 0 ? sum : add(times(cell, gates(peepholes_, 0, which)), sum));
    };
    const int input = gate(0, values_[1]);
    const int kept = times(c_->integer("input_forget", 0) != 0 ? unary(body_, Function::linear, input, -1, 1)
                                                               : gate(2, values_[1]),
                           values_[1]);
    const int cell = add(times(activate(1, gates(sums, 1, 3)), input), kept);
    const int output = gate(1, cell);
    return {times(activations_[2](body_, cell), output), cell};
  }

  Context* c_;
  Cell kind_;
  int direction_;
  int units_;
  ModelBuilder body_;
  float clip_;
  std::vector<Activation> activations_;
  Ids values_;
  int recurrent_ = -1;
  int bias_ = -1;
  int peepholes_ = -1;
};

}  // namespace

int reversed_sequences(ModelBuilder& b, int x, int lengths) {
  const Shape& shape = b.shape(x);
  const Formula steps = b.length(x, 0);
  if (lengths < 0)
    return steps.is_fixed() ? b.add(ReverseOptions{{0}}, {x}) : take(b, x, 0, steps, steps - 1, -1);
  const int ends = cast(b, lengths, ElementType::int64);
  const int times = insert_axis(b, positions(b, steps), 1);
  const int mirrored = binary(b, Operation::add, insert_axis(b, positions(b, steps, -1, -1), 1), ends);
  const int read = select(b, binary(b, Operation::less, times, ends), mirrored, times);
  const int rows =
      binary(b, Operation::multiply, read, scalar(b, static_cast<float>(shape[1]), ElementType::int64));
  const int places = binary(b, Operation::add, rows, positions(b, shape[1]));
  return b.add(GatherOptions{}, {reshape(b, x, Shape{-1}.then(shape, 2, shape.rank)), places});
}

void recurrent_as_scan(Context& c, Cell kind) {
  ModelBuilder& b = c.b;
  const std::string direction = c.choice("direction", {"forward", "reverse", "bidirectional"});
  const bool is_time_major = c.integer("layout", 0) == 0;
  const auto by_time = [&](int x) { return is_time_major ? x : transpose(b, x, {1, 0, 2}); };
  const int x = by_time(c.input());
  const int lengths = c.optional_input(4);
  const int lives =
      lengths < 0 ? -1
                  : insert_axis(b,
                                binary(b, Operation::less,
                                       insert_axis(b, positions(b, b.length(x, 0), 0, 1, b.type(lengths)), 1),
                                       lengths),
                                2);
  Ids results[3];
  for (int own = 0; own < (direction == "bidirectional" ? 2 : 1); ++own) {
    const auto in_order = [&](int sequence) {
      return own == 1 || direction == "reverse" ? reversed_sequences(b, sequence, lengths) : sequence;
    };
    Ids states;
    for (int position = 5; position < (kind == Cell::lstm ? 7 : 6); ++position)
      states.push_back(c.has_input(position)
                           ? remove_axes(b, slice_axis(b, by_time(c.input(position)), 0, own, 1), {0})
                           : zeros(b, {ElementType::float32, {b.shape(x)[1], c.shape(2).back()}}, "state"));
    const Ids all = CellBody(c, kind, own).run(in_order(x), states, lives);
    results[0].push_back(by_time(in_order(all[0])));
    // A sequence without steps ends in zeros.
    for (std::size_t i = 1; i < all.size(); ++i) {
      const int zero = scalar(b, 0);
      results[i].push_back(lives < 0 ? all[i]
                                     : select(b, remove_axes(b, take(b, lives, 0, 1, 0), {0}), all[i], zero));
    }
  }
  for (int i = 0; i < 3 && !results[i].empty(); ++i)
    c.give(stack(b, results[i], (is_time_major ? 0 : 1) + (i == 0 ? 1 : 0)), i);
}

}  // namespace ingot::tool::onnx
