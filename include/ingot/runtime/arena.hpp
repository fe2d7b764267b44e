// The memory that an inference works in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// Networks with the SharedArena policy may take turns in one. Nothing that they keep lies in it.
template <std::size_t Bytes>
struct alignas(tensor_alignment) Arena {
  std::byte bytes[Bytes];
};

// Large enough for each of these Network types.
template <class... Nets>
using ArenaFor = Arena<std::max({std::size_t{1}, Nets::host_arena_bytes...})>;

namespace detail {

template <std::size_t Needed>
struct ArenaReference {
  std::byte* bytes;

  template <std::size_t Bytes>
  constexpr explicit ArenaReference(Arena<Bytes>& arena) : bytes(arena.bytes) {
    static_assert(Bytes >= Needed, "the Arena is smaller than this Network's arena_bytes");
  }
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
