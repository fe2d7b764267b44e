// The weight source that takes its numbers at run time. The code depends on shapes alone.
#pragma once

#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "ingot/graph/diagnosis.hpp"
#include "ingot/passes/memory_layout.hpp"
#include "ingot/runtime/bind_numbers.hpp"
#include "ingot/runtime/one_processor.hpp"

namespace ingot::inline INGOT_ISA {

// The Network is constructed from a `Weights` object, which must outlive it.
struct Loadable {};

namespace detail {

// A workload's tables, one after the other.
template <class Tables>
struct TableBlock;

template <class... T>
struct TableBlock<std::tuple<T...>> {
  static constexpr std::size_t sizes[sizeof...(T) + 1] = {aligned(sizeof(typename T::Element) * T::count)...,
                                                          0};

  static constexpr std::size_t offset(int table) {
    std::size_t sum = 0;
    for (int i = 0; i < table; ++i) sum += sizes[i];
    return sum;
  }
  static constexpr std::size_t bytes = offset(sizeof...(T));

  static void pack([[maybe_unused]] const OperandNumbers& numbers, [[maybe_unused]] const auto& findings,
                   [[maybe_unused]] std::byte* place) {
    ((place = pack_one<T>(numbers, findings, place)), ...);
  }

 private:
  // `cold` has the compiler spend little time on this.
  template <class One>
  [[gnu::cold]] static std::byte* pack_one(const OperandNumbers& numbers, const auto& findings,
                                           std::byte* place) {
    using Element = typename One::Element;
    static_assert(alignof(Element) <= tensor_alignment);
    for (int i = 0, used = One::used(findings); i < used; ++i) {
      ::new (place + static_cast<std::size_t>(i) * sizeof(Element)) Element(One::make(numbers, i, findings));
    }
    return place + aligned(sizeof(Element) * One::count);
  }
};

template <class Work>
[[gnu::cold]] void pack_tables(const OperandNumbers& numbers, std::byte* place) {
  using Block = TableBlock<typename Work::Tables>;
  if constexpr (Surveys<Work>) {
    using Survey = typename Work::Survey;
    typename Survey::Element survey[Survey::count];
    for (int i = 0; i < Survey::count; ++i) survey[i] = Survey::make(numbers, i, NoFindings{});
    Block::pack(numbers, Work::conclude(numbers, survey), place);
  } else {
    Block::pack(numbers, NoFindings{}, place);
  }
}

// Where each step's tables lie, and each constant that is read as it stands.
template <class S>
struct WeightLayout {
  static constexpr std::size_t absent = ~std::size_t{0};
  std::size_t tables[S::steps.count + 1] = {};
  std::size_t constants[S::size.tensors + 1] = {};
  std::size_t bytes = 0;

  template <int... Index>
  constexpr explicit WeightLayout(std::integer_sequence<int, Index...> /*steps*/) {
    for (std::size_t& offset : constants) offset = absent;
    const std::size_t table_bytes[] = {TableBlock<typename S::template At<Index>::Work::Tables>::bytes..., 0};
    for (int step = 0; step < S::steps.count; ++step) {
      tables[step] = std::exchange(bytes, bytes + table_bytes[step]);
      for (int i = 0; i < S::steps.records[step].input_count; ++i) {
        if (!Needs::has(StepNeeds<S>::list.of_step[step].packed, i)) keep(S::inputs_of(step)[i]);
      }
    }
    for (int i = 0; i < S::size.outputs && !S::problem.found(); ++i) keep(S::Records::output_tensor(i));
  }

 private:
  constexpr void keep(int tensor) {
    if (!S::graph.is_constant(tensor) || constants[tensor] != absent) return;
    constants[tensor] = std::exchange(bytes, bytes + aligned(S::graph.tensors[tensor].bytes()));
  }
};

struct WeightAccess;

}  // namespace detail

// A model's numbers, packed for a backend list. Its size is a constant, and it uses no heap.
template <class Model, class BackendList>
class Weights {
  using S = detail::Schedule<Model, BackendList>;
  using Records = typename S::Records;
  static_assert(detail::Checked<S>::reported && detail::has_one_processor<Model>);
  static constexpr detail::WeightLayout<S> layout{typename S::StepIndices{}};

