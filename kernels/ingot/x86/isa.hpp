// The per-instruction-set layer for SSE, AVX2 and AVX-512. simd/vector.hpp says what it must provide.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ingot/core/plan.hpp"
#include "ingot/x86/registers.hpp"

// With intrinsics, g++ keeps two copies of each integer sum, one per element type, and spills both.
// So the one instruction that updates a sum is inline assembly there.
#if !defined(__clang__) && !defined(INGOT_EMULATED_ISA)
#define INGOT_PIN_REGISTERS 1
#endif

#if defined(INGOT_AVX512)
#define INGOT_VNNI_ENCODING ""
#else
#define INGOT_VNNI_ENCODING "%{vex%} "
#endif

namespace ingot::inline INGOT_ISA::detail::simd {

inline constexpr int max_lanes = native_machine.lanes;
inline constexpr int register_count = native_machine.registers;
inline constexpr bool has_fma = native_machine.has_fma;

template <int Lanes>
struct Isa {
  using R = x86::Registers<Lanes>;
  using Raw = typename R::I;
  using Floats = xsimd::batch<float, typename R::Arch>;
  using Ints = xsimd::batch<std::int32_t, typename R::Arch>;
  using Shorts = xsimd::batch<std::int16_t, typename R::Arch>;
  using Bytes = xsimd::batch<std::int8_t, typename R::Arch>;

