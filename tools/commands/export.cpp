#include <set>

#include "commands/commands.hpp"
#include "compiler/build.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/machines.hpp"
#include "configuration.hpp"
#include "emit/c_interface.hpp"
#include "emit/library_copy.hpp"
#include "emit/model_files.hpp"
#include "emit/seal.hpp"
#include "messages.hpp"
#include "model/builder.hpp"
#include "rewrite/specialize.hpp"
#include "session/inputs.hpp"

namespace ingot::tool {
namespace {

// Whether a float that a layer computed is rounded to an integer. Its last bits differ between processors.
bool floats_feed_a_quantizer(const Model& model) {
  std::set<int> inexact;
  for (const ModelNode& node : model.nodes) {
    const bool reads_one = std::ranges::any_of(node.inputs, [&](int id) { return inexact.contains(id); });
    const bool converts = node.as<ConvertOptions>() != nullptr;
    for (const int output : node.outputs) {
      const ElementType type = model.tensor(output).info.type;
      if (reads_one && converts && is_quantized(type)) return true;
      if (is_floating(type) && (reads_one || (!converts && !traits_of(node.layer).keeps_quantization)))
        inexact.insert(output);
    }
  }
  return false;
}

std::string self_test_for(const CInterface& interface, Model model, const Placement& placement,
                          const Request& request) {
  specialize(model);
  model.tuned = {};  // it may be for a target that is not this machine
  const std::string inputs = given_or_seeded_inputs(interface.ports.inputs, request);
  CompiledModel compiled(model, request.model, placement, target_named("host"));
  if (interface.machines.empty()) compiled.description().warn_of_fallbacks();
  return interface.self_test(inputs, compiled.run({{inputs}}).front().outputs,
                             floats_feed_a_quantizer(model));
}

void add_licences(std::vector<FileContent>& files) {
  files.push_back({"ingot/LICENSE", std::string(bundled_source("LICENSE"))});
  const auto has_xsimd = [](const FileContent& file) { return file.path == "xsimd/xsimd.hpp"; };
  const fs::path notice = fs::path(configuration::xsimd_folder) / "../share/doc/libxsimd-dev/copyright";
  if (std::ranges::none_of(files, has_xsimd))
    warn("xsimd's headers are missing, so a build for x86 or NEON needs its own, or -DINGOT_NO_SIMD");
  else if (std::error_code ignored; fs::exists(notice, ignored))
    files.push_back({"xsimd/LICENSE", read_file(notice)});
}

}  // namespace

void export_command(const Request& request) {
  const fs::path folder = (fs::weakly_canonical(fs::absolute(request.product)) / "").parent_path();
  const std::string name = request.chosen_name("--name", folder.filename().string());
  const Placement placement = placement_of(request.placement, [] { return "an export holds no OpenCL"; });
  if (placement.names("CpuEigen"))
    throw UsageError("an export holds no Eigen; `ingot compile` writes a header for CpuEigen");
  if (std::error_code ignored; fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    throw Error(cat(request.product.string(), ": cannot write it: it is not a folder"));
  Model model = load_model(request);
  check_pins(placement, model);
  std::vector<detail::Machine> machines = request.machines({"host", baseline_machine()});
  if (!request.loadable) check_tuned_for(model, machines);
  if (request.loadable || !ModelPlan::can_plan(model)) machines.clear();
  std::vector<std::string> machine_names;
  machine_names.reserve(machines.size());
  for (const detail::Machine& machine : machines) machine_names.push_back(name_of(machine));

  const CInterface interface{name,
                             placement.spelled(),
                             placement.policies(),
                             ports_of(model),
                             request.loadable,
                             placement.reuse_inputs,
                             machine_names};
  std::vector<FileContent> files = {{name + ".h", interface.header()}, {name + ".cpp", interface.source()}};
  if (!request.no_self_test)
    files.push_back({name + "_self_test.cpp", self_test_for(interface, model, placement, request)});
  for (std::string& header : model.headers) {
    const std::string copy = cat(name, "_", fs::path(header).filename().string());
    if (copy == name + "_model.hpp" || std::ranges::count(files, fs::path(copy), &FileContent::path) > 0)
      throw Error(cat("--include: the export has another file named ", copy, "; rename ", header));
    files.push_back({copy, read_file(header)});
    header = copy;
  }
  const ModelFiles headers{&model, name + "_model", request.model.filename().string(), placement, {}};
  files.push_back(std::move(headers.for_header(name + "_model.hpp").front()));
  for (const detail::Machine& machine : machines) {
    files.push_back({cat(name, "_model_for_", name_of(machine), ".hpp"),
                     about(request.model.string(), [&] { return headers.packed_header(machine); })});
  }

  std::vector<fs::path> roots = find_header_folders();
  roots.emplace_back(configuration::xsimd_folder);
  add_library_headers(files, roots);
  add_licences(files);
  std::ranges::for_each(files, seal);
  for (const FileContent& file : files) {
    std::vector<fs::path> sources = request.sources(model.other_files);
    for (const fs::path& root : roots) sources.push_back(root / file.path);
    if (std::error_code ignored; fs::exists(folder / file.path, ignored))
      check_writable(folder / file.path, sources);
  }
  check_replaceable(folder, files);
  for (FileContent& file : files) file.path = folder / file.path;
  write_tree(files);
}

}  // namespace ingot::tool
