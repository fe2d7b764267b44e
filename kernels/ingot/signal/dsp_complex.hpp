// An int16 complex number in one register of the DSP extension. See complex_lanes.hpp.
#pragma once

#include "ingot/core/fourier.hpp"

namespace ingot::inline INGOT_ISA::detail::signal {

struct DspComplex {
  using Value = std::int16_t;
  std::int32_t halves;

  INGOT_INLINE static DspComplex broadcast(Complex<Value> value) {
    return __builtin_bit_cast(DspComplex, value);
  }
  INGOT_INLINE static DspComplex load(const Value* from) {
    DspComplex value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }
  INGOT_INLINE static DspComplex load_repeated(const Value* from) { return load(from); }
  INGOT_INLINE static DspComplex load_reversed(const Value* from) { return load(from); }
  INGOT_INLINE void store(Value* to) const { __builtin_memcpy(to, &halves, sizeof halves); }
  INGOT_INLINE void store_reversed(Value* to) const { store(to); }

#define INGOT_OPERATION(name, code)                                 \
  [[nodiscard]] INGOT_INLINE DspComplex name(DspComplex b) const {  \
    asm(code : "=r"(b.halves) : "r"(halves), "r"(b.halves) : "cc"); \
    return b;                                                       \
  }
  INGOT_OPERATION(operator+, "sadd16 %0, %1, %2")
  INGOT_OPERATION(operator-, "ssub16 %0, %1, %2")
  INGOT_OPERATION(plus_i, "sasx %0, %1, %2")
  INGOT_OPERATION(minus_i, "ssax %0, %1, %2")
  INGOT_OPERATION(half_sum, "shadd16 %0, %1, %2")
  INGOT_OPERATION(half_difference, "shsub16 %0, %1, %2")
  INGOT_OPERATION(with_imaginary_of, "pkhbt %0, %1, %2")
#undef INGOT_OPERATION

  [[nodiscard]] INGOT_INLINE DspComplex times(DspComplex w) const {
    std::int32_t real = 0;
    std::int32_t imaginary = 0;
    asm("smlsd %0, %1, %2, %3" : "=r"(real) : "r"(halves), "r"(w.halves), "r"(half_step));
    asm("smladx %0, %1, %2, %3" : "=r"(imaginary) : "r"(halves), "r"(w.halves), "r"(half_step));
    return from_products(real, imaginary);
  }
  [[nodiscard]] INGOT_INLINE DspComplex scaled(Value factor) const {
    // A small factor can be doubled, which leaves both results in the upper halves.
    const bool doubles = __builtin_constant_p(factor) && factor >= 0 && factor < half_step;
    const std::int32_t gain = doubles ? 2 : 1;
    std::int32_t real = 0;
    std::int32_t imaginary = 0;
    asm("smlabb %0, %1, %2, %3" : "=r"(real) : "r"(halves), "r"(factor * gain), "r"(half_step * gain));
    asm("smlatb %0, %1, %2, %3" : "=r"(imaginary) : "r"(halves), "r"(factor * gain), "r"(half_step * gain));
    if (!doubles) return from_products(real, imaginary);
    asm("pkhtb %0, %1, %2, asr #16" : "=r"(real) : "r"(imaginary), "r"(real));
    return {real};
  }

 private:
  static constexpr std::int32_t half_step = 1 << 14;

  INGOT_INLINE static DspComplex from_products(std::int32_t real, std::int32_t imaginary) {
    asm("pkhtb %0, %1, %2, asr #15" : "=r"(real) : "r"(imaginary << 1), "r"(real));
    return {real};
  }
};

}  // namespace ingot::inline INGOT_ISA::detail::signal
