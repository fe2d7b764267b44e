// A model under Linux, behind a table of functions. The code that drives it is compiled once for each
// toolchain.
#pragma once

#include <cstdio>
#include <ingot/core/status.hpp>
#include <memory>

#include "observer.hpp"

namespace ingot::runner {

struct Streams {
  std::FILE* input = nullptr;
  std::FILE* output = nullptr;
  bool intact = true;

  void receive(void* data, std::size_t size) { intact = intact && std::fread(data, size, 1, input) == 1; }
  void send(const void* data, std::size_t size) {
    intact = intact && std::fwrite(data, size, 1, output) == 1;
  }
  static std::uint64_t now();
};

// The words that follow a program's first two. Only a network with steps on a device has any.
using DeviceWords = std::span<char* const>;

class Runnable {
 public:
  virtual ~Runnable() = default;

  // `weights` outlive the model. The members below hold once this has succeeded.
  virtual Status prepare(std::span<const std::byte> weights, DeviceWords words) = 0;
  virtual Status run() = 0;
  virtual void reset() = 0;

  std::span<const std::span<std::byte>> inputs;
  std::span<const std::span<const std::byte>> outputs;
  int step_count = 0;
  std::size_t arena_bytes = 0;
  Observer<Streams>* observer = nullptr;  // if it has that hook
  const char* device = nullptr;           // its identity, if it uses one
};

// The generated source defines it. It returns null if there is not enough memory.
Runnable* make_model();

// Runs `count` observed inferences.
Status run_observed(Runnable& model, Streams streams, long long count);

// These read raw inputs. The first prints times as JSON, those of the steps if the model has an observer. The
// second sets the marks of protocol.hpp.
Status print_times(Runnable& model, long long microseconds, std::uint64_t loading_start);
Status count_instructions(Runnable& model);

}  // namespace ingot::runner
