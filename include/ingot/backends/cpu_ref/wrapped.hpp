// ChannelsFirst and Causal on a CPU backend: its own workload for the layer inside, on tensors in scratch.
#pragma once

#include <cstring>

#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/layers/wrapped.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class S>
constexpr auto inner_signature() {
  using Wrapper = typename S::template Layer<0>;
  const int ids[] = {0, 1, 2};
  auto signature = S::signature;
  const Inputs outer{S::signature.inputs, ids, S::input_count};
  signature.outputs[0] = Wrapper::infer_inner(outer).output;
  signature.inputs[0].shape = Wrapper::inner_input(outer);
  return signature;
}

// `Work` is the workload of the step `Inner`. Its scratch comes first, then its input and its output.
template <class S, class Inner, class Work, bool IsCausal>
struct WrappedWorkload : Work {
  static_assert(Work::state_bytes == 0 && !Work::is_view, "this layer cannot be wrapped");
  using T = Storage<S::input().type>;
  static constexpr std::size_t input_at = round_up<std::size_t>(Work::scratch_bytes, tensor_alignment);
  static constexpr std::size_t output_at =
      input_at + round_up<std::size_t>(Inner::input().bytes(), tensor_alignment);

  static constexpr std::size_t scratch_bytes = output_at + (IsCausal ? 0 : S::output().bytes());
  static constexpr std::size_t state_bytes = Inner::input().bytes() - S::input().bytes();
  static constexpr int quantized_states = state_bytes > 0 && is_quantized(S::input().type) ? 1 : 0;
  static constexpr std::uint64_t in_place = 0;
  static constexpr Overlap overlap{};

  static constexpr T zero(const OperandNumbers& numbers) {
    return static_cast<T>(numbers.input().zero_point);
  }
  static constexpr float scale(const OperandNumbers& numbers) { return numbers.input().scale; }
  using InnerTables = typename Work::Tables;
  template <template <class...> class List, class... Inners>
  static TableList<Inners..., Table<&zero>, Table<&scale>> with_own_tables(List<Inners...>);
  using Tables = std::conditional_t<IsCausal, decltype(with_own_tables(InnerTables{})), InnerTables>;

  static void reset(const auto& arguments) {
    for (std::size_t at = 0; at < state_bytes; at += sizeof(T))
      __builtin_memcpy(arguments.state + at, arguments.tables[std::tuple_size_v<InnerTables>], sizeof(T));
  }

  static void each_quantized_state(const auto& arguments, auto visit) {
    constexpr int own = std::tuple_size_v<InnerTables>;
    visit(std::span(reinterpret_cast<T*>(arguments.state), state_bytes / sizeof(T)),
          Quantization{*arguments.template table<own + 1>(), *arguments.template table<own>()});
  }

  template <class Running = Work>
  static void run(const auto& arguments) {
    Arguments<Inner, InnerTables> inner{{}, {arguments.outputs[0]}, {}, arguments.scratch, nullptr};
    __builtin_memcpy(static_cast<void*>(inner.inputs), static_cast<const void*>(arguments.inputs),
                     sizeof inner.inputs);
    __builtin_memcpy(static_cast<void*>(inner.tables), static_cast<const void*>(arguments.tables),
                     sizeof inner.tables);
    std::byte* staged = arguments.scratch + input_at;
    inner.inputs[0] = staged;
    if constexpr (IsCausal) {
      constexpr std::size_t items = S::input().shape[0];
      constexpr std::size_t past = state_bytes / items;
      constexpr std::size_t fresh = S::input().bytes() / items;
      if constexpr (past > 0) ref::copy_rows(items, past, arguments.state, past, staged, past + fresh);
      ref::copy_rows(items, fresh, arguments.input(), fresh, staged + past, past + fresh);
      if constexpr (past > 0)
        ref::copy_rows(items, past, staged + fresh, past + fresh, arguments.state, past);
      Running::run(inner);
    } else {
      constexpr TransposeOptions to_last = channels_to_last(S::input().shape.rank);
      inner.outputs[0] = arguments.scratch + output_at;
      ref::walk(to_last.walk(S::input().shape), arguments.input(), reinterpret_cast<T*>(staged));
      Running::run(inner);
      ref::walk(to_last.inverse().walk(Inner::output().shape), inner.output(), arguments.output());
    }
  }

  template <Statistics Known>
  struct Specialized {
    static void run(const auto& arguments) {
      WrappedWorkload::run<typename Work::template Specialized<Known>>(arguments);
    }
  };
};

template <class Backend, class Wrapper, class Layer>
struct WrappedImplementation {
  using Own = Implementation<Backend, Layer>;

  static constexpr Status claim([[maybe_unused]] const NodeView& node) {
    if constexpr (requires { typename Own::Missing; }) {
      return "it has no kernel for this layer";
    } else if constexpr (requires { Own::claim(node); }) {
      const typename Wrapper::InnerInputs inner(node.inputs);
      return Own::claim(
          {traits(Wrapper::rules), inner.view(), Wrapper::infer_inner(node.inputs).output, node.constants});
    } else {
      return {};
    }
  }

  template <class S>
  struct Inside {
    using Inner = Step<inner_signature<S>(), Layer>;
    using Type =
        WrappedWorkload<S, Inner, typename Own::template For<Inner>, std::is_same_v<Wrapper, Causal<Layer>>>;
  };
  template <class S>
  using For = typename Inside<S>::Type;
};

}  // namespace ingot::inline INGOT_ISA::detail
