// A C++ compiler for a target, with its flags and the headers that a model is compiled with.
#pragma once

#include <string>
#include <vector>

#include "emulation/target.hpp"
#include "ingot/core/machine.hpp"
#include "io/files.hpp"

namespace ingot::tool {

// The folders that hold `ingot/`: beside an installed command, or in the checkout that it was built in.
std::vector<fs::path> find_header_folders();

// The folder that holds `xsimd/`. A wheel has a copy beside ingot's own headers.
fs::path xsimd_folder();

bool has_host_compiler();

// Those that -I names in $CXXFLAGS.
std::vector<fs::path> include_folders();

// Returns the processor that a target is compiled for. Unless the environment has flags that could choose
// another, this needs no compiler.
detail::Machine machine_of(const Target& target);

class Toolchain {
 public:
  using Words = std::vector<std::string>;

  // From $CXX and $CXXFLAGS for the host, and from $INGOT_TARGET_CXX and $INGOT_TARGET_CXXFLAGS for any
  // other target. Throws an Error that says what to install if something is missing.
  static Toolchain find(const Target& target);

  // For a shared library that another program on this machine loads. $CXXFLAGS do not apply.
  static Toolchain for_host_library(const Words& flags);

  [[nodiscard]] Toolchain with_library(const char* flag) const;
  // For a program that loads OpenCL's library, which a static one cannot.
  [[nodiscard]] Toolchain with_opencl() const;
  // Returns the folder that holds `CL/`, or nothing.
  [[nodiscard]] fs::path opencl_folder() const;
  // For a program that includes these headers of the user's.
  [[nodiscard]] Toolchain with_headers(const Words& headers) const;

  // For the program of `ingot build`.
  [[nodiscard]] Toolchain for_runner() const;
  [[nodiscard]] bool builds_runner() const { return builds_runner_; }

  // For a shared library around a model, of which one process may load many.
  [[nodiscard]] Toolchain for_loading() const;

  // For a library that the user's program links. `processor` holds the user's flags.
  [[nodiscard]] Toolchain for_library(const std::string& processor, const Words& definitions) const;
  [[nodiscard]] const Words& processor_flags() const { return processor_flags_; }

  // Returns the processor that the flags choose. Only the preprocessor runs.
  [[nodiscard]] detail::Machine machine() const;

  // These return a command. With a `prelude`, the compiler reads that header first, or its precompiled form.
  [[nodiscard]] Words compiling(const fs::path& source, const fs::path& object,
                                const fs::path& prelude = {}) const;
  [[nodiscard]] Words precompiling(const fs::path& header, const fs::path& output) const;
  // Makes an object's groups of sections, which a linker would merge with others, plain sections.
  [[nodiscard]] Words ungrouping(const fs::path& object, const fs::path& output) const;
  // Returns the target's `ar` or `objcopy`.
  [[nodiscard]] std::string utility(const char* name) const;
  // `folder` has the linker scripts.
  [[nodiscard]] Words linking(const std::vector<fs::path>& objects, const fs::path& folder,
                              const fs::path& program) const;

  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] std::string name() const { return fs::path(compiler_.back()).filename().string(); }

  // Changes with everything but the source that an object depends on.
  [[nodiscard]] std::string fingerprint() const;
  // What only a linked program depends on, and what only a unit with the model's header does.
  [[nodiscard]] std::string link_options() const;
  [[nodiscard]] const std::string& users_code() const { return users_code_; }

  // What to tell the user when a build has failed.
  [[nodiscard]] std::string advice() const;

 private:
  explicit Toolchain(const Target& target) : target_(&target) {}
  [[nodiscard]] Words compile_command() const;
  void use_compiler(Words compiler);
  void set_up_for_host();
  void set_up_for_cross();
  void set_up_for_board(bool is_users_compiler);

  const Target* target_;
  Words compiler_;
  Words linker_;         // if the compiler cannot link for the target itself
  Words machine_flags_;  // what the compiler needs to find the target's C++ library
  Words flags_ = {"-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti"};
  Words processor_flags_;  // of a library
  Words link_flags_;
  Words libraries_;
  std::string users_code_;  // preprocessed
  std::vector<fs::path> header_folders_;
  bool builds_runner_ = false;
  bool is_clang_ = false;
  std::string version_;  // as the compiler prints it
};

}  // namespace ingot::tool
