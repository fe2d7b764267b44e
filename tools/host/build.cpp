#include "host/build.hpp"

#include "bundled_sources.hpp"
#include "format.hpp"
#include "host/cache.hpp"
#include "host/digest.hpp"
#include "host/process.hpp"
#include "host/progress.hpp"

namespace ingot::tool {
namespace {

// The compiler's first few errors: what follows them rarely helps.
std::string explain(const Toolchain& toolchain, const std::string& errors) {
  constexpr std::pair<const char*, const char*> libraries[] = {
      {"xsimd/xsimd.hpp", "libxsimd-dev"},
      {"Eigen/Core", "libeigen3-dev"},
      {"CLI/CLI.hpp", "libcli11-dev"},
      {"stb/stb_image.h", "libstb-dev"},
      {"rapidjson/encodedstream.h", "rapidjson-dev"}};
  for (const auto& [header, package] : libraries) {
    if (errors.find(cat("error: ", header)) != std::string::npos ||
        errors.find(cat("error: '", header)) != std::string::npos)
      return cat("\nthe header ", header, " is missing: install the package ", package);
  }
  // The linker's own messages come before the driver's "error: ld returned".
  const bool has_errors =
      errors.find("error") != std::string::npos && errors.find("ld returned") == std::string::npos;
  std::istringstream lines(errors);
  std::string shown;
  int count = 0;
  for (std::string line; count < 5 && std::getline(lines, line);) {
    if (has_errors && line.find("error") == std::string::npos) continue;
    shown += "\n  " + line.substr(0, 300);
    ++count;
  }
  return shown + "\n" + toolchain.advice();
}

// Their names are paths.
bool is_of_front_end(const BundledSource& source) { return source.name.find('/') != std::string_view::npos; }

}  // namespace

std::vector<std::string> front_end_units() {
  std::vector<std::string> units;
  for (const BundledSource& source : bundled_sources) {
    if (is_of_front_end(source) && source.name.ends_with(".cpp")) units.emplace_back(source.name);
  }
  return units;
}

std::string_view bundled_source(std::string_view name) {
  for (const BundledSource& source : bundled_sources) {
    if (source.name == name) return source.text;
  }
  throw Error(cat("the command was built without ", name));
}

fs::path build_program(const Toolchain& toolchain, std::vector<FileContent> generated,
                       const std::vector<std::string>& units, const std::string& label) {
  std::vector<FileContent> files = std::move(generated);
  for (const BundledSource& source : bundled_sources) {
    if (toolchain.builds_runner() || !is_of_front_end(source))
      files.push_back({source.name, std::string(source.text)});
  }
  Digest key;
  key.add(toolchain.fingerprint()).add(join(units));
  for (const FileContent& file : files) key.add(file.bytes);

  Progress progress;
  const auto build = [&](const fs::path& folder) {
    const auto tick = [&] { progress.show(cat("compiling ", label, " with ", toolchain.name())); };
    tick();
    for (FileContent& file : files) file.path = folder / file.path;
    write_tree(files);
    for (const Toolchain::Words& command : toolchain.commands(folder, units, folder / "program")) {
      const Finished tool = run_process(command, {}, tick);
      if (!tool.failure.empty())
        throw BuildError(cat(toolchain.name(), " ", tool.failure, explain(toolchain, tool.errors)),
                         tool.errors);
    }
    return folder / "program";
  };
  return cached_program(cache_folder(), key.hex(), build,
                        [&] { progress.show("waiting for another ingot that is compiling " + label); });
}

}  // namespace ingot::tool
