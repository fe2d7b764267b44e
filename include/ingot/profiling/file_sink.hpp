// A capture file, where there is POSIX.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>

#include "ingot/profiling/sinks.hpp"

namespace ingot::inline INGOT_ISA {

// Overwrites a file. A thread of its own writes one buffer while packets fill the other, since writing
// takes longer than making them. On a full disk the file ends with a whole packet, and later ones are
// refused.
class FileSink {
 public:
  explicit FileSink(const char* path) : file_(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    has_thread_ = is_open() && pthread_create(&thread_, nullptr, &serve, this) == 0;
  }
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink() {
    if (!is_open()) return;
    static_cast<void>(flush());
    if (has_thread_) {
      set(Task::stop);
      pthread_join(thread_, nullptr);
    }
    close(file_);
  }

  [[nodiscard]] bool is_open() const { return file_ >= 0; }

  bool write(std::span<const std::byte> packet) {
    if (is_open() && buffers_[filling_].write(packet)) return true;
    if (!is_open() || !settle()) return false;
    filling_ = 1 - filling_;
    if (has_thread_) set(Task::store);
    return buffers_[filling_].write(packet);
  }

  [[nodiscard]] Status flush() {
    if (!is_open()) return "the capture file cannot be opened";
    return settle() && store(buffers_[filling_]) ? "" : "the capture file cannot be written";
  }

 private:
  using Buffer = BufferSink<1 << 17>;
  enum class Task : std::uint8_t { none, store, stop };

  void set(Task task) {
    const std::scoped_lock lock(mutex_);
    task_ = task;
    changed_.notify_all();
  }

  Task wait_until(bool has_task) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return (task_ != Task::none) == has_task; });
    return task_;
  }

  static void* serve(void* erased) {
    auto& self = *static_cast<FileSink*>(erased);
    while (self.wait_until(true) == Task::store) {
      self.store(self.buffers_[1 - self.filling_]);
      self.set(Task::none);
    }
    return nullptr;
  }

  // Empties the other buffer, if the thread could not.
  bool settle() {
    wait_until(false);
    return store(buffers_[1 - filling_]);
  }

  bool store(Buffer& buffer) {
    for (std::span<const std::byte> rest = buffer.bytes(); !rest.empty();) {
      const ssize_t count = ::write(file_, rest.data(), rest.size());
      if (count > 0) {
        rest = rest.subspan(static_cast<std::size_t>(count));
      } else if (count == 0 || errno != EINTR) {
        if (ftruncate(file_, written_) == 0) lseek(file_, written_, SEEK_SET);
        return false;
      }
    }
    written_ += static_cast<off_t>(buffer.bytes().size());
    buffer.clear();
    return true;
  }

  int file_;
  off_t written_ = 0;
  pthread_t thread_{};
  bool has_thread_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  Task task_ = Task::none;
  int filling_ = 0;
  Buffer buffers_[2];
};

}  // namespace ingot::inline INGOT_ISA
