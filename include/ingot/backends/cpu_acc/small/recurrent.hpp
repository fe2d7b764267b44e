// The recurrent layers on CpuAcc's kernels for small cores.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/backends/recurrent/integer_lstm.hpp"
#include "ingot/backends/recurrent/svdf.hpp"
#include "ingot/small/convolution.hpp"
#include "ingot/small/dot.hpp"
#include "ingot/small/gates.hpp"

namespace ingot::inline INGOT_ISA {

namespace detail::acc {

struct SmallEngine {
  using Planner = SmallPlanner;
  using F = small_core::FloatLanes;

  template <class S, MatrixRows Rows, int Part>
  struct Matrix {
    static constexpr MatrixKey key = small_key_of_rows(view_of<S>, Rows);
    using Kernel = small_core::Convolution<key>;
    static constexpr std::size_t scratch_bytes = Kernel::plan.scratch_bytes;

    INGOT_INLINE static void multiply(const auto& arguments, const auto* vector, auto* sums) {
      MatrixJob<key.types> job{vector, sums, arguments.scratch, table<"weights", void, Part>(arguments)};
      job.computed = Rows.count;
      if constexpr (is_quantized(key.types.weights)) job.channels = table<"channels", void, Part>(arguments);
      Kernel::template run<Form::general>(job, Whole{});
    }
  };

  // One copy of each long function serves all gates.
  template <UnaryOptions Options>
  [[gnu::noinline]] static F::Vector activate(F::Vector value) {
    if constexpr (Options.function == Function::sigmoid)
      return small_core::gate(value);
    else if constexpr (has_small_form(Options.function))
      return small_core::apply<Options>(value);
    else
      return F::each_lane(value, [](float one, int /*lane*/) { return ref::apply(Options, one); });
  }

  template <int Count>
  struct Block {
    int first;

    INGOT_INLINE F::Vector load(const float* from) const { return F::load<Count>(from + first); }
    INGOT_INLINE void store(F::Vector value, float* to) const { F::store<Count>(value, to + first); }
    template <UnaryOptions Options>
    INGOT_INLINE static F::Vector apply(F::Vector value) {
      if constexpr (Options.only_limits())
        return small_core::apply<Options>(value);
      else
        return activate<Options>(value);
    }
  };

  template <int Count>
  INGOT_INLINE static void each(auto body) {
    for_blocks<Count, F::count>([&](int first, auto count)
                                    INGOT_INLINE_LAMBDA { body(Block<count>{first}); });
  }
};

template <class S>
struct SmallSvdf : SvdfWorkload<S, SmallEngine> {
  using Base = SvdfWorkload<S, SmallEngine>;
  using Remembered = typename Base::Remembered;
  using Sum = typename Base::Sum;
  using L = small_core::Lanes<Remembered>;
  static constexpr int filters = Base::filters;
  static constexpr int memory = Base::memory;
  static constexpr int units = filters / Base::options.rank;
  static constexpr int length = Base::options.rank * memory;

  static void run(const auto& arguments) {
    auto* state = reinterpret_cast<Remembered*>(arguments.state);
    auto* const sums = reinterpret_cast<Sum*>(arguments.scratch + Base::sums_at);
    small_core::shift_down<Base::batch * filters * memory>(state);
    for (int item = 0; item < Base::batch; ++item, state += filters * memory) {
      multiply_rows<S, SmallEngine, MatrixRows{1, 0, filters}, 0>(
          arguments, arguments.input() + item * S::input().shape[1], sums);
      remember(arguments, sums, state + memory - 1);
      const Remembered* const times = arguments.template input<2>();
      const Sum* const bias = arguments.template input<3>();
      for (int unit = 0; unit < units; ++unit) {
        Sum sum = small_core::dot<length>(bias[unit], times + unit * length, state + unit * length);
        if constexpr (Base::has_zero_point)
          sum = wrapping_sum(sum,
                             -Base::zero_point(arguments) * L::template total<length>(times + unit * length));
        sums[unit] = sum;
      }
      finish(arguments, sums, arguments.output() + item * units);
    }
  }

 private:
  INGOT_INLINE static void remember([[maybe_unused]] const auto& arguments, const Sum* sums,
                                    Remembered* newest) {
    small_core::each_vector<L, filters, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      auto values = L::template load<count>(sums + i);
      if constexpr (Base::quantized) {
        values = L::template rescale<count, 1>(values, table<"to_memory", Rescale>(arguments) + i);
        values = L::template saturate<8 * sizeof(Remembered)>(values) + Base::zero_point(arguments);
      }
      INGOT_UNROLL
      for (int lane = 0; lane < count.value; ++lane)
        newest[(i + lane) * memory] = static_cast<Remembered>(L::lane(values, lane));
    });
  }

  INGOT_INLINE static void finish([[maybe_unused]] const auto& arguments, const Sum* sums, auto* output) {
    const auto function = [&] {
      if constexpr (Base::quantized) {
        return [own = *table<"edges", SvdfEdges>(arguments)](auto sum)
                   INGOT_INLINE_LAMBDA { return L::place(L::rescale(sum, &own.to_output), own.range); };
      } else {
        return [](auto sum) INGOT_INLINE_LAMBDA {
          return small_core::bound<bounds_of(Base::options.activation)>(sum);
        };
      }
    }();
    small_core::each_vector<L, units, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      L::template store<count>(function(L::template load<count>(sums + i)), output + i);
    });
  }
};

}  // namespace detail::acc

template <Cell Kind, RecurrentOptions<Kind> Options>
struct Implementation<CpuAcc, Recurrent<Kind, Options>> : detail::acc::ClaimsOf<Recurrent<Kind, Options>> {
  template <class S>
  using For = detail::AnyRecurrent<S, detail::acc::SmallEngine, detail::small_core::Gates>;
};

template <SvdfOptions Options>
struct Implementation<CpuAcc, Svdf<Options>> : detail::acc::ClaimsOf<Svdf<Options>> {
  template <class S>
  using For = detail::acc::SmallSvdf<S>;
};

}  // namespace ingot::inline INGOT_ISA
