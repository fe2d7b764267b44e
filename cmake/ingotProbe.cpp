// ingot_add_model compiles this with a target's flags. The command reads the processor's name from its
// object.
#include <ingot/core/isa.hpp>

extern const char* const ingot_machine;
const char* const ingot_machine = INGOT_QUOTE_EXPANDED(INGOT_MACHINE_AFTER(ingot_machine_is_));
