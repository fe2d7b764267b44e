#include "report/plan_report.hpp"

#include "compiler/compiled_model.hpp"
#include "plan/describe.hpp"

namespace ingot::tool {
namespace {

using Json = PlanReport::Json;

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

// Returns, for each buffer, the names of what it holds in turn.
std::map<int, std::vector<std::string>> buffer_contents(const ModelPlan& plan,
                                                        const detail::Lifetimes<detail::any_graph>& lives) {
  const detail::GraphView& graph = plan.records.graph;
  std::map<int, std::vector<std::string>> contents;
  for (int tensor = 0; tensor < graph.size.tensors; ++tensor) {
    if (const int buffer = lives.tensors[tensor].buffer; buffer >= 0)
      contents[buffer].emplace_back(graph.producer(tensor).name);
  }
  for (int step = 0; step < plan.program.count; ++step)
    contents[lives.scratch[step]] = {cat("scratch ", step)};
  for (int output = 0; output < graph.size.outputs; ++output) {
    if (lives.output_copies[output] > 0) contents[lives.output_copies[output]] = {cat("output ", output)};
  }
  return contents;
}

// Time 0 is before the first step, so step N runs at time N + 1.
Json describe_region(const char* name, const ModelPlan& plan, const Region& region,
                     const detail::Lifetimes<detail::any_graph>& lives) {
  Json buffers = Json::array();
  for (const auto& [index, contents] : buffer_contents(plan, lives)) {
    const detail::Buffer& buffer = region.subset.buffers[index];
    if (buffer.bytes == 0 || (&region == &plan.fast_ram && !plan.is_fast(index))) continue;
    const bool is_scratch =
        buffer.first > 0 && buffer.first <= plan.program.count && lives.scratch[buffer.first - 1] == index;
    buffers.push_back({{"contents", contents},
                       {"is_scratch", is_scratch},
                       {"offset", region.offsets[index]},
                       {"bytes", buffer.bytes},
                       {"first", buffer.first},
                       {"last", buffer.last}});
  }
  const std::size_t bytes = &region == &plan.fast_ram ? plan.placement.fast_bytes : region.bytes;
  return {{"name", name}, {"bytes", bytes}, {"buffers", buffers}};
}

// Inputs, steps and outputs are numbered through. Constants are left out.
Json describe_edges(const NetworkInfo& network) {
  const auto inputs = static_cast<int>(network.input_count);
  const auto constants = static_cast<int>(network.constant_count);
  Json edges = Json::array();
  for (int reader = 0; const Vertex& vertex : network.vertices) {
    for (const int source : vertex.sources) {
      if (source < inputs || source >= inputs + constants)
        edges.push_back({source < inputs ? source : source - constants, reader - constants});
    }
    ++reader;
  }
  return edges;
}

}  // namespace

PlanReport::PlanReport(const Model& model, const fs::path& path, const Placement& placement,
                       const Target& target)
    : model_(&model), target_(&target), description_(make_plan(path, placement)) {}

std::string PlanReport::make_plan(const fs::path& path, const Placement& placement) {
  check_pins(placement, *model_);
  check_threads(placement, *target_);
  if (!ModelPlan::can_plan(*model_)) {
    if (placement.fast_bytes > 0)
      throw Error("--fast-ram: only an export can place the buffers of a model with custom layers");
    return CompiledModel(*model_, path, placement, *target_, std::nullopt).description().fields();
  }
  const detail::Machine machine = machine_of(*target_);
  check_tuned_for(*model_, {machine});
  return about(path.string(), [&] { return describe(plan_.emplace(*model_, placement, machine)); });
}

Json PlanReport::summary() const {
  Json report = {{"inputs", describe_ports(*model_, model_->inputs)},
                 {"outputs", describe_ports(*model_, model_->outputs)}};
  report.update(Json::parse(description_.plan));
  report["warnings"] = Json::array();
  for (const Fallback& one : description_.slow_paths())
    report["warnings"].push_back(
        {{"node", one.node}, {"type", one.type}, {"backend", one.backend}, {"reason", one.reason}});
  std::int64_t macs = 0;
  for (const StepResult& step : description_.results) macs += step.macs;
  report["macs"] = macs;
  if (!plan_ || plan_->placement.fast_bytes == 0) return report;
  Json& names = report["in_fast_ram"] = Json::array();
  for (const auto& [buffer, contents] : buffer_contents(*plan_, plan_->lives)) {
    for (std::size_t i = 0; plan_->is_fast(buffer) && i < contents.size(); ++i) names.push_back(contents[i]);
  }
  return report;
}

Json PlanReport::in_detail() const {
  Json report = summary();
  report["target"] = target_->name;
  report["edges"] = describe_edges(description_.network);
  for (std::size_t index = 0; const Fallback& one : description_.slow_paths())
    report["warnings"][index++]["text"] = one.text();
  Json& regions = report["regions"] = Json::array();
  if (!plan_) return report;
  regions.push_back(describe_region("Arena", *plan_, plan_->arena, plan_->lives));
  if (plan_->placement.fast_bytes > 0)
    regions.push_back(describe_region("Fast RAM", *plan_, plan_->fast_ram, plan_->lives));
  if (plan_->sides)
    regions.push_back(
        describe_region("Arena on the device", *plan_, plan_->device_arena, plan_->sides->device));

  const Packing embedded(*plan_, true);
  report["weight_bytes"] = embedded.size();
  for (std::size_t index = 0; const detail::StepGroup& group : plan_->groups)
    report["steps"][index++]["weight_bytes"] =
        embedded.start_of(group.last_step() + 1) - embedded.start_of(group.first_step);
  return report;
}

}  // namespace ingot::tool
