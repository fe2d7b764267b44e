// The decoder and its reports, on Arm NN's captures and on the messages of its decoder test.
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "profiling/recording.hpp"
#include "support/corpus.hpp"
#include "support/scratch_folder.hpp"

namespace ingot::test {
namespace {

using Json = nlohmann::ordered_json;

// Calls `visit(kind, numbers, text)`. A relationship's type is its first number.
void each_older_message(auto visit) {
  std::istringstream lines(arm_nn_file("older-dialect.tsv"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string kind;
    std::string text;
    std::vector<std::uint64_t> numbers(1);
    if (!(fields >> kind >> numbers[0])) continue;
    if (kind == "label" || kind == "relationship") fields >> text;
    if (kind == "relationship") numbers.insert(numbers.begin(), std::string_view("REDL").find(text[0]));
    for (std::uint64_t number = 0; fields >> number;) numbers.push_back(number);
    visit(kind, numbers, text);
  }
}

Capture older_capture() {
  Capture capture;
  each_older_message(
      [&](const std::string& kind, const std::vector<std::uint64_t>& n, const std::string& text) {
        if (kind == "label") capture.add_label(n[0], text);
        if (kind == "entity") capture.add_entity(n[0]);
        if (kind == "event_class") capture.add_event_class(n[0]);
        if (kind == "event") capture.add_event(n[0], n[1], n[2]);
        if (kind == "relationship")
          capture.add_relationship(static_cast<Relationship>(n[0]), n[1], n[2], n[3]);
      });
  return capture;
}

TEST_CASE("scenario: the messages of the older dialect give the model and the report" * needs_corpus()) {
  const Capture capture = older_capture();
  CHECK(capture.entities.size() + capture.events.size() + capture.event_classes.size() == 20);
  const std::vector<std::size_t>& children = capture.find(6)->children;
  REQUIRE(children.size() == 4);
  CHECK(capture.entities[children[3]].attribute("type") == "inference");
  CHECK(capture.entities[children[3]].attribute("name").empty());
  for (std::size_t i = 0; const char* name : {"input", "normalization", "output"}) {
    const Capture::Entity& layer = capture.entities[children[i++]];
    CHECK(layer.attribute("name") == name);
    CHECK(layer.attribute("type") == "layer");
    CHECK(layer.connections.size() == (i < 3 ? 1 : 0));
    REQUIRE(layer.children.size() == 1);
    const Capture::Entity& workload = capture.entities[layer.children[0]];
    CHECK(workload.attribute("backendId") == "CpuRef");
    REQUIRE(workload.children.size() == 1);
    const Capture::Entity& execution = capture.entities[workload.children[0]];
    CHECK(execution.events.size() == 2);
    for (const std::size_t event : execution.events)
      CHECK((capture.events[event].thread > 0 && capture.events[event].time > 0));
  }

  const ScratchFolder folder;
  write_report(std::ofstream(folder.path("report.json")), capture);
  const auto measured = [](double time) {
    return Json{{"type", "Measurement"}, {"backendId", "CpuRef"}, {"raw", {time}}, {"unit", "us"}};
  };
  CHECK(Json::parse(contents_of(folder.path("report.json"))) == Json{{"ArmNN",
                                                                      {{"input_0", measured(38.694)},
                                                                       {"normalization_2", measured(64.361)},
                                                                       {"output_4", measured(12.689)}}}});
}

// A capture in the older dialect, in either byte order.
std::string older_bytes(bool big_endian) {
  const auto number = [&](std::uint64_t value, int size) {
    std::string bytes;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * (big_endian ? size - 1 - i : i));
    return bytes;
  };
  const auto string = [&](const std::string& text) {
    return number(text.size() + 1, 4) + text + std::string(4 - text.size() % 4, '\0');
  };
  const auto packet = [&](PacketKind kind, const std::string& body) {
    return number(static_cast<std::uint32_t>(kind), 4) + number(body.size(), 4) + body;
  };
  std::string directory = std::string("\4\10\10").append(number(5, 4));
  for (unsigned id = 0; const char* fields : {"ps", "p", "p", "Ippp", "@tp"})
    directory += number(id++, 4) + string("name") + string("shown") + string(fields) + string("names");
  std::string messages;
  each_older_message(
      [&](const std::string& kind, const std::vector<std::uint64_t>& n, const std::string& text) {
        if (kind == "label") messages += number(0, 4) + number(n[0], 8) + string(text);
        if (kind == "entity" || kind == "event_class")
          messages += number(kind == "entity" ? 1 : 2, 4) + number(n[0], 8);
        if (kind == "relationship")
          messages += number(3, 4) + number(n[0], 4) + number(n[1], 8) + number(n[2], 8) + number(n[3], 8);
        if (kind == "event") messages += number(4, 4) + number(n[1], 8) + number(n[2], 8) + number(n[0], 8);
      });
  return packet(PacketKind::stream_metadata, number(0x45495434, 4) + std::string(36, '\0')) +
         packet(PacketKind::message_directory, directory) + packet(PacketKind::messages, messages);
}

TEST_CASE("the older dialect decodes from bytes too" * needs_corpus()) {
  for (const bool big_endian : {false, true})
    CHECK(written(write_entities, decoded(older_bytes(big_endian))) ==
          written(write_entities, older_capture()));
}

TEST_CASE("a real capture gives a report and a trace" * needs_corpus()) {
  const Capture capture = decoded(arm_nn_file("multilayer-3-inferences.bin"));
  CHECK(capture.flaws.empty());
  CHECK(capture.process_name == "capture");
  const Json report = Json::parse(written(write_report, capture))["ArmNN"];
  CHECK(report.size() == 8);
  for (const Json& layer : report) CHECK(layer["raw"].size() == 3);

  const Json events = Json::parse(written(write_trace, capture))["traceEvents"];
  REQUIRE(events.size() == 3 + 3 * 8);
  for (std::size_t i = 3; i < events.size(); ++i) {
    const Json& whole = events[i % 3];
    CHECK(whole["name"] == "inference");
    CHECK(events[i]["ts"] >= whole["ts"]);
    CHECK(events[i]["ts"].get<double>() + events[i]["dur"].get<double>() <=
          whole["ts"].get<double>() + whole["dur"].get<double>());
  }
}

TEST_CASE("a capture that is cut anywhere gives what it holds, and says where it ends" * needs_corpus()) {
  const std::string bytes = arm_nn_file("rsqrt-1-inference.bin");
  const std::size_t packet_ends[] = {182, 834, 1285, 1745, 2637, 2801, 2965};
  std::size_t entities = 0;
  for (std::size_t size = 12; size < bytes.size(); ++size) {
    CAPTURE(size);
    const Capture capture = decoded(bytes.substr(0, size));
    CHECK(capture.entities.size() >= std::exchange(entities, capture.entities.size()));
    if (std::ranges::count(packet_ends, size) > 0) {
      CHECK(capture.flaws.empty());
    } else {
      REQUIRE(capture.flaws.size() == 1);
      CHECK(capture.flaws[0].starts_with(std::string("the capture is cut short: it ends at byte ") +
                                         std::to_string(size) + ","));
    }
  }
  CHECK(entities == 11);
  CHECK(
      decoded(arm_nn_file("chain-split-packets.bin").substr(0, 13737)).flaws.at(0).find("inside inference") !=
      std::string::npos);
  CHECK(decoded(bytes + std::string(100, '\0')).flaws.at(0) ==
        "the capture ends at byte 3973: only zeros follow");
  CHECK(count_of(decoded(bytes.substr(1745)), "layer") == 3);
}

TEST_CASE("damaged bytes never give anything but valid JSON" * needs_corpus()) {
  std::mt19937 random(1);
  const std::string captures[] = {arm_nn_file("rsqrt-1-inference.bin"), arm_nn_file("counters.bin"),
                                  older_bytes(false)};
  for (std::size_t round = 0; round < 1500; ++round) {
    std::string bytes = captures[round % 3];
    for (int flips = 0; flips < 8; ++flips)
      bytes[12 + random() % (bytes.size() - 12)] = static_cast<char>(random());
    const Capture capture = decoded(bytes);
    CHECK(Json::accept(written(write_report, capture)));
    CHECK(Json::accept(written(write_trace, capture)));
  }
}

TEST_CASE("what is no capture is refused") {
  for (const std::string& text :
       {std::string(), std::string("digraph Optimized {}"), std::string(64, '\0'), std::string(3, '\0')})
    CHECK_FALSE(CaptureDecoder().decode(std::as_bytes(std::span(text))).ok());
}

TEST_CASE("names stay text in a capture and its JSON") {
  StringSink sink;
  Profiler<FakeClock> profiler;
  REQUIRE(profiler.open({.outgoing = sink}).ok());
  Traced<OddNames> net;
  net.hook().attach(profiler);
  net.run();
  const Capture capture = decoded(sink.bytes);
  const Json report = Json::parse(written(write_report, capture))["ArmNN"];
  CHECK(report.contains("größe \"x\" {a|b} <c> \\n &amp;_0"));
  CHECK(report.contains("日本\n\xef\xbf\xbd_2"));
  CHECK(report["<Unnamed>_4"]["raw"] == Json{1.0});
}

}  // namespace
}  // namespace ingot::test
