// Embedded weights that the compiler packs, from the constants in the model's `numbers`.
#pragma once

#include <utility>

#include "ingot/graph/diagnosis.hpp"
#include "ingot/runtime/bind_numbers.hpp"

namespace ingot::inline INGOT_ISA {

struct Embedded {};

namespace detail {

// Loop rounds per constant expression. Clang's default limit allows about 250,000.
inline constexpr int chunk_budget = 1 << 15;

template <class Element, int Count>
struct alignas(Element) Chunk {
  Element elements[Count];
};

// A table in read-only memory, computed in chunks that lie one after the other. `Operands` has the step's
// `numbers`, and what was `measured` of them.
template <class Operands, class T>
struct EmbeddedTable {
  using Element = typename T::Element;
  static constexpr int per_chunk = max(1, chunk_budget / (T::cost + 8));
  static constexpr int used = T::used(Operands::measured.statistics);
  static constexpr int full_chunks = max(used - 1, 0) / per_chunk;
  static constexpr int rest = used - full_chunks * per_chunk;

  template <int Count>
  using Items = Chunk<Element, max(Count* T::item_elements, 1)>;

  template <int Count>
  static constexpr Items<Count> make(int first) {
    Items<Count> result{};
    T::fill(Operands::numbers, Operands::measured, first, Count, result.elements);
    return result;
  }
  template <int First, int Count>
  static constexpr Items<Count> chunk = make<Count>(First);

  template <int... Index>
  static constexpr auto join(std::integer_sequence<int, Index...> /*chunks*/) {
    if constexpr (full_chunks == 0) {
      return make<rest>(0);
    } else {
      struct Joined {
        Items<per_chunk> full[full_chunks];
        Items<rest> last;
      };
      return Joined{{chunk<Index * per_chunk, per_chunk>...}, chunk<full_chunks * per_chunk, rest>};
    }
  }
  alignas(T::alignment) static constexpr auto data = join(std::make_integer_sequence<int, full_chunks>{});
  static_assert(sizeof(data) == sizeof(Items<used>));
};

template <class Operands, class Work>
struct MeasuredOperands {
  static constexpr const OperandNumbers& numbers = Operands::numbers;

  struct Summary {
    Chunk<std::int32_t, Work::Notes::count> notes;
    Statistics statistics;
  };
  static constexpr Summary summary = [] {
    Summary result{
        __builtin_bit_cast(decltype(Summary::notes), EmbeddedTable<Operands, typename Work::Notes>::data),
        {}};
    result.statistics = Work::summarize(result.notes.elements);
    return result;
  }();
  static constexpr Measurements measured{summary.statistics, summary.notes.elements};
};

template <class Model>
constexpr std::span<const Numbers> embedded_numbers() {
  if constexpr (requires { Model::numbers; })
    return Model::numbers;
  else
    return {};
}

template <class Model, class S>
class EmbeddedWeights {
  using Records = typename S::Records;
  static constexpr std::span<const Numbers> entries = embedded_numbers<Model>();

  struct BindPass {
    static constexpr int count =
        S::problem.found() ? 0 : static_cast<int>(entries.size()) + Records::size.nodes;
    static constexpr Binding<Records> start() { return Binding<Records>::unbound(); }
    static constexpr void advance(Binding<Records>& binding, int item) { binding.advance(entries, item); }
  };
  static constexpr const Binding<Records>& binding = result_of<BindPass>;
  static constexpr OperandNumbers all{entries.data(), binding.entry_of_tensor};

  template <int StepIndex>
  using Work = typename S::template At<StepIndex>::Work;

  template <int StepIndex>
  struct PlainOperands {
    static constexpr OperandNumbers numbers =
        S::numbers_of(StepIndex, entries.data(), binding.entry_of_tensor);
    static constexpr Measurements measured{};
  };

  template <int StepIndex>
  struct Operands : std::conditional_t<Measures<Work<StepIndex>>,
                                       MeasuredOperands<PlainOperands<StepIndex>, Work<StepIndex>>,
                                       PlainOperands<StepIndex>> {};

 public:
  static constexpr bool is_fixed = true;
  static constexpr bool usable = !S::problem.found() && !binding.problem.found();
  static constexpr Message message() {
    return S::problem.found() ? S::message() : describe(binding.problem, S::graph);
  }

  static constexpr bool loaded() { return true; }
  static constexpr std::uint32_t version() { return 0; }

  template <int TensorId>
  static const void* constant() {
    constexpr const void* address = all.of(TensorId).values.data();
    return address;
  }

  template <int StepIndex, int TableIndex>
  static const void* table() {
    using Tables = typename Work<StepIndex>::Tables;
    return &EmbeddedTable<Operands<StepIndex>, std::tuple_element_t<TableIndex, Tables>>::data;
  }

  template <int StepIndex>
  static constexpr Statistics statistics = Operands<StepIndex>::measured.statistics;

  template <int TensorId>
  static constexpr Quantization quantization() {
    constexpr Quantization result = all.of(TensorId).quantization;
    return result;
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
