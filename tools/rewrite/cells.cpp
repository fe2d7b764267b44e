#include "rewrite/cells.hpp"

#include <algorithm>

#include "model/spelling.hpp"

namespace ingot::tool {
namespace {

// Some rows of a constant, one for each unit.
struct Rows {
  int tensor;
  int first;
};

// A gate's sum: products of vectors with matrices, biases, and at most one term of another kind.
struct GateSum {
  std::map<int, Rows> products;  // by the vector
  std::vector<Rows> biases;
  int other = -1;
};

// A Refusal here means only that the step is something else.
void expect(bool holds) { require(holds, ""); }

class CellFinder {
 public:
  explicit CellFinder(const CellStep& step) : step_(&step), body_(step.body) {}

  // These take the step's new hidden value, and the state that it replaces.
  void find(int result, int hidden) {
    hidden_ = hidden;
    expect(body_->shape(result).rank == 2 && body_->shape(hidden) == body_->shape(result));
    units_ = body_->shape(result).back();
    for (const auto attempt : {&CellFinder::find_lstm, &CellFinder::find_gru, &CellFinder::find_rnn}) {
      try {
        inputs_.clear();
        recurrent_.clear();
        biases_.clear();
        cell = next_cell = -1;
        return (this->*attempt)(result);
      } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    expect(false);
  }

  // Returns the weights, the recurrent weights and the bias.
  Ids add_constants(ModelBuilder& b) const {
    std::vector<float> bias;
    for (const std::vector<Rows>& gate : biases_) {
      bias.resize(bias.size() + units_);
      for (const Rows& rows : gate) {
        const std::vector<float> values = elements_of<float>((*body_)[rows.tensor]);
        for (int i = 0; i < units_; ++i) bias[bias.size() - units_ + i] += values[rows.first + i];
      }
    }
    ModelTensor matrices[] = {joined(inputs_), joined(recurrent_)};
    return {
        b.add_constant(std::move(matrices[0]), "weights"),
        b.add_constant(std::move(matrices[1]), "recurrent"),
        b.add_constant(constant_of({ElementType::float32, {static_cast<int>(bias.size())}}, bias), "bias")};
  }

  Layer layer;
  int cell = -1;
  int next_cell = -1;

 private:
  template <Cell Kind>
  [[nodiscard]] RecurrentOptions<Kind> options(const UnaryOptions& activation) const {
    return {
        .time_major = true, .external_state = true, .activation = activation, .rounding = step_->rounding};
  }

  // Returns the two operands, or nothing if another layer gives the tensor.
  [[nodiscard]] std::optional<std::pair<int, int>> operands(int id, Operation operation,
                                                            bool may_clamp = false) const {
    const ModelNode* node = body_->producer_of_kind<BinaryOptions>(id);
    if (node == nullptr || node->as<BinaryOptions>()->operation != operation ||
        (node->as<BinaryOptions>()->activation != Clamp::none && !may_clamp))
      return std::nullopt;
    return std::pair(node->inputs[0], node->inputs[1]);
  }

  // Returns first the operand that passes the test.
  [[nodiscard]] std::pair<int, int> sorted(int id, Operation operation, auto test) const {
    const auto both = operands(id, operation);
    if (!both) throw Refusal{""};
    const auto [first, second] = *both;
    expect(test(first) || test(second));
    return test(first) ? std::pair(first, second) : std::pair(second, first);
  }

  [[nodiscard]] bool is_gate(int id) const {
    const ModelNode* node = body_->producer_of_kind<UnaryOptions>(id);
    return node != nullptr && node->as<UnaryOptions>()->function == Function::sigmoid;
  }
  [[nodiscard]] bool is_state(int id) const { return std::ranges::count(step_->states, id) > 0; }
  [[nodiscard]] bool scales(int id, auto test) const {
    const auto factors = operands(id, Operation::multiply);
    return factors && (test(factors->first) || test(factors->second));
  }

  // Returns a function, and the tensor that it takes.
  [[nodiscard]] std::pair<UnaryOptions, int> activation_of(int id) const {
    const ModelNode* node = body_->producer_of_kind<UnaryOptions>(id);
    return node == nullptr ? std::pair(UnaryOptions{}, id)
                           : std::pair(*node->as<UnaryOptions>(), node->inputs[0]);
  }

  // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
  void add_terms(GateSum& sum, int id, int first, int width, int depth = 0) const {
    const ModelTensor& tensor = (*body_)[id];
    expect(depth < 8 && tensor.info.type == ElementType::float32 && tensor.info.shape.rank <= 2);
    if (tensor.is_constant()) {
      expect(tensor.info.shape.elements() == width && tensor.info.shape.back() == width);
      return sum.biases.push_back({id, first});
    }
    expect(tensor.info.shape == Shape{body_->shape(hidden_)[0], width});
    const ModelNode* node = body_->producer(id);
    expect(node != nullptr);
    if (const auto terms = operands(id, Operation::add)) {
      for (const int term : {terms->first, terms->second}) add_terms(sum, term, first, width, depth + 1);
    } else if (const auto* slice = node->as<SliceOptions>()) {
      expect(slice->step_on(0) == 1 && slice->step_on(1) == 1);
      add_terms(sum, node->inputs[0], first + slice->begin[1], body_->shape(node->inputs[0]).back(),
                depth + 1);
    } else if (node->as<SplitOptions>() != nullptr) {
      const auto part = static_cast<int>(std::ranges::find(node->outputs, id) - node->outputs.begin());
      add_terms(sum, node->inputs[0], first + part * width, body_->shape(node->inputs[0]).back(), depth + 1);
    } else if (const auto* dense = node->as<FullyConnectedOptions>()) {
      const Shape& vectors = body_->shape(node->inputs[0]);
      expect(dense->activation == Clamp::none && (*body_)[node->inputs[1]].is_constant() &&
             vectors == Shape{tensor.info.shape[0], body_->shape(node->inputs[1]).back()} &&
             sum.products.emplace(node->inputs[0], Rows{node->inputs[1], first}).second);
      if (node->inputs.size() > 2) add_terms(sum, node->inputs[2], first, width, depth + 1);
    } else {
      expect(width == units_ && std::exchange(sum.other, id) < 0);
    }
  }

  [[nodiscard]] GateSum sum_of(std::initializer_list<int> terms) const {
    GateSum sum;
    for (const int term : terms) add_terms(sum, term, 0, units_);
    return sum;
  }

  void take_gate(const GateSum& sum, int recalled) {
    expect(sum.other < 0 && sum.products.size() == 2 && sum.products.contains(step_->input) &&
           sum.products.contains(recalled));
    inputs_.push_back(sum.products.at(step_->input));
    recurrent_.push_back(sum.products.at(recalled));
    biases_.push_back(sum.biases);
  }
  void take_gate(int gate) { take_gate(sum_of({activation_of(gate).second}), hidden_); }

  // h = o f(c), and c = forget c + i f(candidate)
  void find_lstm(int result) {
    const auto gate = [&](int id) { return is_gate(id); };
    const auto state = [&](int id) { return is_state(id); };
    const auto [out, squashed] = sorted(result, Operation::multiply, gate);
    UnaryOptions activation;
    std::tie(activation, next_cell) = activation_of(squashed);
    const auto [kept, added] = sorted(next_cell, Operation::add, [&](int id) { return scales(id, state); });
    const auto [forget, old_cell] = sorted(kept, Operation::multiply, gate);
    const auto [in, candidate] = sorted(added, Operation::multiply, gate);
    const UnaryOptions own = activation_of(candidate).first;
    expect(old_cell != hidden_ && is_state(old_cell) && spell(Layer(own)) == spell(Layer(activation)));
    cell = old_cell;
    for (const int each : {in, forget, candidate, out}) take_gate(each);
    layer = options<Cell::lstm>(activation);
  }

  // h = z h + (1 - z) f(candidate)
  void find_gru(int result) {
    const auto hidden = [&](int id) { return id == hidden_; };
    const auto gate = [&](int id) { return is_gate(id); };
    const auto [kept, added] = sorted(result, Operation::add, [&](int id) { return scales(id, hidden); });
    const int update = sorted(kept, Operation::multiply, hidden).second;
    const auto is_complement = [&](int id) {
      const auto parts = operands(id, Operation::subtract);
      return parts && parts->second == update && scalar_value(*body_, parts->first) == 1;
    };
    const auto [activation, candidate] =
        activation_of(sorted(added, Operation::multiply, is_complement).second);
    expect(is_gate(update));
    take_gate(update);

    GateSum sum = sum_of({candidate});
    auto own = options<Cell::gru>(activation);
    own.resets_first = sum.other < 0;
    GateSum past;
    int recalled = hidden_;
    if (own.resets_first) {
      for (const auto& [vector, rows] : sum.products) recalled = vector == step_->input ? recalled : vector;
      const auto [reset, state] = sorted(recalled, Operation::multiply, gate);
      expect(state == hidden_);
      take_gate(reset);
    } else {
      const auto [reset, scaled] = sorted(std::exchange(sum.other, -1), Operation::multiply, gate);
      take_gate(reset);
      past = sum_of({scaled});
      expect(past.other < 0 && past.products.size() == 1 &&
             sum.products.insert(*past.products.begin()).second && past.products.contains(hidden_));
    }
    take_gate(sum, recalled);
    biases_.push_back(past.biases);
    layer = own;
  }

  void find_rnn(int result) {
    auto [activation, sum] = activation_of(result);
    const auto terms = operands(sum, Operation::add, sum == result);
    if (!terms) throw Refusal{""};
    if (sum == result) activation.bounds = body_->producer(sum)->as<BinaryOptions>()->activation;
    take_gate(sum_of({terms->first, terms->second}), hidden_);
    layer = options<Cell::rnn>(activation);
  }

  [[nodiscard]] ModelTensor joined(const std::vector<Rows>& gates) const {
    ModelTensor matrix;
    const TensorInfo& kind = (*body_)[gates.front().tensor].info;
    expect(kind.type == ElementType::float32 || kind.type == ElementType::qsymm_s8);
    matrix.info = {kind.type, {units_ * static_cast<int>(gates.size()), kind.shape.back()}};
    const std::size_t row_bytes = kind.bytes() / kind.shape[0];
    for (const auto& [id, first] : gates) {
      const ModelTensor& source = (*body_)[id];
      expect(source.info.type == kind.type);
      matrix.values.append(source.values, first * row_bytes, units_ * row_bytes);
      for (int row = first; is_quantized(kind.type) && row < first + units_; ++row)
        matrix.channel_scales.push_back(source.quantization().scale_of(row));
    }
    return matrix;
  }

  const CellStep* step_;
  ModelBuilder* body_;
  int hidden_ = -1;
  int units_ = 0;
  std::vector<Rows> inputs_;
  std::vector<Rows> recurrent_;
  std::vector<std::vector<Rows>> biases_;
};

int before_reshapes(ModelBuilder& b, int id) {
  while (const ModelNode* node = b.producer_of_kind<ReshapeOptions>(id)) id = node->inputs[0];
  return id;
}

Ids add_with_hidden_state(ModelBuilder& b, const CellStep& step, std::size_t hidden, int sequence,
                          const Ids& first) {
  ModelBuilder& body = *step.body;
  const int result = step.next[hidden];
  CellFinder finder(step);
  finder.find(result, step.states[hidden]);
  const auto cell =
      static_cast<std::size_t>(std::ranges::find(step.states, finder.cell) - step.states.begin());
  expect(finder.cell < 0 || step.next[cell] == finder.next_cell);
  // Any other state only copies one of the two.
  for (const int id : step.next)
    expect(before_reshapes(body, id) == result || before_reshapes(body, id) == finder.next_cell);
  for (const int id : step.collected) expect(before_reshapes(body, id) == result);

  Ids inputs = finder.add_constants(b);
  inputs.insert(inputs.begin(), sequence);
  inputs.push_back(first[hidden]);
  if (finder.cell >= 0) inputs.push_back(first[cell]);
  const Ids outputs = b.add_all(finder.layer, inputs, std::vector<Scaling>(inputs.size() - 3));
  Ids results;
  for (const int id : step.next)
    results.push_back(reshape(b, outputs[before_reshapes(body, id) == result ? 1 : 2], body.shape(id)));
  results.resize(results.size() + step.collected.size(), outputs[0]);
  return results;
}

}  // namespace

std::optional<Ids> add_recurrent_layer(ModelBuilder& b, const CellStep& step, int sequence,
                                       const Ids& first) {
  for (std::size_t hidden = 0; hidden < step.states.size(); ++hidden) {
    try {
      return add_with_hidden_state(b, step, hidden, sequence, first);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  return std::nullopt;
}

}  // namespace ingot::tool
