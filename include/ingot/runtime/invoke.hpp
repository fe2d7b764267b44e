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

// Keeps a failure, with the name of its node.
template <class Work, class Args>
INGOT_INLINE void invoke(const Args& arguments, [[maybe_unused]] const char* node,
                         [[maybe_unused]] Status& failure) {
  if constexpr (std::is_void_v<decltype(invoke<Work>(arguments))>)
    invoke<Work>(arguments);
  else if (const Status status = invoke<Work>(arguments); !status.ok())
    failure = {status.reason(), node};
}

}  // namespace ingot::inline INGOT_ISA::detail
