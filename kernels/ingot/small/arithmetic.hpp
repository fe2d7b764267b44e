// Elementwise arithmetic on runs of memory. The output may be either operand.
#pragma once

#include "ingot/small/epilogue.hpp"

namespace ingot::inline INGOT_ISA::detail::small_core {

template <Operation Kind, Bounds Limits>
struct FloatCombiner {
  template <int Count>
  INGOT_INLINE void run(const float* a, const float* b, float* output) const {
    for_blocks<Count, FloatLanes::count>([&](int i, auto count) INGOT_INLINE_LAMBDA {
      const auto result = combine(Kind, FloatLanes::load<count>(a + i), FloatLanes::load<count>(b + i));
      FloatLanes::store<count>(bound<Limits>(result), output + i);
    });
  }
};

// BinaryRescales, for lanes. `write_combiner` packs it.
template <Operation Kind>
struct Int8Combiner {
  static constexpr std::int32_t first_gain = CombinerNumbers::first_gain(Kind);

  Int8Lanes::Scale second;
  Int8Lanes::Scale result;
  CombinerNumbers own;

  template <int Count>
  INGOT_INLINE void run(const std::int8_t* a, const std::int8_t* b, std::int8_t* output) const {
    run_any<Count % Int8Lanes::count>(own.swapped ? b : a, own.swapped ? a : b, output, Count);
  }

 private:
  template <int Tail>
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
    const std::int8_t* const end = a + (count - Tail);
    with_form(own.form, [&](auto tag) INGOT_INLINE_LAMBDA {
      const auto step = [&](auto lanes) INGOT_INLINE_LAMBDA {
        auto x = Int8Lanes::affine(Int8Lanes::load<lanes>(a), first_gain, first_offset);
        auto y = Int8Lanes::affine(Int8Lanes::load<lanes>(b), gain, second_offset);
        if constexpr (Kind != Operation::multiply) y = second_scale.two_sided(y);
        x = combine(Kind, x, y);
        Int8Lanes::store<lanes>(result_scale.template requantize<tag>(negated ? -x : x, limits), output);
      };
      for (; a != end; a += Int8Lanes::count, b += Int8Lanes::count, output += Int8Lanes::count)
        step(Int<Int8Lanes::count>{});
      if constexpr (Tail > 0) step(Int<Tail>{});
    });
  }
};

// Returns what adds a matrix kernel's residual.
template <MatrixKey Key>
INGOT_INLINE decltype(auto) adder_of([[maybe_unused]] const MatrixJob<Key.types>& job) {
  if constexpr (Key.types.is_integer())
    return *static_cast<const Int8Combiner<Operation::add>*>(job.adder);
  else
    return FloatCombiner<Operation::add, Key.epilogue.residual_bounds>{};
}

}  // namespace ingot::inline INGOT_ISA::detail::small_core
