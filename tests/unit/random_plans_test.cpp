// Plans random graphs, then plays each plan on an arena whose bytes record the tensor that they hold.
#include <doctest/doctest.h>

#include <algorithm>
#include <ingot/passes/memory_layout.hpp>
#include <random>
#include <vector>

namespace ingot::detail {
namespace {

// Each node makes one tensor, with the node's index, except the outputs, which come last.
constexpr int input_count = 2;
constexpr int step_count = 40;
constexpr int tensor_count = input_count + step_count;
constexpr int output_count = 2;
constexpr GraphSize size = [] {
  GraphSize result{};
  result.nodes = tensor_count + output_count;
  result.tensors = tensor_count;
  result.edges = 3 * step_count;
  return result;
}();

struct RandomGraph {
  Declaration declarations[size.nodes] = {};
  NodeRecord nodes[size.nodes];
  int results[output_count] = {};
  TensorRecord uses[tensor_count];
  TensorInfo tensors[tensor_count];
  Steps<size> steps;
  Needs needs[step_count];
  std::mt19937 random;

  explicit RandomGraph(unsigned seed) : random(seed) {
    const int reach = between(1, 12);
    for (int tensor = 0; tensor < tensor_count; ++tensor) {
      declarations[tensor].kind = tensor < input_count ? NodeKind::input : NodeKind::layer;
      nodes[tensor].first_output = uses[tensor].producer = tensor;
      tensors[tensor] = {ElementType::qasymm_s8, {between(1, 2000)}};
      if (tensor >= input_count) add_step(tensor, reach);
    }
    for (int i = 0; i < output_count; ++i) {
      declarations[tensor_count + i].kind = NodeKind::output;
      nodes[tensor_count + i].first_input = i;
      results[i] = i == 0 ? tensor_count - 1 : between(0, tensor_count - 1);
    }
  }

  [[nodiscard]] GraphView view() const {
    return {size, declarations, nodes, results, uses, nullptr, tensors};
  }
  [[nodiscard]] const int* inputs(int step) const { return steps.inputs + steps.records[step].first_input; }

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random); }

  void add_step(int output, int reach) {
    const int index = steps.count++;
    const int count = between(0, 2) == 0 ? between(2, 3) : 1;
    steps.records[index] = {
        .first_input = 3 * index, .input_count = count, .first_output = output, .output_count = 1};
    for (int i = 0; i < count; ++i)
      steps.inputs[3 * index + i] = between(std::max(0, output - reach), output - 1);

    Needs& own = needs[index];
    own.is_view = count == 1 && between(0, 7) == 0;
    if (own.is_view || between(0, 2) == 0) tensors[output] = tensors[inputs(index)[count - 1]];
    if (own.is_view) return;
    own.scratch_bytes = between(0, 1) * between(1, 300);
    own.in_place = between(0, 1) * between(1, 7);
    own.overlap = {between(0, 2) > 0, static_cast<std::size_t>(between(1, 1500)),
                   static_cast<std::size_t>(between(0, 1500))};
  }
};

class Play {
 public:
  Play(const RandomGraph& graph, bool keep_inputs) : graph_(graph) {
    lives_.trace_reads(graph.view(), graph.steps.list(), graph.needs, keep_inputs);
    lives_.make_buffers(graph.view(), graph.steps.list(), graph.needs);
    const std::size_t peak = Pressure<capacity>(lives_.buffers, lives_.buffer_count).peak;
    auto search = PlanSearch<capacity>::start(lives_.buffers, lives_.buffer_count, peak);
    for (int round = 0; round < PlanSearch<capacity>::rounds; ++round)
      search = search.next(lives_.buffers, lives_.buffer_count);
    plan_ = search.best;
    CHECK(plan_.bytes >= peak);
    arena_.assign(plan_.bytes, garbage);

    for (int tensor = 0; tensor < input_count; ++tensor) write(tensor);
    for (int step = 0; step < step_count; ++step) run(step);
    for (const int tensor : graph.results) CHECK(intact(tensor));
    for (int tensor = 0; keep_inputs && tensor < input_count; ++tensor) CHECK(intact(tensor));
  }

  int overlaps = 0;
  int replacements = 0;

 private:
  static constexpr int capacity = Lifetimes<size>::capacity;
  static constexpr int garbage = -1;

  [[nodiscard]] std::size_t begin(int tensor) const { return plan_.offsets[lives_.buffer_of(tensor)]; }
  [[nodiscard]] std::size_t end(int tensor) const { return begin(tensor) + graph_.tensors[tensor].bytes(); }

  void fill(std::size_t from, std::size_t to, int content) {
    REQUIRE(from % tensor_alignment == 0);
    REQUIRE(to <= arena_.size());
    std::fill(arena_.data() + from, arena_.data() + to, content);
  }
  void write(int tensor) { fill(begin(tensor), end(tensor), contents_[tensor] = tensor); }
  [[nodiscard]] bool intact(int tensor) const {
    return std::all_of(arena_.data() + begin(tensor), arena_.data() + end(tensor),
                       [&](int content) { return content == contents_[tensor]; });
  }

  void run(int step) {
    const StepRecord& record = graph_.steps.records[step];
    const Needs& needs = graph_.needs[step];
    const int output = record.first_output;
    if (needs.is_view) {
      contents_[output] = contents_[graph_.inputs(step)[0]];
      CHECK(intact(output));
      return;
    }
    const std::size_t scratch = plan_.offsets[lives_.scratch[step]];
    fill(scratch, scratch + needs.scratch_bytes, garbage);
    for (int i = 0; i < record.input_count; ++i) {
      const int input = graph_.inputs(step)[i];
      CHECK(intact(input));
      if (end(input) <= begin(output) || end(output) <= begin(input)) continue;
      const bool replaces =
          Needs::has(needs.in_place, i) && begin(input) == begin(output) && end(input) == end(output);
      const bool keeps_distance = i == 0 && needs.overlap.allowed &&
                                  (begin(output) + needs.overlap.below <= begin(input) ||
                                   begin(input) + needs.overlap.above <= begin(output));
      CHECK((replaces || keeps_distance));
      ++(replaces ? replacements : overlaps);
    }
    write(output);
    fill(scratch, scratch + needs.scratch_bytes, garbage);
    CHECK(intact(output));
  }

  const RandomGraph& graph_;
  Lifetimes<size> lives_{};
  MemoryPlan<capacity> plan_;
  std::vector<int> arena_;
  int contents_[tensor_count] = {};
};

TEST_CASE("in the plan of a random graph, no step spoils what is still to be read") {
  int overlaps = 0;
  int replacements = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    const RandomGraph graph(seed);
    const Play play(graph, seed % 4 == 0);
    overlaps += play.overlaps;
    replacements += play.replacements;
  }
  CHECK(overlaps > 1000);
  CHECK(replacements > 1000);
}

}  // namespace
}  // namespace ingot::detail
