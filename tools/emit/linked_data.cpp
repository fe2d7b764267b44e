#include "emit/linked_data.hpp"

#include "format.hpp"

namespace ingot::tool {
namespace {

// Returns the text within a string literal, for C++ and for the assembler.
std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char character : bytes) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?')
      text += character;
    else
      text += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
               static_cast<char>('0' + byte % 8)};
  }
  return text;
}

}  // namespace

std::string define_by_literal(std::string_view symbol, std::string_view bytes, unsigned alignment) {
  std::string text = cat(
      "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\nstatic"
      "\n#if defined(__ELF__)\n__attribute__((section(\".rodata.ingot_weights.",
      symbol, "\")))\n#endif\n__attribute__((aligned(", alignment, "))) const char ", symbol, "[] = \"\"");
  text.reserve(text.size() + 3 * bytes.size());
  constexpr std::size_t line_bytes = 256;
  for (std::size_t first = 0; first < bytes.size(); first += line_bytes)
    text.append("\n\"").append(escaped(bytes.substr(first, line_bytes))) += '"';
  return text += ";\n#pragma GCC diagnostic pop\n";
}

std::string define_from_file(std::string_view symbol, const fs::path& file, std::size_t offset,
                             std::size_t size, unsigned alignment) {
  const std::string lines[] = {
      cat(".pushsection .rodata.ingot_weights.", symbol, ", \"aG\", %progbits, ", symbol, ", comdat"),
      cat(".balign ", alignment),
      cat(".weak ", symbol),
      cat(".type ", symbol, ", %object"),
      cat(".size ", symbol, ", ", size),
      cat(symbol, ":"),
      size == 0 ? "" : cat(".incbin \"", escaped(file.string()), "\", ", offset, ", ", size),
      ".popsection"};
  std::string text = "asm(";
  for (const std::string& line : lines) text += cat("\n    \"", escaped(line), "\\n\"");
  return text + ");\n";
}

}  // namespace ingot::tool
