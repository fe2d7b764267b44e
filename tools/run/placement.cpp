#include "run/placement.hpp"

#include <algorithm>

#include "messages.hpp"

namespace ingot::tool {
namespace {

constexpr std::string_view built_in[] = {"CpuAcc", "CpuRef"};
constexpr std::string_view of_arm_nn[] = {"GpuAcc", "GpuFsa", "TosaRef", "EthosNAcc"};

std::string why_unusable(const std::string& name) {
  return cat("'", printable(name),
             std::ranges::count(of_arm_nn, name) > 0 ? "' is not built into ingot" : "' is no backend");
}

}  // namespace

std::string Placement::spelled() const {
  std::string text = "ingot::Backends<ingot::" + join(backends, ", ingot::");
  for (const auto& [node, backend] : pins) text += cat(", ingot::Pin<\"", node, "\", ingot::", backend, ">");
  return text + (unfused ? ", ingot::Unfused>" : ">");
}

std::string Placement::flags() const {
  std::string text = "-c " + join(backends, ",");
  for (const auto& [node, backend] : pins) text += cat(" --pin ", node, "=", backend);
  return text;
}

std::vector<std::string> usable_backends(const std::vector<std::string>& names, const char* flag) {
  std::vector<std::string> usable;
  std::vector<std::string> skipped;
  for (const std::string& name : names) {
    const bool exists = std::ranges::count(built_in, name) > 0;
    std::vector<std::string>& list = exists ? usable : skipped;
    const std::string entry = exists ? name : why_unusable(name);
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

Placement placement_of(const std::vector<std::string>& backends, const std::vector<std::string>& pins) {
  Placement placement{backends.empty() ? std::vector<std::string>(std::begin(built_in), std::end(built_in))
                                       : usable_backends(backends, "-c")};
  for (const std::string& pin : pins) {
    const std::size_t equals = pin.find('=');
    if (equals == std::string::npos)
      throw UsageError(cat("--pin takes NODE=BACKEND, not '", printable(pin), "'"));
    const std::string backend = usable_backends({pin.substr(equals + 1)}, "--pin").front();
    if (placement.pins.emplace(pin.substr(0, equals), backend).first->second != backend)
      throw UsageError(cat("--pin gives '", printable(pin.substr(0, equals)), "' two backends"));
  }
  return placement;
}

}  // namespace ingot::tool
