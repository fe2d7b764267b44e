#include <iostream>
#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "commands/step_table.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "session/inputs.hpp"

namespace ingot::tool {
namespace {

using Json = nlohmann::ordered_json;

Json time_on_host(CompiledModel& compiled, std::string_view inputs, const Request& request) {
  Json report = compiled.time(inputs, request.seconds.value_or(1));
  report["instruction_set"] = compiled.plan()["instruction_set"];
  if (request.layers) report["steps"] = compiled.time_steps(inputs, request.seconds.value_or(1));
  return report;
}

Json count_on_target(CompiledModel& compiled, std::string_view inputs, const Request& request) {
  Json report = compiled.count(inputs);
  Json description = compiled.plan();
  std::int64_t macs = 0;
  for (const Json& step : description["steps"]) macs += step["macs"].get<std::int64_t>();
  report["arena_bytes"] = description["arena_bytes"];
  report["macs"] = macs;
  report["instruction_set"] = description["instruction_set"];
  if (request.layers) {
    for (std::size_t index = 0; const std::int64_t instructions : compiled.count_steps(inputs))
      description["steps"][index++]["instructions"] = instructions;
    report["steps"] = description["steps"];
  }
  return report;
}

void print_times(const Json& report, int threads) {
  const bool on_device = report.contains("device");
  std::cout << "min " << report["min_us"] << " us, median " << report["median_us"] << " us over "
            << grouped(report["runs"]) << " runs on "
            << (on_device ? report["device"].get<std::string>()
                          : cat(counted(threads, "thread"), " (",
                                report["instruction_set"].get<std::string>(), ")"))
            << "; arena " << grouped(report["arena_bytes"]) << " bytes";
  if (on_device) std::cout << "; loaded in " << report["load_ms"] << " ms";
  std::cout << '\n';
}

void print_counts(const Json& report, const Target& target) {
  std::cout << grouped(report["instructions"]) << " instructions under QEMU on " << target.name << " ("
            << report["instruction_set"].get<std::string>() << "); arena " << grouped(report["arena_bytes"])
            << " bytes\n";
  if (!target.is_board()) return;
  std::cout << "flash: " << grouped(report["flash_code_bytes"]) << " bytes of code and "
            << grouped(report["flash_model_bytes"]) << " of model\nRAM: " << grouped(report["ram_bytes"])
            << " bytes, with " << grouped(report["stack_bytes"]) << " of stack\n";
}

}  // namespace

Json measure(const Request& request, const Model& model, const Placement& placement) {
  const Target& target = target_named(request.target);
  if (request.placement.threads > 1 && !target.is_host())
    throw UsageError(
        cat("--threads is for the host: --target ", target.name, " counts the instructions of one thread"));
  const std::string inputs = given_or_seeded_inputs(ports_of(model).inputs, request);
  request.gpu.check(placement.names_gpu(), request.sources(model.other_files));
  CompiledModel compiled(model, request.model, placement, target, request.gpu);
  compiled.description().warn_of_fallbacks();
  return (target.is_host() ? time_on_host : count_on_target)(compiled, inputs, request);
}

void bench_command(const Request& request) {
  const Target& target = target_named(request.target);
  if (request.seconds && !target.is_host())
    throw UsageError(cat("--seconds is for the host: --target ", target.name,
                         " counts the instructions of one inference"));
  const Placement asked = placement_of(request.placement, gpu_obstacle_on(target));
  const Model model = load_specialized_model(request);
  const Placement placement = within_ram_limit(request, model, asked);
  const Json report = measure(request, model, placement);
  if (request.json) {
    std::cout << report.dump() << '\n';
    return;
  }
  if (request.layers) print_steps(report["steps"], std::cout);
  if (target.is_host())
    print_times(report, placement.threads);
  else
    print_counts(report, target);
}

}  // namespace ingot::tool
