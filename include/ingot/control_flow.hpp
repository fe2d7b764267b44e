// If, Loop, Scan and Require on the CPU backends. A loop's body is a Network of its own, whose arena is the
// scratch.
#pragma once

#include <cstring>
#include <new>

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/common/copy.hpp"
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
      (__builtin_memcpy(arguments.outputs[I], arguments.inputs[I], S::input(I).bytes()), ...);
      while (*arguments.output()) {
        (__builtin_memcpy(body.template input<I>().data(), arguments.outputs[I], S::input(I).bytes()), ...);
        if (const Status status = body.run(); !status.ok()) return status;
        (__builtin_memcpy(arguments.outputs[I], body.template output<I>().data(), S::input(I).bytes()), ...);
      }
      return {};
    }
    static Status run(const auto& arguments) {
      return run(arguments, std::make_integer_sequence<int, S::input_count>{});
    }
  };
};

template <class Body, int States, class List>
struct Scanning {
  template <class S>
  struct For : Workload {
    using Net = Network<Body, List, ReuseInputs, SharedArena>;
    static constexpr bool has_length = S::input(S::input_count - 1).shape.rank == 0;
    static_assert(Net::input_count + has_length == S::input_count && Net::output_count == S::output_count &&
                      Net::state_bytes == 0,
                  "a Scan's body has the layer's inputs and outputs, and no state");
    static constexpr const char* kernel = "loop";
    static constexpr std::size_t scratch_bytes = Net::arena_bytes;
    static constexpr int steps = S::input(States).shape[0];

    // Returns the part of one of the layer's tensors that the body has in a step, as `Own`.
    template <int Index, TensorInfo Whole, TensorInfo Own, class T>
    static T* part(T* tensor, int step) {
      static_assert(
          Whole.type == Own.type &&
              Whole.shape.elements() == Own.shape.elements() * (Index < States ? 1 : steps),
          "a Scan's body must keep its states' types and sizes, and have one step of each sequence");
      return tensor + (Index < States ? 0 : step * Own.shape.elements());
    }

    static Status run(const auto& arguments) {
      Net body(*::new (arguments.scratch) ArenaFor<Net>);
      repeat<States>([&](auto i) {
        copy_run<S::input(i).shape.elements()>(arguments.template input<i>(), arguments.template output<i>());
      });
      int length = steps;
      if constexpr (has_length) length = min<int>(*arguments.template input<Net::input_count>(), steps);
      for (int step = 0; step < length; ++step) {
        repeat<Net::input_count>([&](auto i) {
          constexpr TensorInfo own = Net::template input_info<i>;
          const auto* from = arguments.template input<i>();
          if constexpr (i < States) from = arguments.template output<i>();
          copy_run<own.shape.elements()>(part<i, S::input(i), own>(from, step),
                                         body.template input<i>().data());
        });
        if (const Status status = body.run(); !status.ok()) return status;
        repeat<S::output_count>([&](auto i) {
          constexpr TensorInfo own = Net::template output_info<i>;
          copy_run<own.shape.elements()>(body.template output<i>().data(),
                                         part<i, S::output(i), own>(arguments.template output<i>(), step));
        });
      }
      return {};
    }
  };
};

}  // namespace detail

template <class Body, int States, class... Collected>
struct Implementation<CpuRef, Scan<Body, States, Collected...>>
    : detail::Scanning<Body, States, Backends<CpuRef>> {};
template <class Body, int States, class... Collected>
struct Implementation<CpuAcc, Scan<Body, States, Collected...>>
    : detail::Scanning<Body, States, Backends<CpuAcc, CpuRef>> {};

template <class Body, int Count>
struct Implementation<CpuRef, Loop<Body, Count>> : detail::Looping<Body, Backends<CpuRef>> {};
template <class Body, int Count>
struct Implementation<CpuAcc, Loop<Body, Count>> : detail::Looping<Body, Backends<CpuAcc, CpuRef>> {};

template <>
struct Implementation<CpuRef, If> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      __builtin_memmove(arguments.output(), arguments.inputs[*arguments.input() ? 1 : 2],
                        S::output().bytes());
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
      __builtin_memmove(arguments.output(), arguments.input(), S::input().bytes());
      return holds ? "" : Require::failure;
    }
  };
};
template <>
struct Implementation<CpuAcc, Require> : Implementation<CpuRef, Require> {};

}  // namespace ingot::inline INGOT_ISA
