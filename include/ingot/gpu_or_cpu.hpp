// A model that runs on GpuAcc where the system has an OpenCL device, and otherwise on the CPU.
#pragma once

#include <variant>

#include "ingot/backends/gpu_acc.hpp"
#include "ingot/runtime/network.hpp"

namespace ingot::inline INGOT_ISA {

// It has the members of a Network with embedded weights that do not depend on the backends. The program holds
// the weights twice, since each list packs its own.
template <class Model, class GpuList, class CpuList, class... Policies>
class GpuOrCpu {
  using OnGpu = Network<Model, GpuList, Policies...>;
  using OnCpu = Network<Model, CpuList, Policies...>;

  decltype(auto) visit(auto action) {
    OnGpu* const on_gpu = std::get_if<0>(&net_);
    return on_gpu != nullptr ? action(*on_gpu) : action(*std::get_if<1>(&net_));
  }

 public:
  // Only the lack of a device leads to the CPU. Any other failure is returned.
  [[nodiscard]] Status prepare(const GpuOptions& options = {}) {
    obstacle_ = OnGpu::uses_device && options.queue() == nullptr ? gpu_obstacle() : "";
    const Status status = obstacle_.empty() ? net_.template emplace<0>().prepare(options)
                                            : net_.template emplace<1>().prepare();
    is_prepared_ = status.ok();
    return status;
  }
  [[nodiscard]] bool is_prepared() const { return is_prepared_; }

  // Returns why the last `prepare` chose the CPU, or nothing.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  // Null on the CPU.
  [[nodiscard]] const GpuDevice* device() const {
    if constexpr (OnGpu::uses_device) {
      if (const OnGpu* on_gpu = std::get_if<0>(&net_)) return on_gpu->session().device();
    }
    return nullptr;
  }

  // `prepare` may move the ports.
  template <int Index>
  [[nodiscard]] auto input() {
    return visit([](auto& net) { return net.template input<Index>(); });
  }
  template <int Index>
  [[nodiscard]] auto output() {
    return visit([](auto& net) { return net.template output<Index>(); });
  }
  template <int Index>
  [[nodiscard]] Quantization input_quantization() {
    return visit([](auto& net) { return net.template input_quantization<Index>(); });
  }
  template <int Index>
  [[nodiscard]] Quantization output_quantization() {
    return visit([](auto& net) { return net.template output_quantization<Index>(); });
  }
  [[nodiscard]] int step_count() const { return net_.index() == 0 ? OnGpu::step_count : OnCpu::step_count; }

  Status run(auto&&... buffers) {
    return visit([&](auto& net) { return net.run(buffers...); });
  }
  void reset() {
    visit([](auto& net) { net.reset(); });
  }

 private:
  std::variant<OnGpu, OnCpu> net_;
  std::string obstacle_;
  bool is_prepared_ = false;
};

}  // namespace ingot::inline INGOT_ISA
