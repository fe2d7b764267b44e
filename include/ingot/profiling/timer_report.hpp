// Times and layer details as the JSON of Arm NN's internal profiler.
#pragma once

#include "ingot/graph/network_details.hpp"
#include "ingot/text/json_writer.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct Interval {
  std::uint64_t start = 0;
  std::uint64_t stop = 0;
};

class JsonAttributes final : public Attributes {
 public:
  explicit JsonAttributes(JsonWriter& json) : json_(&json) {}
  void add(std::string_view key, std::string_view value) override { json_->key(key).text(value); }

 private:
  JsonWriter* json_;
};

// The key of a step, which Arm NN numbers too.
inline JsonWriter& workload_key(JsonWriter& json, const Vertex& step, std::size_t number) {
  return json.key(step.name, step.name[0] == '\0' ? "" : "_", step.backend, step.type, "Workload_Execute_#",
                  number);
}

[[gnu::cold]] inline void write_tensor_details(JsonWriter& json, const TensorInfo& tensor) {
  json.object([&] {
    json.key("Shape").text(tensor.shape);
    json.key("DataType").text(data_type_name(tensor.type));
    json.key("Num Dims").text(tensor.shape.rank);
  });
}

[[gnu::cold]] inline void write_part_details(JsonWriter& json, const VertexPart& part) {
  if (part.has_weights && part.inputs.count > 1) write_tensor_details(json.key("Filter"), part.inputs[1]);
  if (part.has_weights && part.inputs.count > 2) write_tensor_details(json.key("Bias"), part.inputs[2]);
  JsonAttributes attributes(json);
  part.describer.describe(part.inputs, attributes);
  if (part.describer.activation != Clamp::none)
    json.key("Activation").object([&] { attributes.activation(part.describer.activation); });
}

// The value of "layer_details".
[[gnu::cold]] inline void write_layer_details(JsonWriter& json, const NetworkDetails& network) {
  json.object([&] {
    for (std::size_t number = 0; const Vertex& step : network.info.steps()) {
      const VertexDetails& own =
          network.vertices[static_cast<std::size_t>(&step - network.info.vertices.data())];
      workload_key(json, step, ++number).object([&] {
        json.key("Name").text(step.name);
        json.key("GUID").text(step.guid);
        for (int i = 0; i < own.edges.count; ++i) write_tensor_details(json.key("Input ", i), own.edges[i]);
        for (std::size_t i = 0; i < own.outputs.size(); ++i)
          write_tensor_details(json.key("Output ", i), own.outputs[i]);
        write_part_details(json, own.parts.front());
        for (std::size_t i = 1; i < own.parts.size(); ++i) {
          json.key("Fused ", i - 1).object([&] {
            json.key("Name").text(own.parts[i].label);
            json.key("LayerType").text(own.parts[i].type);
            write_part_details(json, own.parts[i]);
          });
        }
      });
    }
  });
}

// The member "inference_measurements". `interval(run, slot)` gives a step's, and after the steps the whole
// run's.
void write_measurements(JsonWriter& json, const NetworkInfo& network, std::size_t runs, auto interval) {
  const auto measurements = [&](std::size_t number, std::size_t slot) {
    json.key("type").text("Event");
    for (int field = 0; const char* suffix : {"", " (Start)", " (Stop)"}) {
      json.key("Wall clock time", suffix, "_#", number).object([&] {
        json.key("type").text("Measurement");
        json.key("raw").array([&] {
          for (std::size_t run = 0; run < runs; ++run) {
            const Interval time = interval(run, slot);
            json.number(Microseconds{field == 0   ? time.stop - time.start
                                     : field == 1 ? time.start
                                                  : time.stop});
          }
        });
        json.key("unit").text("us");
      });
      ++field;
    }
  };
  json.key("inference_measurements_#1").object([&] {
    measurements(1, network.step_count);
    json.key("Execute_#2").object([&] {
      measurements(2, network.step_count);
      for (std::size_t step = 0; step < network.step_count; ++step)
        workload_key(json, network.steps()[step], step + 3).object([&] { measurements(step + 3, step); });
    });
  });
}

// `fill` takes the JsonWriter, and writes the members above.
void write_profile(const TextWriter& out, auto fill) {
  JsonWriter json(out);
  json.object([&] { json.key("ArmNN").object([&] { fill(json); }); });
}

}  // namespace ingot::inline INGOT_ISA::detail
