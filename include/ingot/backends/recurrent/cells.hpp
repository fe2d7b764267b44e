// The recurrent layers' equations, once for the CPU backends. An Engine supplies:
//   Planner                         which plans the steps, as plans/recurrent.hpp describes
//   Matrix<S, Rows, Part>           some rows of a matrix, with `scratch_bytes` and `multiply(arguments,
//   vector,
//                                   sums)`, whose sums have no zero point
//   each<Count>(body)               calls `body(lanes)` for each block of elements. `lanes` has `load` and
//                                   `store` at the block's place, and `apply<UnaryOptions>`.
#pragma once

#include <cmath>

#include "ingot/backends/planned.hpp"
#include "ingot/backends/recurrent/step.hpp"
#include "ingot/core/fixed_point_functions.hpp"

namespace ingot::inline INGOT_ISA::detail {

// A hybrid layer rounds its vector first, into the scratch after the matrix's own.
template <class S, class Engine, MatrixRows Rows, int Part>
INGOT_INLINE void multiply_rows(const auto& arguments, const auto* vector, auto* sums) {
  using Matrix = typename Engine::template Matrix<S, Rows, Part>;
  constexpr InputRounding rounding = S::template Layer<0>::options.rounding;
  if constexpr (rounding != InputRounding::none && is_quantized(S::input(Rows.input).type)) {
    constexpr std::size_t vector_at = native_machine.aligned(Matrix::scratch_bytes);
    auto* rounded = reinterpret_cast<float*>(arguments.scratch + vector_at);
    round_to_bytes<rounding, S::input(Rows.input).shape.back()>(vector, rounded);
    vector = rounded;
  }
  Matrix::multiply(arguments, vector, sums);
}

template <class S, class Engine>
struct RecurrentBase : RecurrentWorkload<S, Planned<typename Engine::Planner, S>> {
  static constexpr int units = RecurrentBase::sizes.units;
  static constexpr int spacing = RecurrentBase::layer.spacing();
  static constexpr std::size_t sums_at = RecurrentBase::scratch_bytes - 2 * sizeof(float) * spacing;

  static constexpr int forget = RecurrentBase::layer.forget_gate();
  static constexpr int candidate = forget + 1;
  static constexpr int out = forget + 2;
  static constexpr int peephole_of(int gate) {
    constexpr int of_output = RecurrentBase::layer.peephole_of(out);
    return gate == out ? of_output : gate;
  }

  template <int Index>
  INGOT_INLINE static void multiply(const auto& arguments, const auto* vector, auto* sums) {
    multiply_rows<S, Engine, RecurrentBase::layer.matrix(Index), Index>(arguments, vector, sums);
  }
};

template <class S, class Engine>
struct FloatRecurrent : RecurrentBase<S, Engine> {
  using Base = RecurrentBase<S, Engine>;
  static constexpr auto options = Base::options;
  static constexpr auto sizes = Base::sizes;
  static constexpr auto units = Base::units;
  static constexpr UnaryOptions activation = options.activation;

  static constexpr UnaryOptions clip(float limit) {
    return limit > 0 ? UnaryOptions{Function::clip, Clamp::none, -limit, limit} : UnaryOptions{};
  }

  static void run(const auto& arguments) {
    auto* fresh = reinterpret_cast<float*>(arguments.scratch + Base::sums_at);
    float* recalled = fresh + Base::spacing;
    Base::each_step(arguments,
                    [&](const float* input, float* hidden, [[maybe_unused]] float* cell) INGOT_INLINE_LAMBDA {
                      Base::template multiply<0>(arguments, input, fresh);
                      Base::template multiply<1>(arguments, hidden, recalled);
                      if constexpr (options.cell == Cell::lstm) {
                        lstm(arguments, fresh, recalled, hidden, cell);
                      } else if constexpr (options.cell == Cell::gru) {
                        gru(arguments, fresh, recalled, hidden);
                      } else {
                        Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA {
                          at.store(at.template apply<activation>(at.load(fresh) + at.load(recalled) +
                                                                 at.load(arguments.template input<3>())),
                                   hidden);
                        });
                      }
                    });
  }

