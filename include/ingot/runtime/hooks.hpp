// Holds a Network's hooks, and calls the members that each has. docs/profiling.md lists them.
#pragma once

#include <tuple>
#include <utility>

#include "ingot/core/border_copy.hpp"
#include "ingot/runtime/descriptions.hpp"

namespace ingot::inline INGOT_ISA {

// The Network holds one of each hook. They are called in order before a step, and in reverse after it.
template <class... Hooks>
struct Hooked {};

// A hook that is off, for a choice such as std::conditional_t<profile, LayerTimer<Clock>, NoProfiling>.
struct NoProfiling {};

// Where a step's outputs lie, until the next step runs.
using StepOutputs = std::span<const void* const>;

namespace detail {

inline constexpr NetworkInfo any_network{};

template <class Hook, class S>
struct Fitted {
  using Type = Hook;
};

template <class Hook, class S>
  requires requires { typename Hook::template For<any_network>; }
struct Fitted<Hook, S> {
  using Type = typename Hook::template For<Vertices<S>::info>;
};

// A member of the right name and the wrong signature is called too, so that it is an error.
template <class H>
concept SeesBefore =
    requires(H hook, const StepInfo& step) { hook.before(step); } || requires { &H::before; };
template <class H>
concept SeesOutputs = requires(H hook, const StepInfo& step) { hook.after(step, StepOutputs{}); };
template <class H>
concept SeesAfter = requires(H hook, const StepInfo& step) { hook.after(step); } || requires { &H::after; };
template <class H>
concept SeesRunStart = requires(H hook) { hook.before_run(); } || requires { &H::before_run; };
template <class H>
concept SeesRunEnd = requires(H hook) { hook.after_run(); } || requires { &H::after_run; };
template <class H>
concept SeesDeviceTime = requires(H hook, const StepInfo& step) {
  hook.device_time(step, std::uint64_t{});
} || requires { &H::device_time; };

template <class Indices, class... Hooks>
class HookSet;

template <std::size_t... Index, class... Hooks>
class HookSet<std::index_sequence<Index...>, Hooks...> {
 public:
  static constexpr bool sees_steps = ((SeesBefore<Hooks> || SeesAfter<Hooks> || SeesOutputs<Hooks>) || ...);
  static constexpr bool sees_outputs = (SeesOutputs<Hooks> || ...);
  static constexpr bool sees_runs = ((SeesRunStart<Hooks> || SeesRunEnd<Hooks>) || ...);
  static constexpr bool sees_device_time = (SeesDeviceTime<Hooks> || ...);

  [[no_unique_address]] std::tuple<Hooks...> hooks{};

  void before_run() { (start(std::get<Index>(hooks)), ...); }
  void after_run() { (end(std::get<last - Index>(hooks)), ...); }
  [[gnu::always_inline]] void before([[maybe_unused]] const StepInfo& step) {
    (enter(std::get<Index>(hooks), step), ...);
  }
  [[gnu::always_inline]] void after([[maybe_unused]] const StepInfo& step,
                                    [[maybe_unused]] StepOutputs outputs) {
    (leave(std::get<last - Index>(hooks), step, outputs), ...);
  }
  void device_time([[maybe_unused]] const StepInfo& step, [[maybe_unused]] std::uint64_t nanoseconds) {
    (tell(std::get<Index>(hooks), step, nanoseconds), ...);
  }

  [[nodiscard]] Watch watch() const {
    Watch closest = Watch::none;
    ((closest = max(closest, watch_of(std::get<Index>(hooks)))), ...);
    return closest;
  }

 private:
  static constexpr std::size_t last = sizeof...(Hooks) - 1;

  template <class H>
  static Watch watch_of([[maybe_unused]] const H& hook) {
    if constexpr (requires { hook.watch(); })
      return hook.watch();
    else
      return SeesOutputs<H>                                       ? Watch::outputs
             : SeesBefore<H> || SeesAfter<H> || SeesDeviceTime<H> ? Watch::time
                                                                  : Watch::none;
  }
  template <class H>
  static void tell([[maybe_unused]] H& hook, [[maybe_unused]] const StepInfo& step,
                   [[maybe_unused]] std::uint64_t nanoseconds) {
    if constexpr (SeesDeviceTime<H>) hook.device_time(step, nanoseconds);
  }

  template <class H>
  static void start([[maybe_unused]] H& hook) {
    if constexpr (SeesRunStart<H>) hook.before_run();
  }
  template <class H>
  static void end([[maybe_unused]] H& hook) {
    if constexpr (SeesRunEnd<H>) hook.after_run();
  }
  template <class H>
  [[gnu::always_inline]] static void enter([[maybe_unused]] H& hook, [[maybe_unused]] const StepInfo& step) {
    if constexpr (SeesBefore<H>) hook.before(step);
  }
  template <class H>
  [[gnu::always_inline]] static void leave([[maybe_unused]] H& hook, [[maybe_unused]] const StepInfo& step,
                                           [[maybe_unused]] StepOutputs outputs) {
    if constexpr (SeesOutputs<H>)
      hook.after(step, outputs);
    else if constexpr (SeesAfter<H>)
      hook.after(step);
  }
};

template <class Policy>
inline constexpr bool is_hooked = false;
template <class... Hooks>
inline constexpr bool is_hooked<Hooked<Hooks...>> = true;

template <class... Policies>
struct PolicySet : Policies... {};

template <class S, class... Hooks>
HookSet<std::index_sequence_for<Hooks...>, typename Fitted<Hooks, S>::Type...> hooks_in(
    const Hooked<Hooks...>*);
template <class S>
HookSet<std::index_sequence<>> hooks_in(const void*);

template <class S, class... Policies>
using HooksOf = decltype(hooks_in<S>(static_cast<const PolicySet<Policies...>*>(nullptr)));

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
