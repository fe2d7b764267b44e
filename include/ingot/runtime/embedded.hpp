// The default weight source: the model's `numbers` are constants, and the compiler packs them.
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

// A table in read-only memory, computed in chunks that lie one after the other.
template <class Site, class T>
struct EmbeddedTable {
  using Element = typename T::Element;
  static constexpr int per_chunk = max(1, chunk_budget / (T::cost + 8));
  static constexpr int count = max(1, T::used(Site::findings));
  static constexpr int full_chunks = (count - 1) / per_chunk;
  static constexpr int rest = count - full_chunks * per_chunk;

  template <int Count>
  static constexpr Chunk<Element, Count> make(int first) {
    Chunk<Element, Count> result{};
    for (int i = 0; i < Count; ++i) result.elements[i] = T::make(Site::numbers, first + i, Site::findings);
    return result;
  }

  template <int First, int Count>
  static constexpr Chunk<Element, Count> chunk = make<Count>(First);

  template <int... Index>
  static constexpr auto join(std::integer_sequence<int, Index...> /*chunks*/) {
    if constexpr (full_chunks == 0) {
      return make<rest>(0);
    } else {
      struct Joined {
        Chunk<Element, per_chunk> full[full_chunks];
        Chunk<Element, rest> last;
      };
      return Joined{{chunk<Index * per_chunk, per_chunk>...}, chunk<full_chunks * per_chunk, rest>};
    }
  }

  static constexpr auto data = join(std::make_integer_sequence<int, full_chunks>{});
  static_assert(sizeof(data) == sizeof(Element) * count);
};

template <class Site, class Work>
struct SurveyedSite {
  using Survey = typename Work::Survey;
  static constexpr const OperandNumbers& numbers = Site::numbers;
  static constexpr auto survey =
      __builtin_bit_cast(Chunk<typename Survey::Element, Survey::count>, EmbeddedTable<Site, Survey>::data);
  static constexpr auto findings = Work::conclude(numbers, survey.elements);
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
  struct PlainSite {
    static constexpr OperandNumbers numbers =
        S::numbers_of(StepIndex, entries.data(), binding.entry_of_tensor);
    static constexpr NoFindings findings{};
  };

  template <int StepIndex>
  struct Site
      : std::conditional_t<Surveys<Work<StepIndex>>, SurveyedSite<PlainSite<StepIndex>, Work<StepIndex>>,
                           PlainSite<StepIndex>> {};

 public:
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
    return &EmbeddedTable<Site<StepIndex>, std::tuple_element_t<TableIndex, Tables>>::data;
  }

  template <int StepIndex>
  static constexpr auto facts = Site<StepIndex>::findings.facts;

  template <int TensorId>
  static constexpr Quantization quantization() {
    constexpr Quantization result = all.of(TensorId).quantization;
    return result;
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
