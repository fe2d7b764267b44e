#include "tflite/sequence_loop.hpp"

#include "rewrite/cells.hpp"
#include "rewrite/rules.hpp"

namespace ingot::tool::tflite {
namespace {

// Finds what a loop's body does with each of its values.
class BodyReader {
 public:
  enum class Role : std::uint8_t { state, counter, read, written };

  BodyReader(const File& body, const ModelBuilder& b, const Ids& values)
      : file_(body), inputs_(to_vector(body.graph().inputs())), outputs_(to_vector(body.graph().outputs())) {
    if (inputs_.size() != values.size() || outputs_.size() != values.size() ||
        body.graph().operators() == nullptr)
      return;
    for (const wire::Operator* op : *body.graph().operators()) {
      for (const int input : to_vector(op->inputs())) readers_[input].push_back(op);
      for (const int output : to_vector(op->outputs())) producers_[output] = op;
    }
    for (const int output : outputs_) readers_[output].push_back(nullptr);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool counts = b[values[i]].info == TensorInfo{ElementType::int32} &&
                          scalar_value(b, values[i]) == 0 && before_increment(outputs_[i]) == inputs_[i];
      roles.push_back(counts ? Role::counter : Role::state);
      if (counts) counters_.insert(inputs_[i]);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (b.shape(values[i]).rank == 0) continue;
      if (is_read(i))
        roles[i] = Role::read;
      else if (is_written(i, b.shape(values[i]).rank))
        roles[i] = Role::written;
    }
  }

  [[nodiscard]] bool is_unchanged(std::size_t place) const { return outputs_[place] == inputs_[place]; }

  std::vector<Role> roles;  // empty if the body is damaged
  std::map<const wire::Operator*, int> bypassed;

 private:
  // Returns the inputs of the operator that gives a tensor, if it has this name and so many.
  [[nodiscard]] std::vector<int> made_from(int tensor, const char* name, std::size_t count) const {
    const auto found = producers_.find(tensor);
    if (found == producers_.end() || file_.operator_name(*found->second) != name) return {};
    std::vector<int> operands = to_vector(found->second->inputs());
    const bool fits =
        operands.size() == count && found->second->outputs()->size() == 1 && std::ranges::min(operands) >= 0;
    return fits ? operands : std::vector<int>{};
  }

  [[nodiscard]] bool holds(int tensor, int count, std::int32_t value) const {
    const FileTensor stored = file_.tensor(tensor);
    const ModelTensor wanted = constant_of({ElementType::int32, {count}}, std::vector(count, value));
    return stored.element == Element::int32 && count > 0 && stored.data == wanted.values;
  }

  // Returns x for x + 1, and else -1.
  [[nodiscard]] int before_increment(int tensor) const {
    const std::vector<int> terms = made_from(tensor, "ADD", 2);
    if (terms.empty()) return -1;
    const wire::Add* options = producers_.at(tensor)->options_as_Add();
    if (options != nullptr && options->activation() != 0) return -1;
    return holds(terms[1], 1, 1) ? terms[0] : holds(terms[0], 1, 1) ? terms[1] : -1;
  }

  // Returns x for the list [x, rest, rest, ...] of `rank` numbers, and else -1.
  [[nodiscard]] int leader_of(int list, int rank, std::int32_t rest) const {
    if (rank > 1) {
      const std::vector<int> parts = made_from(list, "CONCATENATION", 2);
      if (parts.empty() || !holds(parts[1], rank - 1, rest)) return -1;
      list = parts[0];
    }
    const std::vector<int> reshaped = made_from(list, "RESHAPE", 2);
    return reshaped.empty() ? -1 : reshaped[0];
  }

  // The body only gathers the round's step from it.
  bool is_read(std::size_t place) {
    const std::vector<const wire::Operator*>& readers = readers_[inputs_[place]];
    const auto gathers = [&](const wire::Operator* op) {
      if (op == nullptr || to_vector(op->outputs()).empty()) return false;
      const std::vector<int> operands = made_from(op->outputs()->Get(0), "GATHER", 2);
      const wire::Gather* options = op->options_as_Gather();
      return !operands.empty() && counters_.contains(operands[1]) && operands[0] == inputs_[place] &&
             (options == nullptr || (options->axis() == 0 && options->batch_dims() == 0));
    };
    if (!is_unchanged(place) || readers.size() < 2 ||
        !std::all_of(readers.begin(), readers.end() - 1, gathers))
      return false;
    for (const wire::Operator* op : readers) bypassed[op] = inputs_[place];
    return true;
  }

