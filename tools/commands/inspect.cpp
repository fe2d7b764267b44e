#include <iostream>

#include "commands/commands.hpp"
#include "commands/step_table.hpp"
#include "compiler/opencl.hpp"
#include "report/page.hpp"
#include "report/plan_report.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

void print_ports(const char* kind, const Model& model, const std::vector<Port>& ports, std::ostream& out) {
  for (int index = 0; const Port& port : ports) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    out << kind << ' ' << index++ << ": " << describe(tensor.info) << " '" << port.label << "'";
    if (is_quantized(tensor.info.type))
      out << ", scale " << shortest(tensor.scale) << ", zero point " << tensor.zero_point;
    out << '\n';
  }
}

void print_totals(const Json& report, const Target& target, std::ostream& out) {
  out << "\nMACs: " << grouped(report["macs"]) << "\narena: " << grouped(report["arena_bytes"]) << " bytes";
  if (report.contains("device_arena_bytes"))
    out << " on the host, and " << grouped(report["device_arena_bytes"]) << " on the device";
  std::vector<std::int64_t> live;
  for (const Json& step : report["steps"]) live.push_back(step["live_bytes"]);
  if (const auto peak = std::ranges::max_element(live); peak != live.end())
    out << "; the peak is " << grouped(*peak) << " live bytes in step " << peak - live.begin();
  if (report.contains("in_fast_ram"))
    out << "\nin fast RAM: " << join(report["in_fast_ram"].get<std::vector<std::string>>());
  if (report["state_bytes"] > 0) out << "\nstate: " << grouped(report["state_bytes"]) << " bytes";
  // In flash, channels whose weights are all zero take no room.
  out << "\nweights: " << (target.is_board() ? "at most " : "") << grouped(report["weight_bytes"])
      << " bytes, packed for " << report["instruction_set"].get<std::string>() << '\n';
}

std::string as_text(const Model& model, const PlanReport& plan, const Target& target) {
  const Json report = plan.summary();
  std::ostringstream out;
  print_ports("input", model, model.inputs, out);
  print_ports("output", model, model.outputs, out);
  print_steps(report["steps"], out << '\n');
  out << (report["copies"].empty() ? "" : "\ncopies:\n");
  for (const Json& copy : report["copies"]) {
    out << (copy["to_device"] ? "  to the device before step " : "  to the host after step ") << copy["step"]
        << ": " << copy["node"].get<std::string>() << ", " << copy["tensor"].get<std::string>() << '\n';
  }
  out << (report["warnings"].empty() ? "" : "\nfallbacks:\n");
  for (const Fallback& one : plan.description().slow_paths()) out << "  " << one.text() << '\n';
  print_totals(report, target, out);
  return out.str();
}

std::string inspect(Request request, const Model& model, const std::vector<std::string>& names) {
  Json for_page = Json::array();
  for (const std::string& name : names) {
    const Target& target = target_named(request.target = name);
    const Placement placement =
        within_ram_limit(request, model, placement_of(request.placement, gpu_obstacle_on(target)));
    const PlanReport plan(model, request.model, placement, target);
    if (request.json) return plan.summary().dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    if (request.dot) {
      plan.description().warn_of_fallbacks();
      return std::string(plan.description().dot);
    }
    if (!request.html) return as_text(model, plan, target);
    Json& report = for_page.emplace_back(plan.in_detail());
    request.layers = true;
    if (request.measures) report["measured"] = measure(request, model, placement);
  }
  return web_page(request.model.filename().string(), for_page);
}

}  // namespace

void inspect_command(const Request& request) {
  const std::vector<std::string> names =
      request.packed_for.empty() ? std::vector{request.target} : request.listed_targets();
  if (names.size() > 1 && !request.html) throw UsageError("--target: only --html shows several targets");
  const Model model = load_specialized_model(request);
  if (!request.product.empty()) check_writable(request.product, request.sources(model.other_files));
  const std::string text = inspect(request, model, names);
  if (request.product.empty())
    std::cout << text;
  else
    write_files({{request.product, text}});
}

}  // namespace ingot::tool
