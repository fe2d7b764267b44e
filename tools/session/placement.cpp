#include "session/placement.hpp"

#include <algorithm>

#include "messages.hpp"
#include "model/import_options.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view built_in[] = {"CpuAcc", "CpuRef", "CpuEigen", "GpuAcc"};
constexpr std::string_view of_arm_nn[] = {"GpuAcc", "GpuFsa", "TosaRef", "EthosNAcc"};

// Empty if it is usable.
std::string why_unusable(const std::string& name, const GpuObstacle& obstacle) {
  if (name == "GpuAcc") {
    const std::string reason = obstacle();
    return reason.empty() ? "" : cat("GpuAcc cannot run (", reason, ")");
  }
  if (std::ranges::count(built_in, name) > 0) return "";
  return cat("'", printable(name),
             std::ranges::count(of_arm_nn, name) > 0 ? "' is not built into ingot" : "' is no backend");
}

}  // namespace

bool Placement::names(std::string_view backend) const {
  return std::ranges::count(backends, backend) > 0 ||
         std::ranges::any_of(pins, [&](const auto& pin) { return pin.second == backend; });
}

Placement Placement::without_gpu() const {
  Placement rest = *this;
  if (!names_gpu()) return rest;
  std::erase(rest.backends, "GpuAcc");
  std::erase_if(rest.pins, [](const auto& pin) { return pin.second == "GpuAcc"; });
  if (rest.backends.empty()) rest.backends.emplace_back("CpuAcc");
  if (std::ranges::count(rest.backends, "CpuRef") == 0) rest.backends.emplace_back("CpuRef");
  return rest;
}

std::string Placement::includes() const {
  return cat(names_gpu() ? "#define INGOT_LOAD_OPENCL\n#include <ingot/backends/gpu_acc.hpp>\n" : "",
             names("CpuEigen") ? "#include <ingot/backends/cpu_eigen.hpp>\n" : "",
             threads > 1 ? "#include <ingot/thread_pool.hpp>\n" : "");
}

std::string Placement::spelled() const {
  std::string text = "ingot::Backends<ingot::" + join(backends, ", ingot::");
  for (const auto& [node, backend] : pins) text += cat(", ingot::Pin<\"", node, "\", ingot::", backend, ">");
  return text + (unfused ? ", ingot::Unfused>" : ">");
}

std::string Placement::policies() const {
  return cat(threads > 1 ? cat(", ingot::Threads<", threads, ">") : "",
             row_by_row && !unfused ? ", ingot::RowByRow" : "", reuse_inputs ? ", ingot::ReuseInputs" : "");
}

std::string Placement::flags() const {
  std::string text = "-c " + join(backends, ",");
  for (const auto& [node, backend] : pins) text += cat(" --pin ", node, "=", backend);
  return cat(text, threads > 1 ? cat(" --threads ", threads) : "", row_by_row ? " --row-by-row" : "",
             reuse_inputs ? " --reuse-inputs" : "");
}

std::vector<std::string> usable_backends(const std::vector<std::string>& names, const char* flag,
                                         const GpuObstacle& obstacle) {
  std::vector<std::string> usable;
  std::vector<std::string> skipped;
  for (const std::string& name : names) {
    const std::string reason = why_unusable(name, obstacle);
    std::vector<std::string>& list = reason.empty() ? usable : skipped;
    const std::string& entry = reason.empty() ? name : reason;
    if (std::ranges::count(list, entry) == 0) list.push_back(entry);
  }
  if (usable.empty()) {
    const std::string message = cat(flag, ": ", join(skipped), "; the backends are ", join(built_in));
    if (std::ranges::find_first_of(names, of_arm_nn) != names.end()) throw Error(message);
    throw UsageError(message);
  }
  for (const std::string& reason : skipped) warn(flag, ": ", reason, ", so it is skipped");
  return usable;
}

Placement placement_of(const PlacementFlags& flags, const GpuObstacle& obstacle) {
  Placement placement{flags.backends.empty() ? std::vector<std::string>{"CpuAcc", "CpuRef"}
                                             : usable_backends(flags.backends, "-c", obstacle)};
  placement.threads = std::max(flags.threads, 1);
  placement.row_by_row = flags.row_by_row;
  placement.reuse_inputs = flags.reuse_inputs;
  placement.fast_bytes = flags.fast_bytes;
  for (const std::string& pin : flags.pins) {
    const auto [node, named] = split_at_equals(pin, "--pin", "NODE=BACKEND");
    const std::string backend = usable_backends({named}, "--pin", obstacle).front();
    if (placement.pins.emplace(node, backend).first->second != backend)
      throw UsageError(cat("--pin gives '", printable(node), "' two backends"));
  }
  return placement;
}

}  // namespace ingot::tool
