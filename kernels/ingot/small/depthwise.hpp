// Depthwise convolution for small cores.
//
// For each output row and slice of channels, the rows that it reads are copied to scratch with their
// padding. The loop that follows has no border, and reaches everything by small constant offsets. It keeps
// a few taps' weights in registers, and loads each input once for all outputs of a tile. A single output
// pixel, as streaming models have, uses each input once and so needs no copy.
#pragma once

#include "ingot/small/arithmetic.hpp"
#include "ingot/small/plans/depthwise.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <MatrixKey Key>
class Depthwise {
 public:
  static constexpr MatrixKey key = Key;
  static constexpr DepthwisePlan plan{Key, native_machine};

 private:
  using Value = Storage<Key.types.input>;
  using Result = Storage<Key.types.output>;
  using Weight = WordType<plan.weights.word>;
  using L = Lanes<Value>;
  using Vector = typename L::Vector;
  static_assert(L::count == plan.lanes);

  static constexpr Window window = plan.window;
  static constexpr WindowAxis y = window.y;
  static constexpr WindowAxis x = window.x;
  static constexpr int channels = window.output_channels;
  static constexpr int multiplier = channels / window.input_channels;
  static constexpr int filter = plan.filter;
  static constexpr int slice = plan.slice;
  static constexpr int held_taps = plan.held_taps;
  static constexpr int width = plan.width;
  static constexpr std::size_t zeros_at = plan.zeros_at;
  static constexpr std::size_t line_at = plan.line_at;
  static constexpr int columns = x.reach(x.output);
  static constexpr int row_length = columns * slice;
  // A core that cannot move a word from any address can still move whole pixels that start at one.
  static constexpr bool prefers_words =
      copy_unit == 1 && sizeof(Value) < 4 && multiplier == 1 && channels * sizeof(Value) % 4 == 0;

 public:
  template <Form F>
  INGOT_INLINE static void run(const MatrixJob<Key.types>& job, const auto& part) {
    const auto epilogue = epilogue_of<Key, F>(job);
    const auto* const weights = static_cast<const Weight*>(job.weights);
    const auto* const numbers = static_cast<const typename decltype(epilogue)::Channel*>(job.channels);
    if constexpr (plan.is_one_pixel) {
      const Range items = lines_of<window>(part);
      for (int item = items.begin; item < items.end; ++item)
        compute_pixel(job.input + window.input_index(item, 0, 0), weights, numbers,
                      job.output + item * channels, epilogue);
    } else {
      run_lines(job, part, weights, numbers, epilogue);
    }
  }

 private:
  template <class Epilogue>
  [[gnu::noinline]] static void compute_pixel(const Value* image, const Weight* weights, const auto* numbers,
                                              Result* output, const Epilogue epilogue) {
    for_blocks<channels, slice>([&](int /*first*/, auto count) INGOT_INLINE_LAMBDA {
      constexpr int vectors = ceil_div<int>(count, L::count);
      Vector sums[vectors];
      INGOT_UNROLL
      for (int v = 0; v < vectors; ++v) sums[v] = first_sums<L>(numbers, v);
      for (int ky = 0; ky < y.taps; ++ky) {
        const Value* from = image + window.input_index(0, ky * y.dilation, 0);
        for_blocks < x.taps, x.taps<6 ? x.taps : 3>([&](int /*first*/, auto taps) INGOT_INLINE_LAMBDA {
          repeat<taps * vectors>([&](auto i) INGOT_INLINE_LAMBDA {
            constexpr int lane = i % vectors * L::count;
            constexpr int at = i / vectors * x.dilation * channels + lane;
            constexpr int own = min(decltype(count)::value - lane, L::count);
            const Vector value =
                own == L::count ? L::template load_at<at>(from) : L::template load<own>(from + at);
            Vector& sum = sums[i % vectors];
            sum = L::multiply_add(sum, value, L::template load_at<i / vectors * slice + lane>(weights));
            L::pin(sum);
          });
          from += taps * x.dilation * channels;
          weights += taps * slice;
        });
      }
      repeat<vectors>([&](auto v) INGOT_INLINE_LAMBDA {
        L::template store<min(decltype(count)::value - v * L::count, L::count)>(
            epilogue.of(numbers, v)(sums[v]), output + v * L::count);
      });
      image += slice;
      output += slice;
      numbers += slice / L::count;
    });
  }

