// A model made ready to run.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "ingot/core/inlining.hpp"
#include "ingot/passes/border_copies.hpp"
#include "ingot/passes/branches.hpp"
#include "ingot/runtime/arena.hpp"
#include "ingot/runtime/embedded.hpp"
#include "ingot/runtime/hooks.hpp"
#include "ingot/runtime/loadable.hpp"
#include "ingot/runtime/pipeline.hpp"
#include "ingot/runtime/policies.hpp"
#include "ingot/runtime/ports.hpp"
#include "ingot/runtime/state.hpp"
#include "ingot/runtime/step_info.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

// One copy of the code for all equal steps. The call also keeps type-based alias analysis from moving
// one step's accesses into another's, which may use the same bytes as another type.
template <class Work, class Args>
[[gnu::noinline]] auto invoke(const Args& arguments) {
  return Work::run(arguments);
}

// Keeps a failure, with the name of its node.
template <class Work, class Args>
INGOT_INLINE void invoke(const Args& arguments, [[maybe_unused]] const char* node,
                         [[maybe_unused]] Status& failure) {
  if constexpr (std::is_void_v<decltype(invoke<Work>(arguments))>)
    invoke<Work>(arguments);
  else if (const Status status = invoke<Work>(arguments); !status.ok())
    failure = {status.reason(), node};
}

// The workload that runs: with Embedded weights, one that has surveyed them knows what it found.
template <class Work, class Source, int Stage, bool IsEmbedded>
struct Informed {
  using Type = Work;
};
template <Surveys Work, class Source, int Stage>
struct Informed<Work, Source, Stage, true> {
  using Type = typename Work::template Knowing<Source::template facts<Stage>>;
};

// A Network's hold on a device, and which load of the weights it has there.
template <class Session>
struct DeviceState {
  Session session;
  std::uint32_t weights_version = 0;
};

// A member that takes no room unless it is wanted.
template <bool Wanted, class T>
struct Member {
  T value{};
};
template <class T>
struct Member<false, T> {};

}  // namespace detail

// It holds all the RAM that an inference needs, apart from a little stack, and refers to weights that
// it never changes. Copies are independent of each other.
template <class Model, class BackendList, class... Policies>
class Network {
  template <class Policy>
  static constexpr bool has = detail::has_policy<Policy, Policies...>;
  static constexpr bool embedded = !has<Loadable> && !has<InPlace>;
  using Threading = detail::ThreadsOf<Policies...>;
  static_assert(((detail::has_policy<Policies, Embedded, Loadable, InPlace, KeepInputs, ReuseInputs,
                                     CallerBuffers, SharedArena, RowByRow> ||
                  detail::is_hooked<Policies> || detail::ThreadsOf<Policies>::given > 0) &&
                 ...),
                "a policy must be Embedded, Loadable, InPlace, KeepInputs, ReuseInputs, CallerBuffers, "
                "SharedArena, RowByRow, Threads<...> or Hooked<...>");
  static_assert(!has<KeepInputs> || !has<ReuseInputs>, "choose KeepInputs or ReuseInputs, not both");
  static_assert(Threading::given <= 1, "give Threads once");
  static_assert(!has<RowByRow> || detail::Preferences<BackendList>::fuses,
                "choose RowByRow or Unfused, not both");
  static_assert(int{has<Embedded>} + int{has<Loadable>} + int{has<InPlace>} <= 1,
                "choose one of Embedded, Loadable and InPlace");
  static_assert((0 + ... + (detail::is_hooked<Policies> ? 1 : 0)) <= 1,
                "list all the hooks in one Hooked<...>");

