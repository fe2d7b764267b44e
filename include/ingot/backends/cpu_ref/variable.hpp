// Variables on CpuRef.
#pragma once

#include <cstring>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/common/copy.hpp"
#include "ingot/layers/variable.hpp"

namespace ingot::inline INGOT_ISA {

template <class TensorType>
struct Implementation<CpuRef, Variable<TensorType>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::output().type>;
    static constexpr std::size_t state_bytes = detail::ref::Reference<S>::state_bytes;

    static void reset(const auto& arguments) {
      if constexpr (S::input_count > 0) {
        __builtin_memcpy(arguments.state, arguments.input(), state_bytes);
      } else {
        for (std::size_t at = 0; at < state_bytes; at += sizeof(T))
          __builtin_memcpy(arguments.state + at, detail::table<"zero">(arguments), sizeof(T));
      }
    }
    static void each_quantized_state(const auto& arguments, auto visit) {
      visit(std::span(reinterpret_cast<T*>(arguments.state), state_bytes / sizeof(T)),
            Quantization{*detail::table<"scale", float>(arguments), *detail::table<"zero", T>(arguments)});
    }
    static void run(const auto& arguments) {
      detail::copy_run<state_bytes>(arguments.state, reinterpret_cast<std::byte*>(arguments.output()));
    }
  };
};

template <>
struct Implementation<CpuRef, Assign> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::copy_run<S::input(1).bytes()>(static_cast<const std::byte*>(arguments.inputs[1]),
                                            arguments.state);
      *arguments.output() = true;
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
