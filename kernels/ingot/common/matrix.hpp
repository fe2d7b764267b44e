// The contract between a layer with weights and its kernel, on vectors and on small cores alike.
//
// A function of a MatrixKey and a Machine returns the kernel's plan, which also packs its weights. The kernel
// is a template of the same key, and runs a MatrixJob.
#pragma once

#include <concepts>

#include "ingot/common/matrix_key.hpp"
#include "ingot/common/rescale_form.hpp"
#include "ingot/common/stored_weights.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct MatrixPlan {
  KernelName name{};
  std::size_t scratch_bytes = 0;
  Division division{};
  Overlap overlap{};

  // A channel's stored weights are `filter` elements, `tap_stride` apart from `channel * channel_stride`.
  int filter = 1;
  int channel_stride = 1;
  int tap_stride = 1;

  // The table "weights" has `panel_items` items for every `panel_width` output channels.
  int panel_width = 1;
  int panel_items = 1;
  TableSpec weights{"weights"};
  bool reads_bytes =
      false;  // 8-bit weights are packed as they are stored, with their zero point and unscaled

  // The table "channels" has one item for every `lanes` output channels.
  int lanes = 1;
  int channel_multiple = 1;  // which the kernel rounds their number up to
  int channel_alignment = 4;

  // If the kernel multiplies the input as it is, plus `excess`, then its zero point goes into the biases.
  bool zero_in_bias = false;
  int excess = 0;
  bool sums_in_float = false;  // even if its operands are integers

  constexpr void read_weights_of(const MatrixKey& key) {
    filter = key.window.taps() * (key.depthwise ? 1 : key.window.input_channels);
    channel_stride = key.depthwise ? 1 : filter;
    tap_stride = key.depthwise ? key.window.output_channels : 1;
  }

  constexpr void use_vectors_for(int channels, const Machine& machine) {
    lanes = machine.lanes_for(channels);
    channel_alignment = 4 * lanes;
  }
  [[nodiscard]] constexpr int channel_items(int channels) const {
    return ceil_div(round_up(channels, channel_multiple), lanes);
  }

  // Returns what the input's zero point adds to a channel's sum, negated.
  [[nodiscard]] constexpr std::int64_t bias_offset(const StoredWeights& stored, int channel,
                                                   std::int32_t zero_point) const {
    if (!zero_in_bias) return 0;
    return -std::int64_t{zero_point + excess} * stored.sum(channel * channel_stride, tap_stride, filter);
  }
  [[nodiscard]] constexpr int offset_cost() const {
    return !zero_in_bias ? 1 : tap_stride > 1 ? 8 * filter : filter;
  }
};

// `pack` writes one item of the table "weights". `source(slot)` is the channel whose weights take that place
// among the packed channels, or -1 for zeros.
template <class P>
concept PacksMatrix = std::derived_from<P, MatrixPlan> &&
                      requires(const P plan, StoredWeights stored, int item, float* words,
                               int (*source)(int)) { plan.pack(stored, item, words, source); };

// Declares the table "weights" for so many output channels. `stored(numbers)` returns the StoredWeights.
constexpr void add_packed_weights(PlanWriter& plan, const PacksMatrix auto& kernel, int channels,
                                  int read_cost, auto stored, auto source) {
  TableSpec spec = kernel.weights;
  spec.count = ceil_div(channels, kernel.panel_width) * kernel.panel_items;
  spec.cost *= read_cost;
  const auto fill = [&](const OperandNumbers& numbers, int item, auto* words) {
    kernel.pack(stored(numbers), item, words, source);
  };
  if (spec.word == Word::float32)
    plan.add_words<float>(spec, fill);
  else if (spec.word == Word::int16)
    plan.add_words<std::int16_t>(spec, fill);
  else
    plan.add_words<std::int8_t>(spec, fill);
}

template <MatrixTypes Types>
struct MatrixJob {
  const Storage<Types.input>* input;
  Storage<Types.output>* output;
  std::byte* scratch;
  const void* weights;
  const void* channels = nullptr;
  std::int32_t zero_point = 0;  // of the input
  std::int32_t weight_zero_point = 0;
  const OutputRange<>* range = nullptr;  // with a copy here, g++ would keep the whole job on the stack
  const Storage<Types.output>* residual = nullptr;
  const void* adder = nullptr;  // how an integer layer adds the residual

  // Channels whose result is always the same may be left out. The `computed` others then go to `places`, in a
  // pixel that starts as `constants`.
  int computed = 0;
  const std::uint16_t* places = nullptr;
  const Storage<Types.output>* constants = nullptr;
};

// `run<F>` may count on a rescale of the form F.
template <class Kernel>
concept MatrixKernel = PacksMatrix<std::remove_const_t<decltype(Kernel::plan)>> &&
                       requires(const MatrixJob<Kernel::key.types> job) {
                         Kernel::template run<Form::general>(job, Whole{});
                         Kernel::template run<Form::general>(job, Part{});
                       };

}  // namespace ingot::inline INGOT_ISA::detail
