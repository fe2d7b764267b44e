// Keeps an import's time and memory in proportion to its files: a few bytes can ask for a huge constant, or
// for loops within loops. One count per thread serves all the builders of an import.
#pragma once

#include <algorithm>

#include "error.hpp"
#include "format.hpp"
#include "limits.hpp"

namespace ingot::tool {

class Budget {
 public:
  static void start(std::size_t file_bytes) {
    current() = {};
    note_read(file_bytes);
  }

  static void note_read(std::size_t bytes) { current().bytes_ += limits::constant_growth * bytes; }

  static void check_counts(std::size_t operators, std::size_t inputs = 0, std::size_t outputs = 0) {
    check(operators, limits::operators, "operators, with its loops unrolled");
    check(inputs, limits::ports, "inputs");
    check(outputs, limits::ports, "outputs");
  }

  // The main graph's depth is 0.
  static void check_nesting(int depth) {
    if (depth > limits::nesting)
      throw Error(cat("the model's graphs nest deeper than the limit of ", limits::nesting));
  }

  static void spend_operator() { check_counts(++current().operators_); }

  // Before memory is taken for a constant.
  static void check_affordable(std::size_t bytes) {
    if (bytes > current().bytes_)
      throw Error(cat("the model computes more constants than the limit: ", limits::free_constant_bytes >> 20,
                      " MiB and ", limits::constant_growth, " times its own size"));
  }

  static void spend_tensor(std::size_t bytes) {
    check(++current().tensors_, limits::tensors, "tensors, with its loops unrolled");
    check_affordable(bytes);
    current().bytes_ -= bytes;
  }

 private:
  static Budget& current() {
    thread_local Budget budget;
    return budget;
  }

  static void check(std::size_t count, std::size_t limit, const char* what) {
    if (count > limit)
      throw Error(
          cat("the model has more than the limit of ", grouped(static_cast<std::int64_t>(limit)), " ", what));
  }

  std::size_t operators_ = 0;
  std::size_t tensors_ = 0;
  std::size_t bytes_ = limits::free_constant_bytes;  // that are left
};

}  // namespace ingot::tool
