// What the kernels of a layer with weights know about it, and what they do with its sums.
#pragma once

#include "ingot/common/blockwise_key.hpp"
#include "ingot/common/matrix_key.hpp"
#include "ingot/opencl/arithmetic.hpp"
#include "ingot/opencl/launch.hpp"
#include "ingot/opencl/layouts.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A layer may be several problems of one size: the groups of a convolution, or a batch of matrix products.
struct Problems {
  int count = 1;
  int input_stride = 0;  // between two pixels, if that is not their channels
  int output_stride = 0;
  // In terms of `problem`: its first elements, and the number of its set of weights.
  std::string input = "0";
  std::string output = "0";
  std::string weights = "0";
};

struct Matrix {
  Window window;  // of one problem
  TensorAt input;
  TensorAt output;
  TensorAt weights;
  std::optional<Place> channels{};  // a float layer's biases, or the rows of `channel_words`
  Place padding{};                  // a pixel of real zeros, for each range
  Place edges{};                    // the zero points of the input and the weights, and an OutputRange
  bool has_weight_zero_point = false;
  EpilogueKey epilogue{};
  Place residual{};
  Place adder{};                     // the BinaryRescales of an integer residual
  std::optional<TensorAt> ranges{};  // of an input that was quantized at run time
  // With this, `channels` has a row of scales and one of zero points for each block of weights.
  std::optional<BlockwiseKey> blockwise{};
  Problems problems{};
  std::optional<RealLength> length{};

  [[nodiscard]] bool is_integer() const { return !is_floating(input.type); }
  [[nodiscard]] bool has_shorts() const { return is_integer() && size_of(input.type) == 2; }
  [[nodiscard]] int pixels() const { return window.batch * window.y.output * window.x.output; }

  // Defines the sizes and the operands. `Sums` is a vector of sums.
  void describe(Kernel& kernel, const Tile& tile) const {
    kernel("ROWS", tile.rows)("VECTORS", tile.vectors)("BLOCK", block)("PROBLEMS", problems.count);
    kernel("Sums", has_shorts() ? "long$" : is_integer() ? "int$" : "float$");
    kernel.size("PIXELS", pixels()).size("DEPTH", window.input_channels);
    kernel.size("CHANNELS", window.output_channels)("BLOCKS", "((CHANNELS + BLOCK - 1) / BLOCK)");
    kernel("INPUT_STRIDE", problems.input_stride == 0 ? "DEPTH" : cat(problems.input_stride));
    kernel("OUTPUT_STRIDE", problems.output_stride == 0 ? "CHANNELS" : cat(problems.output_stride));
    kernel("FIRST_INPUT", cat("(", problems.input, ")"))("FIRST_OUTPUT", cat("(", problems.output, ")"));
    kernel("panel_of(channel)", cat("((", problems.weights, ") * BLOCKS + (channel) / BLOCK)"));
    kernel.reads("input", input).writes("output", output).within(length);
    if (channels) kernel.reads("channels", is_integer() ? "int" : "float", *channels);
    if (is_integer()) kernel.needs(fixed_point).reads("edges", "int", edges);
    if (has_shorts()) kernel.needs(wide_fixed_point);
    if (ranges)
      kernel.needs(exact_floats)
          .reads("ranges", *ranges)("range_of(pixel)", cat("((pixel) / ", pixels() / ranges->shape[0], ")"));
    if (epilogue.residual) kernel.reads("residual", {output, residual});
    if (epilogue.residual && is_integer()) kernel.reads("adder", "int", adder);
  }

  // Defines where the window lies.
  void describe_window(Kernel& kernel) const {
    const auto source = [](const WindowAxis& axis) {
      return cat("((at) * ", axis.stride, " + (tap) * ", axis.dilation, " - ", axis.before, ")");
    };
    kernel.size("IN_H", window.y.input).size("OUT_H", window.y.output);
    kernel.size("IN_W", window.x.input).size("OUT_W", window.x.output);
    kernel("TAPS_Y", window.y.taps)("source_y(at, tap)", source(window.y));
    kernel("TAPS_X", window.x.taps)("source_x(at, tap)", source(window.x));
    kernel("inside_y(y)", window.y.padded() ? "((uint)(y) < (uint)IN_H)" : "true");
    kernel("inside_x(x)", window.x.padded() ? "((uint)(x) < (uint)IN_W)" : "true");
  }

  // Returns code that turns `sum`, of `pixel` and of the channels from `channel`, into outputs.
  [[nodiscard]] std::string finish(int lanes) const {
    const bool is_whole = window.output_channels % lanes == 0;
    const std::string type = register_type(output.type);
    const auto each_lane = [&](const std::string& action) {
      return cat("  for (int i = 0; i < min(LANES, CHANNELS - channel); ++i) ", action, ";\n");
    };
    std::string code = "  const int at = FIRST_OUTPUT + pixel * OUTPUT_STRIDE + channel;\n" + result();
    if (!is_whole) code += cat("  ", type, " lanes[LANES] = {0};\n");
    if (epilogue.residual) {
      code += is_whole ? cat("  const ", type, "$ other = load_residual(at);\n")
                       : cat(each_lane("lanes[i] = one_residual(at + i)"), "  const ", type,
                             "$ other = vload$(0, lanes);\n");
      code += is_integer() ? cat("  value = ",
                                 combined(cat(aligned_operand("value", 0, "adder", 20), " + ",
                                              aligned_operand("other", 1, "adder", 20)),
                                          "adder"),
                                 ";\n")
                           : "  value += other;\n" + clamp_value(epilogue.residual_bounds);
    }
    return code + (is_whole ? "  store_output(value, at);\n"
                            : "  vstore$(value, 0, lanes);\n" + each_lane("put_output(lanes[i], at + i)"));
  }

 private:
  [[nodiscard]] std::string word(int row) const {
    return cat("*(global const ", is_integer() ? "int" : "float", "$*)(channels + (panel_of(channel) * ",
               is_integer() ? channel_words : 1, " + ", row, ") * BLOCK + channel % BLOCK)");
  }

  // Returns code that makes `value` of `sum`.
  [[nodiscard]] std::string result() const {
    if (!is_integer())
      return cat("  float$ value = sum", channels && !blockwise ? " + " + word(0) : "", ";\n",
                 clamp_value(epilogue.bounds));
    if (ranges)
      return cat(
          "  const int zero = (int)one_ranges(2 * range_of(pixel) + 1);\n"
          "  const int$ centered = wrapping_sum$(sum, wrapping_product$((int$)(-zero), ",
          word(0), "));\n  float$ value = convert_float$(centered) * product$((float$)(one_ranges(2 * ",
          "range_of(pixel))), as_float$(", word(1), ")) + as_float$(", word(2), ");\n",
          clamp_value(epilogue.bounds));
    const std::string narrow = cat("wrapping_sum$(convert_int$(sum), ", word(0), ")");
    const std::string scaled = epilogue.wide ? cat("rescale_wide$(sum + upsample(", word(3), ", as_uint$(",
                                                   word(0), ")), ", word(1), ", ", word(2), ")")
                               : epilogue.rounds_once
                                   ? cat("rescale_once$(", narrow, ", as_float$(", word(1), "))")
                                   : cat("rescale$(", narrow, ", ", word(1), ", ", word(2), ")");
    return cat("  int$ value = to_range$(", scaled, ", edges + 2);\n");
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::opencl
