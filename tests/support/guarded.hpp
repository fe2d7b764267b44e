// A backend that runs CpuAcc's workloads on buffers of exactly their tensors' sizes.
//
// Each buffer touches a page that cannot be read, at its end in one pass and at its start in another,
// and has guard bytes on the other side. A stray access is a crash or a failed check.
// On a bare Cortex-M0 or M4 both sides have guard bytes.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <ingot/ingot.hpp>
#include <vector>

#include "support/pages.hpp"

namespace ingot::test {

class Fenced {
 public:
  Fenced(std::size_t bytes, std::size_t alignment, bool at_end)
      : pages_(bytes),
        all_(pages_.writable()),
        data_(pages_.inside().subspan(at_end ? (pages_.inside().size() - bytes) / alignment * alignment : 0,
                                      bytes)) {
    std::memset(all_.data(), 0xff, all_.size());  // as floats, NaN
  }

  [[nodiscard]] std::byte* data() const { return data_.data(); }
  [[nodiscard]] bool intact() const {
    const auto untouched = [](std::byte value) { return value == std::byte{0xff}; };
    return std::all_of(all_.data(), data(), untouched) &&
           std::all_of(data() + data_.size(), all_.data() + all_.size(), untouched);
  }

 private:
  Pages pages_;
  std::span<std::byte> all_;
  std::span<std::byte> data_;
};

// Points `inputs`, `outputs` and `scratch` at fenced copies, and calls `run`.
[[gnu::noinline]] inline void run_fenced(std::span<const void*> inputs, std::span<void*> outputs,
                                         std::byte*& scratch, const TensorInfo* input_infos,
                                         const TensorInfo* output_infos, std::size_t scratch_bytes,
                                         bool at_end, void (*run)(void*), void* arguments) {
  std::deque<Fenced> buffers;
  const auto fenced = [&](const TensorInfo& info) {
    return buffers.emplace_back(info.bytes(), size_of(info.type), at_end).data();
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr)
      inputs[i] = std::memcpy(fenced(input_infos[i]), inputs[i], input_infos[i].bytes());
  }
  const std::deque<void*> results(outputs.begin(), outputs.end());
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = fenced(output_infos[i]);
  scratch = buffers.emplace_back(scratch_bytes, tensor_alignment, at_end).data();
  run(arguments);
  for (const Fenced& buffer : buffers) CHECK(buffer.intact());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    std::memcpy(results[i], outputs[i], output_infos[i].bytes());
}

// Runs again with the output as deep in the input as `overlap` allows, on each side. The results must not
// change.
[[gnu::noinline]] inline void run_overlapped(const void*& input, void*& output, std::size_t input_bytes,
                                             std::size_t output_bytes, Overlap overlap, void (*run)(void*),
                                             void* arguments) {
  const void* const original = input;
  const void* const expected = output;
  for (const std::size_t output_at : {std::size_t{0}, overlap.below + overlap.above}) {
    const Fenced memory(overlap.below + std::max(input_bytes, overlap.above + output_bytes), tensor_alignment,
                        false);
    input = std::memcpy(memory.data() + overlap.below, original, input_bytes);
    output = memory.data() + output_at;
    run(arguments);
    CAPTURE(output_at);
    CHECK(std::memcmp(output, expected, output_bytes) == 0);
  }
}

// Calls `run` twice, from the same state, with its buffers fenced at their starts and then at their ends.
[[gnu::noinline]] inline void run_fenced_twice(std::span<const void*> inputs, std::span<void*> outputs,
                                               std::byte*& scratch, std::span<std::byte> state,
                                               const TensorInfo* input_infos, const TensorInfo* output_infos,
                                               std::size_t scratch_bytes, void (*run)(void*),
                                               void* arguments) {
  const std::vector<const void*> given_inputs(inputs.begin(), inputs.end());
  const std::vector<void*> given_outputs(outputs.begin(), outputs.end());
  const std::vector<std::byte> given_state(state.begin(), state.end());
  for (const bool at_end : {false, true}) {
    std::ranges::copy(given_inputs, inputs.begin());
    std::ranges::copy(given_outputs, outputs.begin());
    std::ranges::copy(given_state, state.begin());
    run_fenced(inputs, outputs, scratch, input_infos, output_infos, scratch_bytes, at_end, run, arguments);
  }
}

struct Guarded {
  static constexpr const char* name = "Guarded";
};

template <class S, class Inner>
struct GuardedWorkload : Inner {
  static constexpr std::uint64_t in_place = 0;
  static constexpr Overlap overlap{};

  template <class Args>
  static void run(const Args& original) {
    const auto inner = [](void* erased) { detail::invoke<Inner>(*static_cast<Args*>(erased)); };
    Args arguments = original;
    run_fenced_twice(arguments.inputs, std::span(arguments.outputs).subspan(Inner::output_is_state ? 1 : 0),
                     arguments.scratch, {arguments.state, Inner::state_bytes}, S::signature.inputs,
                     S::signature.outputs, Inner::scratch_bytes, inner, &arguments);
    if constexpr (Inner::overlap.allowed) {
      arguments = original;
      run_overlapped(arguments.inputs[0], arguments.outputs[0], S::input().bytes(), S::output().bytes(),
                     Inner::overlap, inner, &arguments);
    }
  }
};

}  // namespace ingot::test

template <class Layer>
  requires(!requires { typename ingot::Implementation<ingot::CpuAcc, Layer>::Missing; })
struct ingot::Implementation<ingot::test::Guarded, Layer> : Implementation<CpuAcc, Layer> {
  template <class S>
  using For = test::GuardedWorkload<S, typename Implementation<CpuAcc, Layer>::template For<S>>;
};
