// What a backend provides for a layer, and what the runtime hands to it. See docs/extending.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "ingot/core/layer.hpp"
#include "ingot/core/plan.hpp"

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

namespace detail {
inline constexpr int max_fused_layers = 8;
}  // namespace detail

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
// table. `Make(numbers)` or `Make(numbers, index)` gives one element. `Cost` is about how many loop rounds
// that takes, and decides how many elements one constant expression computes.
template <auto Make, int Count = 1, int Cost = 1>
struct Table {
  using Element = decltype(detail::result_type(Make));
  static constexpr const char* name = "";
  static constexpr int part = 0;
  static constexpr int count = Count;
  static constexpr int cost = Cost;
  static constexpr int item_elements = 1;
  static constexpr int alignment = alignof(Element);

  static constexpr int used(const detail::Statistics& /*statistics*/) { return Count; }
  static constexpr void fill(const OperandNumbers& numbers, const detail::Measurements& /*measured*/,
                             int first, int items, Element* elements) {
    for (int i = 0; i < items; ++i) {
      if constexpr (requires { Make(numbers, i); })
        elements[i] = Make(numbers, first + i);
      else
        elements[i] = Make(numbers);
    }
  }
};

namespace detail {

// The tables of a built-in workload. A std::tuple does the same, but compilers take long to complete one.
template <class... T>
struct TableList {};

// A workload that looks at its weights before it packs them. Where they are fixed,
// `Specialized<statistics>::run` replaces its own `run`.
template <class Work>
concept Measures = Work::Notes::count > 0;

// Returns the place of a named table, or -1.
template <template <class...> class List, class... T>
constexpr int find_table(const List<T...>* /*tables*/, [[maybe_unused]] std::string_view name,
                         [[maybe_unused]] int part = 0) {
  const bool matches[] = {(name == T::name && part == T::part)..., true};
  int place = 0;
  while (!matches[place]) ++place;
  return place < static_cast<int>(sizeof...(T)) ? place : -1;
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA

template <class... T>
struct std::tuple_size<ingot::detail::TableList<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};
template <std::size_t Index, class... T>
struct std::tuple_element<Index, ingot::detail::TableList<T...>>
    : std::tuple_element<Index, std::tuple<T...>> {};

namespace ingot::inline INGOT_ISA {

// The defaults of what a workload declares. It adds `kernel` (a name) and `run(arguments)`, which
// returns a Status if some inputs can make it fail.
struct Workload {
  static constexpr std::size_t scratch_bytes = 0;
  // Kept between runs. The network's `reset` zeroes it, and then calls the `reset` below.
  static constexpr std::size_t state_bytes = 0;
  // How many arrays in the state have a scale. `each_quantized_state(arguments, visit)` then calls
  // `visit(span, quantization)` for each, so that they keep their real values when other weights are loaded.
  static constexpr int quantized_states = 0;
  // It gets the state of the step that gave input 0, and does not read that input.
  static constexpr bool borrows_state = false;
  // Its only output is its state, which later steps then read where it lies.
  static constexpr bool output_is_state = false;
  // Bit i: output 0 may take the place of input i, where they are of one size.
  static constexpr std::uint64_t in_place = 0;
  // How far the only output may overlap input 0.
  static constexpr Overlap overlap{};
  // Bit i: constant input i is read by the tables only, so the program need not hold it.
  static constexpr std::uint64_t packed = 0;
  // The output is input 0's memory, and nothing runs.
  static constexpr bool is_view = false;
  // On a device: the session is asked after each run whether the step failed.
  static constexpr bool can_fail = false;
  using Tables = std::tuple<>;
  // Raise it whenever the contents of the tables change, so that weights that were packed before are refused.
  static constexpr int packing_version = 0;

  // It is always called, so one with other parameters does not compile.
  static void reset(const auto& /*arguments*/) {}
};

// Where one step's data lies during a run.
template <class Step, class Tables>
struct Arguments {
  const void* inputs[detail::max(Step::input_count, 1)];
  void* outputs[Step::output_count];
  const void* tables[detail::max<std::size_t>(std::tuple_size_v<Tables>, 1)];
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

namespace detail {

// Returns the table that the step's plan declared under this name, as the type that its kernel reads.
template <Name Id, class T = void, int Part = 0, class S, class Tables>
[[gnu::always_inline]] inline const T* table(const Arguments<S, Tables>& arguments) {
  constexpr int place = find_table(static_cast<const Tables*>(nullptr), Id.text, Part);
  static_assert(place >= 0, "the step's plan has no table of this name");
  return static_cast<const T*>(arguments.tables[place]);
}

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
