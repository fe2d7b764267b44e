// Checks CpuAcc, or with INGOT_TEST_GPU GpuAcc, against CpuRef on any graph, with seeded weights, scales and
// inputs.
#pragma once

#include <ingot/ingot.hpp>
#include <memory>
#include <string>
#include <vector>

#include "support/in_parts.hpp"

#if defined(INGOT_TEST_GPU)
#include "support/on_gpu.hpp"
#endif

namespace ingot::test {

// Seeded choices in constant expressions, for shapes.
class Dice {
 public:
  constexpr explicit Dice(int seed) : state_(0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(seed + 1)) {}

  constexpr int between(int low, int high) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return low + static_cast<int>((state_ >> 33) % static_cast<std::uint64_t>(high - low + 1));
  }
  template <class T>
  constexpr T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::uint64_t state_;
};

using Bytes = std::vector<std::byte>;

// An int32_t input whose name starts with "length" gets numbers from 1 to this.
inline constexpr int longest_length = 70;

// Loads the numbers into one backend's network, and runs it on the inputs.
using Runner = std::vector<Bytes> (*)(std::span<const Numbers>, const std::vector<Bytes>&);

enum class FloatMatch : std::uint8_t { close, same_bits };

// `runners` starts with the reference.
void compare_runners(const detail::GraphView& graph, std::initializer_list<Runner> runners,
                     FloatMatch match = FloatMatch::close);

// One network and its weights, behind plain types. What each test case instantiates must stay small, because
// there are hundreds of them.
struct AnyNetwork {
  std::size_t bytes;
  Status (*load)(void* memory, std::span<const Numbers> numbers);
  Status (*prepare)(void* memory, std::span<std::byte>* inputs, std::span<const std::byte>* outputs);
  Status (*run)(void* memory);
  void (*destroy)(void* memory);
  int output_count;
  bool has_state;
};

// Returns nothing if the numbers are refused, or if the run fails.
std::vector<Bytes> run_any(const AnyNetwork& network, std::span<const Numbers> numbers,
                           const std::vector<Bytes>& inputs);

template <class Net, class Packed, auto... Options>
struct Loaded {
  Packed weights;
  Net net{weights};

  static Loaded& at(void* memory) { return *static_cast<Loaded*>(memory); }
  static Status load(void* memory, std::span<const Numbers> numbers) {
    return (new (memory) Loaded)->weights.load(numbers);
  }
  static Status prepare(void* memory, std::span<std::byte>* inputs, std::span<const std::byte>* outputs) {
    at(memory).find_ports(inputs, outputs, std::make_integer_sequence<int, Net::input_count>{},
                          std::make_integer_sequence<int, Net::output_count>{});
    return at(memory).net.prepare(Options()...);
  }
  static Status run(void* memory) { return at(memory).net.run(); }
  static void destroy(void* memory) { at(memory).~Loaded(); }

  template <int... In, int... Out>
  void find_ports(std::span<std::byte>* inputs, std::span<const std::byte>* outputs,
                  std::integer_sequence<int, In...> /*inputs*/,
                  std::integer_sequence<int, Out...> /*outputs*/) {
    ((inputs[In] = {reinterpret_cast<std::byte*>(net.template input<In>().data()),
                    Net::template input_info<In>.bytes()}),
     ...);
    ((outputs[Out] = {reinterpret_cast<const std::byte*>(net.template output<Out>().data()),
                      Net::template output_info<Out>.bytes()}),
     ...);
  }
};

template <class Net, class Packed, auto... Options>
std::vector<Bytes> run_network(std::span<const Numbers> numbers, const std::vector<Bytes>& inputs) {
  using Own = Loaded<Net, Packed, Options...>;
  static_assert(alignof(Own) <= 64);
  static constexpr AnyNetwork network{sizeof(Own),  Own::load,         Own::prepare,        Own::run,
                                      Own::destroy, Net::output_count, Net::state_bytes > 0};
  return run_any(network, numbers, inputs);
}

// ReuseInputs lets a first layer overlap its input, as it would further into a model.
template <class Model, class List, auto... Options>
inline constexpr Runner run_on =
    &run_network<Network<Model, List, Loadable, ReuseInputs>, Weights<Model, List>, Options...>;
template <class Model, class List, class... Policies>
inline constexpr Runner run_with =
    &run_network<Network<Model, List, Loadable, ReuseInputs, Policies...>, Weights<Model, List>>;

