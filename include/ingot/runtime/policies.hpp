// The options that may follow a Network's backend list, in any order. See also Embedded, Loadable and Hooked.
#pragma once

#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// Gives the inputs memory of their own, so that they survive `run` and never overlap an output.
struct KeepInputs {};

namespace detail {

template <class Wanted, class... Policies>
inline constexpr bool has_policy = (std::is_same_v<Wanted, Policies> || ...);

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
