// Tells one build's packed weights from another's.
#pragma once

#include <array>
#include <bit>

#include "ingot/passes/schedule.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A digest of the code that packs weights and reads them. tests/python/test_docs.py keeps it true.
inline constexpr std::uint64_t packing_stamp = 0xaf1f4cf496e466eb;

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t number) {
  return fingerprint({std::bit_cast<std::array<char, 8>>(number).data(), 8}, hash);
}

template <class S, int Index>
inline constexpr std::uint64_t step_key = []<class... T>(const std::tuple<T...>* /*tables*/) {
  using Here = typename S::template At<Index>;
  std::uint64_t key = fingerprint(kernel_name<typename Here::Work>(), hash_name(Here::Backend::name));
  ((key = mixed(mixed(key, sizeof(typename T::Element)), T::count)), ...);
  return mixed(mixed(key, Here::Work::packed), Here::record.first_output);
}(static_cast<const typename S::template At<Index>::Work::Tables*>(nullptr));

template <class S, int... Index>
constexpr std::uint64_t packed_key_of(std::integer_sequence<int, Index...> /*steps*/) {
  std::uint64_t key = mixed(hash_name(instruction_set), packing_stamp);
  for (const std::uint64_t own : {key, step_key<S, Index>...}) key = mixed(key, own);
  return key;
}

template <class Model, class BackendList, class S = Schedule<Model, BackendList>>
inline constexpr std::uint64_t packed_key = packed_key_of<S>(typename S::StepIndices{});

}  // namespace ingot::inline INGOT_ISA::detail
