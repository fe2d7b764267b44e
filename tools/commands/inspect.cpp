#include <iostream>
#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "commands/step_table.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "plan/describe.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

Json describe_ports(const Model& model, const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    Json& entry = list.emplace_back(Json{
        {"name", port.label}, {"type", name_of(tensor.info.type)}, {"shape", dims_of(tensor.info.shape)}});
    if (is_quantized(tensor.info.type))
      entry.update({{"scale", tensor.scale}, {"zero_point", tensor.zero_point}});
  }
  return list;
}

void print_ports(const char* kind, const Model& model, const std::vector<Port>& ports) {
  for (int index = 0; const Port& port : ports) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    std::cout << kind << ' ' << index++ << ": " << describe(tensor.info) << " '" << port.label << "'";
    if (is_quantized(tensor.info.type))
      std::cout << ", scale " << shortest(tensor.scale) << ", zero point " << tensor.zero_point;
    std::cout << '\n';
  }
}

std::string describe_on(const Target& target, const Model& model, const Placement& placement,
                        const fs::path& path) {
  check_pins(placement, model);
  check_threads(placement, target);
  if (!ModelPlan::can_plan(model))
    return CompiledModel(model, path, placement, target, std::nullopt).description().fields();
  const detail::Machine machine = machine_of(target);
  check_tuned_for(model, {machine});
  return about(path.string(), [&] { return describe(ModelPlan(model, placement, machine)); });
}

// Returns the names of the tensors and the scratches that lie in the fast region.
std::vector<std::string> fast_buffers(const Model& model, const Placement& placement, const Target& target) {
  if (!ModelPlan::can_plan(model))
    throw Error("--fast-ram: only an export can place the buffers of a model with custom layers");
  const ModelPlan plan(model, placement, machine_of(target));
  const detail::GraphView& graph = plan.records.graph;
  std::vector<std::string> names;
  for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
    if (plan.is_fast(plan.lives.tensors[tensor].buffer)) names.emplace_back(graph.producer(tensor).name);
  }
  for (int step = 0; step < plan.program.count; ++step) {
    if (plan.is_fast(plan.lives.scratch[step])) names.push_back(cat("scratch ", step));
  }
  return names;
}

}  // namespace

void inspect_command(const Request& request) {
  const Target& target = target_named(request.target);
  const Placement asked = placement_of(request.placement, gpu_obstacle_on(target));
  const Model model = load_specialized_model(request);
  const Placement placement = within_ram_limit(request, model, asked);
  const Description description(describe_on(target, model, placement, request.model));
  if (request.dot) {
    description.warn_of_fallbacks();
    std::cout << description.dot;
    return;
  }
  Json report = {{"inputs", describe_ports(model, model.inputs)},
                 {"outputs", describe_ports(model, model.outputs)}};
  report.update(Json::parse(description.plan));
  report["warnings"] = Json::array();
  const std::vector<Fallback> slow_paths = description.slow_paths();
  for (const Fallback& one : slow_paths)
    report["warnings"].push_back(
        {{"node", one.node}, {"type", one.type}, {"backend", one.backend}, {"reason", one.reason}});
  std::int64_t macs = 0;
  std::int64_t peak = -1;
  std::size_t peak_step = 0;
  for (std::size_t index = 0; const Json& step : report["steps"]) {
    macs += step["macs"].get<std::int64_t>();
    if (step["live_bytes"] > peak)
      std::tie(peak, peak_step) = std::pair(step["live_bytes"].get<std::int64_t>(), index);
    ++index;
  }
  report["macs"] = macs;
  if (placement.fast_bytes > 0) report["in_fast_ram"] = fast_buffers(model, placement, target);
  if (request.json) {
    std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
    return;
  }
  print_ports("input", model, model.inputs);
  print_ports("output", model, model.outputs);
  std::cout << '\n';
  print_steps(report["steps"], std::cout);
  std::cout << (report["copies"].empty() ? "" : "\ncopies:\n");
  for (const Json& copy : report["copies"]) {
    std::cout << (copy["to_device"] ? "  to the device before step " : "  to the host after step ")
              << copy["step"] << ": " << copy["node"].get<std::string>() << ", "
              << copy["tensor"].get<std::string>() << '\n';
  }
  std::cout << (slow_paths.empty() ? "" : "\nfallbacks:\n");
  for (const Fallback& one : slow_paths) std::cout << "  " << one.text() << '\n';
  std::cout << "\nMACs: " << grouped(macs) << "\narena: " << grouped(report["arena_bytes"]) << " bytes";
  if (report.contains("device_arena_bytes"))
    std::cout << " on the host, and " << grouped(report["device_arena_bytes"]) << " on the device";
  if (peak >= 0) std::cout << "; the peak is " << grouped(peak) << " live bytes in step " << peak_step;
  if (placement.fast_bytes > 0)
    std::cout << "\nin fast RAM: " << join(report["in_fast_ram"].get<std::vector<std::string>>());
  if (report["state_bytes"] > 0) std::cout << "\nstate: " << grouped(report["state_bytes"]) << " bytes";
  // In flash, channels whose weights are all zero take no room.
  std::cout << "\nweights: " << (target.is_board() ? "at most " : "") << grouped(report["weight_bytes"])
            << " bytes, packed for " << report["instruction_set"].get<std::string>() << '\n';
}

}  // namespace ingot::tool
