#include "compiler/toolchain.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "compiler/digest.hpp"
#include "compiler/machines.hpp"
#include "compiler/process.hpp"
#include "configuration.hpp"
#include "error.hpp"
#include "format.hpp"

namespace ingot::tool {
namespace {

using Words = Toolchain::Words;

// Split at spaces, except within double quotes.
Words words_of(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Libraries, objects and sources go only to the command that links.
bool is_for_linker(const std::string& word) {
  if (word.starts_with('-')) return word.starts_with("-Wl,") || word.starts_with("-l");
  return std::ranges::count(Words{".c", ".cc", ".cpp", ".s", ".S", ".o", ".a", ".so"},
                            fs::path(word).extension().string()) > 0;
}

// Empty if the variable is.
Words compiler_named_in(const char* variable) {
  const std::string chosen = environment(variable);
  if (find_program(chosen)) return {chosen};
  Words words = words_of(chosen);
  if (!words.empty() && !find_program(words.front()))
    throw Error(cat("the compiler that ", variable, " names, ", words.front(), ", does not exist"));
  return words;
}

// Empty if there is none.
Words host_compiler() {
  if (Words chosen = compiler_named_in("CXX"); !chosen.empty()) return chosen;
  for (const char* name : {"g++", "c++", "clang++-19", "clang++"}) {
    if (find_program(name)) return {name};
  }
  return {};
}

Words find_host_compiler() {
  if (Words found = host_compiler(); !found.empty()) return found;
  throw Error("no C++ compiler found: install g++ 12 or later (the package g++), or name one in CXX");
}

Words find_cross_gcc(const Target& target) {
  if (find_program(target.compiler.program)) return {target.compiler.program};
  throw Error(cat("--target ", target.name, " needs ", target.compiler.program, ": install the package ",
                  target.compiler.package, target.is_board() ? " and " + target.library_package : ""));
}

Words find_clang(const Target& target) {
  for (const char* name : {"clang++-19", "clang++"}) {
    if (find_program(name)) return {name};
  }
  throw Error(
      cat("--target ", target.name,
          " needs clang 19 or later: install the package clang-19, or name a compiler in INGOT_TARGET_CXX"));
}

// Returns flags for the headers of a bare-metal g++'s C++ library or of its C library, but not for its own.
Words library_headers_of(const Words& gcc, bool of_cpp) {
  std::istringstream lines(run_process(gcc + Words{"-E", "-v", "-x", "c++", "-"}).errors);
  Words flags;
  std::error_code ignored;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(" /") || !fs::is_directory(line.substr(1), ignored)) continue;
    const fs::path folder = line.substr(1);
    if (fs::exists(folder / "stdint-gcc.h", ignored) || folder.filename() == "include-fixed") continue;
    // Clang's own headers stand between the two libraries, as g++'s do.
    if ((line.find("/c++") != std::string::npos) == of_cpp)
      flags.push_back((of_cpp ? "-isystem" : "-idirafter") + folder.string());
  }
  return flags;
}

// Debian's RISC-V compiler has no C++ library. ingot needs only its headers, and those for a Cortex-M0 fit.
Words borrowed_cpp_headers(const Target& target) {
  const Target& lender = target_named("cortex-m0");
  if (!find_program(lender.compiler.program))
    throw Error(cat("--target ", target.name, " takes the C++ headers of ", lender.compiler.program,
                    ": install the packages ", lender.compiler.package, " and ", lender.library_package));
  return library_headers_of(Words{lender.compiler.program} + lender.flags, true);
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

fs::path xsimd_folder() {
  const fs::path own = find_header_folders().front();
  std::error_code ignored;
  return fs::exists(own / "xsimd", ignored) ? own : configuration::xsimd_folder;
}

bool has_host_compiler() { return !host_compiler().empty(); }

std::vector<fs::path> include_folders() {
  std::vector<fs::path> folders;
  for (bool follows_flag = false; const std::string& word : words_of(environment("CXXFLAGS"))) {
    if (follows_flag || (word.starts_with("-I") && word.size() > 2))
      folders.emplace_back(word.substr(follows_flag ? 0 : 2));
    follows_flag = word == "-I";
  }
  return folders;
}

Toolchain Toolchain::find(const Target& target) {
  Toolchain toolchain(target);
  if (target.is_host())
    toolchain.set_up_for_host();
  else
    toolchain.set_up_for_cross();
  toolchain.header_folders_ = find_header_folders();
  if (*configuration::xsimd_flag != '\0' && !target.is_board())
    toolchain.flags_.emplace_back(configuration::xsimd_flag);
  if (*configuration::eigen_flag != '\0') toolchain.flags_.emplace_back(configuration::eigen_flag);
  return toolchain;
}

Toolchain Toolchain::for_host_library(const Words& flags) {
  Toolchain toolchain(targets().front());
  toolchain.use_compiler(find_host_compiler());
  toolchain.flags_ = toolchain.flags_ + Words{"-shared", "-fPIC"} + flags;
  return toolchain;
}

Toolchain Toolchain::with_library(const char* flag) const {
  Toolchain changed = *this;
  changed.libraries_.emplace_back(flag);
  return changed;
}

Toolchain Toolchain::with_opencl() const {
  Toolchain changed = with_library("-ldl");
  if (std::erase(changed.link_flags_, "-static") > 0)
    changed.link_flags_ = changed.link_flags_ + Words{"-static-libstdc++", "-static-libgcc"};
  return changed;
}

fs::path Toolchain::opencl_folder() const {
  constexpr std::string_view header = "/CL/opencl.hpp";
  const Words dependencies = words_of(
      run_process(compile_command() + Words{"-M", "-x", "c++", "-"}, "#include <CL/opencl.hpp>\n").output);
  for (const std::string& path : dependencies) {
    if (path.ends_with(header)) return path.substr(0, path.size() - header.size());
  }
  return {};
}

Toolchain Toolchain::with_headers(const Words& headers) const {
  Toolchain changed = *this;
  for (const std::string& header : headers)
    changed.users_code_ += run_process(compile_command() + Words{"-E", "-x", "c++", header}).output;
  return changed;
}

Words Toolchain::compile_command() const {
  Words compile = compiler_;
  for (const fs::path& headers : header_folders_) compile.push_back("-I" + headers.string());
  return compile + machine_flags_ + flags_;
}

Toolchain Toolchain::for_runner() const {
  Toolchain changed = *this;
  changed.flags_ = flags_ + Words{"-fexceptions", "-frtti", "-pthread", "-Wno-psabi"};
  for (const char* flag : configuration::front_end_flags) {
    if (*flag != '\0') changed.flags_.emplace_back(flag);
  }
  changed.link_flags_ = link_flags_ + Words{"-static", "-s"};
  changed.builds_runner_ = true;
  return changed;
}

Toolchain Toolchain::for_loading() const {
  Toolchain changed = *this;
  // Every model's type has the same name, so no two libraries may share a symbol.
  changed.flags_ = flags_ + Words{"-fPIC", "-fvisibility=hidden"};
  changed.link_flags_ = link_flags_ + Words{"-shared", "-Wl,-z,defs"};
  return changed;
}

Toolchain Toolchain::for_library(const std::string& processor, const Words& definitions) const {
  Toolchain changed = *this;
  const Words own = words_of(processor);
  changed.flags_ =
      flags_ + definitions + Words{"-ffunction-sections", "-fdata-sections", "-fno-threadsafe-statics"};
  if (!target_->is_board()) changed.flags_.emplace_back("-fPIC");
  if (!is_clang_) changed.flags_.emplace_back("-fno-gnu-unique");
  changed.flags_ = changed.flags_ + own;
  for (const std::string& flag : target_->flags + flags_ + own) {
    if (flag.starts_with("-m")) changed.processor_flags_.push_back(flag);
  }
  return changed;
}

Words Toolchain::ungrouping(const fs::path& object, const fs::path& output) const {
  return Words{utility("ld"), "-r", "--force-group-allocation", object, "-o", output} +
         (target_->is_riscv ? Words{"-m", "elf32lriscv"} : Words{});
}

std::string Toolchain::utility(const char* name) const {
  std::string program = target_->is_host() ? name : cat(target_->triple(), "-", name);
  if (!find_program(program))
    throw Error(cat("--prebuilt needs ", program, ": install the binutils for ", target_->name));
  return program;
}

void Toolchain::use_compiler(Words compiler) {
  compiler_ = std::move(compiler);
  version_ = run_process(compiler_ + Words{"--version"}).output;
  is_clang_ = version_.find("clang") != std::string::npos;
}

void Toolchain::set_up_for_host() {
  use_compiler(find_host_compiler());
  const Words extra = words_of(environment("CXXFLAGS"));
  const auto names_processor = [](const std::string& flag) {
    return flag.starts_with("-march=") || flag.starts_with("-mcpu=");
  };
  if (std::ranges::none_of(compiler_ + extra, names_processor))
    flags_.emplace_back(configuration::native_flag);
  for (const std::string& flag : extra) (is_for_linker(flag) ? libraries_ : flags_).push_back(flag);
}

void Toolchain::set_up_for_cross() {
  const Words chosen = compiler_named_in("INGOT_TARGET_CXX");
  use_compiler(!chosen.empty()              ? chosen
               : target_->gcc_flags.empty() ? find_cross_gcc(*target_)
                                            : find_clang(*target_));
  machine_flags_ = target_->flags;
  if (is_clang_)
    machine_flags_.push_back("--target=" + (target_->is_riscv ? "riscv32-unknown-elf" : target_->triple()));
  if (target_->is_board())
    set_up_for_board(!chosen.empty());
  else
    link_flags_ = {"-static"};
  for (const std::string& flag : words_of(environment("INGOT_TARGET_CXXFLAGS")))
    (flag.starts_with("-Wl,") ? link_flags_ : is_for_linker(flag) ? libraries_ : flags_).push_back(flag);
}

void Toolchain::set_up_for_board(bool is_users_compiler) {
  flags_ = flags_ + Words{"-ffunction-sections", "-fdata-sections"};
  const bool borrows_headers = target_->is_riscv && (is_clang_ || !is_users_compiler);
  const std::string specs = borrows_headers ? "--specs=picolibc.specs" : "--specs=nano.specs";
  link_flags_ = {specs, "-nostartfiles", "-Wl,--gc-sections"};
  if (!is_clang_ && !borrows_headers) return;

  const Words gcc =
      find_cross_gcc(*target_) + (target_->gcc_flags.empty() ? target_->flags : target_->gcc_flags);
  linker_ = gcc;
  if (borrows_headers) {
    linker_.front() = target_->triple() + "-gcc";  // which asks for no C++ library
    libraries_.emplace_back("-lm");
  }
  machine_flags_ =
      machine_flags_ +
      (borrows_headers ? borrowed_cpp_headers(*target_) : library_headers_of(gcc + Words{specs}, true)) +
      library_headers_of(gcc + Words{specs}, false);
  if (!is_clang_) return;
  machine_flags_.emplace_back("-nostdlibinc");
  // As g++ has them for these targets.
  flags_ = flags_ + Words{"-fomit-frame-pointer", "-fno-unwind-tables"};
  if (!target_->is_riscv) flags_.emplace_back("-fshort-enums");
}

Words Toolchain::compiling(const fs::path& source, const fs::path& object, const fs::path& prelude) const {
  // The assembler looks for data only in the folders of -I.
  Words command =
      compile_command() + Words{"-iquote", source.parent_path(), "-I", source.parent_path(), "-pipe"};
  if (!prelude.empty()) command = command + Words{"-include", prelude};
  return command + Words{"-c", source, "-o", object};
}

Words Toolchain::precompiling(const fs::path& header, const fs::path& output) const {
  // The cache's key has the contents of the headers, so their dates must not matter.
  const Words own =
      is_clang_ ? Words{"-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates"} : Words{};
  return compile_command() + own + Words{"-c", "-x", "c++-header", header, "-o", output};
}

Words Toolchain::linking(const std::vector<fs::path>& objects, const fs::path& folder,
                         const fs::path& program) const {
  Words link = (linker_.empty() ? compile_command() : linker_) + link_flags_;
  if (target_->is_board()) link = link + Words{"-L", folder, "-T", folder / "memory.ld"};
  return link + Words(objects.begin(), objects.end()) + libraries_ + Words{"-o", program};
}

detail::Machine Toolchain::machine() const {
  const Finished probe = run_process(compile_command() + Words{"-E", "-P", "-x", "c++", "-"}, machine_probe);
  if (!probe.failure.empty())
    throw Error(cat(name(), " ", probe.failure, "\n  ", probe.errors.substr(0, probe.errors.find('\n')), "\n",
                    advice()));
  const detail::Machine found = machine_named_in(probe.output);
  if (*found.instruction_set == '\0')
    throw Error(cat(name(), " did not preprocess ingot's headers\n", advice()));
  return found;
}

detail::Machine machine_of(const Target& target) {
  const Words flags =
      target.is_host()
          ? words_of(environment("CXX") + " " + environment("CXXFLAGS"))
          : words_of(environment("INGOT_TARGET_CXX") + " " + environment("INGOT_TARGET_CXXFLAGS"));
  const bool may_choose = std::ranges::any_of(flags, [](const std::string& flag) {
    return std::ranges::any_of(Words{"-m", "-D", "-U", "-include", "--target", "@"},
                               [&](const std::string& start) { return flag.starts_with(start); });
  });
  return may_choose || (target.is_board() && target.kernels.empty())
             ? Toolchain::find(target).machine()
             : detail::Machine::named(target.is_host() ? this_machine() : target.kernels);
}

std::string Toolchain::fingerprint() const {
  Digest digest;
  digest.add(target_->name).add(version_);
  if (target_->is_host()) digest.add(processor());
  for (const std::string& word : compiler_ + linker_) {
    digest.add(word);
    if (const auto program = find_program(word)) {
      digest.add(cat(fs::canonical(*program), fs::file_size(*program), " ",
                     fs::last_write_time(*program).time_since_epoch().count()));
    }
  }
  for (const std::string& flag : machine_flags_ + flags_) digest.add(flag);
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) digest.add(environment(variable));
  for (const fs::path& folder : header_folders_) add_tree(digest.add(folder.string()), folder / "ingot");
  std::error_code ignored;
  const fs::path xsimd_version = xsimd_folder() / "xsimd/config/xsimd_config.hpp";
  if (fs::exists(xsimd_version, ignored)) digest.add(read_file(xsimd_version));
  return digest.hex();
}

std::string Toolchain::link_options() const {
  return join(link_flags_ + libraries_) + target_->linker_script;
}

std::string Toolchain::advice() const {
  if (target_->is_host()) return "ingot needs g++ 12, clang 19 or later; CXX chooses the compiler";
  const Finished probe = run_process(compiler_ + machine_flags_ + Words{"-fsyntax-only", "-x", "c++", "-"},
                                     "#include <cstdlib>\n");
  if (probe.errors.find("cstdlib") != std::string::npos)
    return cat("the C++ library for ", target_->name, " is missing: install the package ",
               target_->library_package);
  return cat("ingot needs g++ 12 for ", target_->triple(),
             ", clang 19 or later; INGOT_TARGET_CXX chooses the compiler");
}

}  // namespace ingot::tool
