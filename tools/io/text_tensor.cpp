#include "io/text_tensor.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view separators = " \t,:\n";
constexpr std::size_t none = std::string_view::npos;

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> unsigned {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first * 256U + second : second * 256U + first;
  };
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size())
      code = 0x10000 + (code % 1024 << 10) + unit(at += 2) % 1024;
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
  }
  return text;
}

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

// Takes the first token off `text`. Empty at the end.
std::string_view take_token(std::string_view& text, std::string_view delimiters = separators) {
  text.remove_prefix(std::min(text.find_first_not_of(delimiters), text.size()));
  const std::string_view token = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(token.size());
  return token;
}

std::size_t count_tokens(std::string_view text) {
  std::size_t count = 0;
  while (!take_token(text).empty()) ++count;
  return count;
}

bool is_mostly_words(std::string_view line) {
  int excess = 0;
  for (std::string_view word; !(word = take_token(line, " \t,:;\"[]")).empty();)
    excess += to_number(word, false) ? -1 : 1;
  return excess >= 0;
}

// No point anywhere, and no field with more than one comma, as in "0,5 1,25" or "0,5;1,25".
bool has_decimal_commas(std::string_view text) {
  if (text.find('.') != none) return false;
  bool found = false;
  for (std::string_view field; !(field = take_token(text, " \t:;\"\n")).empty();) {
    if (field.ends_with(',')) field.remove_suffix(1);
    if (std::ranges::count(field, ',') > 1) return false;
    found = found || (field.find(',') != none && !field.starts_with(','));
  }
  return found;
}

class Parser {
 public:
  Parser(const fs::path& path, std::string_view bytes, const PortInfo& port, Wanted wanted)
      : path_(&path), text_(plain_lines(bytes)), port_(&port), wanted_(std::move(wanted)) {}

  TensorData parse() {
    if (text_.find('\0') != none)
      throw Error(cat(path_->string(), ": it is not a text, .npy, PNG or JPEG file"));
    body_ = std::string_view(text_).substr(std::min(text_.find_first_not_of(" \t\n"), text_.size()));
    skip_prefix();
    // Beside commas, a semicolon would mean that those are decimal ones.
    if (body_.find(',') == none) std::ranges::replace(text_, ';', ' ');
    TensorData data{wanted_.type};
    std::string_view last = body_.substr(0, 0);
    std::string_view rest = body_;
    for (std::string_view token; !(token = take_token(rest)).empty();) {
      if (wanted_.steps || data.size() <= port_->elements()) last = token;
      data.append(value_of(token));
    }
    if (!is_whole(data.size())) fail_count(data.size(), last);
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
    return prefix.find_first_of(" \t") == none && !to_number(take_token(prefix), false);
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
    if (count < port_->elements())
      return body_.find(",,") == none ? "" : "; an empty cell is the likely cause";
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

  static constexpr const char* decimal_comma = "; a decimal comma is the likely cause: write 0.5, not 0,5";
  static constexpr const char* header_row =
      "; a header row is the likely cause: the file must hold only the values";

  const fs::path* path_;
  std::string text_;
  const PortInfo* port_;
  Wanted wanted_;
  std::string_view body_;
};

}  // namespace

std::string plain_lines(std::string_view bytes) {
  std::string converted;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    bytes = converted = from_utf16(bytes, bytes.front() == '\xfe');
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string text;
  for (char before = '\0'; const char character : bytes) {
    if (character != '\n' || before != '\r') text += character == '\r' ? '\n' : character;
    before = character;
  }
  return text;
}

TensorData parse_text_tensor(const fs::path& path, std::string_view bytes, const PortInfo& port,
                             Wanted wanted) {
  return Parser(path, bytes, port, std::move(wanted)).parse();
}

std::string format_text_tensor(const std::string& name, const TensorData& data) {
  std::string text = cat(name, ", ", data_type_name(data.type), " : ");
  for (std::size_t i = 0; i < data.size(); ++i) (text += exact_text(data, i)) += ' ';
  return text;
}

}  // namespace ingot::tool
