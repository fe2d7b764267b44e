#include "emit/seal.hpp"

#include "compiler/digest.hpp"
#include "error.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view seal_start = "/* `ingot export` replaces this file while it has the digest ";

// Version control may change the line ends.
std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return text;
}

std::string seal_of(std::string text) {
  return cat(seal_start, Digest().add(without_returns(std::move(text))).hex(), ". */\n");
}

// Release 0.1.0 sealed nothing, and marked only the files that it did not copy.
bool is_of_first_release(std::string_view text) {
  return text.find(seal_start) == std::string_view::npos && text.size() > 3 &&
         text.substr(3).starts_with("Written by `ingot export`");
}

bool holds_first_release(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(folder, ignored), [](const fs::directory_entry& entry) {
    return entry.path().extension() == ".h" && entry.is_regular_file() &&
           is_of_first_release(read_file(entry));
  });
}

}  // namespace

void seal(FileContent& file) {
  if (!file.bytes.ends_with('\n')) file.bytes += '\n';
  file.bytes += seal_of(file.bytes);
}

void check_replaceable(const fs::path& folder, const std::vector<FileContent>& files) {
  const bool has_unsealed_copies = holds_first_release(folder);
  for (const FileContent& file : files) {
    const fs::path path = folder / file.path;
    if (std::error_code ignored;
        !fs::exists(fs::symlink_status(path, ignored)) || fs::is_directory(path, ignored))
      continue;
    const std::string old = without_returns(fs::is_regular_file(path) ? read_file(path) : "");
    const std::size_t at = old.rfind(seal_start);
    if (at != std::string::npos) {
      if (old.substr(at) == seal_of(old.substr(0, at))) continue;
      throw Error(cat(path.string(), ": it was changed after ingot wrote it; move it away, or delete it"));
    }
    const bool loses_nothing = !old.empty() && old + seal_of(old) == without_returns(file.bytes);
    const bool was_copied = file.path.has_parent_path() || old.starts_with("// Written by `ingot compile`");
    if (!loses_nothing && !is_of_first_release(old) && !(has_unsealed_copies && was_copied))
      throw Error(
          cat(path.string(),
              ": it exists, and no export wrote it; choose another folder with -o, or another --name"));
  }
}

}  // namespace ingot::tool
