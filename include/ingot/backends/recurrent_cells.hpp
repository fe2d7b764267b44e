// The recurrent layers' equations, once for the CPU backends. An Engine supplies:
//   Matrix<S, Input, First, Rows>   some rows of a matrix input, with Tables, `scratch_bytes`, `packed` and
//                                   `multiply(arguments, tables, vector, sums)`, whose sums have no zero
//                                   point
//   each<Count>(body)               calls `body(lanes)` for each block of elements. `lanes` has `load` and
//                                   `store` at the block's place, and `apply<UnaryOptions>`.
#pragma once

#include <cmath>

#include "ingot/backends/recurrent_step.hpp"
#include "ingot/core/fixed_point_functions.hpp"

namespace ingot::inline INGOT_ISA::detail {

struct NoMatrix {
  using Tables = std::tuple<>;
  static constexpr std::size_t scratch_bytes = 0;
  static constexpr std::uint64_t packed = 0;
};

// A matrix that rounds its vector first, into the end of its scratch.
template <class Matrix, InputRounding How, int Depth>
struct RoundingMatrix : Matrix {
  static constexpr std::size_t vector_at = round_up<std::size_t>(Matrix::scratch_bytes, tensor_alignment);
  static constexpr std::size_t scratch_bytes = vector_at + Depth * sizeof(float);

  INGOT_INLINE static void multiply(const auto& arguments, const void* const* tables, const float* vector,
                                    float* sums) {
    auto* rounded = reinterpret_cast<float*>(arguments.scratch + vector_at);
    round_to_bytes<How, Depth>(vector, rounded);
    Matrix::multiply(arguments, tables, static_cast<const float*>(rounded), sums);
  }
};

template <class S, class Engine, int Input, int First, int Rows>
struct MatrixOf {
  static constexpr InputRounding rounding = S::template Layer<0>::options.rounding;
  using Plain = typename Engine::template Matrix<S, Input, First, Rows>;
  using Type = std::conditional_t<rounding == InputRounding::none, Plain,
                                  RoundingMatrix<Plain, rounding, S::input(max(Input, 0)).shape.back()>>;
};

// The matrices' tables follow each other, and their common scratch comes first.
template <class... Matrix>
struct Matrices {
  using Tables = decltype(std::tuple_cat(typename Matrix::Tables{}...));
  static constexpr int table_count = std::tuple_size_v<Tables>;
  static constexpr std::uint64_t packed = (Matrix::packed | ...);
  static constexpr std::size_t scratch_bytes = [] {
    std::size_t most = 0;
    ((most = max(most, Matrix::scratch_bytes)), ...);
    return round_up<std::size_t>(most, tensor_alignment);
  }();

  template <int Index>
  INGOT_INLINE static void multiply(const auto& arguments, const auto* vector, auto* sums) {
    constexpr std::size_t counts[] = {std::tuple_size_v<typename Matrix::Tables>...};
    constexpr std::size_t first = (Index > 0 ? counts[0] : 0) + (Index > 1 ? counts[min<int>(1, Index)] : 0);
    std::tuple_element_t<Index, std::tuple<Matrix...>>::multiply(arguments, arguments.tables + first, vector,
                                                                 sums);
  }
};

// Matrix 0 takes the input, 1 the state, and 2 is a projection, or the rows of a GRU that wait for its reset
// gate.
template <class S, class Engine>
struct RecurrentBase : RecurrentWorkload<S> {
  static constexpr auto options = RecurrentWorkload<S>::options;
  static constexpr auto sizes = RecurrentWorkload<S>::sizes;
  static constexpr int units = sizes.units;
  static constexpr int rows = sizes.gates * units;
  static constexpr int early_rows = options.resets_first ? 2 * units : rows;

  template <int Input, int First, int Rows>
  using Matrix = typename MatrixOf<S, Engine, Input, First, Rows>::Type;
  using All =
      Matrices<Matrix<1, 0, rows>, Matrix<2, 0, early_rows>,
               std::conditional_t<options.resets_first, Matrix<2, early_rows, units>,
                                  std::conditional_t<options.projection,
                                                     Matrix<sizes.projection, 0, sizes.width>, NoMatrix>>>;

  static constexpr const char* kernel = Engine::name;
  static constexpr std::uint64_t packed = All::packed;
  static constexpr int spacing = round_up(max(rows, sizes.width), 16);
  static constexpr std::size_t scratch_bytes = All::scratch_bytes + 2 * sizeof(float) * spacing;
  using Tables = typename All::Tables;

  // An LSTM's gates, in the order of its rows.
  static constexpr int forget = options.coupled_gates ? 0 : 1;
  static constexpr int candidate = forget + 1;
  static constexpr int out = forget + 2;
  static constexpr int peephole_of(int gate) { return gate == out ? candidate : gate; }
};

template <class S, class Engine>
struct FloatRecurrent : RecurrentBase<S, Engine> {
  using Base = RecurrentBase<S, Engine>;
  using All = typename Base::All;
  static constexpr auto options = Base::options;
  static constexpr auto sizes = Base::sizes;
  static constexpr auto units = Base::units;
  static constexpr UnaryOptions activation = options.activation;

  static constexpr UnaryOptions clip(float limit) {
    return limit > 0 ? UnaryOptions{Function::clip, Clamp::none, -limit, limit} : UnaryOptions{};
  }

  static void run(const auto& arguments) {
    auto* fresh = reinterpret_cast<float*>(arguments.scratch + All::scratch_bytes);
    float* recalled = fresh + Base::spacing;
    Base::each_step(arguments,
                    [&](const float* input, float* hidden, [[maybe_unused]] float* cell) INGOT_INLINE_LAMBDA {
                      All::template multiply<0>(arguments, input, fresh);
                      All::template multiply<1>(arguments, hidden, recalled);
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
      All::template multiply<2>(arguments, recalled, recalled + 2 * units);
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
      All::template multiply<2>(arguments, fresh, recalled);
      Engine::template each<sizes.width>([&](auto at) INGOT_INLINE_LAMBDA {
        const auto sum = at.load(recalled) + at.load(arguments.template input<sizes.projection + 1>());
        at.store(at.template apply<clip(options.projection_clip)>(sum), hidden);
      });
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
