#include "plan/packing.hpp"

namespace ingot::tool {
namespace {

std::vector<detail::TableExtent> extents_of(const detail::Plan& plan) {
  std::vector<detail::TableExtent> extents;
  for (const detail::TableSpec& table : std::span(plan.tables, plan.table_count))
    extents.push_back({table.bytes(), static_cast<std::size_t>(table.alignment)});
  return extents;
}

}  // namespace

Packing::Packing(const ModelPlan& plan, bool fixed) : plan_(&plan) {
  detail::PackedKey digest(plan.machine);
  std::vector<std::span<const detail::TableExtent>> tables_of;
  for (int index = 0; const PlannedStep& step : plan.steps) {
    digest.add_step(detail::PackedKey::of_work(std::string(step.candidate->backend).c_str(),
                                               step.candidate->packing_version(), step.plan.kernel.data(), 0,
                                               step.plan.packed, extents_of(step.plan)),
                    plan.fused.records[index]);
    measure(index++, fixed);
    tables_of.emplace_back(steps_.back().extents);
    statistics.push_back(steps_.back().measurements.statistics);
  }
  key = digest.value();
  if (std::ranges::all_of(steps_, [](const Measured& step) { return step.notes.empty(); }))
    statistics.clear();
  layout_ = std::make_unique<Layout>(plan.records.graph, plan.fused, plan.needs.data(), tables_of.data(),
                                     plan.machine);
}

void Packing::measure(int index, bool fixed) {
  using detail::TableRequest;
  const PlannedStep& step = plan_->steps[index];
  Measured& own = steps_.emplace_back();
  own.plan = step.plan;
  if (const int count = step.plan.notes.count; count > 0) {
    const OperandNumbers numbers = plan_->numbers_of(index);
    own.notes.resize(count);
    const auto ask = [&](int what) {
      return step.candidate->plan(
          step.view, {}, {.table = what, .numbers = &numbers, .count = count, .int32s = own.notes.data()});
    };
    ask(TableRequest::notes);
    own.measurements = {ask(TableRequest::statistics).measured.statistics, own.notes.data()};
    own.plan = static_cast<const detail::Plan&>(step.candidate->plan(step.view, own.measurements));
  }
  own.extents = extents_of(fixed ? own.plan : step.plan);
}

void Packing::write_table(int index, int table, const std::function<void(std::string_view)>& write) const {
  const OperandNumbers numbers = plan_->numbers_of(index);
  const PlannedStep& step = plan_->steps[index];
  const detail::TableSpec& spec = steps_[index].plan.tables[table];
  const int item_bytes = spec.item_words * detail::bytes_of(spec.word);
  const int per_chunk = std::max(1, (1 << 18) / item_bytes);
  for (int first = 0; first < spec.count; first += per_chunk) {
    const int count = std::min(per_chunk, spec.count - first);
    std::vector<char> chunk(static_cast<std::size_t>(count) * item_bytes);
    void* words = chunk.data();
    std::ignore = step.candidate->plan(
        step.view, steps_[index].measurements,
        {table, &numbers, first, count, static_cast<std::int8_t*>(words), static_cast<std::int16_t*>(words),
         static_cast<std::int32_t*>(words), static_cast<float*>(words)});
    write({chunk.data(), chunk.size()});
  }
}

void Packing::write_to(const std::function<void(std::string_view)>& write) const {
  std::size_t written = 0;
  const auto append = [&](std::string_view bytes) {
    write(bytes);
    written += bytes.size();
  };
  const auto skip_to = [&](std::size_t offset) {
    if (offset > written) append(std::string(offset - written, '\0'));
  };
  // The layout has each constant after the tables of its first reader.
  const auto append_constant = [&](int tensor) {
    const std::size_t offset = layout_->constants[tensor];
    if (offset == Layout::absent || offset < written) return;
    skip_to(offset);
    append({static_cast<const char*>(plan_->records.numbers(&tensor, 0).values(0).data()),
            plan_->records.graph.tensors[tensor].bytes()});
  };
  for (int index = 0; index < plan_->fused.count; ++index) {
    for (int table = 0; table < steps_[index].plan.table_count; ++table) {
      skip_to(detail::table_offset(layout_->tables[index], steps_[index].extents, table, plan_->machine));
      write_table(index, table, append);
    }
    for (int i = 0; i < plan_->fused.records[index].input_count; ++i) {
      if (!detail::Needs::has(plan_->needs[index].packed, i))
        append_constant(plan_->fused.inputs_of(index)[i]);
    }
  }
  for (int i = 0; i < plan_->records.graph.size.outputs; ++i)
    append_constant(plan_->records.graph.output_tensor(i));
  skip_to(size());
}

std::string Packing::bytes() const {
  std::string all;
  all.reserve(size());
  write_to([&](std::string_view bytes) { all += bytes; });
  return all;
}

}  // namespace ingot::tool
