#include "emulation/board_memory.hpp"

#include <regex>
#include <set>

#include "compiler/build.hpp"
#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

struct Memory {
  const char* symbol;  // in the linker scripts
  const char* name;
};
constexpr Memory flash{"FLASH", "flash"};
constexpr Memory ram{"RAM", "RAM"};

// Returns the size, such as "4M", that follows `lead` in a linker script. Any other form is left to the
// linker.
std::int64_t size_in(const std::string& script, const std::string& lead) {
  std::smatch match;
  if (!std::regex_search(script, match, std::regex(lead + R"( *(\d{1,9})([KM]) *[;\r\n}])")))
    return INT32_MAX;
  return std::stoll(match[1]) << (match[2] == "K" ? 10 : 20);
}

std::int64_t capacity(const Target& board, Memory region) {
  return size_in(board.linker_script, cat("\\b", region.symbol, "\\b.*LENGTH *="));
}

void check(const Target& board, Memory region, std::int64_t needed, const char* bound) {
  const std::int64_t available = capacity(board, region);
  if (needed <= available) return;
  throw Error(cat("it does not fit the ", region.name, " of ", board.name, "'s board, ", board.machine,
                  ": it needs ", bound, grouped(needed - available), " bytes more than the ",
                  grouped(available), " there"));
}

}  // namespace

void check_weights_fit(const Target& board, const Model& model) {
  std::set<std::string_view> constants;  // equal ones may share their memory
  std::int64_t bytes = 0;
  for (const ModelNode& node : model.nodes) {
    for (const int input : node.inputs) {
      const std::string_view values = model.tensor(input).values;
      if (!constants.insert(values).second) continue;
      // A kernel may leave out zeros.
      const auto size = static_cast<std::size_t>(size_of(model.tensor(input).info.type));
      for (std::size_t first = 0; first < values.size(); first += size)
        bytes += values.substr(first, size).find_first_not_of('\0') == std::string_view::npos ? 0 : size;
    }
  }
  check(board, flash, bytes, "at least ");
}

void check_arena_fits(const Target& board, std::int64_t arena_bytes) {
  const std::int64_t own = size_in(board.linker_script, "stack_bytes *=");
  check(board, ram,
        arena_bytes +
            (own < INT32_MAX ? own : size_in(std::string(bundled_source("sections.ld")), "stack_bytes :")),
        "");
}

void check_no_overflow(const Target& board, const std::string& linker_errors) {
  for (const Memory region : {flash, ram}) {
    std::smatch match;
    if (std::regex_search(linker_errors, match,
                          std::regex(cat(region.symbol, R"(':? overflowed by (\d+) byte)"))) &&
        capacity(board, region) < INT32_MAX)
      check(board, region, capacity(board, region) + std::stoll(match[1]), "");
  }
}

}  // namespace ingot::tool
