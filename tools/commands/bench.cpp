#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "commands/step_table.hpp"
#include "error.hpp"
#include "host/compiled_model.hpp"

namespace ingot::tool {

void bench_command(const Request& request) {
  if (std::isnan(request.seconds)) throw UsageError("--seconds needs a number");
  const Model model = load_model(request.model);
  const Samples inputs =
      request.inputs.empty() ? seeded_inputs(model) : read_inputs(model, request.inputs, false);
  const CompiledModel compiled(model, request.model, request.backends);
  nlohmann::ordered_json description = compiled.describe();
  nlohmann::ordered_json report = compiled.time(inputs, request.seconds, request.layers);
  report["instruction_set"] = description["instruction_set"];
  if (request.layers) {
    for (std::size_t index = 0; auto& step : description["steps"])
      step["min_us"] = report["step_min_us"][index++];
    report.erase("step_min_us");
    report["steps"] = description["steps"];
  }
  if (request.json) {
    std::cout << report.dump() << '\n';
    return;
  }
  if (request.layers) print_steps(report["steps"], std::cout);
  std::cout << "min " << report["min_us"] << " us, median " << report["median_us"] << " us over "
            << grouped(report["runs"]) << " runs on one thread ("
            << report["instruction_set"].get<std::string>() << "); arena " << grouped(report["arena_bytes"])
            << " bytes\n";
}

}  // namespace ingot::tool
