// The weight source that takes its numbers at run time. The code depends on shapes alone.
#pragma once

#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "ingot/graph/diagnosis.hpp"
#include "ingot/passes/weight_layout.hpp"
#include "ingot/runtime/bind_numbers.hpp"
#include "ingot/runtime/one_processor.hpp"

namespace ingot::inline INGOT_ISA {

// The Network is constructed from a `Weights` object, which must outlive it.
struct Loadable {};

namespace detail {

template <class Work>
inline constexpr int notes_of = 0;
template <Measures Work>
inline constexpr int notes_of<Work> = Work::Notes::count;

// `cold` has the compiler spend little time on this.
template <class Work, template <class...> class List, class... T>
[[gnu::cold]] void pack_tables([[maybe_unused]] const OperandNumbers& numbers,
                               [[maybe_unused]] std::byte* block, [[maybe_unused]] std::size_t offset,
                               const List<T...>* /*tables*/) {
  [[maybe_unused]] Measurements measured;
  [[maybe_unused]] std::int32_t notes[notes_of<Work> + 1];
  if constexpr (Measures<Work>) {
    Work::Notes::fill(numbers, {}, 0, notes_of<Work>, notes);
    measured = {Work::summarize(notes), notes};
  }
  [[maybe_unused]] std::size_t index = 0;
  (T::fill(numbers, measured, 0, T::used(measured.statistics),
           reinterpret_cast<typename T::Element*>(
               block + table_offset(offset, ExtentsOf<List<T...>>::list, index++, native_machine))),
   ...);
}

template <class Work>
void pack_work(const OperandNumbers& numbers, std::byte* block, std::size_t offset) {
  pack_tables<Work>(numbers, block, offset, static_cast<const typename Work::Tables*>(nullptr));
}

struct WeightAccess;

}  // namespace detail

// A model's numbers, packed for a backend list. Its size is a constant, and it uses no heap.
template <class Model, class BackendList>
class Weights {
  using S = detail::Schedule<Model, BackendList>;
  using Records = typename S::Records;
  static_assert(detail::Checked<S>::reported && detail::has_one_processor<Model>);
  static constexpr const auto& layout = detail::LayoutOf<S>::value;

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
  [[gnu::cold]] Status load(std::span<const Numbers> entries, detail::Binding<Records>& binding, int bound) {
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
    using Packer = void (*)(const OperandNumbers&, std::byte*, std::size_t);
    static constexpr Packer packers[] = {&detail::pack_work<typename S::template At<Index>::Work>...,
                                         nullptr};
    __builtin_memset(bytes_, 0, sizeof bytes_);
    for (int step = 0; step < S::steps.count; ++step) {
      packers[step](S::numbers_of(step, entries, entry_of_tensor), bytes_, layout.tables[step]);
    }
    asm volatile("" ::: "memory");  // kernels read the words as structs of other types
  }

  void copy(const OperandNumbers& all) {
    for (int tensor = 0; tensor < S::size.tensors; ++tensor) {
      if (layout.constants[tensor] == layout.absent) continue;
      __builtin_memcpy(bytes_ + layout.constants[tensor], all.of(tensor).values.data(),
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
    static constexpr bool is_fixed = false;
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
      constexpr std::size_t offset = LayoutOf<S>::template table_at<StepIndex, TableIndex>;
      return weights_->bytes_ + offset;
    }

    template <int TensorId>
    [[nodiscard]] Quantization quantization() const {
      constexpr int port = S::Records::port_with(TensorId);
      return weights_->ports_[port];
    }

   private:
    const W* weights_;
  };
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
