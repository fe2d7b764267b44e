// The rows and cells of a text file. The right count of values can still be the wrong values: these checks
// find what a spreadsheet or a logger adds, drops or turns round.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/tensor_data.hpp"

namespace ingot::tool {

inline constexpr std::string_view value_separators = " \t,:;\n";
inline constexpr const char* decimal_comma = "; a decimal comma is the likely cause: write 0.5, not 0,5";
inline constexpr const char* header_row =
    "; a header row is the likely cause: the file must hold only the values";

struct TableFault {
  std::string_view place;  // within the text
  std::string message;
  bool is_sure = false;  // of its cause, whatever else would explain the count of values
};

// No point anywhere, and no field with more than one comma, as in "0,5 1,25" or "0,5;1,25".
bool has_decimal_commas(std::string_view text);

// An empty cell, a time of day, or the header that pandas writes for columns without names.
std::optional<TableFault> check_cells(std::string_view text);

// One row or one column always fits. Otherwise a row holds the tensor's last axes, and with `steps` no more
// than one step. `is_real`: the values may have fractions.
std::optional<TableFault> check_rows(std::string_view text, const PortInfo& port, bool steps, bool is_real);

}  // namespace ingot::tool