#if defined(INGOT_TEST_GPU)
using Tested = GpuAcc;
template <class Model, class... Rest>
inline constexpr Runner run_on_tested = run_on<Model, Backends<Tested, Rest...>, &options_on_gpu>;
#else
using Tested = CpuAcc;
template <class Model, class... Rest>
inline constexpr Runner run_on_tested = run_on<Model, Backends<Tested, Rest...>>;
#endif

// Whether the tested backend has a kernel of its own for any step. If not, CpuRef would meet itself.
bool has_tuned_kernel(std::span<const StepInfo> steps);
void expect_tuned_kernel(const detail::GraphView& graph, std::span<const StepInfo> steps, bool expected);

template <class Model, class... Rest>
inline constexpr auto tested_steps =
    Network<Model, Backends<Tested, Rest...>, Loadable, ReuseInputs>::steps();

// Parts, pipelines and threads change no bit of CpuAcc's results.
template <class Model, class... Rest>
void check_in_parts() {
#if !defined(INGOT_TEST_LINT)
  using List = Backends<CpuAcc, Rest...>;
  compare_runners(
      detail::Lowered<Model>::graph,
      {run_on<Model, Backends<InParts, Rest...>>, run_with<Model, List, RowByRow>,
       run_with<Model, List, Threads<3, Backwards>>, run_with<Model, List, RowByRow, Threads<2, Backwards>>},
      FloatMatch::same_bits);
#endif
}

// `Rest` are the backends for the layers that the tested one refuses.
template <class Model, class... Rest>
void check_against_reference() {
#if defined(INGOT_TEST_LINT)  // scripts/lint.sh sees the kernels instantiated by one file, not by each
#elif defined(INGOT_TEST_GPU)
  expect_tuned_kernel(detail::Lowered<Model>::graph, tested_steps<Model, Rest...>, true);
  compare_runners(detail::Lowered<Model>::graph,
                  {run_on<Model, Backends<CpuRef>>, run_on_tested<Model, Rest...>});
#else
  expect_tuned_kernel(detail::Lowered<Model>::graph, tested_steps<Model, Rest...>, true);
  compare_runners(detail::Lowered<Model>::graph,
                  {run_on<Model, Backends<CpuRef>>, run_on_tested<Model, Rest...>,
                   run_on<Model, Backends<Guarded, Rest...>>});
#if defined(INGOT_TEST_PARTS)  // it compiles every kernel a second time
  check_in_parts<Model, Rest...>();
#endif
#endif
}

#if defined(INGOT_TEST_GPU)
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif
#if defined(INGOT_SIMD)
inline constexpr bool has_vectors = true;
#else
inline constexpr bool has_vectors = false;
#endif

// For the forms that only some families have a kernel for. The others must say that they use CpuRef's loop.
// `Rest` are the backends for a form that those others refuse.
template <bool IsTuned, class Model, class... Rest>
void check_where_tuned() {
  if constexpr (IsTuned)
    check_against_reference<Model>();
  else
    expect_tuned_kernel(detail::Lowered<Model>::graph, tested_steps<Model, Rest...>, false);
}

// Checks `Case<T, seed>` for `Count` seeds from `First`.
template <template <class, int> class Case, class T, int First, int Count>
void sweep() {
  []<int... Seed>(std::integer_sequence<int, Seed...>) {
    (check_against_reference<Case<T, First + Seed>>(), ...);
  }(std::make_integer_sequence<int, Count>{});
}

// The nodes of each step on CpuAcc, as "conv+relu pool".
template <class Model, class... Policies>
std::string steps_of() {
  std::string text;
  for (const StepInfo& step : Network<Model, Backends<CpuAcc>, Loadable, Policies...>::steps()) {
    for (const LayerInfo& layer : step.layers) {
      if (!text.empty()) text += &layer == step.layers.data() ? ' ' : '+';
      text += layer.node;
    }
  }
  return text;
}

template <class T>
using WeightsFor = std::conditional_t<std::is_same_v<T, float>, float, QSymmS8>;
template <class T>
using BiasFor =
    std::conditional_t<std::is_same_v<T, float>, float,
                       std::conditional_t<std::is_same_v<T, QSymmS16>, std::int64_t, std::int32_t>>;

}  // namespace ingot::test
