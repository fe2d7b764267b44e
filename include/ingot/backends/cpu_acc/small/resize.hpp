// Bilinear resizing on CpuAcc's kernel for small cores.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/resize.hpp"
#include "ingot/small/resize.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::acc {

template <class S>
struct ResizeWorkload : Tuned<S> {
  using T = Storage<S::input().type>;
  using Neighbours = small_core::Neighbours<T>;
  static constexpr Shape from = S::input().shape;
  static constexpr Shape to = S::output().shape;

  static void run(const auto& arguments) {
    T* output = arguments.output();
    for (unsigned row = 0; row < to[0] * to[1]; ++row) {
      const Neighbours& y = table<"rows", Neighbours>(arguments)[row % to[1]];
      const T* const image = arguments.input() + row / to[1] * from.product(1, 4);
      for (int column = 0; column < to[2]; ++column, output += to[3])
        pixel(image, y, table<"columns", Neighbours>(arguments)[column], output);
    }
  }

 private:
  INGOT_INLINE static const T* corner(const T* image, const Neighbours& y, const Neighbours& x, int i) {
    return image + (y.places[i % 2] * from[2] + x.places[i / 2]) * from[3];
  }

  [[gnu::noinline]] static T in_floats(const T* image, const Neighbours& y, const Neighbours& x,
                                       int channel) {
    const auto at = [&](int i) { return corner(image, y, x, i); };
    return ref::interpolate<T>(y, x, {at(0), at(1), at(2), at(3)}, channel);
  }

  [[gnu::noinline]] static void pixel(const T* image, const Neighbours& y, const Neighbours& x, T* output) {
    const auto at = [&](int i) INGOT_INLINE_LAMBDA { return corner(image, y, x, i); };
    const T* const corners[] = {at(0), at(1), at(2), at(3)};
    if constexpr (std::is_same_v<T, std::uint8_t>)
      small_core::interpolate<to[3]>(y, x, corners, output,
                                     [&](int channel) { return in_floats(image, y, x, channel); });
    else
      small_core::interpolate<to[3]>(y, x, corners, output);
  }
};

}  // namespace detail::acc

template <ResizeOptions<Interpolation::bilinear> Options>
struct Implementation<CpuAcc, ResizeBilinear<Options>> {
  template <class S>
  using For = detail::acc::ResizeWorkload<S>;
};

}  // namespace ingot::inline INGOT_ISA