  // The body joins the steps before the round's own, a new one, and those after it.
  bool is_written(std::size_t place, int rank) {
    const int list = inputs_[place];
    const std::vector<int> parts = made_from(outputs_[place], "CONCATENATION", 3);
    if (parts.empty() || readers_[list].size() != 2) return false;
    const wire::Operator* join = producers_.at(outputs_[place]);
    const wire::Concatenation* options = join->options_as_Concatenation();
    const std::vector<int> head = made_from(parts[0], "SLICE", 3);
    const std::vector<int> tail = made_from(parts[2], "SLICE", 3);
    const auto is_private = [&](int tensor) { return readers_[tensor].size() == 1; };
    const bool fits = !head.empty() && !tail.empty() && head[0] == list && tail[0] == list &&
                      (options == nullptr || (options->axis() == 0 && options->activation() == 0)) &&
                      is_private(parts[0]) && is_private(parts[2]) && is_private(outputs_[place]) &&
                      holds(head[1], rank, 0) && counters_.contains(leader_of(head[2], rank, -1)) &&
                      counters_.contains(before_increment(leader_of(tail[1], rank, 0))) &&
                      holds(tail[2], rank, -1);
    if (!fits) return false;
    bypassed.insert({{producers_.at(parts[0]), -1}, {producers_.at(parts[2]), -1}, {join, parts[1]}});
    return true;
  }

  File file_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::map<int, const wire::Operator*> producers_;
  std::map<int, std::vector<const wire::Operator*>> readers_;  // with null for an output of the body
  std::set<int> counters_;
};

using Role = BodyReader::Role;

ModelTensor without_values(ModelTensor tensor) {
  tensor.values.clear();
  tensor.inherits_quantization = false;
  return tensor;
}

// One round of the loop, in a builder of its own.
struct Round {
  ModelBuilder body;
  Ids before;
  Ids after;
  std::vector<std::size_t> states{};  // places among the loop's values
};

class SequenceLoop {
 public:
  SequenceLoop(Context& c, const Ids& values)
      : c_(&c),
        b_(&c.b),
        values_(values),
        stored_(&c.options<wire::While>()),
        reader_(c.translation.file.at(stored_->body_graph()), c.b, values) {
    for (std::size_t place = 0; place < reader_.roles.size(); ++place) {
      if (reader_.roles[place] == Role::read) read_.push_back(place);
      if (reader_.roles[place] == Role::written) written_.push_back(place);
    }
  }

  std::optional<Ids> add() {
    if (read_.empty()) return std::nullopt;
    steps_ = count_rounds();
    const auto has_all_steps = [&](std::size_t place) { return b_->shape(values_[place])[0] == steps_; };
    if (steps_ < 1 || !std::ranges::all_of(read_, has_all_steps) ||
        !std::ranges::all_of(written_, has_all_steps))
      return std::nullopt;

    std::set<InputRounding> roundings;
    Round round = translate(false, &roundings);
    if (!keeps_types(round)) return std::nullopt;
    const bool needs_counters = reads_counters(round);
    std::optional<Ids> results;
    if (read_.size() == 1 && roundings.size() <= 1 && !needs_counters) {
      const CellStep step{&round.body,
                          round.before[read_[0]],
                          pick(round.before, round.states),
                          pick(round.after, round.states),
                          pick(round.after, written_),
                          roundings.empty() ? InputRounding::none : *roundings.begin()};
      results = add_recurrent_layer(*b_, step, values_[read_[0]], pick(values_, round.states));
    }
    if (!results) {
      round = translate(needs_counters, nullptr);
      results = add_scan(round);
    }

    Ids last = values_;
    for (std::size_t place = 0; place < last.size(); ++place) {
      if (reader_.roles[place] == Role::counter)
        last[place] = reshape(*b_, integers(*b_, {steps_}, ElementType::int32), {});
    }
    auto next = results->begin();
    for (const std::size_t place : joined(round.states, written_))
      last[place] = reshape(*b_, *next++, b_->shape(values_[place]));
    return last;
  }

 private:
  using Places = std::vector<std::size_t>;

