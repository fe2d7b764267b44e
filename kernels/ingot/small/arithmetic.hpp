// Elementwise arithmetic on runs of memory. The output may be either operand.
//
// A combiner's `run<Count, First, Second>` takes the steps of its operands: 1, or 0 for one that repeats.
#pragma once

#include "ingot/layers/add_n.hpp"
#include "ingot/small/functions.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <class L, int Step, int Count>
INGOT_INLINE typename L::Vector operand_at(const auto* run, [[maybe_unused]] int index) {
  if constexpr (Step == 0)
    return L::broadcast(*run);
  else
    return L::template load<Count>(run + index);
}

// Stores `function(x, y)` for each pair of vectors.
template <class L, int Count, int First, int Second, bool Short, class T>
INGOT_INLINE void combine_runs(const T* a, const T* b, T* output, auto function) {
  const T fixed[] = {*a, *b};  // which no store can change
  each_vector<L, Count, Short>([&](int i, auto count) INGOT_INLINE_LAMBDA {
    L::template store<count>(function(operand_at<L, First, count>(First == 0 ? fixed : a, i),
                                      operand_at<L, Second, count>(Second == 0 ? fixed + 1 : b, i)),
                             output + i);
  });
}

template <Operation Kind, Bounds Limits>
struct FloatCombiner {
  template <int Count, int First = 1, int Second = 1>
  INGOT_INLINE void run(const float* a, const float* b, float* output) const {
    combine_runs<FloatLanes, Count, First, Second, false>(
        a, b, output,
        [](Floats x, Floats y) INGOT_INLINE_LAMBDA { return bound<Limits>(combine_lanes<Kind>(x, y)); });
  }
};

// Any operation on 8 or 16 bits that `has_vector_form`, except a division.
template <Operation Kind, class T>
struct IntegerCombiner : RescalesOf<T> {
  template <int Count, int First, int Second>
  [[gnu::noinline]] void run(const T* a, const T* b, T* output) const {
    using L = IntegerLanes;
    const RescalesOf<T> own = *this;  // a store of bytes could change the original
    if constexpr (Kind == Operation::maximum || Kind == Operation::minimum) {
      if (keeps(0) && keeps(1)) {
        return combine_runs<L, Count, First, Second, true>(
            a, b, output,
            [](L::Vector x, L::Vector y) INGOT_INLINE_LAMBDA { return combine_lanes<Kind>(x, y); });
      }
    }
    combine_runs<L, Count, First, Second, false>(
        a, b, output, [&](L::Vector x, L::Vector y) INGOT_INLINE_LAMBDA {
          return L::place(calculate(own, x - own.zero_points[0], y - own.zero_points[1]), own.range);
        });
  }

 private:
  // Returns whether the output has an operand's values as they are.
  [[nodiscard]] bool keeps(int side) const {
    const auto& [zero_point, low, high] = this->range;
    return this->operands[side].multiplier == 1 << 30 && this->operands[side].shift == 1 &&
           this->zero_points[side] == zero_point && high - low == (1 << 8 * sizeof(T)) - 1;
  }

  INGOT_INLINE static auto calculate(const RescalesOf<T>& own, IntegerLanes::Vector x,
                                     IntegerLanes::Vector y) {
    using L = IntegerLanes;
    if constexpr (Kind == Operation::multiply) {
      return L::rescale(x * y, &own.result);
    } else if constexpr (Kind == Operation::prelu) {
      return x < L::broadcast(0) ? L::rescale(x * y, &own.result) : L::rescale(x, own.operands);
    } else if constexpr (Kind == Operation::maximum || Kind == Operation::minimum) {
      return combine_lanes<Kind>(L::rescale(x, own.operands), L::rescale(y, own.operands + 1));
    } else {
      constexpr std::int32_t gain = is_ring(Kind) ? 1 << RescalesOf<T>::headroom : sizeof(T) == 1 ? 128 : 1;
      return L::rescale(
          combine_lanes<Kind>(L::rescale(x * gain, own.operands), L::rescale(y * gain, own.operands + 1)),
          &own.result);
    }
  }
};

// BinaryRescales, for lanes. `write_combiner` packs it.
template <Operation Kind>
struct Int8Combiner {
  static constexpr std::int32_t first_gain = CombinerNumbers::first_gain(Kind);

  IntegerLanes::Scale second;
  IntegerLanes::Scale result;
  CombinerNumbers own;

