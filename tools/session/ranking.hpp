// An output's best classes.
#pragma once

#include <ostream>

#include "io/files.hpp"
#include "io/tensor_data.hpp"

namespace ingot::tool {

class Ranking {
 public:
  // `labels` may be empty. Throws an Error if it fits none of the outputs.
  Ranking(std::size_t count, const fs::path& labels, const std::vector<PortInfo>& outputs);

  void print(const PortInfo& port, const TensorData& data, std::ostream& stream) const;

 private:
  std::size_t count_;
  std::vector<std::string> labels_;
};

}  // namespace ingot::tool