  static Ids pick(const Ids& all, const Places& places) {
    Ids picked;
    for (const std::size_t place : places) picked.push_back(all[place]);
    return picked;
  }
  static Places joined(Places first, const Places& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  // Returns 0 unless the condition only compares counters with constants.
  [[nodiscard]] int count_rounds() const {
    ModelBuilder test(b_->level());
    Ids given;
    std::set<int> counters;
    for (std::size_t place = 0; place < values_.size(); ++place) {
      const ModelTensor& value = (*b_)[values_[place]];
      const bool is_limit = reader_.is_unchanged(place) && value.is_constant() && value.info.shape.rank == 0;
      given.push_back(is_limit ? test.add_constant(value) : test.add_placeholder(without_values(value)));
      if (reader_.roles[place] == Role::counter) counters.insert(given.back());
    }
    Resources none;
    Ids open = c_->translation.enter(stored_->condition_graph(), test, none).call(given);
    if (open.size() != 1) return 0;
    int rounds = INT32_MAX;
    for (std::size_t next = 0; next < open.size(); ++next) {
      const ModelNode* node = test.producer_of_kind<BinaryOptions>(open[next]);
      if (node == nullptr || open.size() > 16) return 0;
      const Operation operation = node->as<BinaryOptions>()->operation;
      const ModelTensor& limit = test[node->inputs[1]];
      if (operation == Operation::logical_and)
        open.insert(open.end(), node->inputs.begin(), node->inputs.end());
      else if (operation == Operation::less && counters.contains(node->inputs[0]) && limit.is_constant() &&
               limit.info.shape.elements() == 1)
        rounds = std::min(rounds, elements_of<std::int32_t>(limit).front());
      else
        return 0;
    }
    return rounds;
  }

  // The builder's inputs are the states, and then one step of each sequence that is read.
  Round translate(bool keeps_counters, std::set<InputRounding>* roundings) const {
    Round round{ModelBuilder(b_->level()), Ids(values_.size()), {}};
    for (std::size_t place = 0; place < values_.size(); ++place) {
      const ModelTensor& value = (*b_)[values_[place]];
      const Role role = reader_.roles[place];
      if (role == Role::state && reader_.is_unchanged(place) && value.is_constant()) {
        round.before[place] = round.body.add_constant(value);
      } else if (role == Role::state || (role == Role::counter && keeps_counters)) {
        round.before[place] = round.body.add_input(without_values(value), "state");
        round.states.push_back(place);
      } else {
        round.before[place] = round.body.add_placeholder(without_values(value));
      }
    }
    for (const std::size_t place : read_) {
      ModelTensor step = without_values((*b_)[values_[place]]);
      step.info.shape = step.info.shape.part(1, step.info.shape.rank);
      round.before[place] = round.body.add_input(step, "step");
    }
    Resources none;
    Translation translation = c_->translation.enter(stored_->body_graph(), round.body, none);
    translation.bypassed = reader_.bypassed;
    translation.roundings = roundings;
    round.after = translation.call(round.before);
    return round;
  }

  [[nodiscard]] bool keeps_types(const Round& round) const {
    return round.after.size() == values_.size() &&
           std::ranges::all_of(joined(round.states, written_), [&](std::size_t place) {
             const ModelTensor& given = round.body[round.after[place]];
             TensorInfo info = (*b_)[values_[place]].info;
             if (reader_.roles[place] == Role::written) info.shape.dims[0] = 1;
             return given.info == info && given.scaling() == (*b_)[values_[place]].scaling();
           });
  }

  [[nodiscard]] bool reads_counters(Round& round) const {
    Ids open = pick(round.after, joined(round.states, written_));
    std::set<int> needed;
    while (!open.empty()) {
      const int id = open.back();
      open.pop_back();
      if (const ModelNode* node = round.body.producer(id); needed.insert(id).second && node != nullptr)
        open.insert(open.end(), node->inputs.begin(), node->inputs.end());
    }
    for (std::size_t place = 0; place < values_.size(); ++place) {
      if (reader_.roles[place] == Role::counter && needed.contains(round.before[place])) return true;
    }
    return false;
  }

  Ids add_scan(Round& round) const {
    LoopLayer scan{nullptr, static_cast<int>(round.states.size()), true};
    std::vector<Port> outputs;
    std::vector<Scaling> scalings;
    for (const std::size_t place : joined(round.states, written_)) {
      outputs.push_back({round.after[place], ""});
      scalings.push_back((*b_)[values_[place]].scaling());
    }
    if (outputs.empty()) return {};
    for (const std::size_t place : written_) scan.collected.push_back((*b_)[values_[place]].info);
    round.body.set_outputs(outputs);
    simplify(round.body);
    scan.body = std::make_shared<Model>(std::move(round.body).finish());
    return b_->add_all(scan, pick(values_, joined(round.states, read_)), scalings);
  }

  Context* c_;
  ModelBuilder* b_;
  Ids values_;
  const wire::While* stored_;
  BodyReader reader_;
  Places read_;
  Places written_;
  int steps_ = 0;
};

}  // namespace

std::optional<Ids> add_sequence_loop(Context& c, const Ids& values) {
  try {
    return SequenceLoop(c, values).add();
  } catch (const Refusal&) {
    return std::nullopt;  // unrolled, it may still work
  }
}

}  // namespace ingot::tool::tflite
