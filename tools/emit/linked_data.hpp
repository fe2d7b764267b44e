// Definitions of read-only data, each in a section of its own under `.rodata.ingot_weights`.
#pragma once

#include <string>
#include <string_view>

#include "io/files.hpp"

namespace ingot::tool {

// Returns C++ that needs no other file. The symbol is private to its unit.
std::string define_by_literal(std::string_view symbol, std::string_view bytes, unsigned alignment);

// Returns C++ that has the assembler read the bytes from a file, which takes no time however many they are.
// Several objects of one program may define the symbol.
std::string define_from_file(std::string_view symbol, const fs::path& file, std::size_t offset,
                             std::size_t size, unsigned alignment);

}  // namespace ingot::tool
