// The timeline writer, against Arm NN's captures and its file-only test.
#include <ingot/profiling/file_sink.hpp>
#include <ingot/profiling/posix.hpp>

#include "profiling/recording.hpp"
#include "support/corpus.hpp"
#include "support/scratch_folder.hpp"

namespace ingot::test {
namespace {

template <int... Index>
auto relus(std::integer_sequence<int, Index...>)
    -> Sequential<Tensor<float, 4>, Named<detail::as_name<(detail::LinkName{} << "relu" << Index)>, Relu>...>;
struct TwentyRelus : decltype(relus(std::make_integer_sequence<int, 20>{})){};

// With the times, the thread and the process of the real one.
template <class Model>
void check_same_bytes(const std::string& name, int inferences) {
  const std::string expected = arm_nn_file(name);
  const Capture real = decoded(expected);
  Profiler<FakeClock> profiler;
  for (const Capture::Event& event : real.events) profiler.clock().script.push_back(event.time);
  StringSink sink;
  REQUIRE(profiler
              .open({.outgoing = sink,
                     .process_id = real.process_id,
                     .thread_id = static_cast<std::uint32_t>(real.events[0].thread),
                     .process_name = real.process_name})
              .ok());
  Traced<Model> net;
  net.hook().attach(profiler);
  for (int i = 0; i < inferences; ++i) net.run();
  net.hook().detach();
  CHECK(profiler.close().ok());
  CHECK(sink.bytes.size() == expected.size());
  CHECK(std::ranges::mismatch(sink.bytes, expected).in2 - expected.begin() == std::ssize(expected));
}

TEST_CASE("captures equal Arm NN's byte for byte" * needs_corpus()) {
  check_same_bytes<RsqrtGraph>("rsqrt-1-inference.bin", 1);
  check_same_bytes<Multilayer>("multilayer-3-inferences.bin", 3);
  check_same_bytes<TwentyRelus>("chain-split-packets.bin", 1);
}

TEST_CASE("static GUIDs are libstdc++'s hashes") {
  CHECK(static_guid("CpuRef") == 9690680943817437852U);
  CHECK(static_guid("workload") == 15704252740552608110U);
  CHECK(static_guid("ARMNN_PROFILING_SOL") == 17170418158534996719U);
}

std::string expected_entities(const std::string& backend) {
  const std::string workload = "] backendId = " + backend + " type = workload\n";
  const auto execution = [](int guid, int start) {
    return std::string("Entity [") + std::to_string(guid) + "] type = workload_execution\n   event: [" +
           std::to_string(start) + "] class [start_of_life]\n   event: [" + std::to_string(start + 2) +
           "] class [end_of_life]\n";
  };
  return "Entity [6] processId = 77 type = network\n"
         "   child: Entity [0] name = input type = layer\n"
         "   child: Entity [1] name = Rsqrt type = layer\n"
         "   child: Entity [2] name = output type = layer\n"
         "   execution: Entity [34] type = inference\n"
         "   event: [8] class [start_of_life]\n"
         "Entity [0] name = input type = layer\n"
         "   connection [17] from entity [0] to entity [1]\n"
         "   child: Entity [26" +
         workload +
         "Entity [1] name = Rsqrt type = layer\n"
         "   connection [25] from entity [1] to entity [2]\n"
         "   child: Entity [18" +
         workload + "Entity [18" + workload +
         "   execution: Entity [47] type = workload_execution\n"
         "Entity [2] name = output type = layer\n"
         "   child: Entity [30" +
         workload + "Entity [26" + workload +
         "   execution: Entity [39] type = workload_execution\n"
         "Entity [30" +
         workload +
         "   execution: Entity [55] type = workload_execution\n"
         "Entity [34] type = inference\n"
         "   child: Entity [39] type = workload_execution\n"
         "   child: Entity [47] type = workload_execution\n"
         "   child: Entity [55] type = workload_execution\n"
         "   event: [37] class [start_of_life]\n"
         "   event: [63] class [end_of_life]\n" +
         execution(39, 43) + execution(47, 51) + execution(55, 59);
}

template <class Backend>
void check_handler_sees_the_model(Profiler<SteadyClock>& profiler) {
  CaptureDecoder handler;
  PacketHandler* const handlers[] = {&handler};
  profiler.reset_guids();
  REQUIRE(profiler.open({.handlers = handlers, .process_id = 77}).ok());
  Traced<RsqrtGraph, Profiler<SteadyClock>, Backend> net;
  net.hook().attach(profiler);
  std::ranges::fill(net.template input<0>(), 9);
  net.run();
  profiler.close();
  CHECK(net.template output<0>()[15] == 1 / 3.0F);
  CHECK(written(write_entities, handler.capture) == expected_entities(Backend::name));
}

TEST_CASE("scenario: a local handler sees the timeline's model, on each backend with GUIDs from 0") {
  Profiler<SteadyClock> profiler;
  check_handler_sees_the_model<CpuRef>(profiler);
  check_handler_sees_the_model<CpuAcc>(profiler);
}

TEST_CASE("scenario: the capture file is complete once profiling is closed, and decodes") {
  const ScratchFolder folder;
  FileSink file(folder.file("capture.bin", "what was there before").c_str());
  Profiler<SteadyClock> profiler;
  REQUIRE(
      profiler.open({.outgoing = file, .process_id = this_process_id(), .thread_id = this_thread_id()}).ok());
  Traced<RsqrtGraph, Profiler<SteadyClock>> net;
  net.hook().attach(profiler);
  for (int i = 0; i < 500; ++i) net.run();
  REQUIRE(profiler.close().ok());
  const Capture capture = decoded(contents_of(folder.path("capture.bin")));
  CHECK(capture.flaws.empty());
  CHECK(count_of(capture, "inference") == 500);
  CHECK(capture.events.back().thread == this_thread_id());
}

TEST_CASE("a capture file that cannot be written is reported") {
  const ScratchFolder folder;
  FileSink missing(folder.path("none/capture.bin").c_str());
  Profiler<FakeClock> profiler;
  CHECK(std::string(profiler.open({.outgoing = missing}).reason()) == "the capture file cannot be opened");

  FileSink full("/dev/full");
  REQUIRE(profiler.open({.outgoing = full}).ok());
  Traced<RsqrtGraph> net;
  net.hook().attach(profiler);
  for (int i = 0; i < 500; ++i) net.run();
  CHECK(profiler.dropped_packets() > 0);
  CHECK(std::string(profiler.close().reason()) == "the capture file cannot be written");
}

struct PacketCounter final : PacketHandler {
  std::size_t count = 0;
  void handle(const Packet& /*packet*/, const Replies& /*replies*/) override { ++count; }
};

TEST_CASE("a full sink drops whole packets, and they are counted") {
  BufferSink<5000> sink;
  PacketCounter all;
  PacketHandler* const handlers[] = {&all};
  Profiler<FakeClock> profiler;
  REQUIRE(profiler.open({.outgoing = sink, .handlers = handlers}).ok());
  Traced<RsqrtGraph> net;
  net.hook().attach(profiler);
  for (int i = 0; i < 5; ++i) net.run();

  std::size_t kept = 0;
  detail::ByteReader reader{sink.bytes()};
  for (; reader.left() > 0; ++kept) {
    reader.u32();
    reader.take(reader.u32());
  }
  CHECK_FALSE(reader.overrun);
  CHECK(profiler.dropped_packets() == 6);
  CHECK(kept + profiler.dropped_packets() == all.count);
  CHECK(count_of(decoded(sink.bytes()), "inference") == 1);
}

TEST_CASE("a slow sink does not count as a step's time") {
  struct SlowSink : StringSink {
    FakeClock* clock = nullptr;
    bool write(std::span<const std::byte> packet) {
      clock->time += 1'000'000;
      return StringSink::write(packet);
    }
  };
  Profiler<FakeClock, 652> profiler;
  SlowSink sink{{}, &profiler.clock()};
  REQUIRE(profiler.open({.outgoing = sink}).ok());
  Traced<TwentyRelus, decltype(profiler)> net;
  net.hook().attach(profiler);
  net.run();
  const Capture capture = decoded(sink.bytes);
  for (const Capture::Entity& entity : capture.entities) {
    if (entity.attribute("type") == "workload_execution")
      CHECK(capture.events[entity.events.at(1)].time - capture.events[entity.events.at(0)].time == 1000);
  }
}

TEST_CASE("networks share a profiler, and declare themselves again after a reset of the GUIDs") {
  StringSink sink;
  Profiler<FakeClock> profiler;
  Traced<RsqrtGraph> first;
  Traced<Multilayer, Profiler<FakeClock>, CpuAcc> second;
  first.run();  // not attached
  first.hook().attach(profiler);
  first.run();  // not open
  REQUIRE(profiler.open({.outgoing = sink}).ok());
  second.hook().attach(profiler);
  first.run();
  auto copy = second;
  copy.run();
  profiler.reset_guids();
  first.run();
  first.hook().detach();
  first.run();

  const Capture capture = decoded(sink.bytes);
  CHECK(capture.flaws.empty());
  CHECK(count_of(capture, "network") == 3);
  CHECK(count_of(capture, "inference") == 3);
  CHECK(capture.find(1)->attribute("name") == "Rsqrt");
  for (const Capture::Entity& entity : capture.entities) {
    if (entity.attribute("type") == "workload") CHECK(entity.executions.size() == 1);
  }
}

template <std::size_t... Index>
constexpr Name<2 * sizeof...(Index) + 2> long_name(std::index_sequence<Index...> /*characters*/) {
  const char text[] = {'a', (Index % 2 == 0 ? '\xc3' : '\xa9')..., (Index % 2 == 0 ? '\xc3' : '\xa9')...};
  return {text, sizeof text};
}
struct LongName
    : Graph<Labelled<long_name(std::make_index_sequence<400>{}), Input<"x", Tensor<float, 1>>>, Output<"x">> {
};

TEST_CASE("small packets hold the same messages, and cut a label between two characters") {
  StringSink sink;
  Profiler<FakeClock, 652> profiler;
  REQUIRE(profiler.open({.outgoing = sink, .process_id = 77}).ok());
  Traced<RsqrtGraph, decltype(profiler)> net;
  net.hook().attach(profiler);
  net.run();
  CHECK(written(write_entities, decoded(sink.bytes)) == expected_entities("CpuRef"));

  profiler.reset_guids(1000);
  Traced<LongName, decltype(profiler)> other;
  other.hook().attach(profiler);
  other.run();
  CHECK(decoded(sink.bytes).find(1000)->attribute("name").size() == 623);
}

}  // namespace
}  // namespace ingot::test
