#include "commands/commands.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "session/session.hpp"

namespace ingot::tool {

void run_command(const Request& request) {
  if (request.model.empty()) throw UsageError("MODEL is required, or -m\nRun with --help for the options.");
  const Target& target = target_named(request.target);
  const Placement asked = placement_of(request.placement, gpu_obstacle_on(target));
  const Model model = load_specialized_model(request);
  const Placement placement = within_ram_limit(request, model, asked);
  const auto compile = [&](const Placement& wanted) {
    return std::make_unique<CompiledModel>(model, request.model, wanted, target, request.gpu);
  };
  run_session(request, {ports_of(model), placement, compile, gpu_obstacle_on(target), !target.is_host(),
                        model.other_files});
}

}  // namespace ingot::tool
