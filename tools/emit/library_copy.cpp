#include "emit/library_copy.hpp"

#include <optional>
#include <set>

#include "format.hpp"

namespace ingot::tool {
namespace {

std::optional<fs::path> find_header(const fs::path& name, const std::vector<fs::path>& roots) {
  if (!is_library_header(name)) return std::nullopt;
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

KernelFamilies::KernelFamilies(const std::vector<detail::Machine>& machines)
    : x86_(std::ranges::count(machines, detail::Family::x86, &detail::Machine::family) > 0),
      neon_(std::ranges::count(machines, detail::Family::neon, &detail::Machine::family) > 0),
      helium_(std::ranges::count(machines, detail::Multiply::vmladav, &detail::Machine::multiply) > 0),
      dsp_(std::ranges::count(machines, detail::Multiply::smlad, &detail::Machine::multiply) > 0) {}

bool KernelFamilies::needs(const fs::path& header) const {
  const auto has = [path = header.string()](const char* part) {
    return path.find(part) != std::string::npos;
  };
  return has("/x86/")                     ? x86_
         : has("/neon/")                  ? neon_
         : has("/helium_")                ? helium_
         : has("/dsp_matrix")             ? dsp_
         : has("/dsp_")                   ? dsp_ || helium_
         : has("simd/") || has("/vector") ? has_vectors()
                                          : true;
}

std::string KernelFamilies::condition_for_others() const {
  const std::pair<bool, const char*> tests[] = {
      {x86_, "defined(__SSE2__)"},
      {neon_, "defined(__ARM_NEON)"},
      {helium_, "defined(__ARM_FEATURE_MVE)"},
      {dsp_, "(defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON) && !defined(__ARM_FEATURE_MVE))"}};
  std::vector<std::string> missing;
  for (const auto& [is_held, test] : tests) {
    if (!is_held) missing.emplace_back(test);
  }
  return join(missing, " || ");
}

bool is_library_header(const fs::path& name) {
  return !name.empty() && (*name.begin() == "ingot" || *name.begin() == "xsimd" || *name.begin() == "CL");
}

std::string with_includes_replaced(const std::string& text,
                                   const std::function<std::string(const fs::path&)>& replacement) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line); (result += line) += '\n') {
    const fs::path written = included_by(line);
    if (const std::string path = written.empty() ? "" : replacement(written); !path.empty())
      line = cat("#include \"", path, "\"");
  }
  return result;
}

void add_library_headers(std::vector<FileContent>& files, const std::vector<fs::path>& roots,
                         const KernelFamilies& kernels) {
  std::set<fs::path> added;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const fs::path folder = files[index].path.parent_path();
    // Its warnings are not the user's concern.
    const char* start =
        files[index].path == "xsimd/xsimd.hpp" || folder == "CL" ? "#pragma GCC system_header\n" : "";
    std::string text = with_includes_replaced(
        start + std::move(files[index].bytes), [&](const fs::path& written) -> std::string {
          for (const fs::path& name : {(folder / written).lexically_normal(), written.lexically_normal()}) {
            const std::optional<fs::path> source = find_header(name, roots);
            if (!source) continue;
            if ((*name.begin() != "ingot" || kernels.needs(name)) && added.insert(name).second)
              files.push_back({name, read_file(*source)});
            return folder.empty() ? name : name.lexically_relative(folder);
          }
          return "";
        });
    files[index].bytes = std::move(text);
  }
}

}  // namespace ingot::tool
