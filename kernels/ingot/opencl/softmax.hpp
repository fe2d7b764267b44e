// Softmax and its logarithm.
#pragma once

#include "ingot/opencl/arithmetic.hpp"
#include "ingot/opencl/lines.hpp"

namespace ingot::inline INGOT_ISA::detail::opencl {

// OpenCL's max() is undefined for the infinities in a mask, so LARGER compares.
inline constexpr const char* largest_in_line = R"(
  POOL(Value, values);
  Value largest = one_input(at(0));
  EACH(i) largest = LARGER(largest, one_input(at(i)));
  GATHER(values, largest, LARGER);
)";

inline constexpr const char* float_softmax = R"(
  float sum = 0;
  EACH(i) sum += exp((one_input(at(i)) - largest) * BETA);
  GATHER(values, sum, ADD);
  EACH(i) {
    const float exponent = (one_input(at(i)) - largest) * BETA;
    put_output(IS_LOGARITHM ? exponent - log(sum) : exp(exponent) / sum, at(i));
  }
)";

// As SoftmaxNormalizer. The sum has two words, because 64-bit integers are optional in the embedded profile.
inline constexpr const char* double_word_sum = R"(
static uint2 add_words(uint2 a, uint2 b) { return (uint2)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x ? 1u : 0u)); }
)";
inline constexpr const char* byte_softmax = R"(
  POOL(uint2, sums);
  uint2 sum = 0;
  EACH(i) sum = add_words(sum, (uint2)(((uint)exponentials[largest - one_input(at(i))] + 2048u) >> 12, 0u));
  GATHER(sums, sum, add_words);
  const int zeros = sum.y != 0 ? (int)clz(sum.y) : 32 + (int)clz(sum.x);
  const int halved = (sum.y != 0 ? sum.y << zeros | sum.x >> (32 - zeros) : sum.x << (zeros - 32)) >> 1;
  int estimate = 1515870810 + multiply_q31_(halved, -1010580540);
  for (int i = 0; i < 3; ++i)
    estimate += saturating_shift_left(multiply_q31_(estimate, (1 << 29) - multiply_q31_(halved, estimate)), 2);
  const int reciprocal = saturating_shift_left(estimate, 1), shift = 75 - zeros - BITS;
  EACH(i) {
    const uint fine = multiply_q31_(reciprocal, exponentials[largest - one_input(at(i))]);
    const int rounded = shift > 32 ? 0 : (int)(((fine >> (shift - 1)) + 1u) >> 1);
    put_output(min(rounded, (1 << BITS) - 1) + LOWEST, at(i));
  }
)";

inline constexpr const char* int16_softmax = R"(
#define exponential(i) between_knots(exponentials, rescale_by(one_input(at(i)) - largest, to_table) + 32767)
  POOL(ulong, sums);
  ulong sum = 0;
  EACH(i) sum += exponential(i);
  GATHER(sums, sum, ADD);
  const int shift = 63 - (int)clz(sum);
  const long factor = between_knots(reciprocals, (int)(((sum << 17 >> shift) + 1) >> 1) - (3 << 15));
  EACH(i) put_output(min((exponential(i) * factor + (1L << (shift - 1))) >> shift, 32767L), at(i));
#undef exponential
)";

struct SoftmaxTables {
  Place exponentials;
  Place reciprocals;  // only int16 has these two
  Place to_table;
};

// Adds the code to a kernel `over_lines` that has its input and its output.
inline Kernel softmax(Kernel kernel, ElementType input, ElementType output, float beta, bool is_logarithm,
                      const SoftmaxTables& tables) {
  kernel("Value", register_type(input)).add(largest_in_line);
  if (is_floating(input))
    return kernel("BETA", literal(beta))("IS_LOGARITHM", is_logarithm).add(float_softmax);
  kernel.needs(fixed_point);
  if (size_of(input) == 2) {
    kernel.needs(knots).reads("exponentials", "short", tables.exponentials);
    kernel.reads("reciprocals", "short", tables.reciprocals).reads("to_table", "int", tables.to_table);
    return kernel.add(int16_softmax);
  }
  const int bits = 8 * size_of(output);
  kernel("BITS", bits)("LOWEST", output == ElementType::qasymm_u8 ? 0 : -(1 << (bits - 1)));
  return kernel.needs(double_word_sum).reads("exponentials", "int", tables.exponentials).add(byte_softmax);
}

}  // namespace ingot::inline INGOT_ISA::detail::opencl
