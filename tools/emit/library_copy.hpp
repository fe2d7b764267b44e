// Makes generated sources stand alone.
#pragma once

#include <functional>

#include "ingot/core/machine.hpp"
#include "io/files.hpp"

namespace ingot::tool {

// The kernels that an export holds. Those in plain C++ are always among them.
class KernelFamilies {
 public:
  KernelFamilies() = default;  // all of them
  explicit KernelFamilies(const std::vector<detail::Machine>& machines);

  [[nodiscard]] bool has_vectors() const { return x86_ || neon_; }
  [[nodiscard]] bool needs(const fs::path& header) const;
  // Returns the preprocessor's test for a processor whose kernels are missing, or nothing.
  [[nodiscard]] std::string condition_for_others() const;

 private:
  bool x86_ = true;
  bool neon_ = true;
  bool helium_ = true;
  bool dsp_ = true;
};

bool is_library_header(const fs::path& name);

// `replacement(path)` gives the path for an #include, or nothing to leave it.
std::string with_includes_replaced(const std::string& text,
                                   const std::function<std::string(const fs::path&)>& replacement);

// Adds each header under `roots` that the files include, directly or not, and makes every such #include
// relative to its own file. Then no include path is needed.
void add_library_headers(std::vector<FileContent>& files, const std::vector<fs::path>& roots,
                         const KernelFamilies& kernels);

}  // namespace ingot::tool
