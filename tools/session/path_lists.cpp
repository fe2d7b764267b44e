#include "session/path_lists.hpp"

#include <CLI/CLI.hpp>

#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

using Paths = std::vector<fs::path>;

Paths split_word(const std::string& word) {
  std::error_code ignored;
  const fs::path folder = fs::path(word).parent_path();
  if (fs::exists(word, ignored) ||
      (folder.native().find(',') != std::string::npos && fs::exists(folder, ignored)))
    return {word};
  std::vector<std::string> parts(1);
  for (const char character : word) {
    if (character != ',')
      parts.back() += character;
    else if (parts.back().ends_with('\\'))
      parts.back().back() = ',';
    else
      parts.emplace_back();
  }
  Paths paths;
  for (std::string& part : parts) {
    if (!CLI::detail::trim(part).empty() || parts.size() == 1) paths.emplace_back(part);
  }
  return paths;
}

}  // namespace

Paths paths_to_read(const std::vector<std::string>& words) {
  Paths paths;
  for (const std::string& word : words) std::ranges::copy(split_word(word), std::back_inserter(paths));
  return paths;
}

Paths paths_to_write(const std::vector<std::string>& words, std::size_t outputs, std::size_t inferences) {
  const auto fits = [&](const Paths& paths) {
    return paths.size() % outputs == 0 && paths.size() / outputs <= inferences;
  };
  const auto is_bare = [](const fs::path& path) { return !path.has_extension() && !is_special(path); };
  Paths parted = paths_to_read(words);
  Paths joined;  // with each word whole whose parts do not look alike, as in "results, final.npy"
  const std::string* doubtful = nullptr;
  for (const std::string& word : words) {
    const Paths parts = split_word(word);
    const auto bare = static_cast<std::size_t>(std::ranges::count_if(parts, is_bare));
    const bool is_mixed = bare > 0 && !parts.front().has_extension() && parts.back().has_extension();
    const bool reads_as_prose = word.find(", ") != std::string::npos;
    const bool has_too_many = parted.size() > outputs * inferences;
    if (parts.size() > 1 && (has_too_many ? bare > 0 || reads_as_prose : is_mixed && reads_as_prose))
      doubtful = &word;
    std::ranges::copy(is_mixed && parts.size() > 1 ? Paths{word} : parts, std::back_inserter(joined));
  }
  if (!fits(parted) && fits(joined)) return joined;
  if (doubtful == nullptr) return parted;
  throw UsageError(
      cat("-w: '", printable(*doubtful),
          "' could be one file or several; write \\, for a comma in a path, or give -w once for each file"));
}

}  // namespace ingot::tool
