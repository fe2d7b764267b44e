#include <charconv>

#include "model/dimensions.hpp"

namespace ingot::tool {

namespace {

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::optional<int> count_in(std::string_view text) {
  text = without_spaces(text);
  int value = -1;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc{} && end == text.data() + text.size() && value >= 0 && value <= 1 << 24
             ? std::optional(value)
             : std::nullopt;
}

}  // namespace

Dimensions::Dimensions(ModelBuilder& b, const ImportOptions& options, const std::set<std::string>& open,
                       const std::set<std::string>& tied) {
  const auto define = [&](const char* flag, const std::string& name, const Formula& length) {
    if (!open.contains(name))
      throw Error(cat(flag, ": the model has no open dimension '", printable(name), "'; it has ",
                      open.empty() ? "none" : cat("'", join(open, "', '"), "'")));
    if (!lengths_.emplace(name, length).second)
      throw UsageError(cat("the dimension '", printable(name), "' is given two sizes"));
  };
  for (const auto& [name, size] : options.sizes) define("-s", name, size);
  std::vector<std::pair<std::string, std::string>> sums;
  for (const std::string& word : options.bounds) {
    const auto [name, text] = split_at_equals(word, "--bound", "NAME=N");
    const std::size_t dots = text.find("..");
    const std::optional<int> most = count_in(dots == std::string::npos ? text : text.substr(dots + 2));
    if (!most) {
      sums.emplace_back(name, text);
      continue;
    }
    const bool is_kept = tied.contains(name);
    const int least =
        dots == std::string::npos ? (is_kept ? 0 : 1) : count_in(text.substr(0, dots)).value_or(-1);
    if (least < 0 || least >= *most || (is_kept && least > 0))
      throw UsageError(cat("--bound ", printable(word), ": ",
                           is_kept ? "a cache starts empty, and needs a bound of 1 or more"
                                   : "the bound must be above the least length; -s gives one fixed size"));
    define("--bound", name,
           b.symbols.add({is_kept ? Symbol::Kind::kept : Symbol::Kind::given, name, least, *most}));
  }
  for (const auto& [name, text] : sums) {
    const std::optional<Formula> length = length_of(text);
    if (!length || length->is_fixed())
      throw UsageError(
          cat("--bound takes NAME=N, NAME=LEAST..N with N up to 2^24, or a sum of other bounded names, not '",
              printable(name), "=", printable(text), "'"));
    define("--bound", name, *length);
  }
}

std::optional<Formula> Dimensions::length_of(std::string_view name) const {
  if (const auto found = lengths_.find(name); found != lengths_.end()) return found->second;
  Formula sum;
  for (std::size_t start = 0, end = 0; start <= name.size(); start = end + 1) {
    end = std::min(name.find('+', start), name.size());
    const std::string_view term = without_spaces(name.substr(start, end - start));
    const auto found = lengths_.find(term);
    const std::optional<int> count = term.size() < name.size() ? count_in(term) : std::nullopt;
    if (found == lengths_.end() && !count) return std::nullopt;
    sum = sum + (found == lengths_.end() ? Formula(count.value_or(0)) : found->second);
  }
  return sum;
}

}  // namespace ingot::tool
