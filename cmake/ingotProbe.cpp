// ingot_add_model compiles this with a target's flags. The command reads the processor's name from its
// object, and whether they optimize.
#include <ingot/core/isa.hpp>

extern const char* const ingot_machine;
const char* const ingot_machine = INGOT_QUOTE_EXPANDED(INGOT_MACHINE_AFTER(ingot_machine_is_));

// No macro tells -Og from -O2, but only the second works this loop out.
const char* ingot_optimization();  // NOLINT(misc-use-internal-linkage): it must stay in the object
const char* ingot_optimization() {
  int sum = 0;
  for (int i = 1; i < 3; ++i) sum += i;
  return __builtin_constant_p(sum) != 0 ? "" : "ingot_is_not_optimized";
}
