// The OpenCL C that every program starts with: loads, stores and the integer arithmetic of
// core/fixed_point.hpp.
#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/opencl/launch.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// A kernel defines LANES, and WIDTH, which is the same but empty for 1. SIZED and WIDE append them to a name.
// In registers, floats and integers are 32 bits wide.
inline constexpr const char* prelude = R"(
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNROLL _Pragma("unroll")
#define Floats WIDE(float)
#define Ints WIDE(int)
#define vload1(i, p) ((p)[i])
#define vstore1(v, i, p) ((p)[i] = (v))
#define load_as_is(p) SIZED(vload)(0, p)
#define store_as_is(v, p) SIZED(vstore)(v, 0, p)

#if HALF_ARITHMETIC
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#if HALF_STORAGE
typedef half f32;
#define load_f32(p) WIDE(vload_half)(0, p)
#define load_one_f32(p) vload_half(0, p)
#define load_four_f32(p) vload_half4(0, p)
#define store_f32(v, p) WIDE(vstore_half)(v, 0, p)
#define store_one_f32(v, p) vstore_half(v, 0, p)
#else
typedef float f32;
#define load_f32 load_as_is
#define load_one_f32(p) (*(p))
#define load_four_f32(p) vload4(0, p)
#define store_f32 store_as_is
#define store_one_f32(v, p) (*(p) = (v))
#endif

typedef char s8;
typedef uchar u8;
typedef short s16;
#define load_s8(p) WIDE(convert_int)(load_as_is(p))
#define load_u8 load_s8
#define load_s16 load_s8
#define load_one_s8(p) ((int)*(p))
#define load_one_u8 load_one_s8
#define load_one_s16 load_one_s8
#define load_four_s8(p) convert_int4(vload4(0, p))
#define store_s8(v, p) store_as_is(WIDE(convert_char)(v), p)
#define store_u8(v, p) store_as_is(WIDE(convert_uchar)(v), p)
#define store_s16(v, p) store_as_is(WIDE(convert_short)(v), p)
#define store_one_s8(v, p) (*(p) = (char)(v))

// For a kernel that defines KIND.
#define one_f32 float
#define one_s8 int
#define one_u8 int
#define one_s16 int
#define Value JOIN(one_, KIND)
#define Values JOIN(Value, WIDTH)
#define load JOIN(load_, KIND)
#define load_one JOIN(load_one_, KIND)
#define store JOIN(store_, KIND)
#define store_one JOIN(store_one_, KIND)

#define DEFINE_RESCALE(W) \
  int##W multiply_q31_##W(int##W a, int##W b) { \
    const uint##W low = as_uint##W(a) * as_uint##W(b); \
    return as_int##W((as_uint##W(mul_hi(a, b)) << 1) + (((low >> 30) + 1u) >> 1)); \
  } \
  int##W saturating_shift_left_##W(int##W value, int##W shift) { \
    const int##W shifted = as_int##W(as_uint##W(value) << as_uint##W(shift)); \
    return (shifted >> shift) == value ? shifted : (value >> 31) ^ INT_MAX; \
  } \
  int##W rescale_##W(int##W value, int##W multiplier, int##W shift) { \
    const int##W product = multiply_q31_##W(saturating_shift_left_##W(value, max(shift, (int##W)(0))), multiplier); \
    const int##W right = max(-shift, (int##W)(0)); \
    const int##W mask = as_int##W(((uint##W)(1) << as_uint##W(right)) - 1u); \
    return (product >> right) - ((((mask >> 1) - (product >> 31)) - (product & mask)) >> 31); \
  }
DEFINE_RESCALE() DEFINE_RESCALE(2) DEFINE_RESCALE(4) DEFINE_RESCALE(8) DEFINE_RESCALE(16)
#define rescale WIDE(rescale_)

// Oclgrind mishandles scalar bounds on a vector.
#define clamp_all(value, low, high) clamp(value, (Ints)(low), (Ints)(high))

// These take the fields of a Rescale, an OutputRange and a BinaryRescales.
#define rescale_by(value, at) rescale(value, (Ints)((at)[0]), (Ints)((at)[1]))
#define to_range(value, at) (clamp_all(value, (at)[1] - (at)[0], (at)[2] - (at)[0]) + (at)[0])
#define aligned_operand(value, side, at) rescale_by(((value) - (at)[side]) * (1 << 20), (at) + 2 + 2 * (side))
#define combined(value, at) to_range(rescale_by(value, (at) + 6), (at) + 8)
)";

// Clamps the variable `value`, and lets a NaN through.
inline std::string clamp_value(const Bounds& bounds) {
  const auto limit = [](const char* comparison, float bound) {
    return cat("  value = value ", comparison, " ", literal(bound), " ? (Floats)(", literal(bound),
               ") : value;\n");
  };
  return cat(bounds.has_low() ? limit("<", bounds.low) : "",
             bounds.has_high() ? limit(">", bounds.high) : "");
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
