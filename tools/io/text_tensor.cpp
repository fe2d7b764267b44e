#include "io/text_tensor.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "error.hpp"
#include "format.hpp"
#include "io/table.hpp"
#include "io/text.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view separators = " \t,:\n";
constexpr std::size_t none = std::string_view::npos;

struct Number {
  Exact value;
  bool overflows;
};

std::optional<Number> to_number(std::string_view token, bool single) {
  if (token.size() > 2 && token.starts_with('"') && token.ends_with('"'))
    token = token.substr(1, token.size() - 2);
  const std::string copy(token);
  if (copy.find_first_of("xX(\v\f") != none) return std::nullopt;  // strtod takes more than people mean
  char* end = nullptr;
  errno = 0;
  const Exact value = single ? Exact{std::strtof(copy.c_str(), &end)} : std::strtold(copy.c_str(), &end);
  if (copy.empty() || end != copy.c_str() + copy.size()) return std::nullopt;
  return Number{value, errno == ERANGE && std::isinf(value)};
}

std::size_t count_tokens(std::string_view text) {
  std::size_t count = 0;
  while (!take_token(text, separators).empty()) ++count;
  return count;
}

bool is_mostly_words(std::string_view line) {
  int excess = 0;
  for (std::string_view word; !(word = take_token(line, " \t,:;\"[]")).empty();)
    excess += to_number(word, false) ? -1 : 1;
  return excess >= 0;
}

class Parser {
 public:
  Parser(const fs::path& path, std::string_view bytes, const PortInfo& port, Wanted wanted)
      : path_(&path), text_(plain_lines(bytes)), port_(&port), wanted_(std::move(wanted)) {}

  void find_body() {
    if (text_.find('\0') != none)
      throw Error(
          cat(path_->string(),
              ": it is not a text, .npy, .npz or image file; a file of raw values needs the extension .bin"));
    body_ = std::string_view(text_).substr(std::min(text_.find_first_not_of(" \t\n"), text_.size()));
    skip_prefix();
    check(check_cells(body_));
    // Beside commas, a semicolon would mean that those are decimal ones.
    if (body_.find(',') == none) std::ranges::replace(text_, ';', ' ');
  }

  std::size_t count() {
    find_body();
    return count_tokens(body_);
  }

  TensorData parse() {
    find_body();
    TensorData data{wanted_.type};
    std::string_view last = body_.substr(0, 0);
    std::string_view rest = body_;
    for (std::string_view token; !(token = take_token(rest, separators)).empty();) {
      if (wanted_.steps || data.size() <= port_->elements()) last = token;
      data.append(value_of(token));
    }
    const std::optional<TableFault> misfit =
        check_rows(body_, *port_, wanted_.steps, is_floating(wanted_.type));
    if (misfit && misfit->is_sure) check(misfit);
    if (!is_whole(data.size()) && (!misfit || *cause_of_count(data.size()) != '\0'))
      fail_count(data.size(), last);
    check(misfit);
    return data;
  }

 private:
  [[nodiscard]] std::string_view first_line() const { return body_.substr(0, body_.find('\n')); }

  [[nodiscard]] bool is_whole(std::size_t count) const {
    return wanted_.steps ? count > 0 && count % port_->elements() == 0 : count == port_->elements();
  }

  template <class... Parts>
  [[noreturn]] void fail(std::string_view at, const Parts&... parts) const {
    const std::ptrdiff_t offset = at.data() - text_.data();
    throw Error(cat(path_->string(), ":", 1 + std::count(text_.begin(), text_.begin() + offset, '\n'), ": ",
                    parts...));
  }

  void check(const std::optional<TableFault>& fault) const {
    if (fault) fail(fault->place, fault->message);
  }

  // -w writes "name, Type : " before the values, and older ExecuteNetworks "name: ".
  void skip_prefix() {
    const std::string_view line = first_line();
    const std::size_t colon = line.rfind(": ");
    if (colon == none) return;
    const std::string_view prefix = line.substr(0, colon);
    const std::size_t comma = prefix.rfind(", ");
    if (comma != none && prefix.ends_with(' ') &&
        std::isupper(static_cast<unsigned char>(line[comma + 2])) != 0) {
      const std::string_view type = prefix.substr(comma + 2, prefix.size() - comma - 3);
      if (wanted_.may_say_float && type == "Float32") wanted_.type = ElementType::float32;
      if (type != data_type_name(wanted_.type)) {
        fail(line, "it holds ", printable(type), ", but ", port_->subject(), " needs ",
             data_type_name(wanted_.type), type == "Float32" ? wanted_.float_advice : "");
      }
    } else if (prefix != port_->name && !is_name(prefix)) {
      return;
    }
    body_.remove_prefix(colon + 2);
  }

