#include "session/profile_replay.hpp"

#include "ingot/profiling/posix.hpp"
#include "ingot/profiling/timer_report.hpp"

namespace ingot::tool {

bool ProfileReplay::StringSink::write(std::span<const std::byte> packet) {
  bytes.append(reinterpret_cast<const char*>(packet.data()), packet.size());
  return true;
}

ProfileReplay::ProfileReplay(const ProfilingOptions& options, const Description& description)
    : options_(&options), description_(&description) {}

void ProfileReplay::add(const Outcome& outcome) {
  if (options_->events && !options_->details_only) times_.push_back(outcome.times);
  if (!options_->external) return;
  if (outgoing_.bytes.empty()) start_capture(outcome);
  add_to_capture(outcome);
}

void ProfileReplay::start_capture(const Outcome& first) {
  profiler_.clock().time = first.times.back().start;
  const Status status = profiler_.open({.outgoing = outgoing_,
                                        .incoming = incoming_,
                                        .timeline = options_->timeline,
                                        .capture_period_us = options_->counter_period_us,
                                        .process_id = this_process_id(),
                                        .thread_id = this_thread_id(),
                                        .process_name = "ingot"});
  if (!status.ok()) throw Error(status.reason());
  timeline_.attach(profiler_, description_->network);
}

void ProfileReplay::add_to_capture(const Outcome& outcome) {
  std::uint64_t& now = profiler_.clock().time;
  profiler_.set_thread_id(outcome.thread_id);
  now = outcome.times.back().start;
  timeline_.before_run();
  for (StepInfo step; const TimeSpan& time : std::span(outcome.times).first(outcome.times.size() - 1)) {
    now = time.start;
    timeline_.before(step);
    now = time.stop;
    timeline_.after(step);
    ++step.index;
  }
  now = outcome.times.back().stop;
  timeline_.after_run();
}

void ProfileReplay::finish(std::ostream& stream, std::vector<FileContent>& files) {
  if (options_->events) {
    detail::write_profile(stream, [&](detail::JsonWriter& json) {
      if (options_->details || options_->details_only)
        json.key("layer_details").verbatim(description_->layer_details);
      if (options_->details_only) return;
      detail::write_measurements(json, description_->network, times_.size(),
                                 [&](std::size_t run, std::size_t slot) {
                                   return detail::Interval{times_[run][slot].start, times_[run][slot].stop};
                                 });
    });
  }
  if (!options_->external) return;
  timeline_.detach();
  profiler_.close();
  files.push_back({options_->outgoing, std::move(outgoing_.bytes)});
  if (!options_->incoming.empty()) files.push_back({options_->incoming, std::move(incoming_.bytes)});
}

}  // namespace ingot::tool
