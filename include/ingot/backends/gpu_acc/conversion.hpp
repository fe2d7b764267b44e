// Casts, and conversions to and from quantized types, on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/elementwise.hpp"
#include "ingot/opencl/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// The table "fields" is a ConversionFields.
[[gnu::cold]] inline void add_launches(const ConvertOptions& options, StepLaunches& step) {
  if (options.rounding == Rounding::in_float) return step.add(look_up(step));
  const std::string steps = cat(options.rounding == Rounding::ties_to_even ? "rint" : "",
                                "(quotient$(x0, (float$)(as_float(fields[0]))))");
  const std::string result = !step.view.is_quantized() ? cat("to_range$(nearest$(", steps, "), fields + 4)")
                             : is_quantized(options.to)
                                 ? "to_range$(rescale_by$(x0 - fields[1], fields + 2), fields + 4)"
                                 : "convert_float$(x0 - fields[1]) * as_float(fields[0])";
  Kernel kernel = over_inputs(step).needs(opencl::fixed_point).needs(opencl::exact_floats);
  step.add(
      kernel.reads("fields", "int", step.table("fields")).add(cat("  store_output(", result, ", at);\n")));
}

// As detail::cast. A kernel sees a BFloat16 as its bits.
[[gnu::cold]] inline void add_launches(const CastOptions& options, StepLaunches& step) {
  const ElementType from = step.view.input().type;
  const ElementType to = options.to;
  Kernel kernel = over_inputs(step, Lanes::one);
  kernel("x", from == ElementType::bfloat16 ? "as_float((uint)x0 << 16)" : "x0")("bits", "as_uint((float)x)");
  const std::string result =
      to == ElementType::boolean    ? "x != 0"
      : to == ElementType::bfloat16 ? "x != x ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16"
      : is_floating(to)             ? "(float)x"
      : is_floating(from)           ? cat("convert_", opencl::stored_type(to), "_sat(x == x ? x : 0.0f)")
                                    : "x";
  step.add(kernel.add(cat("  put_output(", result, ", at);\n")));
}

// These two follow ByteGrid, step for step.
inline constexpr const char* byte_grid = R"(
  POOL(float, pool);
  const int end = has_work ? COUNT : 0;
  float low = 0, high = 0;
  EACH(i) {
    low = SMALLER(low, one_input(item * LENGTH + i));
    high = LARGER(high, one_input(item * LENGTH + i));
  }
  GATHER(pool, low, SMALLER);
  GATHER(pool, high, LARGER);
  if (share != 0 || !has_work) return;
  const float reach = LARGER(IS_SYMMETRIC ? LARGER(high, -low) : high - low, 1e-30f);
  const float size = quotient(reach, IS_SYMMETRIC ? 127.0f : 255.0f);
  const float gain = IS_SYMMETRIC ? quotient(127.0f, reach) : quotient(1.0f, size);
  const float zero = IS_SYMMETRIC   ? 0.0f
                     : TIES_TO_EVEN ? rint(SMALLER(255.0f, quotient(-low, size))) - 128.0f
                                    : (float)nearest(SMALLER(127.0f, -128.0f - product(low, gain)));
  vstore3((float3)(size, gain, zero), item, grids);
  put_ranges(size, 2 * item);
  put_ranges(zero, 2 * item + 1);
)";
inline constexpr const char* round_to_grid = R"(
  const float3 grid = vload3(item * LANES / LENGTH, grids);
  const float$ x = load_input(item * LANES);
  const float$ steps = (TIES_TO_EVEN ? rint(quotient$(x, (float$)(grid.x))) : product$(x, (float$)(grid.y))) + grid.z;
  store_output(nearest$(steps == steps ? limited$(steps, -128.0f, 127.0f) : (float$)(grid.z)), item * LANES);
)";

[[gnu::cold]] inline void add_launches(const DynamicQuantizationOptions& options, StepLaunches& step) {
  const int elements = step.view.input().shape.elements();
  const int length = elements / options.ranges;
  const auto with_grids = [&](Kernel kernel) {
    kernel("IS_SYMMETRIC", options.rounding == InputRounding::symmetric);
    kernel("TIES_TO_EVEN", options.rounding == InputRounding::ties_to_even).needs(opencl::exact_floats);
    return kernel.reads("input", step.input()).writes("grids", "float", step.scratch());
  };
  Kernel finding = with_grids(opencl::over_lines(options.ranges, length, true, step.profile));
  finding("COUNT", step.view.input_count > 1 ? "clamp(*count, 0, LENGTH)" : "LENGTH");
  if (step.view.input_count > 1) finding.reads("count", "int", step.input(1).place);
  step.add(finding.writes("ranges", step.output(1)).add(byte_grid));
  const opencl::Tile tile = step.profile.plain(length);
  step.add(with_grids({tile, elements / tile.lanes})("LENGTH", length)
               .writes("output", step.output())
               .add(round_to_grid));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
