// The product of two matrices that are both known only at run time, float or int8.
//
// One panel of the second matrix at a time is packed as weights, for the tile that convolutions use.
#pragma once

#include "ingot/simd/plans/matmul.hpp"
#include "ingot/simd/rows.hpp"
#include "ingot/simd/tile.hpp"

namespace ingot::inline INGOT_ISA::detail::simd {

template <MatrixProduct Sizes, class T>
class MatMul {
 public:
  static constexpr bool is_integer = std::is_integral_v<T>;
  static constexpr MatMulPlan plan{Sizes, is_integer, native_machine};

  struct Job {
    const T* a;
    const T* b;
    T* output;
    std::byte* scratch;
    std::int32_t a_zero = 0;
    std::int32_t b_zero = 0;
  };

  // `finish(sums, place, Int<count>)` stores a vector.
  static void run(const Job& job, const auto& part, [[maybe_unused]] auto finish) {
    constexpr int items = Sizes.batch.elements();
    for (int item = 0; item < items; ++item) {
      const Range rows = units_of_item<items>(part, item, Sizes.rows, plan.tile.rows);
      if (rows.begin >= rows.end) continue;
      const Job own{job.a + Sizes.a_start(item),
                    job.b + Sizes.b_start(item),
                    job.output + item * Sizes.rows * Sizes.columns,
                    job.scratch,
                    job.a_zero,
                    job.b_zero};
      if constexpr (plan.staged) stage(own, rows);
      for_blocks<Sizes.columns, plan.width()>(part.panels(plan.division.panels),
                                              [&](int column, auto count) INGOT_INLINE_LAMBDA {
                                                if constexpr (plan.by_rows)
                                                  multiply_rows<count>(own, rows, column);
                                                else
                                                  multiply_panel<count>(own, rows, column, finish);
                                              });
    }
  }

 private:
  static constexpr int lanes = plan.lanes;
  static constexpr int row_length = plan.staged ? plan.steps * plan.dot.group : Sizes.depth;
  using Dot = DotFor<lanes, plan.dot.weight, plan.dot.group>;
  using Activation = typename Dot::Activation;
  using Packed = PanelStep<Dot, lanes, plan.tile.vectors>;

  static Activation* staged(const Job& job) {
    return reinterpret_cast<Activation*>(job.scratch + Int<plan.staged_at>::value);
  }
  // They take the second matrix's zero point out of each row's sums.
  static std::int32_t* row_offsets(const Job& job) {
    return reinterpret_cast<std::int32_t*>(job.scratch + Int<plan.offsets_at>::value);
  }

  template <int Count>
  static void multiply_rows(const Job& job, Range rows, int column) {
    for (int row = rows.begin; row < rows.end; ++row) {
      const float* const vector = job.a + row * Sizes.depth;
      float* const output = job.output + row * Sizes.columns + column;
      if constexpr (Sizes.transpose_b)
        VectorRows::dots<Sizes.depth, Sizes.depth>(vector, job.b + column * Sizes.depth, Count, output);
      else
        VectorRows::combine<Count, Sizes.columns>(vector, job.b + column, Sizes.depth, 1, output);
    }
  }

  static void stage(const Job job, Range rows) {
    const auto shift = static_cast<Activation>(Dot::staged_zero(job.a_zero) - job.a_zero);
    for (int row = rows.begin; row < rows.end; ++row) {
      Activation* const to = staged(job) + row * row_length;
      [[maybe_unused]] std::int32_t total = 0;
      for_blocks<Sizes.depth, 32>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        Activation block[count];
        for (int k = 0; k < count; ++k) {
          const T value = job.a[Sizes.in_a(row, first + k)];
          block[k] = static_cast<Activation>(value + shift);
          if constexpr (is_integer) total += value;
        }
        __builtin_memcpy(to + first, block, sizeof block);
      });
      for (int k = Sizes.depth; k < row_length; ++k) to[k] = 0;
      if constexpr (is_integer)
        row_offsets(job)[row] =
            static_cast<std::int32_t>((std::int64_t{job.a_zero} * Sizes.depth - total) * job.b_zero);
    }
  }

  // `starts` get what takes the staged zero point out of each column's sums.
  template <int Count>
  [[gnu::noinline]] static void pack(
      const Job job, int column,
      [[maybe_unused]] std::conditional_t<is_integer, std::int32_t, float>* starts) {
    constexpr int group = Dot::group;
    auto* const panel = reinterpret_cast<Packed*>(job.scratch);
    if constexpr (Count % lanes != 0 || Sizes.depth % group != 0)
      __builtin_memset(panel, 0, plan.steps * sizeof *panel);
    for (unsigned k = 0; k < Sizes.depth; ++k) {
      if constexpr (!is_integer && !Sizes.transpose_b) {
        constexpr int vectors = ceil_div(Count, lanes);
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v)
          store<lanes>(load_vector<lanes, Count>(job.b + k * Sizes.columns + column, v),
                       panel[k].weights + v * lanes);
      } else {
        INGOT_UNROLL_BY(16)
        for (int i = 0; i < Count; ++i) {
          const T value = job.b[Sizes.in_b(k, column + i)];
          panel[k / group].weights[i / lanes * lanes * group + plan.dot.place(i % lanes, k % group)] = value;
          if constexpr (plan.dot.zero_in_bias) starts[i] -= value * Dot::staged_zero(job.a_zero);
        }
      }
    }
  }

  template <int Count>
  [[gnu::noinline]] static void multiply_panel(const Job job, Range own, int column, auto finish) {
    constexpr int vectors = ceil_div(Count, lanes);
    std::conditional_t<is_integer, std::int32_t, float> starts[vectors * lanes] = {};
    pack<Count>(job, column, starts);
    const Activation* operands = nullptr;
    if constexpr (plan.staged)
      operands = staged(job);
    else
      operands = job.a;
    const Range tiles{own.begin / plan.tile.rows, ceil_div(own.end, plan.tile.rows)};
    for_blocks<Sizes.rows, plan.tile.rows>(tiles, [&](int row, auto height) INGOT_INLINE_LAMBDA {
      constexpr int size = decltype(height)::value;
      const Activation* rows[size];
      typename Dot::Sums sums[size][vectors];
      INGOT_UNROLL
      for (int r = 0; r < size; ++r) {
        rows[r] = operands + (row + r) * row_length;
        INGOT_UNROLL
        for (int v = 0; v < vectors; ++v) {
          if constexpr (is_integer)
            sums[r][v] = load<lanes>(starts + v * lanes) + Ints<lanes>(row_offsets(job)[row + r]);
          else
            sums[r][v] = Floats<lanes>(0.0F);
        }
      }
      Dot::rearrange(sums);
      separate<lanes>(sums);
      Fetcher<0> none(nullptr);
      accumulate<Dot, plan.steps>(sums, rows, 0, reinterpret_cast<const Packed*>(job.scratch), none);
      separate<lanes>(sums);
      Dot::rearrange(sums);
      repeat<size * vectors>([&](auto i) INGOT_INLINE_LAMBDA {
        constexpr int first = i % vectors * lanes;
        finish(sums[i / vectors][i % vectors],
               job.output + (row + i / vectors) * Sizes.columns + column + first,
               Int<min(lanes, Count - first)>{});
      });
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
