#include "host/toolchain.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <optional>

#include "configuration.hpp"
#include "error.hpp"
#include "format.hpp"
#include "host/digest.hpp"
#include "host/process.hpp"

namespace ingot::tool {
namespace {

// Split at spaces, except within double quotes.
std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos)
    return fs::is_regular_file(name, ignored) ? std::optional(name) : std::nullopt;
  std::istringstream folders(environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::is_regular_file(fs::path(folder) / name, ignored)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

std::vector<std::string> find_compiler() {
  const std::string chosen = environment("CXX");
  if (find_program(chosen)) return {chosen};
  if (std::vector<std::string> words = words_of(chosen); !words.empty()) {
    if (!find_program(words.front()))
      throw Error(cat("the compiler that CXX names, ", words.front(), ", does not exist"));
    return words;
  }
  for (const char* name : {"g++", "c++", "clang++-19", "clang++"}) {
    if (find_program(name)) return {name};
  }
  throw Error("no C++ compiler found: install g++ 12 or later (the package g++), or name one in CXX");
}

// The folders that hold `ingot/`: beside an installed command, or in the checkout that it was built in.
std::vector<fs::path> find_header_folders() {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  const fs::path installed = (folder / configuration::command_to_include).lexically_normal();
  // Only an install has the kernels under include/.
  if (fs::exists(installed / "ingot/simd", ignored)) return {installed};
  const fs::path checkout = configuration::source_folder;
  if (fs::exists(checkout / "include/ingot/ingot.hpp", ignored))
    return {checkout / "include", checkout / "kernels"};
  throw Error(cat("ingot's headers are not in ", installed.string(), "; install them with the command"));
}

void add_tree(Digest& digest, const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  for (const fs::path& file : files)
    digest.add(file.lexically_relative(folder).string()).add(read_file(file));
}

// What -march=native sees: the first processor's model and features.
std::string processor() {
  std::ifstream info("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    for (const char* key : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "}) {
      if (line.starts_with(key)) description += line;
    }
  }
  return description;
}

}  // namespace

Toolchain Toolchain::find() {
  Toolchain toolchain;
  toolchain.compiler_ = find_compiler();
  toolchain.header_folders_ = find_header_folders();
  toolchain.flags_ = {"-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti"};
  const std::vector<std::string> extra = words_of(environment("CXXFLAGS"));
  const auto names_processor = [](const std::string& flag) {
    return flag.starts_with("-march=") || flag.starts_with("-mcpu=");
  };
  if (std::ranges::none_of(extra, names_processor) &&
      std::ranges::none_of(toolchain.compiler_, names_processor)) {
    toolchain.flags_.emplace_back(configuration::native_flag);
  }
  toolchain.flags_.insert(toolchain.flags_.end(), extra.begin(), extra.end());
  return toolchain;
}

std::vector<std::string> Toolchain::command(const fs::path& source, const fs::path& program) const {
  std::vector<std::string> words = compiler_;
  for (const fs::path& folder : header_folders_) words.push_back("-I" + folder.string());
  words.insert(words.end(), flags_.begin(), flags_.end());
  if (*configuration::xsimd_flag != '\0') words.emplace_back(configuration::xsimd_flag);
  words.insert(words.end(), {source.string(), "-o", program.string()});
  return words;
}

std::string Toolchain::fingerprint() const {
  Digest digest;
  std::vector<std::string> ask = compiler_;
  ask.emplace_back("--version");
  digest.add(run_process(ask).output).add(processor());
  for (const std::string& word : compiler_) {
    digest.add(word);
    if (const auto program = find_program(word)) {
      digest.add(cat(fs::canonical(*program), fs::file_size(*program), " ",
                     fs::last_write_time(*program).time_since_epoch().count()));
    }
  }
  for (const std::string& flag : flags_) digest.add(flag);
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) digest.add(environment(variable));
  for (const fs::path& folder : header_folders_) add_tree(digest, folder / "ingot");
  std::error_code ignored;
  const fs::path xsimd_version = fs::path(configuration::xsimd_folder) / "xsimd/config/xsimd_config.hpp";
  if (fs::exists(xsimd_version, ignored)) digest.add(read_file(xsimd_version));
  return digest.hex();
}

}  // namespace ingot::tool
