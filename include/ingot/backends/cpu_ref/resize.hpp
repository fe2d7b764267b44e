// Bilinear resizing on CpuRef.
#pragma once

#include <cmath>

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/layers/resize.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

inline float fused(float a, float b, float c) {
#if defined(__FAST_MATH__)  // which would round the product where the processor has no such instruction
  return settled(static_cast<float>(settled(double{a} * b + c)));
#else
  return std::fma(a, b, c);
#endif
}

// The corners go down, then across. A uint8's last bit depends on the order of the sum, and on its fused
// steps.
template <class T>
T interpolate(const Between<T>& y, const Between<T>& x, const T* const (&corners)[4], int channel) {
  std::conditional_t<Between<T>::fixed, std::int64_t, float> sum = 0;
  for (const int i : {1, 0, 2, 3}) {
    if constexpr (std::is_same_v<T, std::uint8_t>)
      sum = fused(product(corners[i][channel], y.weights[i % 2]), x.weights[i / 2], sum);
    else
      sum += static_cast<decltype(sum)>(corners[i][channel] * y.weights[i % 2]) * x.weights[i / 2];
  }
  if constexpr (Between<T>::fixed)
    return static_cast<T>((sum + (sum > 0 ? 1 << 19 : -(1 << 19))) / (1 << 20));
  else
    return static_cast<T>(std::is_integral_v<T> ? sum + 0.5F : sum);
}

// Calls `pixel(y, x, corners, output)` for each output pixel.
template <class S, class T>
void each_resized_pixel(const T* input, T* output, auto pixel, const auto& part) {
  constexpr Shape from = S::input().shape;
  constexpr Shape to = S::output().shape;
  const Range rows = part.row_blocks(to[0] * to[1]);
  output += rows.begin * to.product(2, 4);
  for (int row = rows.begin; row < rows.end; ++row) {
    const auto y = Between<T>::at(S::template Layer<0>::options, from[1], to[1], row % to[1]);
    const T* image = input + row / to[1] * from.product(1, 4);
    for (int column = 0; column < to[2]; ++column, output += to[3]) {
      const auto x = Between<T>::at(S::template Layer<0>::options, from[2], to[2], column);
      const auto corner = [&](int i) {
        return image + (y.places[i % 2] * from[2] + x.places[i / 2]) * from[3];
      };
      const T* const corners[] = {corner(0), corner(1), corner(2), corner(3)};
      pixel(y, x, corners, output);
    }
  }
}

}  // namespace detail::ref

template <ResizeOptions<Interpolation::bilinear> Options>
struct Implementation<CpuRef, ResizeBilinear<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      detail::ref::each_resized_pixel<S>(
          arguments.input(), arguments.output(),
          [](const auto& y, const auto& x, const auto& corners, auto* output) {
            for (int channel = 0; channel < S::input().shape[3]; ++channel)
              output[channel] = detail::ref::interpolate(y, x, corners, channel);
          },
          detail::Whole{});
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
