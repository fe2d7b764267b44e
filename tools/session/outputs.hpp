// What becomes of a run's outputs: they are printed, ranked, written to files and compared.
#pragma once

#include <ostream>

#include "session/comparison.hpp"
#include "session/options.hpp"
#include "session/ranking.hpp"

namespace ingot::tool {

class Outputs {
 public:
  // Checks the names and the files, and reads those that it will compare with. `options` must outlive it.
  Outputs(const std::vector<PortInfo>& ports, const RunOptions& options, std::size_t inferences);

  void add(const Outcome& outcome, std::ostream& stream);
  // The same inference on the backends of -B.
  void compare(const Outcome& own, const Outcome& other);

  // Prints the comparisons, and appends the files of -w to `files`. Returns those that exceed --tolerance.
  [[nodiscard]] std::vector<std::string> finish(std::ostream& stream, std::vector<FileContent>& files) const;

 private:
  struct Kept {
    PortInfo port;  // with its real lengths
    TensorData data;
  };

  [[nodiscard]] TensorData shown(const Outcome& outcome, std::size_t chosen) const;
  // Files take the outputs in turn, and keep the last that they got, or all the steps of a sequence.
  void keep(std::vector<Kept>& slots, std::size_t chosen, const Kept& own) const;
  [[nodiscard]] const PortInfo& port_of_file(std::size_t file) const { return ports_[file % ports_.size()]; }

  const RunOptions* options_;
  std::vector<std::size_t> order_;  // the outputs that -o chose
  std::vector<PortInfo> ports_;     // in that order
  Ranking ranking_;
  std::size_t inference_ = 0;
  std::vector<Kept> written_;
  std::vector<TensorData> expected_;
  std::vector<Kept> compared_;
  std::vector<Difference> differences_;
};

}  // namespace ingot::tool
