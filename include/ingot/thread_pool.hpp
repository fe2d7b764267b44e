// The default executor of the Threads policy, on POSIX threads.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "ingot/runtime/policies.hpp"

namespace ingot::inline INGOT_ISA {

// It starts `Count - 1` threads, and the caller is the last. A copy starts its own. Each thread prefers
// one part, whose data is in its cache, and then takes any that is left: so a thread that is asleep, or
// could not be started, holds nothing up.
template <int Count>
class ThreadPool {
 public:
  ThreadPool() {
    for (; started_ < Count - 1; ++started_) {
      Worker& worker = workers_[started_] = {this, started_ + 1};
      if (pthread_create(&worker.thread, nullptr, &Worker::main, &worker) != 0) break;
    }
  }
  ThreadPool(const ThreadPool& /*other*/) : ThreadPool() {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it keeps its own threads
  ThreadPool& operator=(const ThreadPool& /*other*/) { return *this; }
  ~ThreadPool() {
    stopping_ = true;
    announce();
    for (int i = 0; i < started_; ++i) pthread_join(workers_[i].thread, nullptr);
  }

  // Fewer than `Count` if the system refused some.
  [[nodiscard]] int threads() const { return started_ + 1; }

  // One thread at a time may call this, with a count of at most `Count`.
  void operator()(int count, Task task) {
    task_ = task;
    std::fegetenv(&environment_);
    unfinished_.store(count, std::memory_order_relaxed);
    for (int part = 1; part < count; ++part) open_[part].flag.store(true, std::memory_order_release);
    announce();
    task(0);
    unfinished_.fetch_sub(1, std::memory_order_relaxed);
    take_parts(0);
    for (unsigned turn = 1; unfinished_.load(std::memory_order_acquire) > 0; ++turn) wait_a_moment(turn);
  }

 private:
  // Longer than most steps that stay on one thread, since waking a thread takes tens of microseconds.
  static constexpr std::chrono::milliseconds spin_time{1};
  static constexpr unsigned turns_per_yield = 256;

  struct Worker {
    ThreadPool* pool = nullptr;
    int part = 0;
    pthread_t thread{};

    static void* main(void* self) {
      const Worker& worker = *static_cast<const Worker*>(self);
      for (std::uint32_t seen = 0;; worker.pool->take_parts(worker.part)) {
        seen = worker.pool->next_round(seen);
        if (worker.pool->stopping_) return nullptr;
      }
    }
  };

  struct alignas(64) Open {
    std::atomic<bool> flag = false;
  };

  // The yield lets a thread that shares this core finish its part.
  static void wait_a_moment(unsigned turn) {
#if defined(__SSE2__)
    __builtin_ia32_pause();
#endif
    if (turn % turns_per_yield == 0) sched_yield();
  }

  void announce() {
    ++round_;
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    wake_.notify_all();
  }

  std::uint32_t next_round(std::uint32_t seen) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    for (unsigned turn = 1; round_ == seen; ++turn) {
      wait_a_moment(turn);
      if (turn % turns_per_yield != 0 || std::chrono::steady_clock::now() < deadline) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, [&] { return round_ != seen; });
      --sleepers_;
    }
    return round_;
  }

  // Workers take over the caller's rounding and its handling of denormals, so that the bits are the same.
  void take_parts(int preferred) {
    for (int i = 0; i < Count; ++i) {
      const int part = (preferred + i) % Count;
      std::atomic<bool>& flag = open_[part].flag;
      if (!flag.load(std::memory_order_relaxed) || !flag.exchange(false, std::memory_order_acquire)) continue;
      if (preferred != 0) std::fesetenv(&environment_);
      task_(part);
      unfinished_.fetch_sub(1, std::memory_order_release);
    }
  }

  Open open_[Count];
  alignas(64) std::atomic<std::uint32_t> round_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;
  Task task_{};
  std::fenv_t environment_{};
  alignas(64) std::atomic<int> unfinished_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  Worker workers_[Count];
  int started_ = 0;
};

}  // namespace ingot::inline INGOT_ISA
