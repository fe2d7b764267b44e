// If, Loop and Require on the CPU backends. A loop's body is a Network of its own, whose arena is the
// scratch.
#pragma once

#include <cstring>
#include <new>

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/control.hpp"
#include "ingot/runtime/network.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class Body, class List>
struct Looping {
  template <class S>
  struct For : Workload {
    using Net = Network<Body, List, ReuseInputs, SharedArena>;
    static_assert(Net::input_count == S::input_count && Net::output_count == S::input_count &&
                      Net::state_bytes == 0,
                  "a Loop's body takes and gives all its values, and has no state");
    static constexpr const char* kernel = "loop";
    static constexpr std::size_t scratch_bytes = Net::arena_bytes;

    template <int... I>
    static Status run(const auto& arguments, std::integer_sequence<int, I...> /*values*/) {
      static_assert(
          ((Net::template input_info<I> == S::input(I) && Net::template output_info<I> == S::input(I)) &&
           ...),
          "a Loop's values must keep their types and shapes");
      Net body(*::new (arguments.scratch) ArenaFor<Net>);
      (std::memcpy(arguments.outputs[I], arguments.inputs[I], S::input(I).bytes()), ...);
      while (*arguments.output()) {
        (std::memcpy(body.template input<I>().data(), arguments.outputs[I], S::input(I).bytes()), ...);
        if (const Status status = body.run(); !status.ok()) return status;
        (std::memcpy(arguments.outputs[I], body.template output<I>().data(), S::input(I).bytes()), ...);
      }
      return {};
    }
    static Status run(const auto& arguments) {
      return run(arguments, std::make_integer_sequence<int, S::input_count>{});
    }
  };
};

}  // namespace detail

template <class Body, int Count>
struct Implementation<CpuRef, Loop<Body, Count>> : detail::Looping<Body, Backends<CpuRef>> {};
template <class Body, int Count>
struct Implementation<CpuAcc, Loop<Body, Count>> : detail::Looping<Body, Backends<CpuAcc, CpuRef>> {};

template <>
struct Implementation<CpuRef, If> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      std::memmove(arguments.output(), arguments.inputs[*arguments.input() ? 1 : 2], S::output().bytes());
    }
  };
};
template <>
struct Implementation<CpuAcc, If> : Implementation<CpuRef, If> {};

template <>
struct Implementation<CpuRef, Require> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static Status run(const auto& arguments) {
      const bool holds = *arguments.template input<1>();
      std::memmove(arguments.output(), arguments.input(), S::input().bytes());
      return holds ? "" : "the inputs ask for a shape, a branch or a value that this model was not built for";
    }
  };
};
template <>
struct Implementation<CpuAcc, Require> : Implementation<CpuRef, Require> {};

}  // namespace ingot::inline INGOT_ISA
