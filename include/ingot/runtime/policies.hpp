// The options that may follow a Network's backend list, in any order. See also Embedded, Loadable and Hooked.
#pragma once

#include <type_traits>

#include "ingot/passes/program.hpp"

namespace ingot::inline INGOT_ISA {

// The default: the inputs survive `run`, and the outputs last until the next one.
struct KeepInputs {};

// Saves RAM by sharing the inputs' memory: `run` uses up the inputs, and writing an input spoils the outputs.
struct ReuseInputs {};

// The inputs and outputs take no room in the arena: the kernels work on the buffers that `run` is given.
struct CallerBuffers {};

// The Network is constructed from an `Arena`, which must outlive it.
struct SharedArena {};

// The busiest buffers lie in `Region`, a static `Arena` that you place in fast RAM, and only the others in
// the arena.
template <auto& Region>
struct FastMemory {};

// The Network is constructed from a `WeightsInPlace`, of <ingot/weight_file.hpp>, which must outlive it.
struct InPlace {};
template <class Model, class BackendList>
class WeightsInPlace;

// Neighbouring steps run a few rows at a time wherever that saves RAM.
struct RowByRow {};

// One part of a step, as an executor gets it.
struct Task {
  void (*function)(const void* context, int index);
  const void* context;

  void operator()(int index) const { function(context, index); }
};

// <ingot/thread_pool.hpp> defines it.
template <int Count>
class ThreadPool;

// Large steps are cut into up to `Count` parts, which give the same bits as the whole. The Network holds an
// Executor, and calls `executor(count, task)`. That returns once `task(i)` has for each i below `count`.
template <int Count, class Executor = ThreadPool<Count>>
struct Threads {
  static_assert(Count >= 1, "Threads needs a count of 1 or more");
};

namespace detail {

template <class Wanted, class... Policies>
inline constexpr bool has_policy = (std::is_same_v<Wanted, Policies> || ...);

template <class... Policies>
struct FastRegionOf {
  static constexpr int given = 0;
  static constexpr std::size_t bytes = 0;
  static std::byte* start() { return nullptr; }
};
template <class First, class... Rest>
struct FastRegionOf<First, Rest...> : FastRegionOf<Rest...> {};
template <auto& Region, class... Rest>
struct FastRegionOf<FastMemory<Region>, Rest...> {
  static_assert(alignof(std::remove_reference_t<decltype(Region)>) >= tensor_alignment,
                "FastMemory takes an Arena");
  static constexpr int given = 1 + FastRegionOf<Rest...>::given;
  static constexpr std::size_t bytes = sizeof Region.bytes;
  static std::byte* start() { return Region.bytes; }
};

struct OneThread {};

template <class... Policies>
struct ThreadsOf {
  static constexpr int count = 1;
  static constexpr int given = 0;
  using Executor = OneThread;
};
template <class First, class... Rest>
struct ThreadsOf<First, Rest...> : ThreadsOf<Rest...> {};
template <int Count, class Chosen, class... Rest>
struct ThreadsOf<Threads<Count, Chosen>, Rest...> {
  static_assert(requires { sizeof(Chosen); }, "include <ingot/thread_pool.hpp>, or give Threads an executor");
  static constexpr int count = Count;
  static constexpr int given = 1 + ThreadsOf<Rest...>::given;
  using Executor = Chosen;
};

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
