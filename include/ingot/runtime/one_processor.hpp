// Stops the link if one model's Network or Weights are built for two processors.
//
// Their size differs between the builds, but a struct of the user's that holds one has the same name in both.
// So each build defines a symbol that is named for the model alone, in a section group that is named for the
// processor too. The linker merges equal groups, and finds the symbol twice in unequal ones.
#pragma once

#include <string_view>

#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA::detail {

// Every build gives a model the same number. It is 0 for a model that no other file can name.
template <class Model>
consteval std::uint64_t model_number() {
  constexpr std::string_view processor = INGOT_QUOTE_EXPANDED(INGOT_ISA) "::";
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("Model = "));
  name = name.substr(0, name.find_first_of(";]"));
  if (name.find("anonymous") != std::string_view::npos) return 0;
  std::uint64_t hash = fingerprint("");
  while (!name.empty()) {
    if (name.starts_with(processor)) name.remove_prefix(processor.size());
    hash = fingerprint(name.substr(0, 1), hash);
    name.remove_prefix(1);
  }
  return hash;
}

// The section takes no room in the program.
template <int High, int Low>
[[gnu::used]] void claim_model() {
#if defined(__ELF__)
#define INGOT_CLAIM "ingot_model_%n0_%n1_is_built_for_two_processors_but_not_as_variants"
#define INGOT_GROUP "ingot_model_%n0_%n1_" INGOT_QUOTE_EXPANDED(INGOT_ISA)
  // clang-format off
  asm(".ifndef .L" INGOT_GROUP "\n"
      ".pushsection .ingot_models, \"G\", %%progbits, " INGOT_GROUP ", comdat\n"
      ".globl " INGOT_CLAIM "\n"
      ".hidden " INGOT_CLAIM "\n"
      ".L" INGOT_GROUP ":\n"
      INGOT_CLAIM ": .byte 0\n"
      ".popsection\n"
      ".endif" : : "n"(-High), "n"(-Low));
  // clang-format on
#undef INGOT_CLAIM
#undef INGOT_GROUP
#endif
}

// <ingot/dispatch.hpp> declares `builds_variants` for it.
template <class Model>
struct VariantOf {};

template <void (*Function)()>
inline constexpr bool is_emitted = true;

template <class Model>
inline constexpr bool has_one_processor = [] {
  constexpr std::uint64_t number = model_number<Model>();
  if constexpr (number == 0 || requires { builds_variants(VariantOf<Model>{}); })
    return true;
  else
    return is_emitted<&claim_model<static_cast<int>(number >> 34), static_cast<int>(number % (1 << 30))>>;
}();

}  // namespace ingot::inline INGOT_ISA::detail
