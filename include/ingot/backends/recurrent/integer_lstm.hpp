// The LSTM with int8 activations and a 16-bit cell, bit for bit as TFLite's. cells.hpp says what an
// Engine supplies.
#pragma once

#include "ingot/backends/recurrent/cells.hpp"

namespace ingot::inline INGOT_ISA::detail {

constexpr std::int32_t to_16_bits(std::int64_t value) {
  return static_cast<std::int32_t>(clamp<std::int64_t>(value, INT16_MIN, INT16_MAX));
}
constexpr std::int32_t wrapping_sum(std::int32_t a, std::int32_t b) {
  return static_cast<std::int32_t>(std::int64_t{a} + b);
}

// The elementwise steps on `Count` units. Gates are in Q0.15, and their sums in Q3.12.
template <class Engine>
struct PlainGates {
  template <int Count, bool HasBias>
  static void join(const LstmRow* factors, const std::int32_t* bias, const std::int32_t* recalled,
                   std::int32_t* sums) {
    for (int i = 0; i < Count; ++i) {
      const std::int64_t first = to_16_bits(factors[i].fresh(wrapping_sum(sums[i], HasBias ? bias[i] : 0)));
      sums[i] = to_16_bits(first + factors[i].recalled(recalled[i]));
    }
  }

  template <int Count>
  INGOT_INLINE static void sigmoid(std::int32_t* sums) {
    Engine::template each<Count>(
        [&](auto at) INGOT_INLINE_LAMBDA { at.store(fixed_point_sigmoid(at.load(sums)), sums); });
  }
  template <int Count>
  INGOT_INLINE static void candidate(std::int32_t* sums) {
    Engine::template each<Count>(
        [&](auto at) INGOT_INLINE_LAMBDA { at.store(fixed_point_tanh(at.load(sums), 3), sums); });
  }

  // The new cell also goes to `widened`.
  template <int Count, bool Coupled>
  INGOT_INLINE static void update_cell(const LstmEdges& own, const std::int32_t* kept,
                                       const std::int32_t* taken, const std::int32_t* candidate,
                                       std::int16_t* cell, std::int32_t* widened) {
    for (int i = 0; i < Count; ++i) {
      const std::int32_t share = Coupled ? INT16_MAX - kept[i] : taken[i];
      const std::int32_t value =
          to_16_bits(rounding_shift_right(kept[i] * cell[i], 15) +
                     rounding_shift_right(share * candidate[i], 15 + own.cell_whole_bits));
      widened[i] = own.cell_limit > 0 ? clamp(value, -own.cell_limit, own.cell_limit) : value;
      cell[i] = static_cast<std::int16_t>(widened[i]);
    }
  }

  // It overwrites `cell`.
  template <int Count>
  INGOT_INLINE static void give(const LstmEdges& own, std::int32_t* cell, const std::int32_t* gate,
                                std::int8_t* hidden) {
    Engine::template each<Count>([&](auto at) INGOT_INLINE_LAMBDA {
      at.store(fixed_point_tanh(at.load(cell), own.cell_whole_bits) * at.load(gate), cell);
    });
    for (int i = 0; i < Count; ++i) hidden[i] = own.hidden_range(own.hidden(cell[i]));
  }
};

template <class S, class Engine, class Gates>
struct IntegerLstm : RecurrentBase<S, Engine> {
  using Base = RecurrentBase<S, Engine>;
  static constexpr auto options = Base::options;
  static constexpr auto sizes = Base::sizes;
  static constexpr auto units = Base::units;

  static void reset(const auto& arguments) {
    const std::int32_t zero = table<"edges", LstmEdges>(arguments)->output_range.zero_point;
    __builtin_memset(Base::start(arguments).hidden, zero, Base::hidden_bytes);
  }

  static void each_quantized_state(const auto& arguments, auto visit) {
    const LstmEdges& own = *table<"edges", LstmEdges>(arguments);
    const auto state = Base::start(arguments);
    visit(std::span(state.hidden, Base::hidden_bytes),
          Quantization{own.output_scale, own.output_range.zero_point});
    visit(std::span(state.cell, Base::cell_bytes / 2), Quantization{own.cell_scale});
  }

