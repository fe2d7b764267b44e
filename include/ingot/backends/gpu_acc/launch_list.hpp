// Collects the launches of a network's steps, and the constants that they read.
#pragma once

#include <map>

#include "ingot/backends/planned.hpp"
#include "ingot/core/border_copy.hpp"
#include "ingot/opencl/half.hpp"
#include "ingot/opencl/launch.hpp"
#include "ingot/plans/gpu_acc.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

using opencl::Place;
using opencl::TensorAt;

template <class S>
using OnDevice = Planned<GpuPlanner, S>;
template <class Layer>
using ClaimsOf = Claims<GpuPlanner, Layer>;

struct PlannedStep {
  std::size_t first_launch = 0;
  std::size_t launch_count = 0;
  std::vector<TensorAt> outputs{};
};

class LaunchList {
 public:
  LaunchList(std::span<const std::byte> arena, opencl::Profile profile, bool half)
      : profile(profile), arena_(arena), half_(half) {}

  opencl::Profile profile;
  std::vector<opencl::Launch> launches;
  std::map<int, PlannedStep> steps;
  std::vector<std::byte> constants;

  template <class Work, class S, class Tables>
  void add_step(int index, const Arguments<S, Tables>& arguments) {
    PlannedStep& step = steps[index] = {launches.size()};
    if constexpr (!Work::is_view) {
      Work::plan(arguments, *this);
      for (int i = 0; i < S::output_count; ++i) step.outputs.push_back(output(arguments, i));
    }
    step.launch_count = launches.size() - step.first_launch;
  }

  void add(opencl::Launch launch) { launches.push_back(std::move(launch)); }

  template <class S, class Tables>
  TensorAt input(const Arguments<S, Tables>& arguments, int index = 0) {
    return tensor(arguments.inputs[index], S::input(index));
  }
  template <class S, class Tables>
  TensorAt output(const Arguments<S, Tables>& arguments, int index = 0) {
    return tensor(arguments.outputs[index], S::output(index));
  }

  // Nowhere, for a table that the step lacks. With `is_floats` it is narrowed along with the tensors.
  template <Name Id, class S, class Tables>
  Place table([[maybe_unused]] const Arguments<S, Tables>& arguments,
              [[maybe_unused]] bool is_floats = false) {
    constexpr int place = find_table(static_cast<const Tables*>(nullptr), Id.text);
    if constexpr (place >= 0) {
      return constant(arguments.tables[place], std::tuple_element_t<place, Tables>::spec.bytes(), is_floats);
    } else {
      return {};
    }
  }

 private:
  TensorAt tensor(const void* address, const TensorInfo& info) {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(arena_.data());
    return {info, offset < arena_.size()
                      ? Place{false, offset}
                      : constant(address, info.bytes(), info.type == ElementType::float32)};
  }

  Place constant(const void* address, std::size_t bytes, bool is_floats) {
    const bool narrows = half_ && is_floats;
    const auto [entry, is_new] =
        offsets_.emplace(std::tuple(address, bytes, narrows), round_up<std::size_t>(constants.size(), 64));
    if (is_new) {
      constants.resize(entry->second + (narrows ? bytes / 2 : bytes));
      if (narrows)
        opencl::convert_all(address, bytes / sizeof(float), &constants[entry->second], to_half);
      else
        __builtin_memcpy(&constants[entry->second], address, bytes);
    }
    return {true, entry->second};
  }

  std::span<const std::byte> arena_;
  bool half_;
  std::map<std::tuple<const void*, std::size_t, bool>, std::size_t> offsets_;
};

}  // namespace ingot::inline INGOT_ISA::detail::gpu
