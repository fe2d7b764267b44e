// A model made ready to run.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "ingot/runtime/ports.hpp"
#include "ingot/runtime/step_runner.hpp"

namespace ingot::inline INGOT_ISA {
// It holds all the RAM that an inference needs, apart from a little stack, and refers to weights that
// it never changes. Copies are independent of each other.
template <class Model, class BackendList, class... Policies>
class Network
    : private detail::StepRunner<typename detail::Configuration<Model, BackendList, Policies...>::Complete> {
  using Config = detail::Configuration<Model, BackendList, Policies...>;
  using Base = detail::StepRunner<Config>;
  using S = typename Config::S;
  using Records = typename Config::Records;
  using Layout = typename Config::Layout;
  using Loaded = typename Config::Loaded;
  using Source = typename Config::Source;
  using Hooks = typename Config::Hooks;
  using Session = typename Config::Session;
  using Threading = typename Config::Threading;
  template <class Policy>
  static constexpr bool has = Config::template has<Policy>;
  static constexpr bool embedded = Config::embedded;

  template <int TensorId>
  static constexpr TensorInfo info = Records::graph.tensors[TensorId];

  template <int Index>
  static constexpr int input_tensor() {
    static_assert(Index >= 0 && Index < S::size.inputs, "the graph has no input with this index");
    return Records::input_tensor(detail::clamp(Index, 0, S::size.inputs));
  }
  template <int Index>
  static constexpr int output_tensor() {
    static_assert(!Source::usable || (Index >= 0 && Index < S::size.outputs),
                  "the graph has no output with this index");
    return Records::output_tensor(detail::clamp(Index, 0, S::size.outputs));
  }

 public:
  static constexpr int input_count = S::size.inputs;
  static constexpr int output_count = S::size.outputs;
  static constexpr int step_count = S::steps.count;
  static constexpr std::size_t host_arena_bytes = Layout::plan.bytes;
  static constexpr std::size_t device_arena_bytes = Layout::device_plan.bytes;
  // An arena of this size serves on either side.
  static constexpr std::size_t arena_bytes = detail::max(host_arena_bytes, device_arena_bytes);
  static constexpr std::size_t state_bytes = Layout::lives.state_bytes;
  static constexpr bool uses_device = Config::uses_device;

  template <Name Label>
  static constexpr int input_index = detail::PortNamed<Records, detail::NodeKind::input, Label>::index;
  template <Name Label>
  static constexpr int output_index = detail::PortNamed<Records, detail::NodeKind::output, Label>::index;

  template <int Index>
  static constexpr TensorInfo input_info = info<input_tensor<Index>()>;
  template <int Index>
  static constexpr TensorInfo output_info = info<output_tensor<Index>()>;

  static constexpr std::array<StepInfo, step_count> steps() { return describe(typename S::StepIndices{}); }
  static constexpr const NetworkInfo& network_info() { return detail::Vertices<S>::info; }
  static constexpr std::span<const BorderCopy> border_copies() {
    if constexpr (uses_device) {
      const auto& list = detail::border_copies_of<S, Layout>;
      return {list.copies, list.size};
    } else {
      return {};
    }
  }

  constexpr Network() noexcept
    requires(embedded && !has<SharedArena>)
  {
    if constexpr (state_bytes > 0) reset();
  }
  constexpr explicit Network(const Loaded& weights)
    requires(!embedded && !has<SharedArena>)
      : Base(Source(weights)) {
    if constexpr (state_bytes > 0) reset();
  }
  template <std::size_t Bytes>
  constexpr explicit Network(Arena<Bytes>& arena)
    requires(embedded && has<SharedArena>)
      : Base(Source{}, typename Base::OwnArena(arena)) {
    if constexpr (state_bytes > 0) reset();
  }
  template <std::size_t Bytes>
  constexpr Network(const Loaded& weights, Arena<Bytes>& arena)
    requires(!embedded && has<SharedArena>)
      : Base(Source(weights), typename Base::OwnArena(arena)) {
    if constexpr (state_bytes > 0) reset();
  }
  explicit Network(const Loaded&&, auto&...)
    requires(!embedded)
  = delete;

  // A std::span of fixed size over the input's elements.
  template <int Index>
  [[nodiscard]] auto input() {
    static_assert(!has<CallerBuffers> || Index < 0, "with CallerBuffers, give the inputs to `run`");
    using T = Storage<input_info<Index>.type>;
    constexpr auto size = static_cast<std::size_t>(input_info<Index>.shape.elements());
    return std::span<T, size>(static_cast<T*>(this->template writable<input_tensor<Index>()>()), size);
  }

  template <int Index>
  [[nodiscard]] auto output() const {
    static_assert(!has<CallerBuffers> || Index < 0, "with CallerBuffers, give `run` buffers for the outputs");
    using T = const Storage<output_info<Index>.type>;
    constexpr auto size = static_cast<std::size_t>(output_info<Index>.shape.elements());
    const void* place = this->template readable<output_tensor<Index>()>();
    if constexpr (Base::template is_copied<Index>)
      place = this->template buffer_at<Base::template copy_buffer<Index>>();
    return std::span<T, size>(static_cast<T*>(place), size);
  }

  template <int Index>
  [[nodiscard]] constexpr Quantization input_quantization() const {
    return this->weights_.template quantization<input_tensor<Index>()>();
  }
  template <int Index>
  [[nodiscard]] constexpr Quantization output_quantization() const {
    return this->weights_.template quantization<output_tensor<Index>()>();
  }

  template <Name Label>
  [[nodiscard]] auto input() {
    return input<input_index<Label>>();
  }
  template <Name Label>
  [[nodiscard]] auto output() const {
    return output<output_index<Label>>();
  }
  template <Name Label>
  [[nodiscard]] constexpr Quantization input_quantization() const {
    return input_quantization<input_index<Label>>();
  }
  template <Name Label>
  [[nodiscard]] constexpr Quantization output_quantization() const {
    return output_quantization<output_index<Label>>();
  }

  // With steps on a device, this must come before `run`, and again after Loadable weights change. It takes
  // that backend's options. Without such steps it does nothing.
  [[nodiscard]] Status prepare([[maybe_unused]] const auto&... options) {
    if constexpr (uses_device && Source::usable) {
      if (!this->weights_.loaded()) return "no weights are loaded";
      return this->prepare_device(
          {device_arena_bytes, border_copies(), Hooks::sees_device_time, Hooks::sees_outputs}, options...);
    } else {
      return {};
    }
  }

  [[nodiscard]] const Session& session() const
    requires uses_device
  {
    return this->device_.session;
  }

  // One inference. It fails if Loadable weights have not been loaded, on a length past its bound, an index
  // outside its tensor or an integer division by zero, or for a reason of a device's.
  Status run()
    requires(!has<CallerBuffers>)
  {
    return this->infer();
  }

  // The same, on a contiguous range of the caller's for each input and then for each output.
  template <class... Buffers>
    requires(sizeof...(Buffers) > 0)
  Status run(Buffers&&... buffers) {
    static_assert(sizeof...(Buffers) == input_count + output_count,
                  "`run` takes a buffer for each input and output");
    const auto list =
        detail::PortBuffers<Records>::of(std::index_sequence_for<Buffers...>{}, std::span(buffers)...);
    if (const Status status = list.check({this->arena_.bytes, host_arena_bytes},
                                         {Config::Fast::start(), Config::Fast::bytes}, has<CallerBuffers>);
        !status.ok())
      return status;
    return run_on(list.of_port, std::make_integer_sequence<int, input_count>{},
                  std::make_integer_sequence<int, output_count>{});
  }

  // Returns every layer's state to what it was at the start. Without weights, it waits for them.
  void reset() { this->reset_state(); }

  // All that one run leaves to the next, as plain bytes that may be copied and assigned.
  using State = detail::StateMemory<state_bytes, Layout::lives.quantized_states>;
  [[nodiscard]] State& state() {
    this->update_state();
    return this->state_;
  }
  [[nodiscard]] const State& state() const { return this->state_; }

  template <std::size_t Index = 0>
  [[nodiscard]] auto& hook() {
    return std::get<Index>(this->hooks_.hooks);
  }

  [[nodiscard]] auto& executor()
    requires(Threading::given > 0)
  {
    return this->executor_;
  }

 private:
  template <int... In, int... Out>
  Status run_on(const std::span<std::byte>* buffers, std::integer_sequence<int, In...> /*inputs*/,
                std::integer_sequence<int, Out...> /*outputs*/) {
    const auto copy = [](void* to, const void* from, std::size_t bytes) {
      if (to != from) __builtin_memcpy(to, from, bytes);
    };
    Status status;
    if constexpr (has<CallerBuffers>) {
      for (int port = 0; port < input_count + output_count; ++port)
        this->ports_.value[port] = buffers[port].data();
      status = this->infer();
    } else {
      (copy(input<In>().data(), buffers[In].data(), input_info<In>.bytes()), ...);
      status = run();
    }
    if (status.ok())
      (copy(buffers[input_count + Out].data(), this->template readable<output_tensor<Out>()>(),
            output_info<Out>.bytes()),
       ...);
    return status;
  }

  template <int... Index>
  static constexpr std::array<StepInfo, step_count> describe(std::integer_sequence<int, Index...> /*steps*/) {
    return {detail::StepDescription<S, Layout, Index>::info...};
  }
};

}  // namespace ingot::inline INGOT_ISA
