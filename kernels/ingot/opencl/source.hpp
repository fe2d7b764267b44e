// One program's OpenCL C, in which like kernels are written once. Nothing here calls OpenCL.
#pragma once

#include <map>
#include <set>

#include "ingot/opencl/kernel.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

inline constexpr const char* prelude = R"(
#define UNROLL _Pragma("unroll")
#define ADD(a, b) ((a) + (b))
#define LARGER(a, b) ((a) < (b) ? (b) : (a))
#define SMALLER(a, b) ((b) < (a) ? (b) : (a))
#if HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
)";

// A driver's compiler takes about as long for each kernel, so sharing decides how long a network takes to
// load.
enum class Share : std::uint8_t {
  equal_kernels,
  like_kernels  // which differ only in their sizes. Those that differ become arguments.
};

struct Source {
  struct Function {
    std::string name;
    std::uint32_t size_arguments = 0;  // as Kernel::source takes them
  };

  std::string text = prelude;
  std::vector<Function> of_kernel;

  [[gnu::cold]] Source(const std::vector<Kernel>& kernels, Share share) : of_kernel(kernels.size()) {
    std::map<std::string, std::vector<std::size_t>> alike;
    for (std::size_t index = 0; const Kernel& kernel : kernels)
      alike[kernel.source("", share == Share::like_kernels ? UINT32_MAX : 0)].push_back(index++);
    std::set<std::string_view> defined;
    for (int count = 0; const auto& [form, members] : alike) {
      const Kernel& first = kernels[members.front()];
      Function function{cat("kernel", count++)};
      for (const std::size_t member : members) {
        for (std::size_t i = 0; i < first.sizes().size(); ++i)
          function.size_arguments |= kernels[member].sizes()[i] != first.sizes()[i] ? 1U << i : 0;
      }
      for (const std::size_t member : members) of_kernel[member] = function;
      for (const std::string& helpers : first.functions())
        text += defined.insert(helpers).second ? helpers : "";
      text += first.source(function.name, function.size_arguments);
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl
