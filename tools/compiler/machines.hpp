// Finds out which processor a build is for.
#pragma once

#include <string>
#include <string_view>

#include "ingot/core/machine.hpp"

namespace ingot::tool {

// Whatever a compiler makes of this source holds the name of its Machine. cmake/ingotProbe.cpp is the same.
inline constexpr std::string_view machine_probe =
    "#include <ingot/core/isa.hpp>\n"
    "const char* machine = INGOT_QUOTE_EXPANDED(INGOT_MACHINE_AFTER(ingot_machine_is_));\n";

// Returns a Machine with no instruction set if the bytes name none.
detail::Machine machine_named_in(std::string_view bytes);

// Returns the name of the Machine that -march=native would choose here.
std::string this_machine();

// Returns the name of the Machine that a compiler for this one chooses without flags.
std::string baseline_machine();

// The inverse of Machine::named.
std::string name_of(const detail::Machine& machine);

}  // namespace ingot::tool
