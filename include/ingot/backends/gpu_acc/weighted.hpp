// The layers with weights, on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/convolution.hpp"
#include "ingot/opencl/depthwise.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

static_assert(sizeof(BinaryRescales) == 11 * sizeof(std::int32_t) && BinaryRescales::headroom == 20 &&
                  sizeof(ProductEdges<std::int8_t>) == 5 * sizeof(std::int32_t),
              "the kernels read them as words");

// The window of a fully connected layer.
constexpr Window dense_window(int rows, int depth, int channels) {
  return {1, {rows, rows}, {}, depth, channels};
}

// The zero point of bytes that were quantized at run time is known only then.
inline Place add_dynamic_padding(const TensorAt& ranges, int depth, StepLaunches& step) {
  step.add(Kernel(step.profile.plain(), ranges.shape[0] * depth)("DEPTH", depth)
               .reads("ranges", ranges)
               .writes("padding", "char", step.scratch())
               .add("  padding[item] = (char)(int)one_ranges(2 * (item / DEPTH) + 1);\n"));
  return step.scratch();
}

template <IsMatrixLayer Options>
[[gnu::cold]] void add_launches(const Options& options, StepLaunches& step) {
  const WeightedLayer layer{options, &step.view};
  const MatrixKey key = layer.key();
  // In half precision, biases and depthwise weights would save little, and would double the error.
  const TensorAt weights = key.types.is_integer() ? step.table_of("weights", ElementType::int8)
                           : key.depthwise        ? TensorAt{{ElementType::float32}, step.table("weights")}
                                                  : step.table_of("weights", ElementType::float32);
  opencl::Matrix own{.window = key.window,
                     .input = step.input(),
                     .output = step.output(),
                     .weights = weights,
                     .channels = step.table("channels"),
                     .padding = step.table("padding"),
                     .edges = step.table("edges"),
                     .has_weight_zero_point = key.types.has_weight_zero_point(),
                     .epilogue = key.epilogue,
                     .residual = step.input(layer.residual()).place,
                     .adder = step.table("adder"),
                     .length = step.length()};
  if (const int groups = groups_of(options); groups > 1) {
    own.window.input_channels /= groups;
    own.window.output_channels /= groups;
    own.problems = {groups,
                    key.window.input_channels,
                    key.window.output_channels,
                    "problem * DEPTH",
                    "problem * CHANNELS",
                    "problem"};
  }
  if (layer.is_dynamic()) {
    own.ranges = step.input(3);
    if (!key.depthwise && (key.window.y.padded() || key.window.x.padded()))
      own.padding = add_dynamic_padding(*own.ranges, own.window.input_channels, step);
  }
  step.add(key.depthwise ? opencl::depthwise(own, step.profile) : opencl::convolution(own, step.profile));
}

[[gnu::cold]] inline void add_launches(const BlockwiseOptions& options, StepLaunches& step) {
  const BlockwiseKey key = options.key(step.view.inputs, step.view.input_count);
  step.add(opencl::convolution({.window = dense_window(key.rows, key.depth, key.channels),
                                .input = step.input(),
                                .output = step.output(),
                                .weights = step.table_of("weights", ElementType::uint32),
                                .channels = step.table("channels"),
                                .blockwise = key,
                                .length = step.length()},
                               step.profile));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
