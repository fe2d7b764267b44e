// A Capture as text, as a JSON report, and as a trace for Perfetto.
#pragma once

#include <optional>

#include "ingot/profiling/capture.hpp"
#include "ingot/text/json_writer.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

inline void write_entity_line(const TextWriter& out, const Capture::Entity& entity) {
  out << "Entity [" << entity.guid << "]";
  for (const auto& [key, value] : entity.attributes) out << " " << OneLine{key} << " = " << OneLine{value};
  out << "\n";
}

inline std::string counter_name(const Capture& capture, std::uint16_t id) {
  const auto found = capture.counter_names.find(id);
  return found == capture.counter_names.end() ? std::string("counter ").append(std::to_string(id))
                                              : found->second;
}

struct Lifetime {
  Microseconds start;
  Microseconds duration;
  std::uint64_t thread;
};

// Nothing unless the capture has both of its ends.
inline std::optional<Lifetime> lifetime_of(const Capture& capture, const Capture::Entity& entity) {
  const Capture::Event* start = capture.event_of(entity, "start_of_life");
  const Capture::Event* end = capture.event_of(entity, "end_of_life");
  // The older dialect does not name its classes, and their GUIDs depend on the writer's standard library.
  if (start == nullptr && end == nullptr && entity.events.size() == 2) {
    start = &capture.events[entity.events[0]];
    end = &capture.events[entity.events[1]];
  }
  if (start == nullptr || end == nullptr || end->time < start->time) return std::nullopt;
  return Lifetime{{start->time}, {end->time - start->time}, start->thread};
}

// Calls `visit(workload, lifetime)` for each finished execution of a layer.
void each_execution(const Capture& capture, const Capture::Entity& layer, auto visit) {
  for (const Capture::Entity* workload : capture.below(layer, "workload")) {
    for (const Capture::Entity* execution : capture.below(*workload, "workload_execution")) {
      if (const auto life = lifetime_of(capture, *execution)) visit(*workload, *life);
    }
  }
}

inline void write_counter_series(JsonWriter& json, const Capture& capture) {
  json.array([&] {
    for (const Capture::Sample& sample : capture.samples) {
      json.object([&] {
        json.key("time_us").number(Microseconds{sample.time});
        json.key("values").object([&] {
          for (const auto& [id, value] : sample.values) json.key(counter_name(capture, id)).number(value);
        });
      });
    }
  });
}

}  // namespace detail

// Each entity with its connections, children, executions and events, and then the counters' samples.
inline void write_entities(const TextWriter& out, const Capture& capture) {
  for (const Capture::Entity& entity : capture.entities) {
    detail::write_entity_line(out, entity);
    for (const auto& [guid, to] : entity.connections) {
      out << "   connection [" << guid << "] from entity [" << entity.guid << "] to entity ["
          << capture.entities[to].guid << "]\n";
    }
    for (const std::size_t child : entity.children)
      detail::write_entity_line(out << "   child: ", capture.entities[child]);
    for (const std::size_t execution : entity.executions)
      detail::write_entity_line(out << "   execution: ", capture.entities[execution]);
    for (const std::size_t index : entity.events) {
      const Capture::Event& event = capture.events[index];
      out << "   event: [" << event.guid << "] class [" << detail::OneLine{event.event_class} << "]\n";
    }
  }
  for (const Capture::Sample& sample : capture.samples) {
    out << "Counters at " << sample.time << " ns\n";
    for (const auto& [id, value] : sample.values)
      out << "   " << detail::OneLine{detail::counter_name(capture, id)} << " = " << value << "\n";
  }
}

// Each layer's backend and durations, under the keys of Arm NN's JSON decoder.
inline void write_report(const TextWriter& out, const Capture& capture) {
  detail::JsonWriter json(out);
  json.object([&] {
    json.key("ArmNN").object([&] {
      std::size_t visited = 0;
      for (const Capture::Entity& layer : capture.entities) {
        if (layer.attribute("type") != "layer") continue;
        const std::vector<const Capture::Entity*> workloads = capture.below(layer, "workload");
        json.key(layer.attribute("name"), "_", visited).object([&] {
          json.key("type").text("Measurement");
          if (!workloads.empty()) json.key("backendId").text(workloads.front()->attribute("backendId"));
          json.key("raw").array([&] {
            detail::each_execution(
                capture, layer,
                [&](const auto& /*workload*/, const detail::Lifetime& life) { json.number(life.duration); });
          });
          json.key("unit").text("us");
        });
        visited += std::max<std::size_t>(workloads.size(), 1);
        for (const Capture::Entity* workload : workloads)
          visited += workload->children.size() + workload->executions.size();
      }
    });
    if (!capture.samples.empty()) detail::write_counter_series(json.key("counters"), capture);
    if (capture.flaws.empty()) return;
    json.key("flaws").array([&] {
      for (const std::string& flaw : capture.flaws) json.text(flaw);
    });
  });
}

// The JSON trace event format, which ui.perfetto.dev and chrome://tracing open.
inline void write_trace(const TextWriter& out, const Capture& capture) {
  detail::JsonWriter json(out);
  const auto event = [&](std::string_view name, const char* phase, detail::Microseconds time,
                         std::uint64_t thread, auto more) {
    json.object([&] {
      json.key("name").text(name);
      json.key("ph").text(phase);
      json.key("ts").number(time);
      json.key("pid").number(capture.process_id);
      json.key("tid").number(thread & INT32_MAX);  // Perfetto's have 32 bits
      more();
    });
  };
  const auto slice = [&](std::string_view name, const char* category, const detail::Lifetime& life,
                         auto arguments) {
    event(name, "X", life.start, life.thread, [&] {
      json.key("dur").number(life.duration);
      json.key("cat").text(category);
      json.key("args").object(arguments);
    });
  };
  json.object([&] {
    json.key("displayTimeUnit").text("ns");
    json.key("traceEvents").array([&] {
      // Inferences come first: of slices that start together, the first one holds the others.
      for (const Capture::Entity& entity : capture.entities) {
        const auto life =
            entity.attribute("type") == "inference" ? detail::lifetime_of(capture, entity) : std::nullopt;
        if (life) slice("inference", "inference", *life, [&] { json.key("guid").text(entity.guid); });
      }
      for (const Capture::Entity& layer : capture.entities) {
        if (layer.attribute("type") != "layer") continue;
        detail::each_execution(capture, layer,
                               [&](const Capture::Entity& workload, const detail::Lifetime& life) {
                                 slice(layer.attribute("name"), "layer", life,
                                       [&] { json.key("backendId").text(workload.attribute("backendId")); });
                               });
      }
      for (const Capture::Sample& sample : capture.samples) {
        for (const auto& counted : sample.values) {
          event(detail::counter_name(capture, counted.first), "C", {sample.time}, 0,
                [&] { json.key("args").object([&] { json.key("value").number(counted.second); }); });
        }
      }
    });
  });
}

}  // namespace ingot::inline INGOT_ISA
