#include "plan/model_plan.hpp"
#include "error.hpp"

namespace ingot::tool {

// NOLINTBEGIN(misc-no-recursion): loops nest no deeper than an importer allows
bool ModelPlan::can_plan(const Model& model) {
  return model.headers.empty() && std::ranges::all_of(model.nodes, [](const ModelNode& node) {
           const auto* loop = node.as<LoopLayer>();
           return node.as<CustomLayer>() == nullptr && (loop == nullptr || can_plan(*loop->body));
         });
}

ModelPlan::ModelPlan(const Model& model, Placement placement, const detail::Machine& machine)
    : machine(machine), placement(std::move(placement)), records(model) {
  check_pins(this->placement, model);
  list_candidates();
  fuse(assign());
  for (int index = 0; index < fused.count; ++index) plan_step(index);
  group();
  plan_memory();
}

void ModelPlan::plan_step(int index) {
  const detail::GraphView& graph = records.graph;
  const detail::StepRecord& record = fused.records[index];
  PlannedStep& step = steps.emplace_back();
  step.candidate = &candidates_[*fused.layers_of(index) * entries_.size() + record.backend];
  for (int i = 0; i < record.input_count; ++i)
    step.inputs.push_back(graph.tensors[fused.inputs_of(index)[i]]);
  fused.link_layers(graph, index, step.first_input, step.chained_input);
  for (int i = 0; i < record.layer_count; ++i) {
    const Layer& layer = *records.layer(fused.layers_of(index)[i]);
    step.traits[i] = traits_of(layer);
    if (const auto* function = std::get_if<UnaryOptions>(&layer)) step.functions[i] = *function;
  }
  step.view = {step.inputs.data(), record.input_count, graph.tensors + record.first_output,
               record.layer_count, step.first_input,   step.chained_input,
               step.traits,        step.functions,     fused.border_of(graph, index)};

  if (const auto* loop = std::get_if<LoopLayer>(step.candidate->layer)) {
    // As in ingot/control_flow.hpp.
    Placement inside{.backends = {std::string(step.candidate->backend), "CpuRef"}, .reuse_inputs = true};
    step.plan.kernel << "loop";
    step.plan.can_fail = true;
    step.plan.scratch_bytes = ModelPlan(*loop->body, std::move(inside), machine).arena.bytes;
  } else {
    step.plan = static_cast<const detail::Plan&>(step.candidate->plan(step.view));
  }
  needs.push_back(step.plan);
}
// NOLINTEND(misc-no-recursion)

void ModelPlan::list_candidates() {
  const auto add_entry = [&](detail::Preference entry) {
    const auto first =
        std::ranges::find(entries_, std::string_view(entry.backend), &detail::Preference::backend);
    entry.same_as = static_cast<int>(first - entries_.begin());
    entry.tried = !entry.is_pin && first == entries_.end();
    entries_.push_back(entry);
  };
  for (const std::string& backend : placement.backends) add_entry({backend.c_str(), true});
  for (const auto& [node, backend] : placement.pins)
    add_entry({backend.c_str(), true, true, node.c_str(), detail::hash_name(node.c_str())});

  for (int node = 0; node < records.graph.size.nodes; ++node) {
    for (const detail::Preference& entry : entries_)
      candidates_.push_back({entry.backend, &machine, records.layer(node)});
  }
  for (const Candidate& candidate : candidates_)
    capability_list_.push_back(candidate.layer == nullptr ? detail::Capability{} : candidate.capability());
  for (std::size_t first = 0; first < candidates_.size(); first += entries_.size())
    capability_rows_.push_back(&capability_list_[first]);
  capabilities_ = {capability_rows_.data(), entries_.data(), static_cast<int>(entries_.size())};
}

std::vector<int> ModelPlan::assign() {
  const detail::GraphView& graph = records.graph;
  std::vector<int> backends(graph.size.nodes, -1);
  for (int node = 0; node < graph.size.nodes; ++node) {
    const detail::Declaration& declared = graph.declarations[node];
    if (declared.kind != detail::NodeKind::layer) continue;
    backends[node] =
        detail::choose_backend(graph, capabilities_, node, [&](const char* backend, const char* reason) {
          diagnostics.push_back({Severity::warning, declared.name, declared.type(), backend, reason});
        });
    if (backends[node] < 0)
      diagnostics.push_back({Severity::error, declared.name, declared.type(), "",
                             detail::why_unassigned(graph, capabilities_, node)});
  }
  throw_if_refused(diagnostics);
  assigned.resize(graph.size.nodes);
  detail::name_backends(graph, capabilities_, backends.data(), assigned.data());
  return backends;
}

void ModelPlan::fuse(const std::vector<int>& backends) {
  std::vector<detail::Placement> placements(backends.size());
  std::ranges::transform(backends, placements.begin(),
                         [](int backend) { return detail::Placement{backend}; });
  for (int node = 0; node < records.graph.size.nodes; ++node)
    detail::place_node(records.graph, capabilities_, node, !placement.unfused, placements.data());
  fused_storage_.collect(records.graph, placements.data());
  fused = fused_storage_.list();
}

void ModelPlan::group() {
  const detail::GroupPlanner<detail::any_graph> planner(
      records.graph, fused, needs.data(), machine,
      detail::objective_for(machine, !placement.unfused, placement.row_by_row), placement.threads);
  const auto planned = planner.plan();
  groups.assign(&planned.list[0], &planned.list[planned.count]);
  program_storage_ =
      detail::join_groups<detail::any_graph>(records.graph, fused, groups.data(), planned.count);
  program = program_storage_.list();
  for (int index = 0; const detail::StepGroup& own : groups) {
    const int earlier_inputs =
        program.records[index++].input_count - fused.records[own.last_step()].input_count;
    const detail::Needs& last = needs[own.last_step()];
    group_needs.push_back(own.is_plain() ? last : own.needs(last, earlier_inputs));
  }
}

Region ModelPlan::place(const detail::BufferSubset<detail::any_size>& subset, int count,
                        unsigned alignment) const {
  using Search = detail::PlanSearch<detail::any_size>;
  const int capacity = decltype(lives)::capacity_for(records.graph.size);
  const std::size_t peak = detail::Pressure<detail::any_size>(subset.buffers, count, capacity).peak;
  Search search = Search::start(subset.buffers, count, peak, capacity);
  for (int round = 0; round < Search::rounds; ++round) search = search.next(subset.buffers, count, alignment);
  return {search.best, subset};
}

// As MemoryLayout and LayoutWithDevice do.
void ModelPlan::plan_memory() {
  const detail::GraphView& graph = records.graph;
  if (placement.fast_bytes > 0 && placement.names_gpu()) throw Error("--fast-ram is not for GpuAcc");
  const auto is_on_device = [](const PlannedStep& step) { return step.candidate->backend == "GpuAcc"; };
  if (std::ranges::any_of(steps, is_on_device))
    sides.emplace(graph, program, group_needs.data(),
                  [&](int step) { return is_on_device(steps[groups[step].last_step()]); });
  lives.machine = &machine;
  lives.trace_reads(graph, program, group_needs.data(), !placement.reuse_inputs);
  if (sides) lives.keep_conditions(graph, program);
  lives.make_buffers(graph, program, group_needs.data());
  if (!placement.reuse_inputs) lives.copy_passed_inputs(graph, program.count + 1);

  const int capacity = decltype(lives)::capacity_for(graph.size);
  const detail::Pressure<detail::any_size> pressure(lives.buffers, lives.buffer_count, capacity);
  live_bytes.assign(&pressure.at[0], &pressure.at[capacity]);
  detail::BufferSubset<detail::any_size> in_arena;
  if (sides) {
    in_arena = sides->host_buffers(graph, program, group_needs.data(), lives, false);
    device_arena = place(sides->device_buffers(graph, program, group_needs.data()),
                         sides->device.buffer_count, device_alignment);
  } else if (placement.fast_bytes > 0) {
    fast_ram = place(
        detail::busiest_buffers<detail::any_size>(graph, program, lives, placement.fast_bytes, capacity),
        lives.buffer_count, machine.alignment);
    in_arena = detail::slow_buffers(lives, fast_ram.subset, fast_ram, placement.fast_bytes, capacity);
  } else {
    in_arena = {lives.buffers, lives.buffer_count, capacity, [](int /*buffer*/) { return true; }};
  }
  arena = place(in_arena, lives.buffer_count, machine.alignment);
}

}  // namespace ingot::tool