 public:
  // Checks `entries`, then packs and copies them. A refusal leaves the old weights in place.
  // No Network that uses these weights may be running.
  [[nodiscard]] Status load(std::span<const Numbers> entries) {
    auto binding = detail::Binding<Records>::unbound();
    return load(entries, binding, 0);
  }

  [[nodiscard]] bool loaded() const { return loads_ != 0; }

 private:
  friend struct detail::WeightAccess;

  // The first `bound` entries have their tensors in `binding` already.
  Status load(std::span<const Numbers> entries, detail::Binding<Records>& binding, int bound) {
    for (int item = bound; item < static_cast<int>(entries.size()) + S::size.nodes; ++item) {
      binding.advance(entries, item);
      const detail::Problem& problem = binding.problem;
      if (!problem.found()) continue;
      return {problem.reason, problem.node < 0 ? problem.quoted : S::graph.declarations[problem.node].name};
    }
    pack(entries.data(), binding.entry_of_tensor, typename S::StepIndices{});
    copy({entries.data(), binding.entry_of_tensor});
    ++loads_;
    return {};
  }

  template <int... Index>
  void pack(const Numbers* entries, const int* entry_of_tensor,
            std::integer_sequence<int, Index...> /*steps*/) {
    using Packer = void (*)(const OperandNumbers&, std::byte*);
    static constexpr Packer packers[] = {&detail::pack_tables<typename S::template At<Index>::Work>...,
                                         nullptr};
    for (int step = 0; step < S::steps.count; ++step) {
      packers[step](S::numbers_of(step, entries, entry_of_tensor), bytes_ + layout.tables[step]);
    }
  }

  void copy(const OperandNumbers& all) {
    for (int tensor = 0; tensor < S::size.tensors; ++tensor) {
      if (layout.constants[tensor] == layout.absent) continue;
      std::memcpy(bytes_ + layout.constants[tensor], all.of(tensor).values.data(),
                  S::graph.tensors[tensor].bytes());
    }
    for (int port = 0; port < Records::port_count; ++port) {
      const Quantization quantization = all.of(Records::port_tensor(port)).quantization;
      ports_[port] = {quantization.scale, quantization.zero_point};
    }
  }

  alignas(tensor_alignment) std::byte bytes_[detail::max<std::size_t>(layout.bytes, 1)] = {};
  Quantization ports_[Records::port_count + 1] = {};
  std::uint32_t loads_ = 0;
};

namespace detail {

struct WeightAccess {
  static Status load_bound(auto& weights, std::span<const Numbers> entries, auto& binding) {
    return weights.load(entries, binding, static_cast<int>(entries.size()));
  }

  template <class W>
  static std::span<const std::byte> packed(const W& weights) {
    return {weights.bytes_, W::layout.bytes};
  }

  // A Network's reference to its Weights, with the members of EmbeddedWeights.
  template <class W>
  class Handle {
    using S = typename W::S;

   public:
    static constexpr bool usable = !S::problem.found();
    static constexpr Message message() { return {}; }  // Weights reports it

    constexpr explicit Handle(const W& weights) : weights_(&weights) {}

    [[nodiscard]] bool loaded() const { return weights_->loaded(); }
    [[nodiscard]] std::uint32_t version() const { return weights_->loads_; }

    template <int TensorId>
    [[nodiscard]] const void* constant() const {
      constexpr std::size_t offset = W::layout.constants[TensorId];
      return weights_->bytes_ + offset;
    }

    template <int StepIndex, int TableIndex>
    [[nodiscard]] const void* table() const {
      using Block = TableBlock<typename S::template At<StepIndex>::Work::Tables>;
      constexpr std::size_t offset = W::layout.tables[StepIndex] + Block::offset(TableIndex);
      return weights_->bytes_ + offset;
    }

    template <int TensorId>
    [[nodiscard]] Quantization quantization() const {
      int port = 0;
      while (S::Records::port_tensor(port) != TensorId) ++port;
      return weights_->ports_[port];
    }

   private:
    const W* weights_;
  };
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
