// The hook that times each step. Its size follows from the graph, and it uses no heap.
#pragma once

#include "ingot/profiling/timer_report.hpp"

namespace ingot::inline INGOT_ISA {

// In nanoseconds, over all runs.
struct TimeStatistics {
  std::uint64_t total = 0;
  std::uint64_t fastest = 0;
  std::uint64_t slowest = 0;
};

namespace detail {

// `times` has the steps', and then the whole run's.
[[gnu::cold]] inline void write_time_table(const TextWriter& out, const NetworkInfo& network,
                                           std::span<const TimeStatistics> times, std::uint64_t runs) {
  const auto numbers = [&](const TimeStatistics& time) {
    for (const std::uint64_t nanoseconds :
         {time.total / max<std::uint64_t>(runs, 1), time.fastest, time.slowest})
      out << Decimal{nanoseconds, 3, 12} << " ";
    out << Decimal{time.total * 1000 / max<std::uint64_t>(times.back().total, 1), 1, 6} << "%  ";
  };
  out << "     mean us       min us       max us   share  layer\n";
  for (std::size_t index = 0; const Vertex& step : network.steps()) {
    numbers(times[index++]);
    out << OneLine{step.name} << " (" << step.type << ", " << step.backend << ")\n";
  }
  numbers(times.back());
  out << "the network, over " << runs << (runs == 1 ? " run\n" : " runs\n");
}

}  // namespace detail

// `Clock` has `now()`, in nanoseconds. The JSON holds the last `History` runs.
template <class Clock, std::size_t History = 1>
struct LayerTimer {
  static_assert(History > 0);

  template <const NetworkInfo& Info>
  class For {
   public:
    void before_run() { slot(whole).start = clock_.now(); }
    void before(const StepInfo& step) { slot(step) = {clock_.now(), 0}; }
    // A device's own time takes the place of the clock's.
    void device_time(const StepInfo& step, std::uint64_t nanoseconds) {
      slot(step).stop = slot(step).start + nanoseconds;
    }
    void after(const StepInfo& step) {
      if (slot(step).stop == 0) slot(step).stop = clock_.now();
    }

    void after_run() {
      slot(whole).stop = clock_.now();
      for (std::size_t index = 0; index <= whole; ++index) {
        const std::uint64_t elapsed = slot(index).stop - slot(index).start;
        TimeStatistics& time = times_[index];
        time = {time.total + elapsed, runs_ == 0 ? elapsed : detail::min(time.fastest, elapsed),
                detail::max(time.slowest, elapsed)};
      }
      ++runs_;
    }

    [[nodiscard]] std::uint64_t runs() const { return runs_; }
    [[nodiscard]] std::span<const TimeStatistics> steps() const { return {times_, whole}; }
    [[nodiscard]] const TimeStatistics& inference() const { return times_[whole]; }
    [[nodiscard]] Clock& clock() { return clock_; }

    // Forgets the runs so far, such as those that warmed the caches.
    void clear() {
      runs_ = 0;
      for (TimeStatistics& time : times_) time = {};
    }

    void write_table(const TextWriter& out) const { detail::write_time_table(out, Info, times_, runs_); }

    void write_json(const TextWriter& out) const {
      detail::write_profile(out, [&](detail::JsonWriter& json) { write_times(json); });
    }
    void write_json(const TextWriter& out, const NetworkDetails& details) const {
      detail::write_profile(out, [&](detail::JsonWriter& json) {
        detail::write_layer_details(json.key("layer_details"), details);
        write_times(json);
      });
    }

   private:
    static constexpr std::size_t whole = Info.step_count;

    detail::Interval& slot(std::size_t index) { return history_[runs_ % History][index]; }
    detail::Interval& slot(const StepInfo& step) { return slot(static_cast<std::size_t>(step.index)); }

    void write_times(detail::JsonWriter& json) const {
      const auto kept = static_cast<std::size_t>(detail::min<std::uint64_t>(runs_, History));
      detail::write_measurements(json, Info, kept, [&](std::size_t run, std::size_t index) {
        return history_[(runs_ - kept + run) % History][index];
      });
    }

    [[no_unique_address]] Clock clock_{};
    std::uint64_t runs_ = 0;
    TimeStatistics times_[whole + 1];
    detail::Interval history_[History][whole + 1];
  };
};

}  // namespace ingot::inline INGOT_ISA
