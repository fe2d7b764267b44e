#include "emit/library_copy.hpp"

#include <optional>
#include <set>

#include "format.hpp"

namespace ingot::tool {
namespace {

std::optional<fs::path> find_header(const fs::path& name, const std::vector<fs::path>& roots) {
  if (name.empty() || (*name.begin() != "ingot" && *name.begin() != "xsimd")) return std::nullopt;
  for (const fs::path& root : roots) {
    if (std::error_code ignored; fs::is_regular_file(root / name, ignored)) return root / name;
  }
  return std::nullopt;
}

// What a line includes, or nothing.
std::string_view included_by(std::string_view line) {
  const std::size_t hash = line.find_first_not_of(" \t");
  if (hash == std::string_view::npos || line[hash] != '#') return {};
  line.remove_prefix(std::min(line.find_first_not_of(" \t", hash + 1), line.size()));
  const std::size_t open = line.find_first_of("\"<");
  if (!line.starts_with("include") || open == std::string_view::npos) return {};
  return line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
}

}  // namespace

void add_library_headers(std::vector<FileContent>& files, const std::vector<fs::path>& roots) {
  std::set<fs::path> added;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const fs::path folder = files[index].path.parent_path();
    std::istringstream lines(std::move(files[index].bytes));
    // Its warnings are not the user's concern.
    std::string text = files[index].path == "xsimd/xsimd.hpp" ? "#pragma GCC system_header\n" : "";
    for (std::string line; std::getline(lines, line); text += line + '\n') {
      const fs::path written = included_by(line);
      if (written.empty()) continue;
      for (const fs::path& name : {(folder / written).lexically_normal(), written.lexically_normal()}) {
        const std::optional<fs::path> source = find_header(name, roots);
        if (!source) continue;
        line = cat("#include \"", (folder.empty() ? name : name.lexically_relative(folder)).string(), "\"");
        if (added.insert(name).second) files.push_back({name, read_file(*source)});
        break;
      }
    }
    files[index].bytes = std::move(text);
  }
}

}  // namespace ingot::tool
