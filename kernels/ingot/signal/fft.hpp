// Fourier transforms of a fixed length. plans/fft.hpp describes the stages.
#pragma once

#include "ingot/common/copy.hpp"
#include "ingot/signal/complex_lanes.hpp"
#include "ingot/signal/plans/fft.hpp"

namespace ingot::inline INGOT_ISA::detail::signal {

// Calls `body(first)` for vectors that cover `Count` items. The last may overlap the one before it.
template <int Count, int Lanes>
INGOT_INLINE void cover(auto body) {
  INGOT_UNROLL_BY(1)
  for (int first = 0; first < Count; first += Lanes)
    body(Count % Lanes == 0 ? first : min(first, Count - Lanes));
}

template <class T, Transform Own>
class FixedFft {
 public:
  static constexpr FftPlan plan{Own, element_type<T>, native_machine};
  static constexpr int points = Own.points;

  // The stages write to `output` and `other` in turns. The first of them must not write to `input`.
  static constexpr bool starts_with_output = plan.stage_count % 2 == 1;

  INGOT_INLINE static void transform(const T* input, T* output, T* other, const T* table) {
    repeat<plan.stage_count>([&](auto index) INGOT_INLINE_LAMBDA {
      T* const to = (plan.stage_count - index) % 2 == 1 ? output : other;
      run_stage<plan.stages[index]>(input, to, table);
      input = to;
    });
  }

  // `Given` values are followed by zeros.
  template <int Given>
  INGOT_INLINE static void to_bins(const T* samples, T* bins, T* scratch, const T* table) {
    if constexpr (Given < 2 * points) {
      T* const padded = starts_with_output ? bins : scratch;
      copy_run<Given>(samples, padded);
      fill_run<2 * points - Given>(T{}, padded + Given);
      samples = padded;
    }
    transform(samples, scratch, bins, table);
    Complex<T> ends[2];
    split_ends(Complex<T>{scratch[0], scratch[1]}, ends[0], ends[1]);
    __builtin_memcpy(bins, ends, sizeof *ends);
    __builtin_memcpy(bins + 2 * points, ends + 1, sizeof *ends);
    mix(scratch, bins, table);
  }

  INGOT_INLINE static void to_samples(const T* bins, T* samples, T* scratch, const T* table) {
    T* const mixed = starts_with_output ? scratch : samples;
    const Complex<T> first = join_ends(bins[0], bins[2 * points], 2 * points);
    __builtin_memcpy(mixed, &first, sizeof first);
    mix(bins, mixed, table);
    transform(mixed, samples, scratch, table);
  }

 private:
  template <Stage S>
  [[gnu::noinline]] static void run_stage(const T* __restrict from, T* __restrict to,
                                          const T* __restrict table) {
    using C = ComplexLanes<T, S.lanes>;
    const T* const twiddles = table + 2 * S.first_twiddle;
    Complex<T> roots[2] = {};
    if constexpr (S.radix % 2 == 1) __builtin_memcpy(roots, table + (S.radix == 3 ? 0 : 4), sizeof roots);
    // In fixed point the twiddle for 1 is a little less, and must still be applied.
    constexpr bool turns = S.joined > 1 || std::is_integral_v<T>;
    const auto join = [&](int place, auto input, auto twiddle) INGOT_INLINE_LAMBDA {
      C x[S.radix];
      repeat<S.radix>([&](auto q) INGOT_INLINE_LAMBDA {
        x[q] = shrunk<S.radix>(input(q));
        if constexpr (turns && q > 0)
          x[q] = x[q].times(twiddle(twiddles + 2 * (q - 1) * S.twiddles_per_input()));
      });
      butterfly<Own.inverse>(x, roots);
      repeat<S.radix>([&](auto q)
                          INGOT_INLINE_LAMBDA { x[q].store(to + 2 * (place + q * S.butterflies())); });
    };
    if constexpr (S.gathers()) {
      cover<S.butterflies(), S.lanes>([&](int place) INGOT_INLINE_LAMBDA {
        join(
            place,
            [&](auto q) INGOT_INLINE_LAMBDA {
              return C::template gather<S.radix, S.spacing, q>(from + 2 * S.radix * place);
            },
            [&](const T* list) INGOT_INLINE_LAMBDA { return C::load(list + 2 * place); });
      });
    } else {
      INGOT_UNROLL_BY(1)
      for (int point = 0; point < S.joined; ++point) {
        cover<S.spacing, S.lanes>([&](int first) INGOT_INLINE_LAMBDA {
          join(
              point * S.spacing + first,
              [&](auto q) INGOT_INLINE_LAMBDA {
                return C::load(from + 2 * ((point * S.radix + q) * S.spacing + first));
              },
              [&](const T* list) INGOT_INLINE_LAMBDA { return C::load_repeated(list + 2 * point); });
        });
      }
    }
  }

  // The middle bin is its own mirror image, and keeps the value that is stored last.
  [[gnu::noinline]] static void mix(const T* __restrict from, T* __restrict to, const T* __restrict table) {
    constexpr int lanes = plan.lanes_for(points / 2, [](int /*lanes*/) { return true; });
    using C = ComplexLanes<T, lanes>;
    cover<points / 2, lanes>([&](int first) INGOT_INLINE_LAMBDA {
      const int opposite = points - first - lanes;
      C bin = C::load(from + 2 * (first + 1));
      C mirrored = C::load_reversed(from + 2 * opposite);
      mix_mirrored<Own.inverse>(bin, mirrored, C::load(table + 2 * (plan.first_mirror_twiddle + first)),
                                2 * points);
      bin.store(to + 2 * (first + 1));
      mirrored.store_reversed(to + 2 * opposite);
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::signal
