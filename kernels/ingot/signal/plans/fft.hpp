// The stages of CpuAcc's Fourier transform, and the twiddles that they read.
//
// A stage joins `radix` transforms of `joined` points each, and does so for `spacing` interleaved sequences.
// It goes from one buffer to another and leaves its results in order, so there is no pass that reverses bits.
#pragma once

#include "ingot/core/element.hpp"
#include "ingot/core/fourier.hpp"
#include "ingot/core/machine.hpp"

namespace ingot::inline INGOT_ISA::detail::signal {

struct Stage {
  int radix = 1;
  int joined = 1;
  int spacing = 1;
  int lanes = 1;  // complex numbers
  int first_twiddle = 0;

  [[nodiscard]] constexpr int butterflies() const { return joined * spacing; }
  // Whether the lanes of a vector need different twiddles.
  [[nodiscard]] constexpr bool gathers() const { return lanes > spacing; }
  [[nodiscard]] constexpr int twiddles_per_input() const { return gathers() ? butterflies() : joined; }
};

struct FftPlan {
  Transform transform;
  int most_lanes = 1;
  int least_lanes = 1;  // of a vector
  Stage stages[20] = {};
  int stage_count = 0;
  // The table has the roots of 3 and of 5, each stage's twiddles, and then a real transform's.
  static constexpr int roots = 4;
  int first_mirror_twiddle = roots;

  constexpr FftPlan(Transform own, ElementType type, const Machine& machine) : transform(own) {
    if (type == ElementType::int16 ||
        (type == ElementType::float32 && machine.has_float_vectors && machine.lanes > 1)) {
      const int per_word = type == ElementType::int16 ? 1 : 2;
      most_lanes = machine.lanes / per_word;
      least_lanes = min(machine.lanes, 4) / per_word;
    }
    for (int length = own.points; length > 1; length /= Transform::radix_of(length)) ++stage_count;
    for (int length = own.points, index = stage_count - 1; length > 1; --index) {
      const int radix = Transform::radix_of(length);
      Stage& stage = stages[index] = {radix, length / radix, own.points / length};
      stage.lanes = lanes_for(stage.butterflies(), [&](int lanes) {
        return lanes <= stage.spacing || (lanes % stage.spacing == 0 && radix % 2 == 0);
      });
      stage.first_twiddle = first_mirror_twiddle;
      first_mirror_twiddle += (radix - 1) * stage.twiddles_per_input();
      length /= radix;
    }
  }

  [[nodiscard]] constexpr int lanes_for(int count, auto is_possible) const {
    for (int lanes = most_lanes; lanes >= least_lanes; lanes /= 2) {
      if (lanes <= count && is_possible(lanes)) return lanes;
    }
    return 1;
  }

  template <class T>
  [[nodiscard]] constexpr Complex<T> twiddle(int index) const {
    if (index < roots) return transform.twiddle<T>(transform.points / (index < 2 ? 3 : 5) * (1 + index % 2));
    if (index >= first_mirror_twiddle) return transform.mirror_twiddle<T>(index - first_mirror_twiddle + 1);
    const Stage* stage = stages;
    while (stage->first_twiddle > index) ++stage;
    index -= stage->first_twiddle;
    const int input = 1 + index / stage->twiddles_per_input();
    const int point = index % stage->twiddles_per_input() / (stage->gathers() ? stage->spacing : 1);
    return transform.twiddle<T>(input * point * stage->spacing);
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::signal
