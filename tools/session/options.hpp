// What `ingot run`, or a runner from `ingot build`, is asked to do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tensor_files.hpp"
#include "model/import_options.hpp"
#include "session/gpu_flags.hpp"
#include "session/placement.hpp"

namespace ingot::tool {

struct ProfilingOptions {
  bool events = false;
  bool details = false;
  bool details_only = false;
  bool external = false;
  bool timeline = false;
  fs::path outgoing;
  fs::path incoming;
  std::uint32_t counter_period_us = 0;
};

// How far an element may be from the one that it is compared with.
struct Tolerance {
  double amount = 0;
  bool is_percentage = false;  // of the largest magnitude that is expected
};

struct RunOptions {
  fs::path model;
  PlacementFlags placement;
  ImportOptions import;
  GpuFlags gpu;

  std::vector<fs::path> input_files;
  ReadOptions reading;
  std::size_t iterations = 1;
  std::size_t concurrent = 0;  // inferences
  double threshold_ms = 0;

  std::vector<std::string> output_names;
  std::vector<std::string> output_words;  // as -w has them
  std::vector<fs::path> output_files;     // which those name, once the outputs are known
  bool quiet = false;
  bool dequantize = false;
  std::size_t top_k = 0;
  fs::path labels;

  bool write_dot = false;
  bool print_layers = false;
  bool save_layers = false;
  std::vector<fs::path> expected_files;
  std::vector<std::string> other_backends;
  std::optional<Tolerance> tolerance;
  ProfilingOptions profiling;

  bool reuse_buffers = false;

  // All the files that are read, and so must not be overwritten. `files` are the model's others.
  [[nodiscard]] std::vector<fs::path> sources(std::vector<fs::path> files) const {
    files.insert(files.end(), {model, labels});
    files.insert(files.end(), input_files.begin(), input_files.end());
    files.insert(files.end(), expected_files.begin(), expected_files.end());
    return files;
  }
};

}  // namespace ingot::tool
