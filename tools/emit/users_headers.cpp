#include "emit/users_headers.hpp"

#include <map>
#include <queue>

#include "emit/library_copy.hpp"
#include "emit/literals.hpp"
#include "format.hpp"

namespace ingot::tool {

void add_users_headers(Model& model, const std::string& name, const std::vector<fs::path>& folders,
                       std::vector<FileContent>& files) {
  std::map<fs::path, std::string> copies;
  std::queue<fs::path> pending;
  const auto copy_of = [&](const fs::path& header) {
    const auto [place, is_new] = copies.try_emplace(fs::canonical(header));
    if (!is_new) return place->second;
    const std::string stem = cat(name, "_", plain_text(header.stem().string(), "-"));
    const bool is_taken =
        stem.starts_with(name + "_model") ||
        std::ranges::any_of(copies, [&](const auto& other) { return other.second == stem + ".hpp"; });
    pending.push(header);
    return place->second = cat(stem, is_taken ? cat(".", copies.size()) : "", ".hpp");
  };
  const auto nested_copy = [&](const fs::path& written) -> std::string {
    if (is_library_header(written)) return "";
    std::vector<fs::path> searched = folders;
    searched.insert(searched.begin(), pending.front().parent_path());
    for (const fs::path& folder : searched) {
      if (std::error_code ignored; fs::is_regular_file(folder / written, ignored))
        return copy_of(folder / written);
    }
    return "";
  };
  for (std::string& header : model.headers) header = copy_of(header);
  for (; !pending.empty(); pending.pop()) {
    model.other_files.push_back(pending.front());
    files.push_back(
        {copy_of(pending.front()), with_includes_replaced(read_file(pending.front()), nested_copy)});
  }
}

}  // namespace ingot::tool
