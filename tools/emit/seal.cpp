#include "emit/seal.hpp"

#include <map>
#include <set>

#include "compiler/digest.hpp"
#include "error.hpp"
#include "messages.hpp"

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

constexpr const char* digest_list = "ingot/digests.txt";

bool is_binary(const fs::path& path) { return path.extension() == ".a" || path.extension() == ".weights"; }

std::string digest_of(const fs::path& path, const std::string& bytes) {
  return Digest().add(is_binary(path) ? bytes : without_returns(bytes)).hex();
}

struct DigestList {
  fs::path folder;
  std::map<std::string, std::string> by_path;

  explicit DigestList(fs::path own) : folder(std::move(own)) {
    std::error_code ignored;
    std::istringstream words(
        fs::is_regular_file(folder / digest_list, ignored) ? read_file(folder / digest_list) : "");
    for (std::string digest, path; words >> digest >> path;) by_path[path] = digest;
  }
  [[nodiscard]] bool is_unchanged(const fs::path& path) const {
    std::error_code ignored;
    return by_path.contains(path) && fs::is_regular_file(folder / path, ignored) &&
           by_path.at(path) == digest_of(path, read_file(folder / path));
  }
};

}  // namespace

void seal(FileContent& file) {
  if (!file.bytes.ends_with('\n')) file.bytes += '\n';
  file.bytes += seal_of(file.bytes);
}

void check_replaceable(const fs::path& folder, const std::vector<FileContent>& files) {
  const bool has_unsealed_copies = holds_first_release(folder);
  const DigestList listed(folder);
  for (const FileContent& file : files) {
    if (listed.is_unchanged(file.path)) continue;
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

std::vector<fs::path> add_unsealed(const fs::path& folder, std::vector<FileContent> optional,
                                   std::vector<FileContent>& files) {
  DigestList listed(folder);
  std::set<fs::path> written;
  for (const FileContent& file : files) {
    if (is_binary(file.path))
      listed.by_path[*written.insert(file.path).first] = digest_of(file.path, file.bytes);
  }
  for (FileContent& file : optional) {
    if (std::error_code ignored;
        fs::exists(fs::symlink_status(folder / file.path, ignored)) && !listed.is_unchanged(file.path)) {
      note((folder / file.path).string(), " is yours, or was changed, and stays as it is");
      continue;
    }
    listed.by_path[*written.insert(file.path).first] = digest_of(file.path, file.bytes);
    files.push_back(std::move(file));
  }
  std::vector<fs::path> stale;
  std::string text;
  for (const auto& [name, digest] : listed.by_path) {
    const fs::path path = fs::path(name).lexically_normal();
    if (*path.begin() == "src" && is_binary(path) && !written.contains(path) &&
        written.contains(path.filename()) && listed.is_unchanged(path))
      stale.push_back(folder / path);
    else
      text += cat(digest, " ", name, "\n");
  }
  files.push_back({digest_list, text});
  return stale;
}

}  // namespace ingot::tool
