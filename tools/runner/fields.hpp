// All that the command wants to know about a network, as fields that each end in a NUL.
// session/description.cpp reads them.
#pragma once

#include <ingot/core/border_copy.hpp>
#include <ingot/graph/dot.hpp>
#include <ingot/passes/assignment.hpp>
#include <ingot/profiling/timer_report.hpp>

namespace ingot::runner {

struct Fields {
  TextWriter out;

  void end() const {
    constexpr char nul = '\0';
    out << std::string_view(&nul, 1);
  }

  template <class... Values>
  void operator()(const Values&... values) const {
    ((out << values, end()), ...);
  }
};

struct Plan {
  const char* instruction_set;
  std::span<const StepInfo> steps;
  std::span<const BorderCopy> copies;
  std::size_t arena_bytes = 0;
  std::size_t weight_bytes = 0;
  std::size_t state_bytes = 0;
  std::size_t device_arena_bytes = 0;
};

[[gnu::cold]] inline void write_tensors(detail::JsonWriter& json, std::span<const TensorInfo> tensors) {
  json.array([&] {
    for (const TensorInfo& tensor : tensors) json.text(name_of(tensor.type), tensor.shape);
  });
}

[[gnu::cold]] inline void write_step(detail::JsonWriter& json, const StepInfo& step) {
  json.key("layers").array([&] {
    for (const LayerInfo& layer : step.layers) {
      json.object([&] {
        json.key("name").text(layer.node);
        json.key("type").text(layer.type);
      });
    }
  });
  json.key("backend").text(step.backend);
  json.key("kernel").text(step.kernel);
  write_tensors(json.key("inputs"), step.inputs);
  write_tensors(json.key("outputs"), step.outputs);
  json.key("macs").number(step.macs);
  json.key("scratch_bytes").number(step.scratch_bytes);
  json.key("live_bytes").number(step.live_bytes);
}

[[gnu::cold]] inline void write_diagnostics(const Fields& fields, std::span<const Diagnostic> diagnostics) {
  fields(diagnostics.size());
  for (const Diagnostic& one : diagnostics)
    fields(static_cast<int>(one.severity), one.node, one.type, one.backend, one.reason);
}

[[gnu::cold]] inline void write_network(const Fields& fields, const Plan& plan,
                                        const NetworkDetails& details) {
  detail::JsonWriter json(fields.out);
  json.object([&] {
    json.key("instruction_set").text(plan.instruction_set);
    json.key("arena_bytes").number(plan.arena_bytes);
    if (plan.device_arena_bytes > 0) json.key("device_arena_bytes").number(plan.device_arena_bytes);
    json.key("state_bytes").number(plan.state_bytes);
    json.key("weight_bytes").number(plan.weight_bytes);
    json.key("steps").array([&] {
      for (const StepInfo& step : plan.steps) json.object([&] { write_step(json, step); });
    });
    json.key("copies").array([&] {
      for (const BorderCopy& copy : plan.copies) {
        json.object([&] {
          json.key("to_device").number(copy.to_device);
          json.key("step").number(copy.step);
          json.key("node").text(copy.node);
          json.key("tensor").text(name_of(copy.tensor.type), copy.tensor.shape);
        });
      }
    });
  });
  fields.end();
  write_dot(fields.out, details);
  fields.end();
  detail::write_layer_details(json, details);
  fields.end();

  const NetworkInfo& info = details.info;
  fields(info.input_count, info.constant_count, info.step_count, info.guid_count, info.vertices.size());
  for (const Vertex& vertex : info.vertices) {
    fields(vertex.guid, vertex.name, vertex.type, vertex.backend, vertex.sources.size());
    for (const int source : vertex.sources) fields(source);
  }
  for (const StepInfo& step : plan.steps) {
    std::int64_t elements = 0;
    for (const auto tensors : {step.inputs, step.outputs}) {
      for (const TensorInfo& tensor : tensors) elements += tensor.shape.elements();
    }
    fields(step.layers.back().node, step.kernel, step.macs, elements, step.outputs.size());
    for (const TensorInfo& tensor : step.outputs) {
      fields(static_cast<int>(tensor.type), tensor.shape.rank);
      for (int axis = 0; axis < tensor.shape.rank; ++axis) fields(tensor.shape[axis]);
    }
  }
}

}  // namespace ingot::runner
