// How far outputs and layers are from those of a file or of other backends.
#pragma once

#include <ostream>

#include "session/engine.hpp"
#include "session/options.hpp"

namespace ingot::tool {

// Over every pair of tensors that it is given. Two NaNs agree.
class Difference {
 public:
  void add(const TensorData& actual, const TensorData& expected);

  [[nodiscard]] bool found() const { return largest_ > 0; }
  [[nodiscard]] bool exceeds(const Tolerance& tolerance) const;
  // For integers any difference, and for floats one beyond what another order of the sums explains.
  [[nodiscard]] bool is_beyond_rounding() const;
  [[nodiscard]] std::string text() const;

 private:
  double squares_ = 0;
  double largest_ = 0;
  double magnitude_ = 0;  // the largest that is expected
  std::size_t place_ = 0;
  std::size_t count_ = 0;
  bool is_of_floats_ = false;
};

// Compares the results that two placements both have: a value inside a fused step is in neither.
class LayerComparison {
 public:
  LayerComparison(const Description& own, const Description& other);

  void add(const Outcome& own, const Outcome& other);
  void print(std::ostream& stream) const;

 private:
  struct Pair {
    std::size_t own;
    std::size_t other;
    std::string name;
    Difference difference{};
  };
  std::vector<Pair> pairs_;
};

}  // namespace ingot::tool
