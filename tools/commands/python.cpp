// The two subcommands that serve python/ingot. They are hidden, and change together with that package.
#include <iostream>
#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "compiler/compiled_model.hpp"
#include "compiler/opencl.hpp"
#include "io/npy.hpp"
#include "model/streams.hpp"
#include "rewrite/specialize.hpp"
#include "session/inputs.hpp"

namespace ingot::tool {
namespace {

nlohmann::json ports_for_python(const std::vector<PortInfo>& ports) {
  nlohmann::json list = nlohmann::json::array();
  for (const PortInfo& port : ports) {
    nlohmann::json lengths = nlohmann::json::array();
    for (const PortLength& length : port.lengths)
      lengths.push_back({length.axis, length.offset, length.ports});
    list.push_back({{"name", port.name},
                    {"dtype", detail::numpy_type(port.info.type)},
                    {"shape", dims_of(port.info.shape)},
                    {"scale", is_quantized(port.info.type) ? port.scale : 0},
                    {"zero_point", port.zero_point},
                    {"lengths", lengths},
                    {"range", {port.range.least, port.range.most}}});
  }
  return list;
}

// Some entries of such a model's layers are undefined: those past a length, or on a branch that is not taken.
bool leaves_results_undefined(const ModelNode& node) {
  return node.as<LengthOptions>() != nullptr || node.as<If>() != nullptr ||
         node.as<SuppressionOptions>() != nullptr;
}

nlohmann::json origin_for_python(const Origin& origin) {
  nlohmann::json views = nlohmann::json::array();
  for (const OriginView& view : origin.views)
    views.push_back({dims_of(view.order), dims_of(view.shape), view.offset, view.factor});
  return {{"name", origin.name}, {"index", origin.index}, {"views", views}};
}

void print_for_python(const nlohmann::json& answer) {
  std::cout << answer.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

}  // namespace

void python_load_command(const Request& request) {
  const Target& target = target_named(request.target);
  const Placement asked = placement_of(request.placement, gpu_obstacle_on(target));
  const Model model = load_specialized_model(request);
  const Placement placement = within_ram_limit(request, model, asked);
  request.gpu.check(placement.names_gpu(), request.sources(model.other_files));
  const Ports ports = ports_of(model);
  nlohmann::json answer = {{"inputs", ports_for_python(ports.inputs)},
                           {"outputs", ports_for_python(ports.outputs)},
                           {"has_state", std::ranges::any_of(model.nodes, has_state, &ModelNode::layer)}};
  // Without a compiler, the model can still be inspected and exported.
  if (!request.product.empty() && target.is_host() && has_host_compiler()) {
    CompiledModel compiled(model, request.model, placement, target, request.gpu);
    compiled.description().warn_of_fallbacks();
    answer["library"] = about(request.model.string(), [&] { return compiled.library(request.product); });
    answer["words"] = compiled.device_words();
  }
  print_for_python(answer);
}

void python_layers_command(const Request& request) {
  const Target& target = target_named(request.target);
  Placement placement = placement_of(request.placement, gpu_obstacle_on(target));
  placement.unfused = request.layers;
  Model model = load_model(request);
  specialize(model, IdleChannels::kept);
  nlohmann::json layers = nlohmann::json::array();
  if (std::ranges::any_of(model.nodes, leaves_results_undefined)) return print_for_python(layers);

  CompiledModel compiled(model, request.model, placement, target, request.gpu);
  const std::vector<std::string> inputs = read_inputs(ports_of(model).inputs, request);
  const Outcome last = compiled.run({{inputs.begin(), inputs.end()}, true, false, true}).back();
  const nlohmann::ordered_json steps = compiled.plan()["steps"];
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const ModelNode& node =
        *std::ranges::find(model.nodes, compiled.description().results[step].node, &ModelNode::name);
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
      const auto origin = model.origins.find(node.outputs[slot]);
      if (origin == model.origins.end()) continue;
      const PortInfo port{"layer", node.name, model.tensor(origin->first).info};
      const fs::path path = request.product / cat("layer", layers.size(), ".npy");
      write_files({output_file(path, port, last.step_outputs[step][slot], false)});
      layers.push_back({{"layers", steps[step]["layers"]},
                        {"origin", origin_for_python(origin->second)},
                        {"file", path.filename()}});
    }
  }
  print_for_python(layers);
}

}  // namespace ingot::tool
