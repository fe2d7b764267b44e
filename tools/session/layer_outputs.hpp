// Every layer's output, printed for -p and saved for -F.
#pragma once

#include <map>
#include <ostream>

#include "session/engine.hpp"
#include "session/options.hpp"

namespace ingot::tool {

class LayerOutputs {
 public:
  // Makes the folder for -F.
  explicit LayerOutputs(const RunOptions& options);

  void add(const Description& description, const Outcome& outcome, std::ostream& stream);
  void finish(std::vector<FileContent>& files);

 private:
  bool prints_;
  fs::path folder_;
  std::map<std::string, std::string> lines_;  // by node
};

}  // namespace ingot::tool
