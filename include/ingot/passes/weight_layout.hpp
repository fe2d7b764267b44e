// Where packed weights lie in one block of memory, and the key that tells one such layout from another.
#pragma once

#include "ingot/passes/schedule.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A table, as far as its place depends on it.
struct TableExtent {
  std::size_t bytes = 0;
  std::size_t alignment = 1;
};

// Small cores save the padding. On vectors everything starts at a whole one.
constexpr std::size_t start_of(std::size_t offset, const TableExtent& table, const Machine& machine) {
  if (table.bytes == 0) return offset;
  return machine.family == Family::small ? round_up(offset, table.alignment) : machine.aligned(offset);
}

// Returns where table `index` lies, of those that follow `offset`.
constexpr std::size_t table_offset(std::size_t offset, std::span<const TableExtent> tables, std::size_t index,
                                   const Machine& machine) {
  for (std::size_t i = 0; i < index; ++i) offset = start_of(offset, tables[i], machine) + tables[i].bytes;
  return index < tables.size() ? start_of(offset, tables[index], machine) : offset;
}

// Each step's tables are followed by those of its constants that are read as they stand.
template <GraphSize Size>
struct WeightLayout {
  static constexpr std::size_t absent = ~std::size_t{0};

  Array<std::size_t, Size.nodes> tables = {};  // by step: the offset that they follow
  Array<std::size_t, Size.tensors> constants = {};
  std::size_t bytes = 0;

  // `tables_of` has an entry for each step.
  constexpr WeightLayout(const GraphView& graph, const StepList& steps, const Needs* needs,
                         const std::span<const TableExtent>* tables_of, const Machine& machine) {
    make_room(graph.size.nodes + graph.size.tensors, tables, constants);
    for (int tensor = 0; tensor < graph.size.tensors; ++tensor) constants[tensor] = absent;
    const auto keep = [&](int tensor) {
      if (!graph.is_constant(tensor) || constants[tensor] != absent) return;
      const TensorInfo& info = graph.tensors[tensor];
      constants[tensor] =
          start_of(bytes, {info.bytes(), static_cast<std::size_t>(size_of(info.type))}, machine);
      bytes = constants[tensor] + info.bytes();
    };
    for (int step = 0; step < steps.count; ++step) {
      tables[step] = bytes;
      bytes = table_offset(bytes, tables_of[step], tables_of[step].size(), machine);
      for (int i = 0; i < steps.records[step].input_count; ++i) {
        if (!Needs::has(needs[step].packed, i)) keep(steps.inputs_of(step)[i]);
      }
    }
    for (int i = 0; i < graph.size.outputs; ++i) keep(graph.output_tensor(i));
  }
};

// A digest of the plans that a model's steps have. Packed weights serve every build that has their key.
class PackedKey {
 public:
  constexpr explicit PackedKey(const Machine& machine) : key_(hash_name(machine.instruction_set)) {}

  // Returns the digest of one kind of step.
  static constexpr std::uint64_t of_work(const char* backend, int backend_version, const char* kernel,
                                         int own_version, std::uint64_t packed,
                                         std::span<const TableExtent> tables) {
    std::uint64_t key =
        mixed(mixed(mixed(fingerprint(kernel, hash_name(backend)), backend_version), own_version), packed);
    for (const TableExtent& table : tables) key = mixed(key, table.bytes);
    return key;
  }

  constexpr void add_step(std::uint64_t work, const StepRecord& record) {
    key_ = mixed(mixed(key_, work),
                 std::uint64_t{1} * record.first_output * max_fused_layers + record.layer_count);
  }
  [[nodiscard]] constexpr std::uint64_t value() const { return key_; }

 private:
  // The finalizer of SplitMix64.
  static constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t number) {
    hash += number + 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
  }

  std::uint64_t key_;
};

// A workload's tables at their full size, or at the size that `Known` leaves them.
template <class Tables, Statistics Known = Statistics{}>
struct ExtentsOf;
template <template <class...> class List, class... T, Statistics Known>
struct ExtentsOf<List<T...>, Known> {
  static_assert(((T::alignment <= tensor_alignment) && ...));
  static constexpr TableExtent all[] = {
      {sizeof(typename T::Element) * T::item_elements * T::used(Known), T::alignment}..., {}};
  static constexpr std::span<const TableExtent> list{all, sizeof...(T)};
};

template <class Backend>
constexpr int packing_version_of() {
  if constexpr (requires { Backend::packing_version; })
    return Backend::packing_version;
  else
    return 0;
}

template <class Backend, class Work>
inline constexpr std::uint64_t work_key =
    PackedKey::of_work(Backend::name, packing_version_of<Backend>(), kernel_name<Work>(),
                       Work::packing_version, Work::packed, ExtentsOf<typename Work::Tables>::list);

template <class S, class Indices = typename S::StepIndices>
inline constexpr std::uint64_t packed_key = 0;
template <class S, int... Index>
inline constexpr std::uint64_t packed_key<S, std::integer_sequence<int, Index...>> = [] {
  const std::uint64_t works[] = {
      work_key<typename S::template At<Index>::Backend, typename S::template At<Index>::Work>..., 0};
  PackedKey key(native_machine);
  for (int step = 0; step < S::steps.count; ++step) key.add_step(works[step], S::steps.records[step]);
  return key.value();
}();

// `Known::of(step)` gives each step's statistics.
struct AnyWeights {
  static constexpr Statistics of(int /*step*/) { return {}; }
};

template <class S, class Known = AnyWeights, class Indices = typename S::StepIndices>
struct LayoutOf;
template <class S, class Known, int... Index>
struct LayoutOf<S, Known, std::integer_sequence<int, Index...>> {
  static constexpr std::span<const TableExtent> tables_of[] = {
      ExtentsOf<typename S::template At<Index>::Work::Tables, Known::of(Index)>::list..., {}};
  static constexpr GraphView graph = S::problem.found() ? GraphView{} : S::graph;
  static constexpr WeightLayout<S::size> value{graph, S::step_list, StepNeeds<S>::list.of_step, tables_of,
                                               native_machine};

  template <int Step, int Table>
  static constexpr std::size_t table_at =
      table_offset(value.tables[Step], tables_of[Step], Table, native_machine);
};

}  // namespace ingot::inline INGOT_ISA::detail
