// The hook that writes a network and its inferences to a Profiler, in Arm NN's order and with its GUIDs.
#pragma once

#include "ingot/core/border_copy.hpp"
#include "ingot/graph/network_info.hpp"
#include "ingot/profiling/profiler.hpp"
#include "ingot/text/text_writer.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail {

template <class ProfilerType>
class NetworkTimeline {
 public:
  constexpr NetworkTimeline() = default;

  // Loads the network, in Arm NN's terms. The profiler should be open, and must outlive the attachment.
  void attach(ProfilerType& profiler, const NetworkInfo& network) {
    detach();
    profiler_ = &profiler;
    network_ = &network;
    epoch_ = profiler.epoch_ - 1;
    profiler.counters_.add(Tally::loads);
    profiler.counters_.add(Tally::backends_registered, backend_count());
    if (profiler.timeline_on_) declare();
    profiler.poll();
  }

  // Unloads it. Later inferences are not recorded.
  void detach() {
    if (profiler_ == nullptr) return;
    profiler_->counters_.add(Tally::unloads);
    profiler_->counters_.add(Tally::backends_unregistered, backend_count());
    if (profiler_->timeline_on_) writer().take(2);  // Arm NN's end of life, which it never sends
    std::exchange(profiler_, nullptr)->poll();
    recording_ = false;
  }

  // Inputs and outputs are never copied. Their workloads are written because readers expect them.
  [[gnu::noinline]] void before_run() {
    recording_ = profiler_ != nullptr && profiler_->timeline_on_;
    if (!recording_) return;
    if (epoch_ != profiler_->epoch_) declare();
    next_copy_ = writer().next_guid();
    for (const auto ports : {network_->inputs(), network_->outputs()}) {
      for (const Vertex& port : ports) {
        declare_workload(port);
        writer().end_messages();
      }
    }
    inference_ = writer().typed(wire::inference);
    writer().link(Relationship::retention, network_guid(), inference_, wire::execution_of);
    writer().mark(inference_, wire::start_of_life, now());
    execute_copies(network_->inputs().size());
    next_step_ = first_step_;
  }

  [[nodiscard]] Watch watch() const { return recording_ ? Watch::time : Watch::none; }

  void before(const StepInfo& /*step*/) {
    if (recording_) step_start_ = now();
  }

  // All of a step's messages come after it, so that a slow sink never counts as the step's time.
  [[gnu::noinline]] void after(const StepInfo& step) {
    if (!is_recording()) return;
    const std::uint64_t stop = now();
    // The GUIDs were taken in order, so a step's workload follows from the one before it.
    const Guid workload =
        next_step_ + guids_before_workload(network_->steps()[static_cast<std::size_t>(step.index)]);
    next_step_ = workload + workload_guids;
    writer().execution(inference_, workload, step_start_, stop);
  }

  [[gnu::noinline]] void after_run() {
    if (profiler_ == nullptr) return;
    if (is_recording()) {
      execute_copies(network_->outputs().size());
      writer().mark(inference_, wire::end_of_life, now());
    }
    profiler_->counters_.add(Tally::inferences);
    profiler_->poll();
  }

 private:
  static constexpr std::size_t workload_guids = 4;
  // A vertex first takes GUIDs for its name, its type, its place in the network and its connections.
  static std::size_t guids_before_workload(const Vertex& vertex) { return 3 + vertex.sources.size(); }

  // Another hook may close the profiler during an inference.
  [[nodiscard]] bool is_recording() const { return recording_ && profiler_->is_open_; }
  MessageWriter& writer() { return profiler_->writer_; }
  [[nodiscard]] Guid guid_of(const Vertex& vertex) const {
    return first_layer_ + static_cast<Guid>(vertex.guid);
  }
  // Arm NN's optimizer uses up a second GUID for each layer.
  [[nodiscard]] Guid network_guid() const {
    return first_layer_ + 2 * static_cast<Guid>(network_->guid_count);
  }

  std::uint64_t now() { return profiler_->clock_.now(); }

  [[nodiscard]] std::uint32_t backend_count() const {
    std::uint32_t count = 0;
    for (const Vertex& vertex : network_->vertices) {
      const Vertex* first = network_->vertices.data();
      while (std::string_view(first->backend) != vertex.backend) ++first;
      count += first == &vertex ? 1 : 0;
    }
    return count;
  }

  void declare() {
    epoch_ = profiler_->epoch_;
    first_layer_ = writer().take(2 * static_cast<std::size_t>(network_->guid_count));
    const Guid network = writer().typed(wire::network);
    writer().mark(network, wire::start_of_life, now());
    const auto name_process = [&](std::string_view digits) {
      writer().value(network, digits, wire::process_id);
    };
    TextWriter{name_process} << Decimal{profiler_->options_.process_id};

    const std::span<const Vertex> steps = network_->steps();
    for (const Vertex& vertex : network_->vertices) {
      if (&vertex == steps.data()) first_step_ = writer().next_guid();
      const Guid layer = guid_of(vertex);
      writer().entity(layer);
      writer().value(layer, vertex.name[0] == '\0' ? "<Unnamed>" : vertex.name, wire::name);
      writer().link(Relationship::label, layer, wire::layer, wire::type);
      writer().link(Relationship::retention, network, layer, wire::child);
      for (const int source : vertex.sources)
        writer().link(Relationship::retention, guid_of(network_->vertices[static_cast<std::size_t>(source)]),
                      layer, wire::connection);
      if (&vertex >= steps.data() && &vertex < steps.data() + steps.size()) declare_workload(vertex);
    }
    writer().end_messages();
  }

  void declare_workload(const Vertex& vertex) {
    const Guid workload = writer().typed(wire::workload);
    writer().value(workload, vertex.backend, wire::backend_id);
    writer().link(Relationship::retention, guid_of(vertex), workload, wire::child);
  }

  void execute_copies(std::size_t count) {
    for (; count > 0; --count, next_copy_ += workload_guids) {
      const std::uint64_t start = now();
      writer().execution(inference_, next_copy_, start, now());
    }
  }

  ProfilerType* profiler_ = nullptr;
  const NetworkInfo* network_ = nullptr;
  std::uint32_t epoch_ = 0;
  bool recording_ = false;
  Guid first_layer_ = 0;
  Guid first_step_ = 0;
  Guid next_step_ = 0;
  Guid next_copy_ = 0;
  Guid inference_ = 0;
  std::uint64_t step_start_ = 0;
};

}  // namespace detail

// It records nothing until `net.hook().attach(profiler)`. A copy of the network is attached as the same one.
template <class ProfilerType>
struct Timeline {
  template <const NetworkInfo& Info>
  struct For : detail::NetworkTimeline<ProfilerType> {
    void attach(ProfilerType& profiler) { detail::NetworkTimeline<ProfilerType>::attach(profiler, Info); }
  };
};

}  // namespace ingot::inline INGOT_ISA
