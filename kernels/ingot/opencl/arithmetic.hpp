// The functions with which kernels get the CPU's bits. A kernel names those that it `needs`.
#pragma once

#include "ingot/core/clamp.hpp"
#include "ingot/opencl/text.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// As core/fixed_point.hpp, without 64-bit integers. `rescale_by` takes the fields of a Rescale, and
// `to_range` those of an OutputRange. Oclgrind mishandles scalar bounds on a vector.
inline constexpr const char* fixed_point = R"(
static int$ wrapping_sum$(int$ a, int$ b) { return as_int$(as_uint$(a) + as_uint$(b)); }
static int$ wrapping_product$(int$ a, int$ b) { return as_int$(as_uint$(a) * as_uint$(b)); }
static int$ multiply_q31_$(int$ a, int$ b) {
  const uint$ low = as_uint$(a) * as_uint$(b);
  return as_int$((as_uint$(mul_hi(a, b)) << 1) + (((low >> 30) + 1u) >> 1));
}
static int$ saturating_shift_left$(int$ value, int$ shift) {
  const int$ shifted = as_int$(as_uint$(value) << as_uint$(shift));
  return (shifted >> shift) == value ? shifted : (value >> 31) ^ INT_MAX;
}
static int$ rescale$(int$ value, int$ multiplier, int$ shift) {
  const int$ scaled = multiply_q31_$(saturating_shift_left$(value, max(shift, (int$)(0))), multiplier);
  const int$ right = max(-shift, (int$)(0));
  const int$ mask = as_int$(((uint$)(1) << as_uint$(right)) - 1u);
  return (scaled >> right) - ((((mask >> 1) - (scaled >> 31)) - (scaled & mask)) >> 31);
}
static int$ rescale_by$(int$ value, global const int* fields) {
  return rescale$(value, (int$)(fields[0]), (int$)(fields[1]));
}
static int$ to_range$(int$ value, global const int* fields) {
  return clamp(value, (int$)(fields[1] - fields[0]), (int$)(fields[2] - fields[0])) + fields[0];
}
static int$ rescale_once$(int$ value, float$ factor) {
  return convert_int$(rint(fmin(fmax(convert_float$(value) * factor, -4194304.0f), 4194304.0f)));
}
)";

// Rescale::wide, for the sums of 16-bit activations.
inline constexpr const char* wide_fixed_point = R"(
static int$ saturated$(long$ value) { return convert_int$(clamp(value, (long$)(INT_MIN), (long$)(INT_MAX))); }
static int$ rescale_wide$(long$ value, int$ multiplier, int$ shift) {
  const long$ reduced = min((convert_long$(multiplier) + 32768L) >> 16, (long$)(32767L));
  const long$ scaled = clamp(value, (long$)(-(1L << 47)), (long$)(1L << 47)) * reduced;
  const long$ right = convert_long$(max(15 - shift, (int$)(0)));
  return saturating_shift_left$(saturated$((scaled + (((long$)(1L) << right) >> 1)) >> right),
                                max(shift - 15, (int$)(0)));
}
)";

// A device may fuse a product into a sum, and its quotients and roots may be three steps off. Either would
// move a tie before a rounding. The remainder that `fma` gives is exact, so it tells the nearest quotient.
// `limited` lets a NaN through, and `nearest` takes it to 0.
inline constexpr const char* exact_floats = R"(
static float$ product$(float$ a, float$ b) {
#pragma OPENCL FP_CONTRACT OFF
  return a * b;
}
static float$ quotient$(float$ a, float$ b) {
  const float$ rough = a / b;
#if EXACT_DIVISION
  return rough;
#else
  const float$ near = rough + fma(-rough, b, a) / b;
  const float$ rest = fma(-near, b, a);
  const float$ next = nextafter(near, copysign((float$)(INFINITY), rest) * copysign((float$)(1.0f), b));
  const float$ best = fabs(fma(-next, b, a)) < fabs(rest) ? next : near;
  return isfinite(rest) && rough != 0.0f ? best : rough;
#endif
}
static float$ root$(float$ x) {
  const float$ rough = sqrt(x);
#if EXACT_DIVISION
  return rough;
#else
  return isfinite(rough) && rough > 0.0f ? rough + fma(-rough, rough, x) / (rough + rough) : rough;
#endif
}
static float$ limited$(float$ value, float low, float high) {
  return value < low ? (float$)(low) : value > high ? (float$)(high) : value;
}
static int$ nearest$(float$ value) {
  const int$ whole = convert_int$(round(value == value ? limited$(value, -2147483648.0f, 2147483520.0f) : (float$)(0.0f)));
  return value > 2147483520.0f ? (int$)(INT_MAX) : whole;
}
)";

// As core/fixed_point_functions.hpp, for one lane.
inline constexpr const char* knots = R"(
static int between_knots(global const short* knots, int value) {
  const int x = clamp(value, -32768, 32767), low = knots[256 + (x >> 7)];
  return (short)(low + (((knots[257 + (x >> 7)] - low) * (x & 127) + 64) >> 7));
}
)";

// Adds the products of two words' four signed bytes to a sum, for one lane.
inline constexpr const char* byte_dot = R"(
#if defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif
static int add_byte_dot(int a, int b, int sum) {
#if defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
  return sum + dot_4x8packed_ss_int(as_uint(a), as_uint(b));
#elif defined(cl_arm_integer_dot_product_int8)
  return sum + arm_dot(as_char4(a), as_char4(b));
#elif defined(HAS_DP4A)
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.s0 + products.s1 + products.s2 + products.s3;
#endif
}
)";

// Clamps the variable `value`, and lets a NaN through.
inline std::string clamp_value(const Bounds& bounds) {
  const auto limit = [](const char* comparison, float bound) {
    return cat("  value = value ", comparison, " ", literal(bound), " ? (float$)(", literal(bound),
               ") : value;\n");
  };
  return cat(bounds.has_low() ? limit("<", bounds.low) : "",
             bounds.has_high() ? limit(">", bounds.high) : "");
}

// Takes an operand of a quantized sum to the common scale. `fields` is a RescalesOf.
inline std::string aligned_operand(std::string_view value, int side, std::string_view fields, int headroom) {
  return cat("rescale_by$((", value, " - ", fields, "[", side, "]) * ", 1 << headroom, ", ", fields, " + ",
             2 + 2 * side, ")");
}

// Takes the result of such operands to the output.
inline std::string combined(std::string_view value, std::string_view fields) {
  return cat("to_range$(rescale_by$(", value, ", ", fields, " + 6), ", fields, " + 8)");
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