  using S = detail::ProgramOf<Model, BackendList, Policies...>;
  using Fused = typename S::Fused;
  using Records = typename S::Records;
  using Layout = detail::MemoryLayout<S, !has<ReuseInputs>, has<CallerBuffers>>;
  using Branches = detail::Branches<S, Layout>;
  using Loaded =
      std::conditional_t<has<InPlace>, WeightsInPlace<Model, BackendList>, Weights<Model, BackendList>>;
  using Source = std::conditional_t<embedded, detail::EmbeddedWeights<Model, Fused>,
                                    detail::WeightAccess::Handle<Loaded>>;
  using Hooks = detail::HooksOf<S, Policies...>;
  using Device = detail::DeviceOf<BackendList>;
  using Session = typename Device::Session;
  static_assert(detail::Checked<Source>::reported);
  static_assert(detail::has_one_processor<Model>);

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
  static constexpr std::size_t arena_bytes = Layout::plan.bytes;
  static constexpr std::size_t state_bytes = Layout::lives.state_bytes;
  static constexpr bool uses_device = Device::template is_used<S>();
  static_assert(!uses_device || !has<CallerBuffers>,
                "with steps on a device, leave out CallerBuffers: `run` then copies");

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
      using Copies = detail::BorderCopies<S, Layout, Device>;
      return {Copies::list.copies, Copies::list.size};
    } else {
      return {};
    }
  }

  constexpr Network()
    requires(embedded && !has<SharedArena>)
  {
    if constexpr (state_bytes > 0) reset();
  }
  constexpr explicit Network(const Loaded& weights)
    requires(!embedded && !has<SharedArena>)
      : weights_(weights) {
    if constexpr (state_bytes > 0) reset();
  }
  template <std::size_t Bytes>
  constexpr explicit Network(Arena<Bytes>& arena)
    requires(embedded && has<SharedArena>)
      : arena_(arena) {
    if constexpr (state_bytes > 0) reset();
  }
  template <std::size_t Bytes>
  constexpr Network(const Loaded& weights, Arena<Bytes>& arena)
    requires(!embedded && has<SharedArena>)
      : arena_(arena), weights_(weights) {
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
    return std::span<T, size>(static_cast<T*>(writable<input_tensor<Index>()>()), size);
  }

  template <int Index>
  [[nodiscard]] auto output() const {
    static_assert(!has<CallerBuffers> || Index < 0, "with CallerBuffers, give `run` buffers for the outputs");
    using T = const Storage<output_info<Index>.type>;
    constexpr auto size = static_cast<std::size_t>(output_info<Index>.shape.elements());
    const void* place = readable<output_tensor<Index>()>();
    if constexpr (is_copied<Index>) place = arena_.bytes + copy_offset<Index>;
    return std::span<T, size>(static_cast<T*>(place), size);
  }

  template <int Index>
  [[nodiscard]] constexpr Quantization input_quantization() const {
    return weights_.template quantization<input_tensor<Index>()>();
  }
  template <int Index>
  [[nodiscard]] constexpr Quantization output_quantization() const {
    return weights_.template quantization<output_tensor<Index>()>();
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
      if (!weights_.loaded()) return "no weights are loaded";
      device_.weights_version = weights_.version();
      const auto plan = [this](auto& planner) { this->plan_steps(planner, typename S::StepIndices{}); };
      return device_.session.prepare({arena_.bytes, border_copies(), Hooks::sees_device_time}, plan,
                                     options...);
    } else {
      return {};
    }
  }

  [[nodiscard]] const Session& session() const
    requires uses_device
  {
    return device_.session;
  }

  // One inference. It fails if Loadable weights have not been loaded, on an index outside its tensor or an
  // integer division by zero, or for a reason of a device's.
  Status run()
    requires(!has<CallerBuffers>)
  {
    return infer();
  }

  // The same, on a contiguous range of the caller's for each input and then for each output.
  template <class... Buffers>
    requires(sizeof...(Buffers) > 0)
  Status run(Buffers&&... buffers) {
    static_assert(sizeof...(Buffers) == input_count + output_count,
                  "`run` takes a buffer for each input and output");
    const auto list =
        detail::PortBuffers<Records>::of(std::index_sequence_for<Buffers...>{}, std::span(buffers)...);
    if (const Status status = list.check({arena_.bytes, arena_bytes}, has<CallerBuffers>); !status.ok())
      return status;
    return run_on(list.of_port, std::make_integer_sequence<int, input_count>{},
                  std::make_integer_sequence<int, output_count>{});
  }

  // Returns every layer's state to what it was at the start. Without weights, it waits for them.
  void reset() {
    state_ = {};
    if constexpr (resets_late) {
      reset_is_due_.value = !weights_.loaded();
      if (reset_is_due_.value) return;
    }
    if constexpr (Source::usable) reset_steps(typename S::StepIndices{});
    follow_scales(typename S::StepIndices{});
  }

  // All that one run leaves to the next, as plain bytes that may be copied and assigned.
  using State = detail::StateMemory<state_bytes, Layout::lives.quantized_states>;
  [[nodiscard]] State& state() {
    update_state();
    return state_;
  }
  [[nodiscard]] const State& state() const { return state_; }

  template <std::size_t Index = 0>
  [[nodiscard]] auto& hook() {
    return std::get<Index>(hooks_.hooks);
  }

  [[nodiscard]] auto& executor()
    requires(Threading::given > 0)
  {
    return executor_;
  }

 private:
  static constexpr bool resets_late = !embedded && state_bytes > 0;

  template <int Index>
  static constexpr int copy_buffer = Layout::lives.output_copies[detail::clamp(Index, 0, output_count)];
  template <int Index>
  static constexpr bool is_copied = copy_buffer<Index> > 0;
  template <int Index>
  static constexpr std::size_t copy_offset = Layout::plan.offsets[copy_buffer<Index>];

  // Brings the state in line with weights that were loaded since it was last used.
  void update_state() {
    if constexpr (resets_late) {
      if (reset_is_due_.value)
        reset();
      else
        follow_scales(typename S::StepIndices{});
    }
  }

  INGOT_INLINE Status infer() {
    if (!weights_.loaded()) return "no weights are loaded";
    update_state();
    if constexpr (uses_device) {
      if (!device_.session.status().ok()) return device_.session.status();
      if (device_.weights_version != weights_.version())
        return "the weights have changed: call prepare() again";
    }
    if constexpr (Hooks::sees_runs) hooks_.before_run();
    Status failure;
    if constexpr (Source::usable) {
      run_steps(typename S::StepIndices{}, failure);
      copy_outputs(std::make_integer_sequence<int, output_count>{});
    }
    if constexpr (Hooks::sees_runs) hooks_.after_run();
    if constexpr (uses_device) {
      if (!device_.session.status().ok()) return device_.session.status();
    }
    return failure;
  }

  template <int Index>
  INGOT_INLINE bool copy_output() {
    if constexpr (is_copied<Index>)
      std::memcpy(arena_.bytes + copy_offset<Index>, readable<output_tensor<Index>()>(),
                  output_info<Index>.bytes());
    return true;
  }

  template <int... In, int... Out>
  Status run_on(const std::span<std::byte>* buffers, std::integer_sequence<int, In...> /*inputs*/,
                std::integer_sequence<int, Out...> /*outputs*/) {
    const auto copy = [](void* to, const void* from, std::size_t bytes) {
      if (to != from) std::memcpy(to, from, bytes);
    };
    Status status;
    if constexpr (has<CallerBuffers>) {
      for (int port = 0; port < input_count + output_count; ++port) ports_.value[port] = buffers[port].data();
      status = infer();
    } else {
      (copy(input<In>().data(), buffers[In].data(), input_info<In>.bytes()), ...);
      status = run();
    }
    if (status.ok())
      (copy(buffers[input_count + Out].data(), readable<output_tensor<Out>()>(), output_info<Out>.bytes()),
       ...);
    return status;
  }

  template <int... Index>
  static constexpr std::array<StepInfo, step_count> describe(std::integer_sequence<int, Index...> /*steps*/) {
    return {detail::StepDescription<S, Layout, Index>::info...};
  }

  template <int TensorId>
  void* writable() {
    if constexpr (constexpr int port = Layout::lives.port_of(TensorId); port >= 0) {
      return ports_.value[port];
    } else {
      constexpr std::size_t offset = Layout::plan.offsets[detail::max(Layout::lives.buffer_of(TensorId), 0)];
      return arena_.bytes + offset;
    }
  }

  // Null for a value that exists only inside a step, and for a constant that only tables read.
  template <int TensorId, bool Packed = false>
  [[nodiscard]] const void* readable() const {
    constexpr int owner = Layout::lives.tensors[TensorId].owner;
    constexpr int buffer = Layout::lives.buffer_of(TensorId);
    if constexpr (buffer >= 0) {
      constexpr std::size_t offset = Layout::plan.offsets[buffer];
      return arena_.bytes + offset;
    } else if constexpr (constexpr int port = Layout::lives.port_of(TensorId); port >= 0) {
      return ports_.value[port];
    } else if constexpr (Source::usable && !Packed && S::graph.is_constant(owner)) {
      return weights_.template constant<owner>();
    } else {
      return nullptr;
    }
  }

  template <int Index>
  std::byte* scratch() {
    constexpr std::size_t offset = Layout::plan.offsets[Layout::lives.scratch[Index]];
    return arena_.bytes + offset;
  }

  // `Stage` is the step's place in the schedule, where a pipeline is still several.
  template <int Index, int Stage, int... In, int... Out, int... Table>
  auto arguments(std::integer_sequence<int, In...> /*inputs*/, std::integer_sequence<int, Out...> /*outputs*/,
                 std::integer_sequence<int, Table...> /*tables*/) {
    using Here = typename Fused::template At<Stage>;
    Arguments<typename Here::StepType, typename Here::Work::Tables> result{
        {readable<Fused::inputs_of(Stage)[In], detail::Needs::has(Here::Work::packed, In)>()...},
        {writable<Here::record.first_output + Out>()...},
        {weights_.template table<Stage, Table>()...},
        scratch<Index>(),
        nullptr};
    if constexpr (Here::Work::state_bytes > 0 || Here::Work::borrows_state) {
      constexpr std::size_t offset = Layout::lives.state_offsets[Index];
      result.state = state_.bytes + offset;
    }
    return result;
  }

  template <int Index, int Stage = S::template At<Index>::last_step>
  auto arguments() {
    using Here = typename Fused::template At<Stage>;
    return arguments<Index, Stage>(
        std::make_integer_sequence<int, Here::record.input_count>{},
        std::make_integer_sequence<int, Here::record.output_count>{},
        std::make_integer_sequence<int, std::tuple_size_v<typename Here::Work::Tables>>{});
  }

  template <int Stage>
  struct Running : detail::Informed<typename Fused::template At<Stage>::Work, Source, Stage, embedded> {};

  // Its own frame keeps the stages' arguments off the stack of the other steps.
  template <int Index, int... Offset>
  [[gnu::noinline]] void run_divided(std::integer_sequence<int, Offset...> /*stages*/) {
    using Work = typename S::template At<Index>::Work;
    constexpr int first = Work::course.first_step;
    [this](const auto&... each) {
      const detail::StageCall calls[] = {
          detail::StageCall::of<typename Running<first + Offset>::Type>(each)...};
      const detail::DividedStep step{&Work::course, Work::stages.list, calls,
                                     this->template scratch<Index>()};
      if constexpr (Work::course.parts == 1)
        detail::PartRun::run(step, 0);
      else
        executor_(int{Work::course.parts}, Task{&detail::PartRun::run_erased, &step});
    }(arguments<Index, first + Offset>()...);
  }

  // Whether this run takes the branch that a step is in. A condition is read only if those before it hold.
  template <int Index, int Next = 0>
  [[nodiscard]] INGOT_INLINE bool is_taken() const {
    constexpr detail::Condition condition = Branches::condition_of(Index, Next);
    if constexpr (condition.tensor < 0)
      return true;
    else
      return *static_cast<const bool*>(readable<condition.tensor>()) == condition.value &&
             is_taken<Index, condition.place + 1>();
  }

  // Hooks see zeros as the results of a step that did not run.
  template <int Index, int... Out>
  void clear_outputs(std::integer_sequence<int, Out...> /*outputs*/) {
    constexpr int first = S::steps.records[Index].first_output;
    (std::memset(writable<first + Out>(), 0, info<first + Out>.bytes()), ...);
  }

  template <int Index>
  INGOT_INLINE bool run_step([[maybe_unused]] Status& failure) {
    using Work = typename S::template At<Index>::Work;
    using Description = detail::StepDescription<S, Layout, Index>;
    using Outputs = std::make_integer_sequence<int, S::steps.records[Index].output_count>;
    if constexpr (Hooks::sees_steps) hooks_.before(Description::info);
    if constexpr (Device::template runs<S>(Index)) {
      [[maybe_unused]] const auto time = device_.session.run(Index, arena_.bytes, hooks_.watch());
      if constexpr (Hooks::sees_device_time) {
        if (time) hooks_.device_time(Description::info, *time);
      }
    } else if constexpr (!Work::is_view) {
      [[maybe_unused]] constexpr const char* node = S::graph.declarations[*S::layers_of(Index)].name;
      // What follows a failure would compute on garbage, and could loop for ever or keep it as state.
      if (!failure.ok() || !is_taken<Index>()) {
        if constexpr (Hooks::sees_outputs) clear_outputs<Index>(Outputs{});
      } else if constexpr (S::courses.list[Index].is_plain()) {
        detail::invoke<typename Running<S::template At<Index>::last_step>::Type>(arguments<Index>(), node,
                                                                                 failure);
      } else {
        run_divided<Index>(std::make_integer_sequence<int, Work::course.length>{});
      }
    }
    if constexpr (Hooks::sees_outputs)
      show_outputs<Index>(Outputs{});
    else if constexpr (Hooks::sees_steps)
      hooks_.after(Description::info, {});
    return true;
  }

  template <int Index>
  bool plan_step([[maybe_unused]] auto& planner) {
    if constexpr (Device::template runs<S>(Index))
      planner.template add_step<typename S::template At<Index>::Work>(Index, arguments<Index>());
    return true;
  }

  template <int Index, int... Out>
  void show_outputs(std::integer_sequence<int, Out...> /*outputs*/) {
    const void* const outputs[] = {readable<S::steps.records[Index].first_output + Out>()...};
    hooks_.after(detail::StepDescription<S, Layout, Index>::info, outputs);
  }

  template <int Index>
  bool reset_step() {
    using Work = typename S::template At<Index>::Work;
    if constexpr (Work::state_bytes > 0) {
      if constexpr (requires { Work::reset(arguments<Index>()); }) Work::reset(arguments<Index>());
    }
    return true;
  }

  template <int Index>
  bool follow_step_scales() {
    using Work = typename S::template At<Index>::Work;
    if constexpr (Work::quantized_states > 0) {
      constexpr int first = Layout::lives.first_quantized_state[Index];
      detail::WrittenWith* next = state_.written_with + first;
      Work::each_quantized_state(arguments<Index>(),
                                 [&](auto values, const Quantization& now) { next++->follow(values, now); });
    }
    return true;
  }

  // Lists rather than folds: clang limits a fold to 256 terms.
  template <int... Index>
  INGOT_INLINE void run_steps(std::integer_sequence<int, Index...> /*steps*/,
                              [[maybe_unused]] Status& failure) {
    [[maybe_unused]] const bool done[] = {true, run_step<Index>(failure)...};
  }
  template <int... Index>
  INGOT_INLINE void copy_outputs(std::integer_sequence<int, Index...> /*outputs*/) {
    [[maybe_unused]] const bool done[] = {true, copy_output<Index>()...};
  }
  template <int... Index>
  void plan_steps(auto& planner, std::integer_sequence<int, Index...> /*steps*/) {
    [[maybe_unused]] const bool done[] = {true, plan_step<Index>(planner)...};
  }
  template <int... Index>
  void follow_scales(std::integer_sequence<int, Index...> /*steps*/) {
    if constexpr (resets_late) {
      [[maybe_unused]] const bool done[] = {true, follow_step_scales<Index>()...};
    }
  }
  template <int... Index>
  void reset_steps(std::integer_sequence<int, Index...> /*steps*/) {
    [[maybe_unused]] const bool done[] = {true, reset_step<Index>()...};
  }

  std::conditional_t<has<SharedArena>, detail::ArenaReference<arena_bytes>,
                     Arena<detail::max<std::size_t>(arena_bytes, 1)>>
      arena_{};
  [[no_unique_address]] State state_{};
  [[no_unique_address]] Source weights_;
  [[no_unique_address]] detail::Member<has<CallerBuffers>, void * [input_count + output_count + 1]> ports_;
  [[no_unique_address]] detail::Member<resets_late, bool> reset_is_due_;
  [[no_unique_address]] Hooks hooks_{};
  [[no_unique_address]] typename Threading::Executor executor_{};
  [[no_unique_address]] std::conditional_t<uses_device, detail::DeviceState<Session>, detail::NoSession>
      device_{};
};

}  // namespace ingot::inline INGOT_ISA
