// The options that may follow a Network's backend list, in any order. See also Embedded, Loadable and Hooked.
#pragma once

#include <type_traits>

#include "ingot/core/isa.hpp"

namespace ingot::inline INGOT_ISA {

// Gives the inputs memory of their own, so that they survive `run` and never overlap an output.
struct KeepInputs {};

// The inputs and outputs take no room in the arena: the kernels work on the buffers that `run` is given.
struct CallerBuffers {};

// The Network is constructed from an `Arena`, which must outlive it.
struct SharedArena {};

// The Network is constructed from a `WeightsInPlace`, of <ingot/weight_file.hpp>, which must outlive it.
struct InPlace {};
template <class Model, class BackendList>
class WeightsInPlace;

namespace detail {

template <class Wanted, class... Policies>
inline constexpr bool has_policy = (std::is_same_v<Wanted, Policies> || ...);

}  // namespace detail
}  // namespace ingot::inline INGOT_ISA