  // Not a row of values with a bad one first.
  static bool is_name(std::string_view prefix) {
    return prefix.find_first_of(" \t") == none && !to_number(take_token(prefix, separators), false);
  }

  [[nodiscard]] Exact value_of(std::string_view token) const {
    const bool is_float = is_floating(wanted_.type);
    const std::optional<Number> number = to_number(token, is_float);
    if (!number) fail_token(token);
    const Range range = range_of(wanted_.type);
    if (!is_float && !(number->value == std::floor(number->value)))
      fail(token, shown(token), " is not an integer, which ", port_->subject(), " needs",
           wanted_.float_advice);
    if (number->overflows || (!is_float && (number->value < range.low || number->value > range.high))) {
      fail(token, shown(token), " is out of range: ", port_->subject(), " takes ",
           data_type_name(wanted_.type), " values",
           is_float ? "" : cat(" from ", std::llround(range.low), " to ", std::llround(range.high)),
           !is_float && has_decimal_commas(body_) && !is_whole(count_tokens(body_)) ? decimal_comma : "");
    }
    if (std::isnan(number->value) && is_quantized(port_->info.type) && port_->kind == "input")
      fail(token, shown(token), " cannot be quantized for ", port_->subject());
    return number->value;
  }

  static std::string shown(std::string_view token) { return cat("'", printable(token, 40), "'"); }

  [[noreturn]] void fail_token(std::string_view token) const {
    const std::string_view line = first_line();
    const bool is_header = token.data() < line.data() + line.size() && is_mostly_words(line) &&
                           count_tokens(body_) > count_tokens(line) &&
                           (wanted_.steps || !is_whole(count_tokens(body_)));
    const bool has_other_marks = token.find_first_of(";\"[]") != none;
    fail(token, shown(token), " is not a number; ", port_->subject(), " needs ",
         counted(port_->elements(), "number"),
         is_header                                      ? header_row
         : has_other_marks && has_decimal_commas(body_) ? decimal_comma
         : has_other_marks ? ", with only spaces, tabs, commas, colons or new lines between them"
                           : "");
  }

  [[nodiscard]] const char* cause_of_count(std::size_t count) const {
    const auto commas = static_cast<std::size_t>(std::ranges::count(body_, ','));
    const std::size_t in_first_line = count_tokens(first_line());
    if (has_decimal_commas(body_) && commas < count && is_whole(count - commas)) return decimal_comma;
    if (in_first_line < count && is_whole(count - in_first_line)) return header_row;
    if (count < port_->elements()) return "";
    // With commas between the values too, only the count shows it.
    const bool is_doubled =
        count == 2 * port_->elements() && commas >= port_->elements() && body_.find('.') == none;
    return has_decimal_commas(body_) || (is_doubled && wanted_.type == ElementType::float32) ? decimal_comma
                                                                                             : "";
  }

  [[noreturn]] void fail_count(std::size_t count, std::string_view at) const {
    fail(at, "the file has ", counted(count, "value"), ", but ", port_->subject(), ", ",
         describe(port_->info), ", needs ", wanted_.steps ? "a multiple of " : "", port_->elements(),
         cause_of_count(count));
  }

  const fs::path* path_;
  std::string text_;
  const PortInfo* port_;
  Wanted wanted_;
  std::string_view body_;
};

}  // namespace

TensorData parse_text_tensor(const fs::path& path, std::string_view bytes, const PortInfo& port,
                             Wanted wanted) {
  return Parser(path, bytes, port, std::move(wanted)).parse();
}

int count_numbers(const fs::path& path, std::string_view bytes, const PortInfo& port, Wanted wanted) {
  return static_cast<int>(Parser(path, bytes, port, std::move(wanted)).count());
}

std::string format_text_tensor(const std::string& name, const TensorData& data) {
  std::string text = cat(name, ", ", data_type_name(data.type), " : ");
  for (std::size_t i = 0; i < data.size(); ++i) (text += exact_text(data, i)) += ' ';
  return text;
}

}  // namespace ingot::tool
