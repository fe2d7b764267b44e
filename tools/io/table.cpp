#include "io/table.hpp"

#include <algorithm>
#include <set>

#include "io/text.hpp"

namespace ingot::tool {
namespace {

struct TextRow {
  std::string_view line;
  std::string_view first;
  std::size_t count = 0;
};

std::vector<TextRow> rows_of(std::string_view text) {
  std::vector<TextRow> rows;
  for (std::string_view line; !(line = take_token(text, "\n")).empty();) {
    TextRow row{line, take_token(line, value_separators), 1};
    while (!take_token(line, value_separators).empty()) ++row.count;
    if (!row.first.empty()) rows.push_back(row);
  }
  return rows;
}

bool is_digit(char character) { return character >= '0' && character <= '9'; }
bool has(std::string_view text, char character) { return text.find(character) != std::string_view::npos; }

// A separator may end a line, and tabs may indent one or align its values where it has other separators.
bool has_empty_cell(std::string_view line) {
  const char separator = has(line, ';') ? ';' : has(line, ',') ? ',' : '\t';
  bool is_empty = separator != '\t';
  bool has_begun = is_empty;
  for (const char character : line) {
    if (character == separator && is_empty && has_begun) return true;
    if (character == separator) {
      is_empty = true;
    } else if (character != ' ' && character != '\t' && character != '"') {
      is_empty = false;
      has_begun = true;
    }
  }
  return false;
}

// As in 12:00:01 or 9:05, in a row whose values have other separators.
bool has_time_of_day(std::string_view line) {
  if (line.find_first_of(",;\t ") == std::string_view::npos) return false;
  for (std::string_view cell; !(cell = take_token(line, " \t,;\"T")).empty();) {
    const std::size_t colon = cell.find(':');
    if ((colon == 1 || colon == 2) && std::ranges::all_of(cell.substr(0, colon), is_digit) &&
        cell.size() >= colon + 3 && is_digit(cell[colon + 1]) && is_digit(cell[colon + 2]) &&
        (cell.size() == colon + 3 || cell[colon + 3] == ':'))
      return true;
  }
  return false;
}

// The first row is 0, 1, 2 and so on, and every value below it has a point.
bool has_numbered_columns(const std::vector<TextRow>& rows) {
  if (rows.size() < 2 || rows[0].count < 2) return false;
  std::string_view head = rows[0].line;
  for (std::size_t column = 0; column < rows[0].count; ++column) {
    if (take_token(head, value_separators) != std::to_string(column)) return false;
  }
  return std::all_of(rows.begin() + 1, rows.end(), [](const TextRow& row) {
    return static_cast<std::size_t>(std::ranges::count(row.line, '.')) == row.count;
  });
}

bool has_index_column(const std::vector<TextRow>& rows) {
  const std::size_t start = rows[0].first == "1" ? 1 : 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].first != std::to_string(start + i)) return false;
  }
  return true;
}

// As in 0,05: no whole number is written so.
bool has_fraction_after_comma(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(",0", at)) != std::string_view::npos; ++at) {
    if (at + 2 < text.size() && is_digit(text[at + 2])) return true;
  }
  return false;
}

}  // namespace

bool has_decimal_commas(std::string_view text) {
  if (text.find('.') != std::string_view::npos) return false;
  bool found = false;
  for (std::string_view field; !(field = take_token(text, " \t:;\"\n")).empty();) {
    if (field.ends_with(',')) field.remove_suffix(1);
    if (std::ranges::count(field, ',') > 1) return false;
    found = found || (field.find(',') != std::string_view::npos && !field.starts_with(','));
  }
  return found;
}

std::optional<TableFault> check_cells(std::string_view text) {
  const std::vector<TextRow> rows = rows_of(text);
  if (!rows.empty() && rows[0].line.starts_with(",0"))
    return TableFault{text,
                      "the file has a header row and an index column, as pandas writes them; save it with "
                      "header=False, index=False"};
  for (std::string_view line, rest = text; !(line = take_token(rest, "\n")).empty();) {
    if (has_empty_cell(line) && (line.find_first_not_of(value_separators) != std::string_view::npos ||
                                 rest.find_first_not_of(value_separators) != std::string_view::npos))
      return TableFault{line, "this row has an empty cell, which would shift the values after it"};
    if (has_time_of_day(line))
      return TableFault{line, "this row has a timestamp: the file must hold only the values"};
  }
  if (has_numbered_columns(rows))
    return TableFault{text, cat("the first row only numbers the columns", header_row,
                                "; if these are values, give them a point")};
  return std::nullopt;
}

std::optional<TableFault> check_rows(std::string_view text, const PortInfo& port, bool steps, bool is_real) {
  const bool may_be_decimal = is_real && has_decimal_commas(text);
  if (may_be_decimal && has_fraction_after_comma(text))
    return TableFault{text, cat("a value starts with a needless 0", decimal_comma)};
  const std::vector<TextRow> rows = rows_of(text);
  if (rows.size() < 2) return std::nullopt;
  const Shape& shape = port.info.shape;
  std::set<std::size_t> fitting = {1};
  for (int axis = 0; axis < shape.rank; ++axis) fitting.insert(shape.product(axis, shape.rank));
  const std::size_t width = rows[0].count;
  const auto odd = std::ranges::find_if(rows, [&](const TextRow& row) { return row.count != width; });
  if (odd == rows.end() && fitting.contains(width)) return std::nullopt;

  // A long list may be wrapped at any width, where that cannot be a table of another shape.
  const bool is_list = fitting.size() <= 2;
  const bool ends_short = odd == rows.end() - 1 && odd->count < width;
  const bool is_indexed = odd == rows.end() && has_index_column(rows);
  const bool looks_like_more = may_be_decimal || (is_indexed && rows.size() > 2);
  if (!steps && !looks_like_more && (is_list || ends_short)) return std::nullopt;

  if (odd != rows.end())
    return TableFault{
        odd->line,
        cat("this row has ", counted(odd->count, "value"), ", but the first has ", width,
            may_be_decimal ? decimal_comma : "; an empty cell or a header row is the likely cause")};
  fitting.erase(1);
  const char* cause = is_indexed && (width == 2 || fitting.contains(width - 1))
                          ? "; an index column is the likely cause: the file must hold only the values"
                      : may_be_decimal                ? decimal_comma
                      : fitting.contains(rows.size()) ? "; rows and columns may have changed places"
                      : width == 2 || fitting.contains(width - 1)
                          ? "; an extra column, such as an index or a timestamp, is the likely cause"
                          : "";
  return TableFault{
      text,
      cat("the file has ", rows.size(), " rows of ", width, " values, but a row of ", port.subject(), ", ",
          describe(port.info), ", has ", fitting.empty() ? "1" : join(fitting, " or "), cause),
      is_indexed && rows.size() > 2 && fitting.contains(width - 1)};
}

}  // namespace ingot::tool
