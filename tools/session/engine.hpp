// A model that is ready to run, in another process, under QEMU, or linked into this program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tensor_data.hpp"
#include "session/description.hpp"

namespace ingot::tool {

// In nanoseconds.
struct TimeSpan {
  std::uint64_t start = 0;
  std::uint64_t stop = 0;
};

struct Job {
  std::vector<std::string_view> inputs;  // of each inference: all its tensors, in the model's order
  bool is_sequence = false;              // state carries over
  bool wants_times = false;
  bool wants_step_outputs = false;
};

// Of one inference.
struct Outcome {
  std::vector<TensorData> outputs;
  std::vector<std::vector<TensorData>> step_outputs;
  std::vector<TimeSpan> times;  // each step's, and then the whole's; a board may leave them out
  std::uint32_t thread_id = 0;
};

class Engine {
 public:
  // `path` starts the message of every Error.
  Engine(std::string path, Ports ports) : path_(std::move(path)), ports_(std::move(ports)) {}
  virtual ~Engine() = default;

  const Description& description();

  // After a call of `description`, several threads may call this.
  std::vector<Outcome> run(const Job& job);

  // How much one inference of `job` sends and receives.
  std::size_t bytes_per_inference(const Job& job);

 protected:
  virtual std::string ask_description() = 0;
  // Unless `observed`, the request is the inputs alone and the reply the outputs.
  virtual std::string ask_run(std::size_t count, std::string_view request, bool observed) = 0;
  [[nodiscard]] virtual bool can_run_unobserved() const { return false; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Ports ports_;
  std::optional<Description> description_;
};

}  // namespace ingot::tool