  INGOT_INLINE static void run_lines(const MatrixJob<Key.types>& job, const auto& part, const Weight* weights,
                                     const auto* numbers, const auto& epilogue) {
    auto* const staged = reinterpret_cast<Value*>(job.scratch);
    fill<line_at / sizeof(Value)>(static_cast<Value>(job.zero_point), staged);
    const Range own = lines_of<window>(part);
    const unsigned lines = own.end - own.begin;
    constexpr int line_length = x.output * channels;
    const int direction = runs_backward(job.input, job.output) ? -1 : 1;
    for (unsigned step = direction < 0 ? lines - 1 : 0; step < lines; step += direction) {
      const unsigned line = own.begin + step;
      const int item = window.batch == 1 ? 0 : line / y.output;
      const Value* image = job.input + window.input_index(item, 0, 0);
      Result* const output = job.output + line * line_length;
      Result* const results =
          Key.epilogue.residual ? reinterpret_cast<Result*>(job.scratch + line_at) : output;
      for_blocks<channels, slice>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        const int row = line - item * y.output;
        if (prefers_words && reinterpret_cast<std::uintptr_t>(image) % 4 == 0)
          stage<count, prefers_words ? 4 : 1>(image, row, first, staged);
        else
          stage<count, 1>(image, row, first, staged);
        compute<count>(staged, weights + first * filter, numbers + first / L::count, results + first,
                       epilogue);
      });
      if constexpr (Key.epilogue.residual)
        adder_of<Key>(job).template run<line_length>(results, job.residual + line * line_length, output);
    }
  }

  // The columns of padding keep the zeros that `run` gave them.
  template <int Count, int Alignment>
  INGOT_INLINE static void stage(const Value* image, int row, int first_channel, Value* staged) {
    constexpr int copied = clamp(columns - x.before, 0, x.input);
    constexpr int first_zero = zeros_at / sizeof(Value);
    const Value* const zeros = staged + first_zero;
    INGOT_UNROLL_BY(1)
    for (int ky = 0; copied > 0 && ky < y.taps; ++ky) {
      const int source = y.source(row, ky);
      Value* const to = staged + ky * row_length + x.before * slice;
      if (y.padded() && !y.inside(source)) {
        for (int column = 0; column < copied; ++column) copy<Count, Alignment>(zeros, to + column * slice);
        continue;
      }
      const Value* from = image + window.input_index(0, source, 0);
      // Pixels that are smaller than a move are copied as one run.
      if constexpr (multiplier == 1 && slice == channels && slice * sizeof(Value) < copy_unit) {
        copy<copied * channels, Alignment>(from, to);
        continue;
      }
      for_blocks<copied, 6>([&](int first, auto count) INGOT_INLINE_LAMBDA {
        INGOT_UNROLL
        for (int i = 0; i < count.value; ++i)
          stage_pixel<Count, Alignment>(from + (first + i) * window.input_channels, first_channel,
                                        to + (first + i) * slice);
      });
    }
  }

  template <int Count, int Alignment>
  INGOT_INLINE static void stage_pixel(const Value* from, int first_channel, Value* to) {
    if constexpr (multiplier == 1) {
      copy<Count, Alignment>(from + first_channel, to);
    } else {
      for (unsigned i = 0; i < Count; ++i) to[i] = from[(first_channel + i) / multiplier];
    }
  }

  template <int Count, class Epilogue>
  [[gnu::noinline]] static void compute(const Value* staged, const Weight* weights, const auto* numbers,
                                        Result* output, const Epilogue epilogue) {
    for_blocks<Count, L::count>([&](int /*channel*/, auto lanes) INGOT_INLINE_LAMBDA {
      for_blocks<x.output, width>([&](int /*column*/, auto count) INGOT_INLINE_LAMBDA {
        compute_tile<count, lanes>(staged, weights, numbers, output, epilogue);
        staged += count * x.stride * slice;
        output += count * channels;
      });
      staged += L::count - x.output * x.stride * slice;
      output += L::count - x.output * channels;
      weights += filter * L::count;
      ++numbers;
    });
  }

  template <int Width, int Count>
  INGOT_INLINE static void compute_tile(const Value* staged, const Weight* weights, const auto* numbers,
                                        Result* output, const auto& epilogue) {
    Vector sums[Width];
    const Vector bias = first_sums<L>(numbers, 0);
    INGOT_UNROLL
    for (int p = 0; p < Width; ++p) sums[p] = bias;
    constexpr int unrolled = filter <= 9 ? y.taps : 1;
    for_blocks<y.taps, unrolled>([&](int /*first*/, auto /*count*/) INGOT_INLINE_LAMBDA {
      repeat<unrolled>([&](auto ky) INGOT_INLINE_LAMBDA { add_row<ky>(sums, staged, weights); });
      staged += unrolled * row_length;
      weights += unrolled * x.taps * L::count;
    });
    const auto finish = epilogue.of(numbers, 0);
    INGOT_UNROLL
    for (int p = 0; p < Width; ++p) L::template store<Count>(finish(sums[p]), output + p * channels);
  }

  template <int Row, int Width>
  INGOT_INLINE static void add_row(Vector (&sums)[Width], const Value* staged, const Weight* taps) {
    const Value* row = staged + Row * row_length;
    for_blocks<x.taps, held_taps>([&](int first, auto count) INGOT_INLINE_LAMBDA {
      add_taps<count, Row * x.taps * L::count>(sums, row + first * x.dilation * slice,
                                               taps + first * L::count);
    });
  }

  template <int Count, int Offset, int Width>
  INGOT_INLINE static void add_taps(Vector (&sums)[Width], const Value* row, const Weight* taps) {
    Vector weights[Count];
    repeat<Count>([&](auto kx) INGOT_INLINE_LAMBDA {
      weights[kx] = L::template load_at<Offset + kx * L::count>(taps);
    });
    // Each output reads `step` columns that the one before it does not.
    constexpr int step = min(x.stride, Count);
    repeat<(Width - 1) * step + Count>([&](auto i) INGOT_INLINE_LAMBDA {
      const Vector value = L::template load_at<(i / step * x.stride + i % step) * slice>(row);
      INGOT_UNROLL
      for (int kx = 0; kx < Count; ++kx) {
        if (i < kx || (i - kx) % step != 0 || (i - kx) / step >= Width) continue;
        Vector& sum = sums[(i - kx) / step];
        sum = L::multiply_add(sum, value, weights[kx]);
        L::pin(sum);
      }
    });
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::small_core
