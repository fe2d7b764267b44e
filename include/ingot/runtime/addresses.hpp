// The memory of a Network, and where each tensor and each step's arguments lie in it.
#pragma once

#include "ingot/core/inlining.hpp"
#include "ingot/passes/branches.hpp"
#include "ingot/runtime/arena.hpp"
#include "ingot/runtime/configuration.hpp"
#include "ingot/runtime/state.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A member that takes no room unless it is wanted.
template <bool Wanted, class T>
struct Member {
  T value{};
};
template <class T>
struct Member<false, T> {};

template <class Config>
class Addresses {
  using S = typename Config::S;
  using Fused = typename Config::Fused;
  using Layout = typename Config::Layout;
  using Source = typename Config::Source;
  static constexpr std::size_t arena_bytes = Layout::plan.bytes;
  template <int TensorId>
  static constexpr auto owner_of = Layout::lives.tensors[Layout::lives.tensors[TensorId].owner];
  template <int TensorId>
  static constexpr bool is_state = owner_of<TensorId>.is_state;
  template <int TensorId>
  static constexpr std::size_t state_offset = Layout::lives.state_offsets[owner_of<TensorId>.step];

 public:
  using OwnArena = std::conditional_t<Config::template has<SharedArena>, ArenaReference<arena_bytes>,
                                      Arena<max<std::size_t>(arena_bytes, 1)>>;

  constexpr Addresses() = default;
  constexpr explicit Addresses(const Source& weights) : weights_(weights) {}
  constexpr Addresses(const Source& weights, const ArenaReference<arena_bytes>& arena)
      : arena_(arena), weights_(weights) {}

 protected:
  template <int Index>
  [[nodiscard]] INGOT_INLINE std::byte* buffer_at() const {
    constexpr BufferPlace place = Layout::place_of(Index);
    return (place.is_fast ? Config::Fast::start() : const_cast<std::byte*>(arena_.bytes)) + place.offset;
  }

  template <int TensorId>
  void* writable() {
    if constexpr (constexpr int port = Layout::lives.port_of(TensorId); port >= 0) {
      return ports_.value[port];
    } else if constexpr (is_state<TensorId>) {
      return state_.bytes + state_offset<TensorId>;
    } else {
      return buffer_at<max(Layout::lives.buffer_of(TensorId), 0)>();
    }
  }

  // Null for a value that exists only inside a step, and for a constant that only tables read.
  template <int TensorId, bool Packed = false>
  [[nodiscard]] const void* readable() const {
    constexpr int owner = Layout::lives.tensors[TensorId].owner;
    constexpr int buffer = Layout::lives.buffer_of(TensorId);
    if constexpr (buffer >= 0) {
      return buffer_at<buffer>();
    } else if constexpr (constexpr int port = Layout::lives.port_of(TensorId); port >= 0) {
      return ports_.value[port];
    } else if constexpr (is_state<TensorId>) {
      return state_.bytes + state_offset<TensorId>;
    } else if constexpr (Source::usable && !Packed && S::graph.is_constant(owner)) {
      return weights_.template constant<owner>();
    } else {
      return nullptr;
    }
  }

  // Whether this run takes the branch that a step is in. A condition is read only if those before it hold.
  template <int Index, int Next = 0>
  [[nodiscard]] INGOT_INLINE bool is_taken() const {
    constexpr Condition condition = Branches<S, Layout>::condition_of(Index, Next);
    if constexpr (condition.tensor < 0)
      return true;
    else
      return *static_cast<const bool*>(readable<condition.tensor>()) == condition.value &&
             is_taken<Index, condition.place + 1>();
  }

  template <int Index>
  std::byte* scratch() {
    return buffer_at<Layout::lives.scratch[Index]>();
  }

  // `Stage` is the step's place in the schedule, where a pipeline is still several.
  template <int Index, int Stage, int... In, int... Out, int... Table>
  auto arguments(std::integer_sequence<int, In...> /*inputs*/, std::integer_sequence<int, Out...> /*outputs*/,
                 std::integer_sequence<int, Table...> /*tables*/) {
    using Here = typename Fused::template At<Stage>;
    Arguments<typename Here::StepType, typename Here::Work::Tables> result{
        {readable<Fused::inputs_of(Stage)[In], Needs::has(Here::Work::packed, In)>()...},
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

  OwnArena arena_{};
  [[no_unique_address]] StateMemory<Layout::lives.state_bytes, Layout::lives.quantized_states> state_{};
  [[no_unique_address]] Source weights_;
  [[no_unique_address]] Member<Config::template has<CallerBuffers>, void * [S::Records::port_count + 1]>
      ports_;
};

}  // namespace ingot::inline INGOT_ISA::detail
