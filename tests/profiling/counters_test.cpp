// Counters, and the packets that a profiler receives.
#include "profiling/recording.hpp"
#include "support/corpus.hpp"

namespace ingot::test {
namespace {

using namespace std::string_literals;
using Readings = std::vector<std::pair<std::uint16_t, std::uint32_t>>;

Packet packet_of(PacketKind kind, const std::string& body) { return {kind, std::as_bytes(std::span(body))}; }

// Answers the counter directory with a selection, as a profiling tool does.
struct Selector final : PacketHandler {
  std::string selection;
  int calls = 0;

  [[nodiscard]] bool wants(PacketKind kind) const override { return kind == PacketKind::counter_directory; }
  void handle(const Packet& /*packet*/, const Replies& replies) override {
    ++calls;
    CHECK(replies.send(packet_of(PacketKind::counter_selection, selection)).ok());
  }
};

TEST_CASE("a handler's selection gives the packets of Arm NN's counter capture" * needs_corpus()) {
  const std::string expected = arm_nn_file("counters.bin");
  const Capture real = decoded(expected);
  Selector selector;
  selector.selection = "\x50\xc3\0\0\4\0\3\0\x63\0\2\0\1\0\0\0"s;
  PacketHandler* const handlers[] = {&selector};
  StringSink outgoing;
  StringSink incoming;
  Profiler<FakeClock> profiler;
  for (const Capture::Sample& sample : real.samples) profiler.clock().script.push_back(sample.time);
  REQUIRE(profiler.open({outgoing, incoming, handlers, false, {}, 0, real.process_id, 0, real.process_name})
              .ok());
  Traced<RsqrtGraph> net;
  net.hook().attach(profiler);
  profiler.poll();
  net.run();
  net.run();
  // From here on Arm NN differs: it unregisters its backend later than it unloads the network.
  CHECK(outgoing.bytes == expected.substr(0, 1040));
  CHECK(incoming.bytes == "\0\0\1\0\0\0\0\0"s + "\0\0\4\0\x10\0\0\0"s + selector.selection);
  CHECK(selector.calls == 1);
}

TEST_CASE("the capture period samples every counter, the program's own too, and close takes the rest") {
  std::uint32_t battery = 97;
  const Counter own[] = {{"Battery", "The charge that is left", "percent", &battery},
                         {"Plain", "", "", &battery}};
  StringSink sink;
  Profiler<FakeClock> profiler;
  profiler.clock().script = {0, 9'999'999, 10'000'000, 10'000'001, 10'000'002};
  REQUIRE(
      profiler.open({.outgoing = sink, .timeline = false, .counters = own, .capture_period_us = 150}).ok());
  Traced<RsqrtGraph> net;
  net.hook().attach(profiler);
  net.run();
  battery = 96;
  net.run();
  net.hook().detach();
  profiler.close();

  const Capture capture = decoded(sink.bytes);
  CHECK(capture.entities.empty());
  CHECK(capture.counter_names.at(4) == "Inferences run");
  CHECK(capture.counter_names.at(6) == "Plain");
  REQUIRE(capture.samples.size() == 3);
  CHECK(capture.samples[0].values == Readings{{0, 1}, {1, 0}, {2, 1}, {3, 0}, {4, 0}, {5, 97}, {6, 97}});
  CHECK(capture.samples[1].values == Readings{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 2}, {5, 96}, {6, 96}});
  CHECK(capture.samples[2].values == Readings{{0, 0}, {1, 1}, {2, 0}, {3, 1}, {4, 0}, {5, 96}, {6, 96}});
}

TEST_CASE("incoming packets switch the timeline on and off") {
  StringSink sink;
  Profiler<FakeClock> profiler;
  REQUIRE(profiler.open({.outgoing = sink, .timeline = false}).ok());
  Traced<RsqrtGraph> net;
  net.hook().attach(profiler);
  for (const PacketKind kind : {PacketKind::activate_timeline, PacketKind::deactivate_timeline}) {
    net.run();
    REQUIRE(profiler.receive({kind}).ok());
    profiler.poll();
  }
  net.run();
  const Capture capture = decoded(sink.bytes);
  CHECK(capture.flaws.empty());
  CHECK(count_of(capture, "layer") == 3);
  CHECK(count_of(capture, "inference") == 1);
}

TEST_CASE("bad options and packets are refused") {
  const auto why = [](Status status) { return std::string(status.reason()); };
  const std::uint32_t value = 0;
  const Counter unbound[] = {{"Nothing", "", ""}};
  const Counter one[] = {{"One", "", "", &value}};
  Profiler<FakeClock, 652> profiler;
  CHECK(why(profiler.receive({PacketKind::acknowledgement})) == "the profiler is not open");
  CHECK(why(profiler.open({.counters = unbound})) == "a counter needs a name and a value");
  CHECK(why(profiler.open({.counters = one})) == "the counters' directory does not fit a packet");
  REQUIRE(profiler.open({}).ok());
  CHECK(why(profiler.open({})) == "the profiler is open already");
  CHECK(why(profiler.receive(packet_of(PacketKind::counter_selection, "12345"))) ==
        "a counter selection has a wrong length");
  CHECK(why(profiler.receive(packet_of(PacketKind::counter_selection, std::string(200, 'x')))) ==
        "an incoming packet is too long");
  CHECK(why(profiler.receive({PacketKind::messages})) == "the profiler does not take this kind of packet");
}

}  // namespace
}  // namespace ingot::test
