// The options that may follow a Network's backend list, in any order. See also Embedded and Loadable.
#pragma once

#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// Gives the inputs memory of their own, so that they survive `run` and never overlap an output.
struct KeepInputs {};

// The Network holds a `Hook`, and calls its `before(step)` and `after(step)` with each step's StepInfo.
template <class Hook>
struct Hooked {};

namespace detail {

struct NoHook {};

template <class Policy>
inline constexpr bool is_hooked = false;
template <class Hook>
inline constexpr bool is_hooked<Hooked<Hook>> = true;

template <class... Policies>
struct PolicySet : Policies... {};

template <class Hook>
Hook hook_in(const Hooked<Hook>*);
NoHook hook_in(const void*);

template <class... Policies>
using HookOf = decltype(hook_in(static_cast<const PolicySet<Policies...>*>(nullptr)));

template <class Wanted, class... Policies>
inline constexpr bool has_policy = (std::is_same_v<Wanted, Policies> || ...);

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
