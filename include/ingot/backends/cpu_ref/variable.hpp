// Variables on CpuRef.
#pragma once

#include <cstring>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/variable.hpp"

namespace ingot::inline INGOT_ISA {

template <class TensorType>
struct Implementation<CpuRef, Variable<TensorType>> {
  template <class S>
  struct For : Workload {
    using T = Storage<S::output().type>;
    static constexpr const char* kernel = "copy";
    static constexpr std::size_t state_bytes = S::output().bytes();

    static constexpr int quantized_states = is_quantized(S::output().type) ? 1 : 0;

    static constexpr T zero(const OperandNumbers& numbers) {
      return static_cast<T>(numbers.output().zero_point);
    }
    static constexpr float scale(const OperandNumbers& numbers) { return numbers.output().scale; }
    using Tables = std::tuple<Table<&zero>, Table<&scale>>;

    static void reset(const auto& arguments) {
      if constexpr (S::input_count > 0) {
        std::memcpy(arguments.state, arguments.input(), state_bytes);
      } else {
        for (std::size_t at = 0; at < state_bytes; at += sizeof(T))
          std::memcpy(arguments.state + at, arguments.table(), sizeof(T));
      }
    }
    static void each_quantized_state(const auto& arguments, auto visit) {
      visit(std::span(reinterpret_cast<T*>(arguments.state), state_bytes / sizeof(T)),
            Quantization{*arguments.template table<1>(), *arguments.table()});
    }
    static void run(const auto& arguments) { std::memcpy(arguments.output(), arguments.state, state_bytes); }
  };
};

template <>
struct Implementation<CpuRef, Assign> {
  template <class S>
  struct For : Workload {
    static constexpr const char* kernel = "copy";
    static constexpr bool borrows_state = true;

    static void run(const auto& arguments) {
      std::memcpy(arguments.state, arguments.inputs[1], S::input(1).bytes());
      *arguments.output() = true;
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
