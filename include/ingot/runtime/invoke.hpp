// Calls a workload.
#pragma once

#include "ingot/core/inlining.hpp"
#include "ingot/core/status.hpp"

namespace ingot::inline INGOT_ISA::detail {

// One copy of the code for all equal steps. The call also keeps type-based alias analysis from moving
// one step's accesses into another's, which may use the same bytes as another type.
template <class Work, class Args>
[[gnu::noinline]] auto invoke(const Args& arguments) {
  return Work::run(arguments);
}

// Keeps a failure, with the name of its node. `Direct` lets the compiler inline the step, and know its
// addresses.
template <class Work, bool Direct = false, class Args>
INGOT_INLINE void invoke(const Args& arguments, [[maybe_unused]] const char* node,
                         [[maybe_unused]] Status& failure) {
  if constexpr (!std::is_void_v<decltype(invoke<Work>(arguments))>) {
    if (const Status status = invoke<Work>(arguments); !status.ok()) failure = {status.reason(), node};
  } else if constexpr (Direct) {
    asm volatile("" ::: "memory");
    Work::run(arguments);
    asm volatile("" ::: "memory");
  } else {
    invoke<Work>(arguments);
  }
}

}  // namespace ingot::inline INGOT_ISA::detail
