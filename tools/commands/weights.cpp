#include "commands/commands.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "emit/model_files.hpp"
#include "emit/weight_file.hpp"
#include "messages.hpp"

namespace ingot::tool {

void weights_command(const Request& request, bool packs) {
  const Target& target = target_named(request.target);
  const Placement placement = placement_of(request.placement, gpu_obstacle_on(target));
  const Model model = load_model(request);
  check_writable(request.product, request.sources(model.other_files));
  if (packs && ModelPlan::can_plan(model)) {
    const detail::Machine machine = machine_of(target);
    check_tuned_for(model, {machine});
    return write_files({{request.product, about(request.model.string(), [&] {
                           return packed_weight_file(ModelPlan(model, placement, machine), model);
                         })}});
  }
  std::string packed;
  if (packs) {
    CompiledModel compiled(model, request.model, placement, target);
    compiled.description().warn_of_fallbacks();
    packed = compiled.packed_weights();
  }
  write_files(
      {{request.product, about(request.model.string(), [&] { return format_weight_file(model, packed); })}});
}

}  // namespace ingot::tool