  // The rows are the update gate, the reset gate and the candidate, whose recurrent bias comes last.
  INGOT_INLINE static void gru(const auto& arguments, float* fresh, float* recalled, float* hidden) {
    const float* bias = arguments.template input<3>();
    Engine::template each<2 * units>([&](auto at) INGOT_INLINE_LAMBDA {
      at.store(at.template apply<Sigmoid::options>(at.load(fresh) + at.load(bias) + at.load(recalled)),
               fresh);
    });
    if constexpr (options.resets_first) {
      Engine::template each<units>(
          [&](auto at) INGOT_INLINE_LAMBDA { at.store(at.load(fresh + units) * at.load(hidden), recalled); });
      Base::template multiply<2>(arguments, recalled, recalled + 2 * units);
    }
    Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA {
      auto past = at.load(recalled + 2 * units) + at.load(bias + 3 * units);
      if constexpr (!options.resets_first) past = past * at.load(fresh + units);
      const auto candidate =
          at.template apply<activation>(at.load(fresh + 2 * units) + at.load(bias + 2 * units) + past);
      at.store(candidate + at.load(fresh) * (at.load(hidden) - candidate), hidden);
    });
  }

  static void normalize(const float* weights, float* sums) {
    float mean = 0;
    for (int i = 0; i < units; ++i) mean += sums[i] / units;
    float variance = 0;
    for (int i = 0; i < units; ++i) variance += (sums[i] - mean) * (sums[i] - mean) / units;
    const float gain = 1 / std::sqrt(variance + 1e-8F);
    for (int i = 0; i < units; ++i) sums[i] = (sums[i] - mean) * gain * weights[i];
  }

  // Leaves the gate's value in its part of `fresh`.
  template <int Gate>
  INGOT_INLINE static void gate(const auto& arguments, float* fresh, const float* recalled,
                                const float* cell) {
    float* sums = fresh + Gate * units;
    const auto sum = [&](auto at) INGOT_INLINE_LAMBDA {
      auto value = at.load(sums) + at.load(recalled + Gate * units);
      if constexpr (options.peephole && Gate != Base::candidate)
        value =
            value + at.load(arguments.template input<sizes.peephole>() + Base::peephole_of(Gate) * units) *
                        at.load(cell);
      return value;
    };
    if constexpr (options.layer_norm) {
      Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA { at.store(sum(at), sums); });
      normalize(arguments.template input<sizes.layer_norm>() + Gate * units, sums);
    }
    Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA {
      const auto value = (options.layer_norm ? at.load(sums) : sum(at)) +
                         at.load(arguments.template input<3>() + Gate * units);
      at.store(at.template apply<(Gate == Base::candidate ? activation : Sigmoid::options)>(value), sums);
    });
  }

  INGOT_INLINE static void lstm(const auto& arguments, float* fresh, float* recalled, float* hidden,
                                float* cell) {
    if constexpr (!options.coupled_gates) gate<0>(arguments, fresh, recalled, cell);
    gate<Base::forget>(arguments, fresh, recalled, cell);
    gate<Base::candidate>(arguments, fresh, recalled, cell);
    Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA {
      const auto kept = at.load(fresh + Base::forget * units);
      const auto taken = options.coupled_gates ? 1.0F - kept : at.load(fresh);
      at.store(at.template apply<clip(options.cell_clip)>(kept * at.load(cell) +
                                                          taken * at.load(fresh + Base::candidate * units)),
               cell);
    });
    gate<Base::out>(arguments, fresh, recalled, cell);
    Engine::template each<units>([&](auto at) INGOT_INLINE_LAMBDA {
      at.store(at.load(fresh + Base::out * units) * at.template apply<activation>(at.load(cell)),
               options.projection ? fresh : hidden);
    });
    if constexpr (options.projection) {
      Base::template multiply<2>(arguments, fresh, recalled);
      Engine::template each<sizes.width>([&](auto at) INGOT_INLINE_LAMBDA {
        const auto sum = at.load(recalled) + at.load(arguments.template input<sizes.projection + 1>());
        at.store(at.template apply<clip(options.projection_clip)>(sum), hidden);
      });
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
