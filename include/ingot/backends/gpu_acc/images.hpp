// Pooling, resizing and local response normalization on GpuAcc.
#pragma once

#include "ingot/backends/gpu_acc/launch_list.hpp"
#include "ingot/opencl/pooling.hpp"

namespace ingot::inline INGOT_ISA::detail::gpu {

// `range` is an OutputRange, and `average` an AverageRescale. The padding that counts holds real zeros.
inline constexpr const char* quantized_average = R"(
#if RESCALES
  value += (count - taps) * average[1];
  if (average[0] != 0) {
    const float$ factor = quotient$((float$)(as_float(average[0])), (float$)((float)count));
    store_output(to_range$(rescale_once$(value - count * average[1], factor), range), at);
    return;
  }
#else
  value += (count - taps) * range[0];
#endif
  value = (value > 0 ? value + count / 2 : value - count / 2) / count;
)";

template <Pooling Kind>
[[gnu::cold]] void add_launches(const PoolOptions<Kind, 2>& options, StepLaunches& step) {
  const Volume volume = options.volume(step.view.input().shape);
  Kernel kernel = opencl::over_windows(options.geometry(step.view.input().shape), step.input(), step.output(),
                                       step.profile);
  kernel("START", Kind == Pooling::max ? "FIRST" : "0")("RESCALES", options.rescales);
  kernel("combine(a, b)", Kind == Pooling::max  ? "LARGER(a, b)"
                          : Kind == Pooling::l2 ? "a + b * b"
                                                : "a + b");
  kernel.needs(opencl::exact_floats).needs(opencl::fixed_point);
  kernel.add(options.counts_padding ? cat("  const int count = min(TAPS_Y, (IN_H + ", volume.after[1],
                                          " - top + STEP_Y - 1) / STEP_Y) * ", "min(TAPS_X, (IN_W + ",
                                          volume.after[2], " - left + STEP_X - 1) / STEP_X);\n")
                                    : "  const int count = taps;\n");
  if (step.view.is_quantized()) {
    kernel.reads("range", "int", step.table("range")).reads("average", "int", step.table("rescale"));
    kernel.add(Kind == Pooling::average ? quantized_average : "");
    kernel.add("  value = clamp(value, (int$)(range[1]), (int$)(range[2]));\n");
  } else {
    kernel.add(Kind == Pooling::max ? "" : "  value = quotient$(value, (float$)((float)count));\n");
    kernel.add(Kind == Pooling::l2 ? "  value = root$(value);\n" : "");
    kernel.add(opencl::clamp_value(bounds_of(options.activation)));
  }
  step.add(kernel.add("  store_output(value, at);\n"));
}

// The corners go down, then across, and are added in CpuRef's order. A uint8 has its fused steps too.
inline constexpr const char* bilinear = R"(
  const int at = item * LANES, pixel = at / CHANNELS, line = pixel / OUT_W;
  global const int* y = axes + 4 * (line % OUT_H);
  global const int* x = axes + 4 * (OUT_H + pixel % OUT_W);
  const int first = line / OUT_H * IN_H * IN_W * CHANNELS + at % CHANNELS;
  Sums sum = 0;
  UNROLL for (int next = 0; next < 4; ++next) {
    const int i = next < 2 ? 1 - next : next;
    sum = weighted(sum, load_input(first + (y[i % 2] * IN_W + x[i / 2]) * CHANNELS), y[2 + i % 2], x[2 + i / 2]);
  }
  store_output(RESULT, at);
)";

// The host finds each row's and each column's Between, so the device's arithmetic cannot move one.
template <class T>
Place bilinear_axes(const ResizeOptions<Interpolation::bilinear>& options, StepLaunches& step) {
  static_assert(sizeof(Between<T>) == 16);
  std::vector<Between<T>> axes;
  for (const int axis : {1, 2}) {
    const int length = step.view.output().shape[axis];
    for (int i = 0; i < length; ++i)
      axes.push_back(Between<T>::at(options, step.view.input().shape[axis], length, i));
  }
  return step.constant(axes);
}

[[gnu::cold]] inline void add_launches(const ResizeOptions<Interpolation::bilinear>& options,
                                       StepLaunches& step) {
  const auto& [type, from] = step.view.input();
  const Shape& to = step.view.output().shape;
  const bool is_fixed = is_quantized(type) && type != ElementType::qasymm_u8;
  const opencl::Tile tile = step.profile.plain(to[3]);
  Kernel kernel(tile, to.elements() / tile.lanes);
  kernel("IN_H", from[1])("IN_W", from[2])("OUT_H", to[1])("OUT_W", to[2])("CHANNELS", to[3]);
  if (is_fixed) {
    const std::string sums = size_of(type) == 2 ? "long$" : "int$";
    kernel("Sums", sums)("weighted(sum, v, y, x)", cat("sum + convert_", sums, "(v * y) * (Sums)(x)"));
    kernel("RESULT", "(sum > 0 ? sum + (1 << 19) : sum - (1 << 19)) / (1 << 20)");
  } else {
    kernel("Sums", "float$")("RESULT", is_quantized(type) ? "convert_int$(sum + 0.5f)" : "sum");
    kernel("weighted(sum, v, y, x)", is_quantized(type)
                                         ? "fma(convert_float$(v) * as_float(y), (float$)(as_float(x)), sum)"
                                         : "sum + v * as_float(y) * as_float(x)");
  }
  kernel.reads("axes", "int",
               is_fixed ? bilinear_axes<std::int8_t>(options, step) : bilinear_axes<float>(options, step));
  step.add(kernel.reads("input", step.input()).writes("output", step.output()).add(bilinear));
}

[[gnu::cold]] inline void add_launches(const NormalizationOptions& options, StepLaunches& step) {
  const Lines lines =
      Lines::along(options.image_shape(step.view.input().shape), options.channels_first ? 1 : 3);
  Kernel kernel(step.profile.plain(), step.view.input().shape.elements());
  kernel("LENGTH", lines.length)("STRIDE", lines.inner)("RADIUS", options.size / 2);
  kernel("ALPHA", literal(options.alpha))("POWER", literal(-options.beta))("K", literal(options.k));
  step.add(kernel.reads("input", step.input()).writes("output", step.output()).add(R"(
  const int own = item / STRIDE % LENGTH;
  float squares = 0;
  for (int i = -min(own, RADIUS); i <= min(LENGTH - 1 - own, RADIUS); ++i) {
    const float seen = one_input(item + i * STRIDE);
    squares += seen * seen;
  }
  put_output(one_input(item) * pow(K + ALPHA * squares, POWER), item);
)"));
}

}  // namespace ingot::inline INGOT_ISA::detail::gpu
