// Which tensor of a model's file one of the imported graph stands for. With it, a layer's result can be
// compared with another runtime's.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ingot/core/tensor.hpp"

namespace ingot::tool {

// Transposes by `order` if it has one, takes the new `shape`, adds `offset` and multiplies by `factor`.
struct OriginView {
  Shape shape;
  Shape order{};
  std::int32_t offset = 0;
  float factor = 1;
};

struct Origin {
  std::string name;
  int index = -1;                   // of a TFLite tensor, since its name may repeat
  std::vector<OriginView> views{};  // applied in order, they give the file's tensor
};

using Origins = std::map<int, Origin>;  // by tensor

}  // namespace ingot::tool
