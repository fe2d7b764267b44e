// Fourier transforms, and the layers around them, on CpuRef.
#pragma once

#include "ingot/backends/cpu_ref/backend.hpp"
#include "ingot/plans/signal.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::ref {

template <class T>
Complex<T> number_at(const T* parts, int index) {
  return {parts[2 * index], parts[2 * index + 1]};
}

template <class T>
void set_number(T* parts, int index, Complex<T> number) {
  parts[2 * index] = number.real;
  parts[2 * index + 1] = number.imaginary;
}

// Joins `Radix` neighbouring transforms into one of `length` points.
template <bool Inverse, int Radix, class T>
void join_transforms(T* points, int length, int stride, const T* twiddles) {
  const int part = length / Radix;
  const Complex<T> roots[] = {number_at(twiddles, stride * part),
                              number_at(twiddles, Radix == 5 ? 2 * stride * part : 0)};
  for (int k = 0; k < part; ++k) {
    Complex<T> x[Radix];
    for (int q = 0; q < Radix; ++q) {
      x[q] = shrunk<Radix>(number_at(points, q * part + k));
      if (q > 0) x[q] = x[q].times(number_at(twiddles, q * k * stride));
    }
    butterfly<Inverse>(x, roots);
    for (int q = 0; q < Radix; ++q) set_number(points, q * part + k, x[q]);
  }
}

// Transforms every `stride`th point of the input.
template <bool Inverse, class T>
// NOLINTNEXTLINE(misc-no-recursion): it goes one level down for each factor of the length
void transform(const T* input, int length, int stride, const T* twiddles, T* output) {
  if (length == 1) return set_number(output, 0, number_at(input, 0));
  const int radix = Transform::radix_of(length);
  for (int q = 0; q < radix; ++q)
    transform<Inverse>(input + 2 * q * stride, length / radix, stride * radix, twiddles,
                       output + 2 * q * (length / radix));
  constexpr decltype(&join_transforms<Inverse, 2, T>) joins[] = {
      join_transforms<Inverse, 2>, join_transforms<Inverse, 3>, join_transforms<Inverse, 4>,
      join_transforms<Inverse, 5>};
  joins[radix - 2](output, length, stride, twiddles);
}

template <bool Inverse, class T>
void mix_all_mirrored(const T* from, int points, const T* twiddles, T* to) {
  for (int k = 1; k <= points / 2; ++k) {
    Complex<T> bin = number_at(from, k);
    Complex<T> mirrored = number_at(from, points - k);
    mix_mirrored<Inverse>(bin, mirrored, number_at(twiddles, points + k - 1), 2 * points);
    set_number(to, k, bin);
    set_number(to, points - k, mirrored);
  }
}

}  // namespace detail::ref

template <FftOptions Options>
struct Implementation<CpuRef, Fft<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    using T = Storage<S::input().type>;
    static constexpr int points = Options.transform().points;
    static constexpr int given = S::input().shape.back();

    static void one(const T* input, const T* twiddles, T* scratch, T* output) {
      using namespace detail::ref;  // NOLINT(google-build-using-namespace)
      if constexpr (Options.complex) {
        transform<Options.inverse>(input, points, 1, twiddles, output);
        for (int i = 0; Options.inverse && i < 2 * points; ++i) output[i] /= points;
      } else if constexpr (Options.inverse) {
        set_number(scratch, 0, detail::join_ends(input[0], input[2 * points], 2 * points));
        mix_all_mirrored<true>(input, points, twiddles, scratch);
        transform<true>(scratch, points, 1, twiddles, output);
      } else {
        for (int i = 0; i < 2 * points; ++i) scratch[i] = i < given ? input[i] : T{};
        transform<false>(scratch, points, 1, twiddles, output);
        detail::Complex<T> ends[2];
        detail::split_ends(number_at(output, 0), ends[0], ends[1]);
        set_number(output, 0, ends[0]);
        set_number(output, points, ends[1]);
        mix_all_mirrored<false>(output, points, twiddles, output);
      }
    }

    static void run(const auto& arguments) {
      for (int row = 0; row < S::input().shape.elements() / given; ++row)
        one(arguments.input() + row * given, detail::table<"twiddles", T>(arguments),
            reinterpret_cast<T*>(arguments.scratch), arguments.output() + row * S::output().shape.back());
    }
  };
};

template <TaperOptions Options>
struct Implementation<CpuRef, Taper<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      for (int i = 0; i < S::input().shape.elements(); ++i)
        arguments.output()[i] =
            Options(arguments.input()[i], arguments.template input<1>()[i % S::input(1).shape[0]]);
    }
  };
};

template <>
struct Implementation<CpuRef, AutoScale> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      constexpr int count = S::input().shape[0];
      const int shift = *arguments.template output<1>() = AutoScale::shift_for(arguments.input(), count);
      for (int i = 0; i < count; ++i)
        arguments.output()[i] = static_cast<std::int16_t>(arguments.input()[i] << shift);
    }
  };
};

template <EnergyOptions Options>
struct Implementation<CpuRef, Energy<Options>> {
  template <class S>
  struct For : detail::ref::Reference<S> {
    static void run(const auto& arguments) {
      for (int i = 0; i < S::output().shape[0]; ++i)
        arguments.output()[i] =
            i >= Options.begin && i < Options.end ? EnergyOptions::of(arguments.input() + 2 * i) : 0;
    }
  };
};

}  // namespace ingot::inline INGOT_ISA
