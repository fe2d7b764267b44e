// New weights without a rebuild, from the files that `ingot weights` writes. It uses no heap.
#pragma once

#include "ingot/runtime/network.hpp"
#include "ingot/weights/format.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Model>
Status open_for(WeightFile& file, std::span<const std::byte> bytes) {
  static_assert(
      requires { Model::architecture; },
      "a weight file is for a model that `ingot compile` wrote; see ArrayFile for one written by hand");
  WeightIdentity identity{Model::architecture, 0, Lowered<Model>::size.tensors};
  if constexpr (requires { Model::source; }) identity.source = Model::source;
  return file.open(bytes, identity);
}

// Loads a file that was written from the same model, but for other sizes of its inputs or by another release.
template <class Model, class BackendList>
Status load_by_name(Weights<Model, BackendList>& weights, const WeightFile& file,
                    std::span<Numbers> entries) {
  using Records = Lowered<Model>;
  std::size_t count = 0;
  if constexpr (requires { Model::shape_numbers; }) {
    for (const Numbers& own : Model::shape_numbers) entries[count++] = own;
  }
  for (std::uint32_t index = 0; index < file.header.entry_count; ++index) {
    const WeightEntry entry = file.entry(index);
    if (entry.role != WeightRole::own) continue;
    if (count == entries.size()) return "the weight file has more tensors than the model";
    Numbers& own = entries[count++] = file.numbers(entry);
    for (int input = 0; input < Records::size.inputs; ++input) {
      if (std::string_view(own.name) == (Text<16>{} << "#" << input).data())
        own.name = Model::declarations[Records::port_node(input)].name;
    }
  }
  return weights.load(entries.first(count));
}

}  // namespace detail

// As `Weights::load`: it copies what it needs, and a refusal leaves the old weights in use.
template <class Model, class BackendList>
[[nodiscard]] Status load_weight_file(Weights<Model, BackendList>& weights,
                                      std::span<const std::byte> bytes) {
  using Records = detail::Lowered<Model>;
  detail::WeightFile file;
  if (const Status status = detail::open_for<Model>(file, bytes); !status.ok()) return status;
  Numbers entries[Records::size.tensors];
  if (!file.is_of_same_graph) return detail::load_by_name(weights, file, entries);
  auto binding = detail::Binding<Records>::unbound();
  for (std::uint32_t index = 0; index < file.header.entry_count; ++index) {
    const detail::WeightEntry entry = file.entry(index);
    entries[index] = file.numbers(entry);
    binding.entry_of_tensor[entry.tensor] = static_cast<int>(index);
  }
  return detail::WeightAccess::load_bound(weights, {entries, file.header.entry_count}, binding);
}

// The packed part of a weight file, read where it lies, as in flash. For Networks with the InPlace policy.
template <class Model, class BackendList>
class WeightsInPlace {
  using S = detail::Schedule<Model, BackendList>;
  using Records = typename S::Records;
  static_assert(detail::Checked<S>::reported && detail::has_one_processor<Model>);
  static constexpr const auto& layout = detail::LayoutOf<S>::value;

 public:
  // The bytes must stay as they are while they are in use. A refusal leaves the old ones in use.
  // No Network that uses these weights may be running.
  [[nodiscard]] Status attach(std::span<const std::byte> bytes) {
    detail::WeightFile file;
    if (const Status status = detail::open_for<Model>(file, bytes); !status.ok()) return status;
    if (!file.is_of_same_graph)
      return "the weight file was packed for other sizes of the inputs, or by another release";
    if (file.header.packed_key == 0)
      return "the weight file has no packed form: give `ingot weights` a --target";
    const std::span<const std::byte> packed = file.at(file.header.packed);
    if (file.header.packed_key != detail::packed_key<S> || packed.size() != layout.bytes)
      return "the weight file was packed for another processor, backend list or version of ingot";
    if (reinterpret_cast<std::uintptr_t>(packed.data()) % tensor_alignment != 0)
      return "the weight file must lie at a multiple of weight_file_alignment in memory";
    for (std::uint32_t index = 0; index < file.header.entry_count; ++index) {
      const detail::WeightEntry entry = file.entry(index);
      for (int port = 0; port < Records::port_count; ++port) {
        if (static_cast<int>(entry.tensor) == port_tensors[port])
          ports_[port] = {entry.scale, entry.zero_point};
      }
    }
    bytes_ = packed.data();
    ++loads_;
    return {};
  }

  [[nodiscard]] bool loaded() const { return loads_ != 0; }

 private:
  friend struct detail::WeightAccess;

  static constexpr auto port_tensors = [] {
    std::array<int, Records::port_count> tensors{};
    for (int port = 0; port < Records::port_count; ++port) tensors[port] = Records::port_tensor(port);
    return tensors;
  }();

  const std::byte* bytes_ = nullptr;
  Quantization ports_[Records::port_count + 1] = {};
  std::uint32_t loads_ = 0;
};

}  // namespace ingot::inline INGOT_ISA
