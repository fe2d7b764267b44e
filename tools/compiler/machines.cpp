#include "compiler/machines.hpp"

#include <sys/auxv.h>

#include "format.hpp"

namespace ingot::tool {

detail::Machine machine_named_in(std::string_view bytes) {
  constexpr std::string_view marker = "ingot_machine_is_";
  const std::size_t at = bytes.rfind(marker);
  if (at == std::string_view::npos) return {};
  bytes.remove_prefix(at + marker.size());
  return detail::Machine::named(
      bytes.substr(0, bytes.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_")));
}

// This follows ingot/core/isa.hpp.
std::string this_machine() {
#if defined(__x86_64__) || defined(__i386__)
  const bool has_fma = __builtin_cpu_supports("fma");
  const bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
  const std::pair<bool, const char*> sets[] = {
      {has_avx512 && __builtin_cpu_supports("avx512vnni"), "avx512_vnni"},
      {has_avx512, "avx512"},
      {__builtin_cpu_supports("avx512f"), "avx512f"},
      {__builtin_cpu_supports("avxvnni"), "avx2_vnni"},
      {__builtin_cpu_supports("avx2"), has_fma ? "avx2" : "avx2_no_fma"},
      {__builtin_cpu_supports("avx"), "avx"},
      {__builtin_cpu_supports("sse4.1"), "sse4"}};
  for (const auto& [supported, name] : sets) {
    if (supported) return cat(name, has_fma ? "_with_fma" : "");
  }
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0)
    return (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0 ? "neon_i8mm" : "neon_dotprod";
#endif
  return baseline_machine();
}

std::string baseline_machine() { return name_of(detail::native_machine); }

std::string name_of(const detail::Machine& machine) {
  return cat(machine.instruction_set,
             machine.has_fma && machine.family == detail::Family::x86 ? "_with_fma" : "",
             machine.lanes > 1 && !machine.has_float_vectors ? "_with_integer_vectors" : "",
             machine.has_few_registers ? "_with_thumb1" : "",
             machine.has_many_registers ? "_with_many_registers" : "",
             machine.has_float_unit ? "" : "_with_soft_float");
}

}  // namespace ingot::tool
