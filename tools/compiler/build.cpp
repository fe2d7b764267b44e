#include "compiler/build.hpp"

#include <fcntl.h>

#include <future>
#include <map>
#include <mutex>

#include "bundled_sources.hpp"
#include "compiler/cache.hpp"
#include "compiler/digest.hpp"
#include "compiler/process.hpp"
#include "compiler/progress.hpp"
#include "format.hpp"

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

// Only a build reads these files, in a folder of its own, so they need no drafts.
void write_plainly(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  if (!Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)).write_all(bytes))
    throw Error(cat(path.string(), ": cannot write it: ", system_reason()));
}

bool is_of_front_end(const BundledSource& source) { return source.name.starts_with("./"); }
bool is_of_web_page(const BundledSource& source) { return source.name.starts_with("page."); }

}  // namespace

void run_tool(const Toolchain& toolchain, const Toolchain::Words& command) {
  const Finished tool = run_process(command);
  if (!tool.failure.empty())
    throw BuildError(cat(toolchain.name(), " ", tool.failure, explain(toolchain, tool.errors)), tool.errors);
}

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

namespace {

class Build {
 public:
  explicit Build(const Toolchain& toolchain) : toolchain_(&toolchain), cache_(cache_folder()) {
    common_.add(toolchain.fingerprint());
    for (const BundledSource& source : bundled_sources) {
      if ((toolchain.builds_runner() || !is_of_front_end(source)) && !is_of_web_page(source))
        common_.add(bundled_.emplace_back(FileContent{source.name, std::string(source.text)}).bytes);
    }
  }

  fs::path program(const std::vector<Unit>& units, const std::string& label) const {
    std::vector<std::string> keys;
    keys.reserve(units.size());
    for (const Unit& unit : units) keys.push_back(key_of(unit));
    Progress progress;
    const auto build = [&](const fs::path& folder) {
      const auto tick = [&] { progress.show(cat("compiling ", label, " with ", toolchain_->name())); };
      tick();
      std::vector<std::future<fs::path>> pending;
      pending.reserve(units.size());
      for (std::size_t i = 0; i < units.size(); ++i)
        pending.push_back(std::async(std::launch::async, [&, i] { return object(units[i], keys[i]); }));
      std::vector<fs::path> objects;
      for (std::future<fs::path>& one : pending) {
        while (one.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) tick();
        const fs::path cached = one.get();
        fs::create_symlink(cached, objects.emplace_back(folder / cat("unit", objects.size(), ".o")));
      }
      write_sources(folder, {{"memory.ld", toolchain_->target().linker_script}});
      run(toolchain_->linking(objects, folder, folder / "program"));
      return folder / "program";
    };
    return cached_program(cache_, Digest().add(join(keys)).add(toolchain_->link_options()).hex(), build,
                          [&] { progress.show("waiting for another ingot that is compiling " + label); });
  }

 private:
  [[nodiscard]] std::string key_of(const Unit& unit) const {
    Digest key = common_;
    key.add(unit.source).add(unit.prelude).add(join(unit.flags));
    for (const FileContent& file : unit.files)
      key.add(file.bytes).add(file.path == "model.hpp" ? toolchain_->users_code() : "");
    return key.hex();
  }

  void run(const Toolchain::Words& command) const { run_tool(*toolchain_, command); }

  void write_sources(const fs::path& folder, const std::vector<FileContent>& generated) const {
    for (const auto* list : {&bundled_, &generated}) {
      for (const FileContent& file : *list) write_plainly(folder / file.path, file.bytes);
    }
  }

  [[nodiscard]] fs::path precompiled(const std::string& prelude) const {
    const auto build = [&](const fs::path& folder) {
      const fs::path header = folder.parent_path() / kept_source;
      write_plainly(header, prelude);
      run(toolchain_->precompiling(header, folder / "program"));
      return folder / "program";
    };
    // The cache checks all its bytes, so the units of one program ask only once.
    const std::scoped_lock lock(precompiling_);
    fs::path& found = precompiled_[prelude];
    if (found.empty()) found = cached_program(cache_, Digest(common_).add(prelude).hex(), build, [] {});
    return found;
  }

  [[nodiscard]] fs::path object(const Unit& unit, const std::string& key) const {
    const auto build = [&](const fs::path& folder) {
      write_sources(folder, unit.files);
      const fs::path prelude = unit.prelude.empty() ? fs::path() : folder / "prelude.hpp";
      if (!prelude.empty()) {
        write_plainly(prelude, unit.prelude);
        fs::create_symlink(precompiled(unit.prelude), folder / "prelude.hpp.gch");
      }
      Toolchain::Words command = toolchain_->compiling(folder / unit.source, folder / "program", prelude);
      command.insert(command.end(), unit.flags.begin(), unit.flags.end());
      run(command);
      return folder / "program";
    };
    return cached_program(cache_, key, build, [] {});
  }

  const Toolchain* toolchain_;
  fs::path cache_;
  Digest common_;
  std::vector<FileContent> bundled_;
  mutable std::mutex precompiling_;
  mutable std::map<std::string, fs::path> precompiled_;  // by the header's text
};

}  // namespace

fs::path build_program(const Toolchain& toolchain, const std::vector<Unit>& units, const std::string& label) {
  return Build(toolchain).program(units, label);
}

}  // namespace ingot::tool
