// What a backend provides for a layer, and what the runtime hands to it. See docs/extending.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "ingot/core/layer.hpp"
#include "ingot/core/overlap.hpp"
#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA {

// Specialize this to run `Layer` on `Backend`.
template <class Backend, class Layer>
struct Implementation {
  struct Missing;
};

// A node, as a backend sees it when it decides whether to take or fuse it.
struct NodeView {
  Traits traits{};
  Inputs inputs{};
  TensorInfo output{};          // the first one
  std::uint64_t constants = 0;  // bit i: input i is a Constant

  [[nodiscard]] constexpr bool is_constant(int input) const { return ((constants >> input) & 1) != 0; }
};

// The tensors of a step. Its inputs are those of all its layers in order, the values that pass from
// one layer to the next included: those have a quantization, but no memory.
template <int InputCount, int OutputCount, int LayerCount>
struct Signature {
  static constexpr int input_count = InputCount;
  TensorInfo inputs[detail::max(InputCount, 1)];
  TensorInfo outputs[OutputCount];  // the last layer's
  int first_input[LayerCount];
  int chained_input[LayerCount];  // the input that the layer before computes; -1 for the first layer
  Padding border;                 // zeros around input 0, from a Pad that was folded in
};

// One layer, or several that a backend fused. It holds no names, so equal steps share their code.
template <auto Tensors, class... Layers>
struct Step {
  static constexpr auto signature = Tensors;
  static constexpr int input_count = decltype(Tensors)::input_count;
  static constexpr int output_count = std::extent_v<decltype(Tensors.outputs)>;
  static constexpr int layer_count = sizeof...(Layers);
  static constexpr Traits traits[layer_count] = {detail::traits(detail::rules_of<Layers>())...};

  template <int I>
  using Layer = std::tuple_element_t<I, std::tuple<Layers...>>;

  static constexpr TensorInfo input(int index = 0) { return Tensors.inputs[index]; }
  static constexpr TensorInfo output(int index = 0) { return Tensors.outputs[index]; }

  // The number of inputs that the first layer has.
  static constexpr int own_inputs() {
    if constexpr (layer_count > 1)
      return Tensors.first_input[1];
    else
      return input_count;
  }

  // The quantization of what `layer` computes.
  static constexpr Quantization result(const OperandNumbers& numbers, int layer) {
    return layer + 1 < layer_count ? numbers.input(Tensors.chained_input[layer + 1]) : numbers.output();
  }
};

namespace detail {

template <class Result, class... Parameters>
Result result_type(Result (*function)(Parameters...));

}  // namespace detail

// An array that a workload derives from the model's numbers: packed weights, multipliers, a lookup
// table. `Make(numbers)`, `Make(numbers, index)` or `Make(numbers, index, findings)` gives one element.
// `Cost` is about how many loop rounds that takes, and decides how many elements one constant expression
// computes. `Used(findings)`, if given, is how many of the `Count` elements these numbers need.
template <auto Make, int Count = 1, int Cost = 1, auto Used = nullptr>
struct Table {
  static constexpr int count = Count;
  static constexpr int cost = Cost;

  static constexpr int used([[maybe_unused]] const auto& findings) {
    if constexpr (std::is_null_pointer_v<decltype(Used)>)
      return Count;
    else
      return Used(findings);
  }

  static constexpr auto make(const OperandNumbers& numbers, [[maybe_unused]] int index,
                             [[maybe_unused]] const auto& findings) {
    if constexpr (requires { Make(numbers, index, findings); })
      return Make(numbers, index, findings);
    else if constexpr (requires { Make(numbers, index); })
      return Make(numbers, index);
    else
      return Make(numbers);
  }
  using Element = decltype(detail::result_type(Make));
};

namespace detail {

template <bool Wanted, class... T>
using TablesIf = std::conditional_t<Wanted, std::tuple<T...>, std::tuple<>>;

// A workload may look at its numbers before it packs them. It declares `Survey`, a Table that is never
// stored, and `conclude(numbers, survey)`, whose result its tables get as `findings`. With Embedded
// weights, `Knowing<findings.facts>::run` then replaces its own `run`.
template <class Work>
concept Surveys = requires { typename Work::Survey; };

struct NoFindings {};

}  // namespace detail

// The defaults of what a workload declares. It adds `kernel` (a name) and `run(arguments)`, which
// returns a Status if some inputs can make it fail.
struct Workload {
  static constexpr std::size_t scratch_bytes = 0;
  // Kept between runs. `reset` zeroes it, then calls the workload's own `reset(arguments)` if any.
  static constexpr std::size_t state_bytes = 0;
  // How many arrays in the state have a scale. `each_quantized_state(arguments, visit)` then calls
  // `visit(span, quantization)` for each, so that they keep their real values when other weights are loaded.
  static constexpr int quantized_states = 0;
  // It gets the state of the step that gave input 0, and does not read that input.
  static constexpr bool borrows_state = false;
  // Bit i: output 0 may take the place of input i, where they are of one size.
  static constexpr std::uint64_t in_place = 0;
  // Of output 0, the only one, and input 0.
  static constexpr Overlap overlap{};
  // Bit i: constant input i is read by the tables only, so the program need not hold it.
  static constexpr std::uint64_t packed = 0;
  // The output is input 0's memory, and nothing runs.
  static constexpr bool is_view = false;
  using Tables = std::tuple<>;
};

// Where one step's data lies during a run.
template <class Step, class Tables>
struct Arguments {
  const void* inputs[detail::max(Step::input_count, 1)];
  void* outputs[Step::output_count];
  const void* tables[std::tuple_size_v<Tables> + 1];
  std::byte* scratch;
  std::byte* state;

  template <int I = 0>
  [[nodiscard]] auto* input() const {
    return static_cast<const Storage<Step::input(I).type>*>(inputs[I]);
  }
  template <int I = 0>
  [[nodiscard]] auto* output() const {
    return static_cast<Storage<Step::output(I).type>*>(outputs[I]);
  }
  template <int I = 0>
  [[nodiscard]] auto* table() const {
    return static_cast<const typename std::tuple_element_t<I, Tables>::Element*>(tables[I]);
  }
};

}  // namespace ingot::inline INGOT_ISA
