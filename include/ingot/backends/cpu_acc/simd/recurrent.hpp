// The recurrent layers on CpuAcc: the fully connected kernel, and gates in vectors.
#pragma once

#include "ingot/backends/chain.hpp"
#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/recurrent/integer_lstm.hpp"
#include "ingot/backends/recurrent/svdf.hpp"
#include "ingot/simd/cells.hpp"
#include "ingot/simd/convolution.hpp"
#include "ingot/simd/functions.hpp"

namespace ingot::inline INGOT_ISA {
namespace detail::acc {

struct VectorEngine {
  using Planner = VectorPlanner;

  template <class S, MatrixRows Rows, int Part>
  struct Matrix {
    static constexpr MatrixKey key = key_of_rows(view_of<S>, Rows);
    using Kernel = simd::Convolution<key>;
    static constexpr std::size_t scratch_bytes = Kernel::plan.scratch_bytes;

    INGOT_INLINE static void multiply(const auto& arguments, const auto* vector, auto* sums) {
      MatrixJob<key.types> job{vector, sums, arguments.scratch, table<"weights", void, Part>(arguments)};
      if constexpr (key.types.is_integer()) {
        job.channels = table<"channels", void, Part>(arguments);
        job.zero_point = *table<"zero_point", std::int32_t, Part>(arguments);
      }
      Kernel::template run<Form::general>(job, Whole{});
    }
  };

  template <int Lanes, int Count>
  struct Block {
    int first;

    template <class T>
    INGOT_INLINE auto load(const T* from) const {
      return simd::load<Lanes, Count>(from + first);
    }
    template <class T>
    INGOT_INLINE void store(simd::Wide<Lanes, T> value, T* to) const {
      simd::store<Lanes, Count>(value, to + first);
    }
    template <UnaryOptions Options>
    INGOT_INLINE static simd::Floats<Lanes> apply(simd::Floats<Lanes> value) {
      if constexpr (Options.function == Function::sigmoid)
        return simd::gate<Lanes>(value);
      else
        return simd::bound<Lanes, Options.limits()>(simd::activate<Lanes, link_of(Options)>(value));
    }
  };

  template <int Count>
  INGOT_INLINE static void each(auto body) {
    constexpr int lanes = simd::lanes_for(Count);
    for_blocks<Count, lanes>([&](int first, auto count)
                                 INGOT_INLINE_LAMBDA { body(Block<lanes, count>{first}); });
  }
};

template <class S>
struct FusedCellWorkload : RecurrentWorkload<S, Planned<VectorPlanner, S>> {
  using Base = RecurrentWorkload<S, Planned<VectorPlanner, S>>;
  static constexpr simd::CellKey key = cell_key(Base::layer);
  static constexpr simd::CellPlan plan{key, native_machine};

  INGOT_INLINE static void run(const auto& arguments) {
    const float* whole = nullptr;
    const float* rest = nullptr;
    if constexpr (plan.whole.units > 0) whole = table<"whole", float>(arguments);
    if constexpr (plan.rest.units > 0) rest = table<"rest", float>(arguments);
    const float* bias = arguments.template input<3>();
    Base::each_row(arguments,
                   [&](const float* input, float* hidden, float* cell, float* output) INGOT_INLINE_LAMBDA {
                     simd::FusedCell<key>::run({input, bias, whole, rest, hidden, cell, output});
                   });
  }
};

}  // namespace detail::acc

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Implementation<CpuAcc, Recurrent<Kind, Options>> : detail::acc::ClaimsOf<Recurrent<Kind, Options>> {
  template <class S>
  using For = std::conditional_t<detail::suits_fused_cell(Options, detail::view_of<S>),
                                 detail::acc::FusedCellWorkload<S>,
                                 detail::AnyRecurrent<S, detail::acc::VectorEngine>>;
};

template <SvdfOptions Options>
struct Implementation<CpuAcc, Svdf<Options>> : detail::acc::ClaimsOf<Svdf<Options>> {
  template <class S>
  using For = detail::SvdfWorkload<S, detail::acc::VectorEngine>;
};

}  // namespace ingot::inline INGOT_ISA
