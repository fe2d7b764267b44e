// A workload whose code another unit holds. That unit includes step_code.hpp, and instantiates it.
#pragma once

#include <ingot/core/division.hpp>

namespace ingot::runner {

template <class Work>
struct Apart {
  template <class Args>
  static void run(const Args& arguments);
  template <class Args>
  static void run(const Args& arguments, const detail::Part& part);
};

}  // namespace ingot::runner
