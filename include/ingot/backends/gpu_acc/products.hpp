// Products of two activations, and attention, on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/weighted.hpp"
#include "ingot/opencl/attention.hpp"
#include "ingot/opencl/movement.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// Defines the sizes, and second(matrix, k, column).
inline Kernel with_second_operand(int items, const MatrixProduct& sizes, StepLaunches& step) {
  Kernel kernel(step.profile.plain(), items);
  kernel("DEPTH", sizes.depth)("COLUMNS", sizes.columns)("BLOCK", opencl::block);
  kernel("BLOCKS", ceil_div(sizes.columns, opencl::block)).reads("right", step.input(1));
  return kernel("second(matrix, k, column)", cat("one_right((matrix) * DEPTH * COLUMNS + (k) * ",
                                                 sizes.in_b(1, 0), " + (column) * ", sizes.in_b(0, 1), ")"));
}

// Lays the second operand out as weights are. For int8 the first's zero point goes into biases.
inline void pack_second_operand(const MatrixProduct& sizes, const opencl::Matrix& layer, StepLaunches& step) {
  const int columns = sizes.b_batch.elements() * round_up(sizes.columns, opencl::block);
  const int entries = layer.is_integer() ? ceil_div(sizes.depth, 4) : sizes.depth;
  Kernel packing = with_second_operand(columns * entries, sizes, step);
  packing("ENTRIES", entries).add(R"(
  const int k = item / BLOCK % ENTRIES, panel = item / (BLOCK * ENTRIES), matrix = panel / BLOCKS;
  const int column = min(panel % BLOCKS * BLOCK + item % BLOCK, COLUMNS - 1);
)");
  if (!layer.is_integer())
    return step.add(
        packing.writes("packed", layer.weights).add("  put_packed(second(matrix, k, column), item);\n"));
  step.add(packing.writes("packed", "char", layer.weights.place).add(R"(
  for (int i = 0; i < 4; ++i) packed[4 * item + i] = 4 * k + i < DEPTH ? second(matrix, 4 * k + i, column) : 0;
)"));
  step.add(with_second_operand(columns, sizes, step)("WORDS", opencl::channel_words)
               .reads("edges", "int", layer.edges)
               .reads("rescale", "int", step.table("rescales"))
               .writes("channels", "int", layer.channels.value_or(Place{}))
               .add(R"(
  const int column = min(item % (BLOCKS * BLOCK), COLUMNS - 1), at = item / BLOCK * WORDS * BLOCK + item % BLOCK;
  int sum = 0;
  for (int k = 0; k < DEPTH; ++k) sum += second(item / (BLOCKS * BLOCK), k, column) - edges[1];
  channels[at] = as_int((uint)sum * (uint)(-edges[0]));
  channels[at + BLOCK] = rescale[0];
  channels[at + 2 * BLOCK] = rescale[1];
)"));
}

// One sum for each work-item, for the integers that have no tile.
inline Kernel plain_product(const MatrixProduct& sizes, StepLaunches& step) {
  const ElementType type = step.view.input().type;
  Kernel kernel = with_second_operand(step.view.output().shape.elements(), sizes, step);
  kernel("ROWS", sizes.rows)("Sum", type == ElementType::qsymm_s16 ? "long" : "uint");
  kernel("LEFT", cat(opencl::index_in(sizes.a_batch, "problem", sizes.batch), " * ROWS * DEPTH + row * ",
                     sizes.in_a(1, 0), " + k * ", sizes.in_a(0, 1)));
  kernel("RIGHT", opencl::index_in(sizes.b_batch, "problem", sizes.batch));
  kernel("zero(side)", is_quantized(type) ? "edges[side]" : "0");
  kernel.reads("left", step.input()).writes("output", step.output()).add(R"(
  const int problem = item / (ROWS * COLUMNS), row = item / COLUMNS % ROWS;
  Sum sum = 0;
  for (int k = 0; k < DEPTH; ++k) sum += (Sum)(one_left(LEFT) - zero(0)) * (Sum)(second(RIGHT, k, item % COLUMNS) - zero(1));
)");
  if (!is_quantized(type)) return kernel.add("  put_output(sum, item);\n");
  kernel.needs(opencl::fixed_point).reads("edges", "int", step.table("edges"));
  kernel.reads("factor", "int", step.table("rescales"));
  if (size_of(type) == 2) kernel.needs(opencl::wide_fixed_point);
  return kernel.add(cat("  put_output(to_range(", size_of(type) == 2 ? "rescale_wide" : "rescale",
                        "(sum, factor[0], factor[1]), edges + 2), item);\n"));
}

[[gnu::cold]] inline void add_launches(const MatMulOptions& options, StepLaunches& step) {
  const MatrixProduct sizes = options.product(step.view.input(0).shape, step.view.input(1).shape);
  if (!multiplies_in_tiles(sizes, step.view.input().type)) return step.add(plain_product(sizes, step));
  const bool is_integer = step.view.is_quantized();
  const opencl::ProductScratch scratch(sizes.b_batch.elements(), sizes.depth, sizes.columns, is_integer);
  opencl::Matrix own{
      .window = dense_window(sizes.rows, sizes.depth, sizes.columns),
      .input = step.input(),
      .output = step.output(),
      .weights = {step.input(1), step.scratch()},
      .edges = step.table("edges"),
      .has_weight_zero_point = is_integer,
      .problems = {.count = sizes.batch.elements(),
                   .input = opencl::index_in(sizes.a_batch, "problem", sizes.batch) + " * PIXELS * DEPTH",
                   .output = "problem * PIXELS * CHANNELS",
                   .weights = opencl::index_in(sizes.b_batch, "problem", sizes.batch)},
      .length = step.length()};
  if (is_integer) own.channels = step.scratch().after(scratch.channels_at);
  if (sizes.transpose_a) {
    own.input.place = step.scratch().after(scratch.rows_at);
    Walk loops;
    loops.loop(sizes.a_batch.elements(), sizes.rows * sizes.depth)
        .loop(sizes.rows, 1)
        .loop(sizes.depth, sizes.rows);
    step.add(opencl::walk(loops, step.input(), own.input, step.profile));
  }
  pack_second_operand(sizes, own, step);
  step.add(opencl::convolution(own, step.profile));
}

[[gnu::cold]] inline void add_launches(const AttentionOptions& options, StepLaunches& step) {
  const AttentionKey key = options.key(step.view.inputs, step.view.input_count);
  opencl::AttentionOperands operands{step.input(0), step.input(1), step.input(2), step.output()};
  if (key.mask != MaskKind::none) operands.mask = step.input(3);
  if (key.has_lengths) operands.lengths = step.input(step.view.input_count - 1).place;
  step.add(opencl::attention(key, operands, step.profile));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
