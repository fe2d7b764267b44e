#include "plan/describe.hpp"

#include "ingot/passes/border_copies.hpp"
#include "ingot/passes/vertices.hpp"
#include "plan/packing.hpp"
#include "runner/fields.hpp"

namespace ingot::tool {
namespace {

// Holds what its StepInfos refer to.
struct StepInfos {
  std::vector<StepInfo> list;
  std::deque<std::vector<LayerInfo>> layers;
  std::deque<std::vector<TensorInfo>> inputs;
  std::deque<KernelName> kernels;

  explicit StepInfos(const ModelPlan& plan) {
    const detail::GraphView& graph = plan.records.graph;
    for (int index = 0; const detail::StepGroup& group : plan.groups) {
      const detail::StepRecord& record = plan.program.records[index];
      const KernelName& last = plan.steps[group.last_step()].plan.kernel;
      StepInfo& info = list.emplace_back(detail::list_step(graph, plan.program, plan.lives, index,
                                                           layers.emplace_back(record.layer_count + 1).data(),
                                                           inputs.emplace_back(record.input_count).data()));
      info.backend = plan.assigned[*plan.fused.layers_of(group.last_step())].backend;
      info.kernel = kernels.emplace_back(group.is_plain() ? last : group.kernel(last.data())).data();
      info.outputs = {graph.tensors + record.first_output, static_cast<std::size_t>(record.output_count)};
      info.scratch_bytes = plan.group_needs[index].scratch_bytes;
      info.live_bytes = plan.live_bytes[++index];
    }
  }
};

// Holds what its NetworkDetails refer to.
struct Details {
  detail::VertexNumbering<detail::any_size> numbering;
  std::vector<int> first_edge;
  std::vector<int> sources;
  std::vector<int> tensors;
  std::string names;
  std::vector<Vertex> vertices;
  std::vector<detail::VertexPart> parts;
  std::vector<detail::VertexDetails> details;

  explicit Details(const ModelPlan& plan)
      : numbering(plan.records.graph, plan.program, true),
        first_edge(numbering.count + 1),
        sources(plan.records.graph.size.edges),
        tensors(sources.size()),
        names(numbering.join_names(nullptr), '\0'),
        vertices(numbering.count),
        parts(plan.records.graph.size.nodes),
        details(numbering.count) {
    std::vector<detail::Describer> describers(parts.size());
    for (int node = 0; detail::Describer & describer : describers) {
      if (const Layer* layer = plan.records.layer(node++))
        describer = std::visit([](const auto& options) { return detail::Describer::of(options); }, *layer);
    }
    numbering.list_edges(first_edge.data(), sources.data(), tensors.data());
    numbering.join_names(names.data());
    numbering.list_vertices(plan.assigned.data(), first_edge.data(), sources.data(), names.data(),
                            vertices.data());
    numbering.list_parts(describers.data(), parts.data());
    numbering.list_details(parts.data(), first_edge.data(), tensors.data(), details.data());
  }
};

}  // namespace

std::string describe(const ModelPlan& plan) {
  const StepInfos steps(plan);
  const Details graph(plan);
  std::vector<BorderCopy> copies;
  if (plan.sides) {
    const detail::BorderCopies<detail::any_graph> found(
        plan.records.graph, plan.program, plan.group_needs.data(), *plan.sides, plan.device_arena.offsets);
    copies.assign(&found.copies[0], &found.copies[found.size]);
  }
  std::string text;
  runner::write_diagnostics({text}, plan.diagnostics);
  runner::write_network({text},
                        {plan.machine.instruction_set, steps.list, copies, plan.arena.bytes,
                         Packing(plan, false).size(), plan.lives.state_bytes, plan.device_arena.bytes},
                        {graph.numbering.info(graph.vertices.data()), graph.details});
  return text;
}

}  // namespace ingot::tool
