// One x86 program with the same code built for several instruction sets. See docs/embedding.md.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ingot/runtime/one_processor.hpp"

namespace ingot {

// From the slowest to the fastest. Unlike the rest of ingot, it is one type in every build.
enum class X86 : std::uint8_t { sse2, sse4, avx2, avx2_vnni, avx512, avx512_vnni };

inline namespace INGOT_ISA {
namespace detail {

// A file that includes this header means its models to be built for several sets.
template <class Model>
void builds_variants(VariantOf<Model> model);

}  // namespace detail

#if defined(__x86_64__) || defined(__i386__)

// Whether this processor and its system run code that was built with `ingot_add_variants`' flags for `set`.
inline bool can_run(X86 set) {
  __builtin_cpu_init();  // a static initializer may come before the compiler's own
  const bool has_v2 = __builtin_cpu_supports("x86-64-v2");
  const bool has_v3 = __builtin_cpu_supports("x86-64-v3");
  const bool has_v4 = __builtin_cpu_supports("x86-64-v4");
  const bool has_vnni = __builtin_cpu_supports("avxvnni");
  const bool has_wide_vnni = __builtin_cpu_supports("avx512vnni");
  const bool runs[] = {true, has_v2, has_v3, has_v3 && has_vnni, has_v4, has_v4 && has_wide_vnni};
  return runs[static_cast<int>(set)];
}

// What `variant.operator()<Set>()` gives for the fastest of `Built` that runs here. That is usually a
// function's address, and null if none runs.
template <X86... Built>
auto best_of(auto variant) {
  std::common_type_t<decltype(variant.template operator()<Built>())...> best {};
  for (int set = 0; set <= static_cast<int>(X86::avx512_vnni); ++set)
    ((static_cast<int>(Built) == set && can_run(Built) ? void(best = variant.template operator()<Built>())
                                                       : void()),
     ...);
  return best;
}

#endif

}  // namespace INGOT_ISA
}  // namespace ingot