  INGOT_INLINE static Floats fma(Floats a, Floats b, Floats c) { return R::fma(a, b, c); }
#if defined(INGOT_EMULATED_ISA)
  INGOT_INLINE static Floats divide(Floats a, Floats b) { return a / b; }
  INGOT_INLINE static Floats square_root(Floats value) { return xsimd::sqrt(value); }
  INGOT_INLINE static Floats settled(Floats value) { return value; }
#else
  // Assembly, because -ffast-math turns these two intrinsics into estimates.
  INGOT_INLINE static Floats divide(Floats a, Floats b) {
#if defined(__AVX__)
    asm("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(a.data) : "v"(a.data), "v"(b.data));
#else
    asm("divps {%1, %0|%0, %1}" : "+x"(a.data) : "x"(b.data));
#endif
    return a;
  }
  INGOT_INLINE static Floats square_root(Floats value) {
#if defined(__AVX__)
    asm("vsqrtps %0, %0" : "+v"(value.data));
#else
    asm("sqrtps %0, %0" : "+x"(value.data));
#endif
    return value;
  }
  INGOT_INLINE static Floats settled(Floats value) {
    asm("" : "+v"(value.data));
    return value;
  }
#endif
  INGOT_INLINE static Floats at_least(Floats value, Floats low) { return R::max(low, value); }
  INGOT_INLINE static Floats at_most(Floats value, Floats high) { return R::min(high, value); }
  template <int Count>
  INGOT_INLINE static Floats load_first(const float* from) {
    return R::template load_first<Count>(from);
  }
  // Many narrow loads from a store that is still under way stall AMD's cores, so AVX2 shares one among four.
  template <int Index>
  INGOT_INLINE static Floats one_of_four(const float* from) {
    if constexpr (Lanes == 8) {
      const auto four = __builtin_bit_cast(typename R::F, R::repeat_sixteen(from));
      return __builtin_shufflevector(four, four, Index, Index, Index, Index, 4 + Index, 4 + Index, 4 + Index,
                                     4 + Index);
    } else {
      return Floats(from[Index]);
    }
  }
  INGOT_INLINE static Ints shift_left(Ints value, int count) { return value << count; }
  INGOT_INLINE static Ints shift_right(Ints value, int count) { return value >> count; }
  template <bool FirstIsPositive>
  INGOT_INLINE static Ints paired(Ints first, Ints second) {
    return (FirstIsPositive ? first : first & Ints(0xffff)) | second << 16;
  }
  INGOT_INLINE static Ints add_products(Ints sum, Ints pairs, std::int32_t factors) {
    return sum + Ints(R::multiply_pairs(pairs, Ints(factors)));
  }
  INGOT_INLINE static Ints widen(const std::int8_t* from) { return R::widen32(from); }

  INGOT_INLINE static std::uint64_t nonzero_lanes(const Ints (&values)[4]) {
    return R::nonzero_bytes(
        R::order_packed(R::pack16(R::pack32(values[0], values[1]), R::pack32(values[2], values[3]))));
  }

  template <int Count>
  INGOT_INLINE static void store_part(Bytes value, int first, std::int8_t* to) {
    alignas(Raw) std::int8_t bytes[4 * Lanes];
    value.store_aligned(bytes);
    __builtin_memcpy(to, bytes + first, Count);
  }

  // Both of Rescale's roundings are one addition to the 64-bit product, of which the top half is
  // kept. That is a shift by 32, so a factor of 0.5 or more needs its operand shifted left first.
  struct alignas(Raw) Multipliers {
    std::int32_t even[Lanes];
    std::int32_t odd[Lanes];
    std::int64_t rounding[2][Lanes / 2];
    std::int32_t right[Lanes];
    std::int64_t negative_rounding[2][Lanes / 2];

    template <bool Rectified>
    [[nodiscard]] INGOT_INLINE Ints apply(Ints value) const {
      return R::shift_right(
          R::high_halves(round<Rectified>(R::multiply_even(value, load(even)), 0),
                         round<Rectified>(R::multiply_even(R::odd_lanes(value), load(odd)), 1)),
          right);
    }

   private:
    template <bool Rectified>
    [[nodiscard]] INGOT_INLINE Raw round(Raw product, int parity) const {
      if constexpr (Rectified)
        return R::add64(product, load(rounding[parity]));
      else
        return R::add64(
            product, R::select_by_sign64(product, load(rounding[parity]), load(negative_rounding[parity])));
    }
  };

  class Narrower {
   public:
    INGOT_INLINE explicit Narrower(const OutputRange<>& range)
        : zero_point_(static_cast<std::int16_t>(range.zero_point)),
          low_(static_cast<std::int8_t>(range.low)),
          high_(static_cast<std::int8_t>(range.high)) {}

    template <Bounds Limits = Bounds{0, 0}>
    [[nodiscard]] INGOT_INLINE Bytes narrow(Ints a, Ints b, Ints c, Ints d) const {
      Bytes packed = R::pack16(R::add16_saturating(R::pack32(a, b), zero_point_),
                               R::add16_saturating(R::pack32(c, d), zero_point_));
      if constexpr (Limits.has_low()) packed = xsimd::max(packed, low_);
      if constexpr (Limits.has_high()) packed = xsimd::min(packed, high_);
      return R::order_packed(packed);
    }

   private:
    Shorts zero_point_;
    Bytes low_;
    Bytes high_;
  };

#if defined(INGOT_VNNI)
  // vpdpbusd: four unsigned activations times four signed weights.
  template <bool Compact>
  struct Int8Step {
    using Activation = std::uint8_t;
    using Weight = std::int8_t;
    using Sums = Ints;
    static constexpr int group = 4;
    static constexpr int spare_registers = 1;
    static constexpr int stage_block = 4 * Lanes;

    static constexpr std::int32_t staged_zero(std::int32_t zero_point) { return zero_point + 128; }
    INGOT_INLINE static void stage(const std::int8_t* from, Activation* to, std::int32_t /*zero_point*/) {
      (Bytes::load_unaligned(from) ^ Bytes(std::int8_t{-128}))
          .store_unaligned(reinterpret_cast<std::int8_t*>(to));
    }
    INGOT_INLINE static Ints weights(const Weight* from) { return load(from); }
    INGOT_INLINE static Ints broadcast(const Activation* from) {
      return Ints(x86::load_bits<std::int32_t>(from));
    }
    INGOT_INLINE static Ints step(Ints sums, Ints activations, Ints weights) {
#if defined(INGOT_PIN_REGISTERS)
      asm(INGOT_VNNI_ENCODING "vpdpbusd {%2, %1, %0|%0, %1, %2}"
          : "+v"(sums.data)
          : "v"(activations.data), "v"(weights.data));
      return sums;
#else
      return R::dot_quads(sums, activations, weights);
#endif
    }
  };
#else
  // vpmaddwd on pairs of 16-bit values. vpmaddubsw would do twice as many, but it saturates.
  template <bool Compact>
  struct Int8Step {
    using Activation = std::int16_t;
    using Weight = std::conditional_t<Compact, std::int8_t, std::int16_t>;
    using Sums = Ints;
    static constexpr int group = 2;
    static constexpr int spare_registers = 2;
    static constexpr int stage_block = 2 * Lanes;

    static constexpr std::int32_t staged_zero(std::int32_t /*zero_point*/) { return 0; }
    INGOT_INLINE static void stage(const std::int8_t* from, Activation* to, std::int32_t zero_point) {
      (Shorts(R::widen16(from)) - Shorts(static_cast<std::int16_t>(zero_point))).store_unaligned(to);
    }
    INGOT_INLINE static Ints weights(const Weight* from) { return Compact ? R::widen16(from) : load(from); }
    INGOT_INLINE static Ints broadcast(const Activation* from) {
      return Ints(x86::load_bits<std::int32_t>(from));
    }
    INGOT_INLINE static Ints step(Ints sums, Ints activations, Ints weights) {
      const Raw products = R::multiply_pairs(activations, weights);
#if defined(INGOT_PIN_REGISTERS) && defined(__AVX__)
      asm("vpaddd {%1, %0, %0|%0, %0, %1}" : "+v"(sums.data) : "v"(products));
#elif defined(INGOT_PIN_REGISTERS)
      asm("paddd {%1, %0|%0, %1}" : "+x"(sums.data) : "x"(products));
#else
      sums = R::add32(sums, products);
#endif
      return sums;
    }
  };
#endif

  template <class Batch>
  INGOT_INLINE static Batch pinned(Batch value) {
#if defined(INGOT_PIN_REGISTERS)
    asm volatile("" : "+v"(value.data));
#endif
    return value;
  }

 private:
  INGOT_INLINE static Raw load(const void* from) { return *static_cast<const Raw*>(from); }
};

}  // namespace ingot::inline INGOT_ISA::detail::simd