  template <int Count, int First = 1, int Second = 1>
  INGOT_INLINE void run(const std::int8_t* a, const std::int8_t* b, std::int8_t* output) const {
    constexpr int tail = Count % IntegerLanes::count;
    if constexpr (Kind == Operation::add && First == 1 && Second == 1 && Count >= 16) {
      if (own.linear.shift != 0) return add_linearly<Count % (4 * IntegerLanes::count)>(a, b, output, Count);
    }
    if constexpr (First == Second)
      run_any<tail, 1, 1>(own.swapped ? b : a, own.swapped ? a : b, output, Count);
    else if (Kind != Operation::multiply && own.swapped)
      run_any<tail, Second, First>(b, a, output, Count);
    else
      run_any<tail, First, Second>(a, b, output, Count);
  }

 private:
  template <int Tail>
  [[gnu::noinline]] void add_linearly(const std::int8_t* a, const std::int8_t* b, std::int8_t* output,
                                      int count) const {
    using L = IntegerLanes;
    const LinearSum sum = own.linear;
    const auto block = [&]<int Count>(Int<Count>) INGOT_INLINE_LAMBDA {
      repeat<ceil_div(Count, L::count)>([&](auto v) INGOT_INLINE_LAMBDA {
        constexpr int at = v * L::count;
        constexpr int lanes = min(Count - at, L::count);
        const L::Vector x = lanes == L::count ? L::load_at<at>(a) : L::load<lanes>(a + at);
        const L::Vector y = lanes == L::count ? L::load_at<at>(b) : L::load<lanes>(b + at);
        const L::Vector low = L::add_products(sum.low_offset, x, y, sum.lows);
        const L::Vector high = L::add_products(sum.high_offset, x, y, sum.highs);
        L::store<lanes>(L::saturate<8>((high + (low >> 16)) >> sum.shift), output + at);
      });
    };
    constexpr int step = 4 * L::count;
    for (const std::int8_t* const end = output + (count - Tail); output != end;
         a += step, b += step, output += step)
      block(Int<step>{});
    block(Int<Tail>{});
  }

  template <int Tail, int First, int Second>
  [[gnu::noinline]] void run_any(const std::int8_t* a, const std::int8_t* b, std::int8_t* output,
                                 int count) const {
    // Copies, which a store of bytes cannot change.
    const std::int32_t gain = own.second_gain;
    const std::int32_t first_offset = own.offsets[0];
    const std::int32_t second_offset = own.offsets[1];
    const OutputRange<> limits = own.range;
    const auto second_scale = second.load();
    const auto result_scale = result.load();
    const bool negated = Kind == Operation::subtract && own.swapped;
    const std::int8_t* const end = output + (count - Tail);
    with_form(own.form, [&](auto tag) INGOT_INLINE_LAMBDA {
      const auto step = [&](auto lanes) INGOT_INLINE_LAMBDA {
        auto x = IntegerLanes::affine(operand_at<IntegerLanes, First, lanes>(a, 0), first_gain, first_offset);
        auto y = IntegerLanes::affine(operand_at<IntegerLanes, Second, lanes>(b, 0), gain, second_offset);
        if constexpr (Kind != Operation::multiply) y = second_scale.two_sided(y);
        x = combine(Kind, x, y);
        IntegerLanes::store<lanes>(result_scale.template requantize<tag>(negated ? -x : x, limits), output);
      };
      constexpr int lanes = IntegerLanes::count;
      for (; output != end; a += First * lanes, b += Second * lanes, output += lanes) step(Int<lanes>{});
      if constexpr (Tail > 0) step(Int<Tail>{});
    });
  }
};

template <int Count, std::size_t Terms>
void add_all(const std::int8_t* const (&terms)[Terms], const TermRescale own, std::int8_t* output) {
  using L = IntegerLanes;
  each_vector<L, Count, false>([&](int i, auto count) INGOT_INLINE_LAMBDA {
    L::Vector sum = L::broadcast(own.offset);
    INGOT_UNROLL
    for (const std::int8_t* term : terms) sum += L::load<count>(term + i);
    L::store<count>(L::place(L::rescale(sum * TermRescale::gain, &own.rescale), own.range), output + i);
  });
}

// Returns what adds a matrix kernel's residual.
template <MatrixKey Key>
INGOT_INLINE decltype(auto) adder_of([[maybe_unused]] const MatrixJob<Key.types>& job) {
  if constexpr (Key.types.is_integer())
    return *static_cast<const Int8Combiner<Operation::add>*>(job.adder);
  else
    return FloatCombiner<Operation::add, Key.epilogue.residual_bounds>{};
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
