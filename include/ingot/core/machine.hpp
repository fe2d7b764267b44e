// What plans know about a processor. The compiler plans for `native_machine`, and the command for any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ingot/core/math.hpp"

namespace ingot::inline INGOT_ISA::detail {

enum class Family : std::uint8_t { small, x86, neon };

// The instruction that multiplies 8-bit integers.
enum class Multiply : std::uint8_t { plain, smlad, vmladav, madd, vnni, smlal, sdot, smmla };

struct Machine {
  const char* instruction_set = "";  // empty for a name that `named` does not know
  Family family = Family::small;
  Multiply multiply = Multiply::plain;
  int lanes = 1;           // the 32-bit values in its widest vector
  int registers = 0;       // for vectors
  unsigned alignment = 8;  // of tensors, scratch and tables

  bool has_fma = false;
  bool has_float_unit = true;
  bool has_float_vectors = true;
  bool has_few_registers = false;   // Cortex-M0 and M23, which also lack a long multiply
  bool has_many_registers = false;  // RISC-V, which also lacks a multiply-add

  // The costs are those of a desktop core. Small cores have no cache, and rarely a second thread.
  int l1_bytes = 16 * 1024;  // the part of each cache that a kernel or a pipeline plans to fill
  int l2_bytes = 256 * 1024;
  int macs_per_cycle = 24;
  int bytes_per_cycle = 8;

  // `name` has the form that INGOT_MACHINE_AFTER gives.
  static constexpr Machine named(std::string_view name);

  [[nodiscard]] constexpr std::size_t aligned(std::size_t bytes) const {
    return round_up<std::size_t>(bytes, alignment);
  }
  // Returns the lanes of the narrowest vector that holds `count` elements, or else of the widest.
  [[nodiscard]] constexpr int lanes_for(int count) const {
    int narrowest = 4;
    while (narrowest < count && narrowest < lanes) narrowest *= 2;
    return narrowest;
  }
};

inline constexpr Machine known_machines[] = {
    {"scalar"},
    {"dsp", Family::small, Multiply::smlad},
    {"helium", Family::small, Multiply::vmladav, 4, 8},
    {"sse2", Family::x86, Multiply::madd, 4, 16, 16},
    {"sse4", Family::x86, Multiply::madd, 4, 16, 16},
    {"avx", Family::x86, Multiply::madd, 4, 16, 16},
    {"avx2_no_fma", Family::x86, Multiply::madd, 8, 16, 32},
    {"avx2", Family::x86, Multiply::madd, 8, 16, 32},
    {"avx2_vnni", Family::x86, Multiply::vnni, 8, 16, 32},
    {"avx512f", Family::x86, Multiply::madd, 8, 16, 32},
    {"avx512", Family::x86, Multiply::madd, 16, 32, 64},
    {"avx512_vnni", Family::x86, Multiply::vnni, 16, 32, 64},
    {"neon_v7", Family::neon, Multiply::smlal, 4, 16, 16},
    {"neon", Family::neon, Multiply::smlal, 4, 32, 16},
    {"neon_dotprod", Family::neon, Multiply::sdot, 4, 32, 16},
    {"neon_i8mm", Family::neon, Multiply::smmla, 4, 32, 16},
};

constexpr Machine Machine::named(std::string_view name) {
  const auto has = [&](std::string_view feature) { return name.find(feature) != std::string_view::npos; };
  for (Machine machine : known_machines) {
    if (name.substr(0, name.find("_with_")) != machine.instruction_set) continue;
    machine.has_fma = has("_with_fma") || (machine.family == Family::neon && machine.registers == 32);
    machine.has_float_unit = !has("_with_soft_float");
    machine.has_float_vectors = machine.lanes > 1 && !has("_with_integer_vectors");
    machine.has_few_registers = has("_with_thumb1");
    machine.has_many_registers = has("_with_many_registers");
    return machine;
  }
  return {};
}

inline constexpr Machine native_machine = Machine::named(INGOT_QUOTE_EXPANDED(INGOT_MACHINE_AFTER()));
static_assert(native_machine.alignment == tensor_alignment);

}  // namespace ingot::inline INGOT_ISA::detail