  static void normalize(const LstmEdges& own, int gate, const std::int16_t* weights, const std::int32_t* bias,
                        std::int32_t* sums) {
    std::int64_t total = 0;
    std::int64_t squares = 0;
    for (int i = 0; i < units; ++i) {
      total += sums[i];
      squares += sums[i] * sums[i];
    }
    const std::int64_t mean = total * 1024 / units;
    const auto variance =
        static_cast<std::int32_t>((squares * ((1 << 20) / units) - mean * mean) / (1 << 20));
    const Rescale gain = inverse_square_root(variance < 1 ? own.least_variances[gate] : variance);
    for (int i = 0; i < units; ++i) {
      const std::int64_t fine =
          std::int64_t{gain(static_cast<std::int32_t>(1024 * sums[i] - mean))} * weights[i] + bias[i];
      sums[i] = to_16_bits(own.norms[gate](saturate_to_int32((fine + (fine > 0 ? 512 : -512)) / 1024)));
    }
  }

  // Leaves the gate's value, in Q0.15, in its part of `fresh`.
  [[gnu::noinline]] static void gate(const auto& arguments, int index, std::int32_t* fresh,
                                     const std::int32_t* recalled,
                                     [[maybe_unused]] const std::int16_t* cell) {
    [[maybe_unused]] const LstmEdges& own = *table<"edges", LstmEdges>(arguments);
    const LstmRow* factors = table<"rows", LstmRow>(arguments) + index * units;
    const std::int32_t* bias = arguments.template input<3>() + index * units;
    std::int32_t* sums = fresh + index * units;
    Gates::template join<units, !options.layer_norm>(factors, bias, recalled + index * units, sums);
    if constexpr (options.peephole) {
      const std::int16_t* weights =
          arguments.template input<sizes.peephole>() + Base::peephole_of(index) * units;
      for (int i = 0; index != Base::candidate && i < units; ++i)
        sums[i] = to_16_bits(std::int64_t{sums[i]} + own.peepholes[index](weights[i] * cell[i]));
    }
    if constexpr (options.layer_norm)
      normalize(own, index, arguments.template input<sizes.layer_norm>() + index * units, bias, sums);
    if (index == Base::candidate)
      Gates::template candidate<units>(sums);
    else
      Gates::template sigmoid<units>(sums);
  }

  static void run(const auto& arguments) {
    const LstmEdges& own = *table<"edges", LstmEdges>(arguments);
    auto* fresh = reinterpret_cast<std::int32_t*>(arguments.scratch + Base::sums_at);
    std::int32_t* recalled = fresh + Base::spacing;
    Base::each_step(arguments, [&](const std::int8_t* input, std::int8_t* hidden, std::int16_t* cell) {
      Base::template multiply<0>(arguments, input, fresh);
      Base::template multiply<1>(arguments, hidden, recalled);
      for (int index = 0; index < Base::out; ++index) gate(arguments, index, fresh, recalled, cell);
      Gates::template update_cell<units, options.coupled_gates>(own, fresh + Base::forget * units, fresh,
                                                                fresh + Base::candidate * units, cell, fresh);
      gate(arguments, Base::out, fresh, recalled, cell);
      auto* narrow = options.projection ? reinterpret_cast<std::int8_t*>(recalled) : hidden;
      Gates::template give<units>(own, fresh, fresh + Base::out * units, narrow);
      if constexpr (options.projection) {
        Base::template multiply<2>(arguments, narrow, fresh);
        for (int i = 0; i < sizes.width; ++i) {
          const std::int32_t sum =
              wrapping_sum(fresh[i], arguments.template input<sizes.projection + 1>()[i]);
          hidden[i] = own.output_range(table<"projected_rows", Rescale>(arguments)[i](sum));
        }
      }
    });
  }
};

template <class S, class Engine, class Gates = PlainGates<Engine>>
using AnyRecurrent = std::conditional_t<is_quantized(S::input().type), IntegerLstm<S, Engine, Gates>,
                                        FloatRecurrent<S, Engine>>;

}  // namespace ingot::inline INGOT_ISA::detail
