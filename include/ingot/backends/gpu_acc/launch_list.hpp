// Collects the launches of a network's steps, and the constants that they read.
#pragma once

#include <map>

#include "ingot/common/chain_link.hpp"
#include "ingot/core/border_copy.hpp"
#include "ingot/opencl/half.hpp"
#include "ingot/opencl/launch.hpp"
#include "ingot/plans/gpu_acc.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

using opencl::cat;
using opencl::Kernel;
using opencl::literal;
using opencl::Memory;
using opencl::Place;
using opencl::TensorAt;

struct PlannedStep {
  std::size_t first_launch = 0;
  std::size_t launch_count = 0;
  std::vector<std::pair<TensorInfo, std::size_t>> outputs{};  // with their offsets
  std::vector<const char*> failures{};                        // the reasons that its kernels can give
  std::size_t fault = 0;                                      // its word among the faults, if it has reasons
};

struct LaunchList {
  opencl::Profile profile;
  std::vector<opencl::Launch> launches{};
  std::map<int, PlannedStep> steps{};
  std::vector<std::byte> constants{};
  std::size_t fault_count = 0;
  std::map<std::tuple<const void*, std::size_t, bool>, Place> shared{};

  [[nodiscard]] bool narrows(ElementType type) const { return profile.half && type == ElementType::float32; }
  [[nodiscard]] TensorInfo on_device(const TensorInfo& tensor) const {
    return {narrows(tensor.type) ? ElementType::float16 : tensor.type, tensor.shape};
  }

  [[gnu::noinline, gnu::cold]] Place add_constant(const void* address, std::size_t bytes,
                                                  bool is_narrowed = false) {
    const std::size_t offset = opencl::aligned(constants.size());
    constants.resize(offset + (is_narrowed ? bytes / 2 : bytes));
    if (is_narrowed)
      opencl::to_halves(address, bytes / sizeof(float), &constants[offset]);
    else
      __builtin_memcpy(&constants[offset], address, bytes);
    return {Memory::constants, offset};
  }

  // For one that stays at its address, and that several steps may read.
  [[gnu::noinline, gnu::cold]] Place share_constant(const void* address, std::size_t bytes,
                                                    bool is_narrowed) {
    const auto [entry, is_new] = shared.try_emplace({address, bytes, is_narrowed});
    if (is_new) entry->second = add_constant(address, bytes, is_narrowed);
    return entry->second;
  }
};

// One step, as a layer's `add_launches` sees it.
class StepLaunches {
 public:
  [[gnu::noinline, gnu::cold]] StepLaunches(LaunchList& list, const StepView& view, int output_count,
                                            const Plan& plan, const DeviceStep& places)
      : view(view),
        profile(list.profile),
        output_count(output_count),
        list_(&list),
        plan_(&plan),
        places_(&places),
        own_(&(list.steps[places.index] = {list.launches.size()})) {
    for (int i = 0; i < output_count && !plan.is_view; ++i)
      own_->outputs.emplace_back(view.output(i), places.outputs[i].offset);
  }

  // NOLINTBEGIN(cppcoreguidelines-avoid-const-or-ref-data-members)
  const StepView& view;
  const opencl::Profile& profile;
  // NOLINTEND(cppcoreguidelines-avoid-const-or-ref-data-members)
  int output_count;
  // Of an elementwise step: its layers, and which of its inputs are their operands.
  std::span<const ChainLink> links;
  std::span<const int> operands;

  [[gnu::noinline, gnu::cold]] void add(opencl::Launch launch) {
    list_->launches.push_back(std::move(launch));
    ++own_->launch_count;
  }

  TensorAt input(int index = 0) { return tensor(places_->inputs[index], view.input(index)); }
  TensorAt output(int index = 0) { return tensor(places_->outputs[index], view.output(index)); }
  [[gnu::cold]] std::vector<TensorAt> inputs() {
    std::vector<TensorAt> all(view.input_count);
    for (int i = 0; TensorAt & one : all) one = input(i++);
    return all;
  }
  [[nodiscard]] Place scratch() const { return {Memory::arena, places_->scratch}; }

  // Nowhere, for a table that the step lacks.
  Place table(std::string_view name) { return table_of(name, ElementType::int32).place; }

  // A table of floats is narrowed along with the tensors.
  [[gnu::noinline, gnu::cold]] TensorAt table_of(std::string_view name, ElementType type) {
    TensorAt found{list_->on_device({type}), {}};
    for (int i = 0; i < plan_->table_count; ++i) {
      if (name == plan_->tables[i].name)
        found.place =
            list_->share_constant(places_->tables[i], plan_->tables[i].bytes(), list_->narrows(type));
    }
    return found;
  }

  // These copy values that were made for the launches.
  template <class T>
  Place constant(const std::vector<T>& values) {
    return list_->add_constant(values.data(), values.size() * sizeof(T));
  }
  TensorAt element(const void* value, ElementType type) {
    return {list_->on_device({type}), list_->add_constant(value, size_of(type), list_->narrows(type))};
  }

  [[gnu::noinline, gnu::cold]] std::optional<opencl::RealLength> length() {
    if (!places_->length) return std::nullopt;
    const Shape& shape = view.output().shape;
    return opencl::RealLength{tensor(*places_->length, length_tensor).place, shape.entry_elements(),
                              shape.elements() / shape.entry_elements()};
  }

  // A kernel's fail(1) then gives the first reason.
  [[gnu::cold]] Place fault(std::initializer_list<const char*> reasons) {
    own_->failures = reasons;
    own_->fault = list_->fault_count++;
    return {Memory::faults, own_->fault * sizeof(std::int32_t)};
  }

 private:
  [[gnu::noinline, gnu::cold]] TensorAt tensor(const DeviceOperand& operand, const TensorInfo& info) {
    return {list_->on_device(info),
            operand.constant == nullptr
                ? Place{Memory::arena, operand.offset}
                : list_->share_constant(operand.constant, info.bytes(), list_->narrows(info.type))};
  }

  LaunchList* list_;
  const Plan* plan_;
  const DeviceStep* places_;
  PlannedStep* own_;
};

}  // namespace ingot::inline INGOT_ISA::detail::gpu
