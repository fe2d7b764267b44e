// Finds the backend of a list that has memory of its own, and the steps that it runs.
#pragma once

#include "ingot/passes/preferences.hpp"

namespace ingot::inline INGOT_ISA::detail {

template <class Backend>
concept HasDevice = requires { typename Backend::Session; };

struct NoSession {};

template <class... Listed>
struct FirstSession {
  using Type = NoSession;
};
template <class First, class... Rest>
struct FirstSession<First, Rest...> : FirstSession<Rest...> {};
template <HasDevice First, class... Rest>
struct FirstSession<First, Rest...> {
  using Type = typename First::Session;
};

template <class List>
struct DeviceOf;

template <class... Entries>
struct DeviceOf<Backends<Entries...>> {
  using Session = typename FirstSession<typename EntryOf<Entries>::Backend...>::Type;
  static constexpr bool entries[sizeof...(Entries) + 1] = {HasDevice<typename EntryOf<Entries>::Backend>...,
                                                           false};

  template <class S>
  static constexpr bool runs(int step) {
    return step >= 0 && step < S::steps.count && entries[S::steps.records[step].backend];
  }

  template <class S>
  static constexpr bool is_used() {
    bool used = false;
    if constexpr (!std::is_same_v<Session, NoSession>) {
      for (int step = 0; step < S::steps.count; ++step) used = used || runs<S>(step);
    }
    return used;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
