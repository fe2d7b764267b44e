// Products of two matrices that are both computed, for small cores.
//
// The second is packed as the weights of a fully connected layer. For int16, which no tile takes on both
// sides, it is transposed, and each result is a dot product.
#pragma once

#include "ingot/small/convolution.hpp"
#include "ingot/small/dot.hpp"
#include "ingot/small/plans/matmul.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <MatrixProduct Sizes, ElementType Type>
class MatMul {
 public:
  using T = Storage<Type>;

  struct Numbers {
    std::int32_t zero_points[2];
    Rescale rescale;
    OutputRange<std::conditional_t<sizeof(T) == 2, std::int16_t, std::int8_t>> range;
  };

  // `numbers` is empty for floats.
  static void run(const T* a, const T* b, T* output, std::byte* scratch, const auto&... numbers) {
    for (int item = 0, packed = -1; item < Sizes.batch.elements(); ++item, output += rows * columns) {
      const T* first = a + Sizes.a_start(item);
      if constexpr (Sizes.transpose_a) first = transposed<depth, rows>(first, scratch + plan.rows_at);
      const int start = Sizes.b_start(item);
      if constexpr (sizeof(T) == 2) {
        multiply_int16(first, Sizes.transpose_b ? b + start : transposed<depth, columns>(b + start, scratch),
                       output, numbers...);
      } else {
        if (std::exchange(packed, start) != start) pack(b + start, scratch, numbers...);
        multiply(first, output, scratch, numbers...);
      }
    }
  }

 private:
  static constexpr MatMulPlan plan{Sizes, Type, native_machine};
  static constexpr int rows = Sizes.rows;
  static constexpr int depth = Sizes.depth;
  static constexpr int columns = Sizes.columns;
  using Kernel = Convolution<plan.key>;

  template <int Rows, int Columns>
  static const T* transposed(const T* from, std::byte* room) {
    auto* to = reinterpret_cast<T*>(room);
    for (int column = 0; column < Columns; ++column) {
      INGOT_UNROLL_BY(4)
      for (int row = 0; row < Rows; ++row) *to++ = from[row * Columns + column];
    }
    return reinterpret_cast<T*>(room);
  }

  static Form form_for(const Numbers& own) {
    return form_of(own.rescale, own.range) == Form::general ? Form::general : Form::two_sided;
  }

  static void pack(const T* b, std::byte* scratch, const auto&... numbers) {
    static constexpr TileShape tile = Kernel::plan.tile;
    constexpr int step = tile.depth_step;
    auto* const weights = reinterpret_cast<T*>(scratch + plan.weights_at);
    for (unsigned column = 0; column < Kernel::plan.padded_channels; ++column) {
      const T* from =
          b + Sizes.in_b(0, min<int>(column, columns - 1));  // the results of the padding are dropped
      T* to = weights + column / tile.group * tile.group * Kernel::plan.padded_depth +
              tile.place(column % tile.group, 0);
      [[maybe_unused]] std::int32_t total = 0;
      for_blocks<depth, step>([&](int /*first*/, auto count) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int k = 0; k < step; ++k) {
          const T value = k < count ? from[Sizes.in_b(k, 0)] : T{};
          to[tile.place(0, k)] = value;
          if constexpr (sizeof(T) == 1) total += value;
        }
        from += Sizes.in_b(count, 0);
        to += step * tile.group;
      });
      (write_channel(scratch, column, total, numbers), ...);
    }
  }

  INGOT_INLINE static void write_channel(std::byte* scratch, unsigned column, std::int32_t total,
                                         const Numbers& own) {
    constexpr int lanes = IntegerLanes::count;
    auto* const words =
        reinterpret_cast<std::int32_t*>(scratch + plan.channels_at) + column / lanes * 3 * lanes;
    words[column % lanes] =
        static_cast<std::int32_t>(own.zero_points[0] * (std::int64_t{depth} * own.zero_points[1] - total));
    set_scale(words + lanes, lanes, column % lanes, own.rescale, form_for(own));
  }

  static void multiply(const T* a, T* output, std::byte* scratch, const auto&... numbers) {
    MatrixJob<plan.key.types> job{a, output, scratch, scratch + plan.weights_at, scratch + plan.channels_at};
    job.computed = columns;
    if constexpr (sizeof...(numbers) > 0) {
      const Numbers& own = (numbers, ...);
      job.weight_zero_point = own.zero_points[1];
      job.range = &own.range;
      if (form_for(own) == Form::two_sided) return Kernel::template run<Form::two_sided>(job, Whole{});
    }
    Kernel::template run<Form::general>(job, Whole{});
  }

  static void multiply_int16(const T* a, const T* b, T* output, const Numbers& own) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column)
        *output++ =
            own.range(own.rescale.wide(dot<depth>(std::int64_t{0}, a + row * depth, b + column * depth)));
    }
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
